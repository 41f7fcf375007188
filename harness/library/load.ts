import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError, located } from '../errors.ts';
import { isFolder, readTree, requireFolder } from '../files/disk.ts';
import { bytesOf, type FileTree, isFile, nested, sizeOf, type TreeFile } from '../files/tree.ts';
import { decodeText } from '../text.ts';
import { checkSizes, Library } from './library.ts';

/** Prose and scripts, whose line ends are an accident of the editor. Assets keep every byte. */
const TYPED_BY_HAND = /\.(md|sh|bash|py|js|mjs|ts)$/i;

/** Reads a folder of skill folders, or one skill's own folder. */
export async function loadLibrary(folder: string): Promise<Library> {
  requireFolder(folder);
  return located(folder, async () => {
    const library = await libraryFromTree(readSkills(folder));
    if (library.files.size > 0 && library.skills.length === 0) {
      throw new InputError('no skill found; a library holds one folder per skill, each with a SKILL.md');
    }
    return library;
  });
}

function readSkills(folder: string): FileTree {
  // Hidden files are where keys are kept, and the optimiser is shown every file.
  const read = (path: string): FileTree => readTree(path, { skip: (name) => name.startsWith('.') });
  if (existsSync(join(folder, 'SKILL.md'))) return nested(basename(resolve(folder)), read(folder));
  // Installers link whole skills into an agent's folder.
  return new Map(
    [...read(folder)].flatMap(([path, entry]) =>
      entry.kind === 'link' && existsSync(join(folder, path, 'SKILL.md')) && isFolder(join(folder, path))
        ? [...nested(path, read(join(folder, path)))]
        : [[path, entry] as const],
    ),
  );
}

export async function libraryFromTree(tree: FileTree): Promise<Library> {
  const files = new Map<string, TreeFile>();
  for (const [path, entry] of tree) {
    if (entry.kind === 'link') throw new InputError(`${path} is a link to something outside its skill`);
    if (isFile(entry)) files.set(path, entry);
  }
  checkSizes(new Map([...files].map(([path, file]) => [path, sizeOf(file)])));
  const contents: [string, string | Uint8Array][] = [];
  for (const [path, file] of files) {
    const bytes = await bytesOf(file);
    contents.push([path, TYPED_BY_HAND.test(path) ? await located(path, () => decodeText(bytes)) : bytes]);
  }
  return Library.of(Object.fromEntries(contents));
}
