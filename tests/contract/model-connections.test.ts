import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ask, choose, hi, KEY, open } from '../support/open-model.ts';
import { serve } from '../support/server.ts';
import { DIALECTS, sse } from '../support/streams.ts';

afterEach(() => vi.useRealTimers());

describe('a slow reply', () => {
  const usage = { input: 5, cacheRead: 0, cacheWrite: 0, output: 9 };
  const events = DIALECTS['openai-chat'].events(
    { id: '1', text: 'Hi', usage },
    { stream_options: { include_usage: true } },
  );
  /** Each piece comes after 60 % of the timeout, on a clock that only this server moves. */
  async function trickled(pieces) {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const server = await serve(async (_, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      for (const piece of pieces) {
        await sleep(30);
        if (response.destroyed || !vi.isFakeTimers()) return;
        vi.advanceTimersByTime(600_000);
        response.write(piece);
      }
      response.end();
    });
    return ask(await open(server.url, { timeoutSec: 1000 })).catch((error) => error);
  }

  test('is taken whole, however long it is', async () => {
    expect(await trickled([': thinking\n\n', ...events.map((event) => sse([event]))])).toMatchObject({
      text: 'Hi',
      usage,
    });
  });

  test('of nothing but keep-alives is given up in the end', async () => {
    expect(await trickled(Array(18).fill(': thinking\n\n'))).toMatchObject({
      fault: 'unreachable',
      message: expect.stringContaining('only keep-alives'),
    });
  });
});

describe('one key and two servers', () => {
  const flags = (provider) => ({
    model: `${provider}/a`,
    'base-url': 'http://127.0.0.1:1',
    'optimizer-base-url': 'http://127.0.0.1:2',
  });

  test.each([
    ['anthropic', { ANTHROPIC_API_KEY: KEY }],
    ['openai', { OPENAI_API_KEY: KEY }],
    ['google', { GOOGLE_API_KEY: KEY }],
    ['bedrock', { AWS_ACCESS_KEY_ID: 'MADEUP', AWS_SECRET_ACCESS_KEY: KEY, AWS_REGION: 'eu-west-1' }],
  ])('are refused for %s', async (provider, env) => {
    await expect(choose(flags(provider), env)).rejects.toThrow(
      /would go to two servers.*--optimizer-api-key-env/,
    );
  });

  test.each([
    [{ 'optimizer-api-key-env': 'OTHER' }, [KEY, 'other-key']],
    [{ 'api-key-env': 'OTHER' }, ['other-key', KEY]],
    [{ 'optimizer-api-key-env': 'ANTHROPIC_API_KEY' }, [KEY, KEY]],
  ])('are told apart by %j', async (named, keys) => {
    const { agent, optimizer } = await choose(
      { ...flags('anthropic'), ...named },
      { ANTHROPIC_API_KEY: KEY, OTHER: 'other-key' },
    );
    expect([...agent.secrets, ...optimizer.secrets]).toEqual(keys);
  });
});

describe('a proxy', () => {
  /** It passes nothing on: it answers plain requests itself, and refuses tunnels. */
  async function proxy() {
    const seen = [];
    const server = createServer(({ url }, response) => {
      seen.push(url);
      response.end(JSON.stringify(hi().body));
    }).on('connect', ({ url, headers }, socket) => {
      seen.push(`CONNECT ${url} ${headers['proxy-authorization']} ${headers.authorization}`);
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    return { seen, address: `127.0.0.1:${server.address().port}` };
  }

  test('carries the calls to every server but those of NO_PROXY and this machine', async () => {
    const [{ seen, address }, server] = [await proxy(), await serve(hi)];
    // The same server, under an address that is not loopback's.
    const remote = server.url.replace('127.0.0.1', '0.0.0.0');
    const env = {
      http_proxy: address,
      HTTPS_PROXY: `http://me:pw@${address}`,
      OPENAI_COMPATIBLE_API_KEY: KEY,
    };
    await ask(await open(remote, { env }));
    await expect(ask(await open(remote.replace('http', 'https'), { env }))).rejects.toMatchObject({
      fault: 'unreachable',
    });
    await ask(await open(remote, { env: { ...env, NO_PROXY: 'example.com,0.0.0.0' } }));
    await ask(await open(remote, { env: { ...env, NO_PROXY: 'x/y, 0.0.0.0/99, 0.0.0.0/8' } }));
    await ask(await open(server.url, { env }));
    expect([seen, server.requests.length]).toEqual([
      [`${remote}/v1/chat/completions`, `CONNECT ${new URL(remote).host} Basic ${btoa('me:pw')} undefined`],
      3,
    ]);
  });
});
