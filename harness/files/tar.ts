import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import tar from 'tar-stream';
import { type FileTree, isFile, sizeOf, type TreeEntry } from './tree.ts';

/** Fixed, so that a listing is the same in every trial, and after 1980, which zip files need. */
const mtime = new Date('2025-01-01T00:00:00Z');

/** Streams, so that a large build context takes no memory. */
export function packTree(tree: FileTree): Readable {
  const pack = tar.pack();
  const fill = async (): Promise<void> => {
    for (const [name, entry] of tree) {
      if (!isFile(entry)) {
        const kind =
          entry.kind === 'link'
            ? ({ type: 'symlink', linkname: entry.target } as const)
            : ({ type: 'directory' } as const);
        pack.entry({ name, mtime, ...kind });
        continue;
      }
      const header = { name, mtime, mode: entry.executable ? 0o755 : 0o644, size: sizeOf(entry) };
      if (entry.kind === 'bytes') pack.entry(header, Buffer.from(entry.bytes));
      else await pipeline(createReadStream(entry.path), pack.entry(header));
    }
    pack.finalize();
  };
  fill().catch((error: Error) => pack.destroy(error));
  return Readable.from(pack, { objectMode: false });
}

/** Files, links and empty folders only, and none whose path leaves the archive's folder. */
export async function unpackTree(archive: Buffer): Promise<FileTree> {
  const tree = new Map<string, TreeEntry>();
  const extract = tar.extract();
  extract.end(archive);
  for await (const entry of extract) {
    const { name, type, linkname, mode = 0 } = entry.header;
    const bytes = await buffer(entry);
    const path = posix.normalize(name).replace(/(?<=.)\/$/, '');
    if (/^(\/|\.\.(\/|$))/.test(path)) continue;
    if (tree.get(posix.dirname(path))?.kind === 'folder') tree.delete(posix.dirname(path));
    if (type === 'directory') tree.set(path, { kind: 'folder' });
    const hardLinked = type === 'link' ? tree.get(posix.normalize(linkname ?? '')) : undefined;
    if (hardLinked) tree.set(path, hardLinked);
    if (type === 'symlink') tree.set(path, { kind: 'link', target: linkname ?? '' });
    if (type === 'file') tree.set(path, { kind: 'bytes', bytes, executable: (mode & 0o100) > 0 });
  }
  return tree;
}
