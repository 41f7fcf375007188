import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const hasRedis = !spawnSync('redis-server', ['--version']).error;
export const PASSWORD = 'a-redis-password/with@signs';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Resolves once the stream has said `text`, and rejects if it ends first. */
export function said(stream, text) {
  let heard = '';
  return new Promise((resolve, reject) => {
    stream.on('data', (chunk) => {
      heard += chunk;
      if (heard.includes(text)) resolve();
    });
    stream.on('end', () => reject(new Error(`it ended without "${text}": ${heard}`)));
  });
}

/** A Redis of its own on loopback, behind a password. Its append-only file in `folder` holds every write. */
export async function startRedis() {
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), 'skillarena-redis-'))];
  const settings = {
    port,
    bind: '127.0.0.1',
    dir: folder,
    requirepass: PASSWORD,
    appendonly: 'yes',
    save: '',
  };
  let server: ReturnType<typeof spawn>;
  const redis = {
    url: `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`,
    port,
    folder,
    start() {
      server = spawn(
        'redis-server',
        Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]),
      );
      return said(server.stdout, 'Ready to accept connections');
    },
    async kill() {
      if (server.kill('SIGKILL')) await once(server, 'exit');
    },
    async close() {
      await redis.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await redis.start();
  return redis;
}
