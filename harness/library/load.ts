import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError, located } from '../errors.ts';
import { isFolder, readTree, requireFolder } from '../files/disk.ts';
import { bytesOf, type FileTree, isFile, nested, sizeOf, type TreeFile } from '../files/tree.ts';
import { decodeText } from '../text.ts';
import { checkSizes, Library } from './library.ts';
import { skillOf } from './skill.ts';

/** Prose and scripts, whose line ends are an accident of the editor. Assets keep every byte. */
const TYPED_BY_HAND = /\.(md|sh|bash|py|js|mjs|ts)$/i;

/** Reads a folder of skill folders, or one skill's own folder. */
export async function loadLibrary(folder: string): Promise<Library> {
  requireFolder(folder);
  return located(folder, async () => {
    const library = await libraryFromTree(readSkills(folder));
    checkSkills(library);
    return library;
  });
}

/** A skill that the agent would never see must not drop out of an experiment silently. */
function checkSkills({ files, skills }: Library): void {
  for (const [path, { text }] of files) {
    if (skillOf(path) && text === undefined) throw new InputError(`${path} is not text; save it as UTF-8`);
    const [misnamed, folder = ''] = /^([^/]+\/)?skill\.md(?:\.txt)?$/i.exec(path) ?? [];
    // Beside skill folders, a file of this name at the top is no skill.
    if (misnamed && !files.has(`${folder}SKILL.md`) && (folder || skills.length === 0))
      throw new InputError(`${path} must be named SKILL.md, in just those letters`);
  }
  if (files.size > 0 && skills.length === 0)
    throw new InputError('no skill found; a library holds one folder per skill, each with a SKILL.md');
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
