import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { InputError } from '../errors.ts';
import { byCodeUnit } from '../order.ts';
import { bytesOf, type FileTree, isFile, type TreeEntry } from './tree.ts';

const MAX_ENTRIES = 200_000;
/** What file managers and interpreters leave behind; it must not change a hash. */
const CLUTTER = /^(\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|__pycache__)$/;

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function requireFolder(path: string): void {
  if (!isFolder(path)) throw new InputError(`${path}: no such folder`);
}

/** Names of the visible folders in `folder`, in name order. */
export function subfolders(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.') && !CLUTTER.test(name) && isFolder(join(folder, name)))
    .sort(byCodeUnit);
}

interface ReadOptions {
  /** A link to a file inside this folder is read as that file. Any other link stays a link. */
  followWithin?: string;
  skip?: (name: string) => boolean;
}

export function readTree(folder: string, { followWithin = folder, skip }: ReadOptions = {}): FileTree {
  const trusted = realpathSync(followWithin) + sep;
  const tree = new Map<string, TreeEntry>();
  const visit = (relative: string): void => {
    const names = readdirSync(join(folder, relative)).filter((name) => !CLUTTER.test(name) && !skip?.(name));
    if (names.length === 0 && relative) tree.set(relative, { kind: 'folder' });
    for (const name of names) {
      if (tree.size >= MAX_ENTRIES) throw new InputError(`${folder}: more than ${MAX_ENTRIES} files`);
      const path = relative ? `${relative}/${name}` : name;
      const absolute = join(folder, path);
      const stats = lstatSync(absolute);
      const file = stats.isSymbolicLink() ? linkedFile(absolute, trusted) : stats;
      if (!file) tree.set(path, { kind: 'link', target: readlinkSync(absolute) });
      else if (file.isDirectory()) visit(path);
      else if (file.isFile()) {
        tree.set(path, {
          kind: 'disk',
          path: absolute,
          size: file.size,
          executable: (file.mode & 0o100) > 0,
        });
      }
    }
  };
  visit('');
  return tree;
}

function linkedFile(link: string, trusted: string): Stats | undefined {
  const stats = statSync(link, { throwIfNoEntry: false });
  return stats?.isFile() && realpathSync(link).startsWith(trusted) ? stats : undefined;
}

/** Never overwrites a file. */
export async function writeTree(folder: string, tree: FileTree): Promise<void> {
  for (const [path, entry] of tree) {
    const target = join(folder, path);
    await mkdir(entry.kind === 'folder' ? target : dirname(target), { recursive: true });
    if (entry.kind === 'link') await symlink(entry.target, target);
    if (isFile(entry)) {
      await writeFile(target, await bytesOf(entry), { mode: entry.executable ? 0o755 : 0o644, flag: 'wx' });
    }
  }
}
