import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { downloadDataset } from '../../adapters/benchmarks/hub.ts';
import { open } from '../support/benchmark.ts';
import { filesIn, scratch } from '../support/files.ts';
import { serveHub } from '../support/hub.ts';
import { serve } from '../support/server.ts';

const TOKEN = 'hf_MARKED0123456789';
let cache = '';
beforeEach(() => {
  cache = scratch();
  vi.stubEnv('SKILLARENA_CACHE', cache).stubEnv('HF_TOKEN', TOKEN);
});
afterEach(() => vi.unstubAllEnvs());

function download(hub, revision = 'main') {
  vi.stubEnv('HF_ENDPOINT', hub.url);
  return downloadDataset({ repo: 'some/set', revision, prefixes: ['data/'] }, () => {});
}
const listing = [{ type: 'file', path: 'data/a', size: 2, oid: '0' }];
const twoBytes = { etag: '"0"', 'content-type': 'application/octet-stream', 'content-range': 'bytes 0-1/2' };

test.each(['../x', '/x', 'data/../.finished-0', 'data/..\\..\\x'])(
  'a listing with %j is refused',
  async (path) => {
    await expect(download(await serveHub('some/set', 'main', { [path]: 'x' }))).rejects.toThrow(
      'outside itself',
    );
    expect(filesIn(cache)).toEqual([]);
  },
);

test('a revision cannot name another folder of the cache', async () => {
  const hub = await serveHub('some/set', '..', {});
  await expect(download(hub, '..')).rejects.toThrow('cannot be the name');
  expect(hub.requests).toEqual([]);
});

test('a file that is longer than listed is dropped at once', async () => {
  const hub = await serve(({ url, headers }, response) => {
    if (url.startsWith('/api/')) return { body: listing };
    if (headers.range) return { status: 206, headers: twoBytes, body: 'a' };
    response.write('and it never ends');
  });
  await expect(download(hub)).rejects.toThrow('data/a is longer than the 2 bytes');
  expect(filesIn(cache)).toEqual([]);
});

test('the token goes to the hub alone, not to a mirror or a next page elsewhere', async () => {
  const elsewhere = await serve(({ url }) =>
    url === '/next'
      ? { body: listing }
      : { headers: { ...twoBytes, 'x-cache': 'Hit from cloudfront' }, body: 'ab' },
  );
  const hub = await serve(({ url }) =>
    url.startsWith('/api/')
      ? { headers: { link: `<${elsewhere.url}/next>; rel="next"` }, body: [] }
      : { status: 302, headers: { location: `${elsewhere.url}/file` }, body: '' },
  );
  await download(hub);
  const sent = ({ requests }) => requests.map(({ headers }) => headers.authorization);
  expect(sent(hub)).toEqual([`Bearer ${TOKEN}`, `Bearer ${TOKEN}`]);
  expect(sent(elsewhere)).toEqual([undefined, undefined, undefined]);
});

test.each([TOKEN, `${TOKEN}\nmore`])('the token %j is in no error', async (token) => {
  vi.stubEnv('HF_TOKEN', token);
  const hub = await serve(({ headers }) => ({
    status: 500,
    body: { error: `Bad:\n${headers.authorization}` },
  }));
  const { message } = await download(hub).catch((error) => error);
  expect(message).toMatch(/^.*Bearer \[redacted\].*$/);
  expect(message).not.toContain('MARKED');
});

test("SpreadsheetBench's archive is not unpacked past its limit", async () => {
  const bomb = Buffer.concat(Array(257).fill(gzipSync(Buffer.alloc(2 ** 20))));
  const hub = await serveHub('KAKA22/SpreadsheetBench', 'main', {
    'spreadsheetbench_verified_400.tar.gz': bomb,
  });
  vi.stubEnv('HF_ENDPOINT', hub.url);
  await expect(open('spreadsheetbench', { 'benchmark-option': 'revision=main' })).rejects.toThrow(
    'tar.gz: it unpacks to more than 256 MiB',
  );
});
