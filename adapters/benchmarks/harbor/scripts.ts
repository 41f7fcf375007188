import {
  bytesOf,
  type FileTree,
  isFile,
  type TreeEntry,
  type TreeFile,
} from '../../../harness/files/tree.ts';

/** One character for each byte, so that a script in any encoding keeps the rest of them. */
const bytewise = async (file: TreeFile): Promise<string> =>
  Buffer.from(await bytesOf(file)).toString('latin1');

/**
 * A folder of scripts that starts at `main`, as its author meant it. Downloads lose the executable bit,
 * and a checkout on Windows gives every script line ends under which it cannot run.
 */
export async function runnable(tree: FileTree, main: string): Promise<FileTree> {
  const first = tree.get(main);
  const converted = isFile(first) && /^[^\n]*\r\n/.test(await bytewise(first));
  const fixed = new Map<string, TreeEntry>();
  for (const [path, entry] of tree) {
    if (converted && isFile(entry) && path.endsWith('.sh')) {
      const bytes = Buffer.from((await bytewise(entry)).replace(/^\xef\xbb\xbf|\r(?=\n)/g, ''), 'latin1');
      fixed.set(path, { kind: 'bytes', bytes, executable: true });
    } else fixed.set(path, isFile(entry) ? { ...entry, executable: true } : entry);
  }
  return fixed;
}
