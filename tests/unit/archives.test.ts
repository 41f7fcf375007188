import { buffer } from 'node:stream/consumers';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { unpackTree } from '../../harness/files/tar.ts';

test('an archive from a sandbox gives nothing that lies outside its folder', async () => {
  const pack = tar.pack();
  for (const name of ['./kept', '../up', 'a/../../up', '/etc/absolute']) pack.entry({ name }, 'text');
  pack.entry({ name: 'hard', type: 'link', linkname: '/etc/passwd' });
  pack.entry({ name: 'pipe', type: 'fifo' });
  pack.finalize();
  expect([...(await unpackTree(await buffer(pack))).keys()]).toEqual(['kept']);
});
