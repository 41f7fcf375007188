import { createServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { InfrastructureError } from '../../../harness/errors.ts';
import { type Sandbox, TOOLKIT_FOLDER } from '../../../harness/sandbox.ts';

export type Handler = (request: Http2ServerRequest, response: Http2ServerResponse) => void;

/**
 * Runs in the container. It listens on loopback, and speaks HTTP/2 to the harness over its standard
 * streams. Its title keeps `pkill node` off it, and it ends with its input.
 */
const RELAY = `
const { stdin, stdout, exit } = require('node:process');
const { Duplex, pipeline } = require('node:stream');
process.title = 'skillarena-relay';
stdin.on('end', () => exit());
const harness = require('node:http2').connect('http://harness', {
  createConnection: () => Duplex.from({ readable: stdin, writable: stdout }),
});
const HOP = /^(:|(connection|keep-alive|transfer-encoding|upgrade|host|te|http2-settings|proxy-connection)$)/;
const endToEnd = (headers) => Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP.test(name)));
const server = require('node:http').createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
  const call = harness.request({ ...endToEnd(request.headers), ':method': request.method, ':path': request.url }, { endStream: false });
  request.pipe(call);
  call.on('error', () => response.destroy());
  call.on('response', (headers) => pipeline(call, response.writeHead(headers[':status'], endToEnd(headers)), () => {}));
  response.on('close', () => call.close());
});
server.listen(0, '127.0.0.1', () => harness.request({ ':path': '/' + server.address().port }).resume());
`;
const START_MS = 120_000;
const END_MS = 5000;

export interface Tunnel {
  /** The address inside the container. */
  url: string;
  /** Waits for the relay to end, so that it is not taken for a service of the agent's. */
  close(): Promise<void>;
}

/** Serves HTTP inside a sandbox with no port on this machine, and whatever the sandbox's network. */
export async function openTunnel(sandbox: Sandbox, handle: Handler): Promise<Tunnel> {
  if (!sandbox.attach) throw new InfrastructureError('an agent CLI needs a container', { retryable: false });
  const { stream, ended } = await sandbox.attach(['env', '-i', `${TOOLKIT_FOLDER}/node`, '-e', RELAY]);
  // A lost relay shows as the CLI's failure to reach its model.
  stream.on('error', () => {});
  const server = createServer();
  const listening = new Promise<number>((resolve) =>
    server.once('request', (request, response) => {
      server.on('request', handle);
      response.end();
      resolve(Number(request.url.slice(1)));
    }),
  );
  server.emit('connection', stream);
  const port = await Promise.race([listening, ended, sleep(START_MS, '', { ref: false })]);
  if (typeof port === 'string') {
    stream.destroy();
    const message = "the agent's Node.js does not start in this image, which needs glibc 2.28 or newer";
    throw new InfrastructureError(message, { output: port });
  }
  return {
    url: `http://127.0.0.1:${port}`,
    async close() {
      stream.end();
      await Promise.race([ended, sleep(END_MS, undefined, { ref: false })]);
      stream.destroy();
    },
  };
}
