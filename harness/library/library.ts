import { isUtf8 } from 'node:buffer';
import type { FileTree } from '../files/tree.ts';
import { hashBytes, hashValue } from '../hash.ts';
import { byCodeUnit } from '../order.ts';
import { editText, type Patch } from './edit.ts';
import { libraryPath, PatchError } from './paths.ts';
import { describeSkill, type Skill, skillOf } from './skill.ts';

const LIBRARY_LIMITS = { files: 5000, fileBytes: 16 * 2 ** 20, totalBytes: 128 * 2 ** 20 } as const;

export interface LibraryFile {
  readonly hash: string;
  readonly bytes: Uint8Array;
  /** `undefined` for a binary file. */
  readonly text: string | undefined;
}

/** An immutable tree of files in the Agent Skills layout, named by its content hash. */
export class Library {
  static readonly empty: Library = new Library(new Map(), undefined);

  /** In path order. */
  readonly files: ReadonlyMap<string, LibraryFile>;
  readonly hash: string;
  /** The version that this one was made from. */
  readonly parent: Library | undefined;
  #skills: readonly Skill[] | undefined;

  private constructor(files: ReadonlyMap<string, LibraryFile>, parent: Library | undefined) {
    checkShape(files);
    this.files = new Map([...files].sort(([a], [b]) => byCodeUnit(a, b)));
    this.hash = hashValue([...this.files].map(([path, file]) => [path, file.hash]));
    this.parent = parent;
  }

  static of(files: Readonly<Record<string, string | Uint8Array>>): Library {
    const held = new Map<string, LibraryFile>();
    for (const [written, content] of Object.entries(files)) {
      const [path, file] = [libraryPath(written), fileOf(content)];
      if ((held.get(path) ?? file).hash !== file.hash)
        throw new PatchError(`two different files have the path "${path}", spelled in two ways`);
      held.set(path, file);
    }
    return new Library(held, undefined);
  }

  get skills(): readonly Skill[] {
    this.#skills ??= [...this.files].flatMap(([path, file]) => {
      const name = skillOf(path);
      return name ? [{ name, description: describeSkill(file.text ?? '') }] : [];
    });
    return this.#skills;
  }

  text(path: string): string | undefined {
    return this.files.get(path)?.text;
  }

  /** All of the patch or, with a PatchError, none. A patch that changes nothing returns this version. */
  apply(patch: Patch): Library {
    const files = new Map(this.files);
    for (const edit of patch) {
      const path = libraryPath(edit.path);
      if (edit.op === 'write') files.set(path, fileOf(edit.content));
      else if (edit.op === 'remove') {
        const folder = `${path}/`;
        for (const held of files.keys()) if (held === path || held.startsWith(folder)) files.delete(held);
      } else {
        const file = files.get(path);
        if (file && file.text === undefined) throw new PatchError(`"${path}" is not a text file`);
        const text = editText(file?.text, { ...edit, path });
        if (text !== undefined) files.set(path, fileOf(text));
      }
    }
    const child = new Library(files, this);
    return child.hash === this.hash ? this : child;
  }

  /** The files as an agent gets them. Scripts are executable, so that the mode need not be stored. */
  toTree(): FileTree {
    return new Map(
      [...this.files].map(([path, { bytes, text }]) => [
        path,
        { kind: 'bytes', bytes, executable: path.includes('/scripts/') || (text?.startsWith('#!') ?? false) },
      ]),
    );
  }
}

function fileOf(content: string | Uint8Array): LibraryFile {
  const bytes = Buffer.from(content);
  const text = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  return { hash: hashBytes(bytes), bytes, text };
}

/** Checks the limits on sizes that are known before any file is read. */
export function checkSizes(sizes: ReadonlyMap<string, number>): void {
  const { files, fileBytes, totalBytes } = LIBRARY_LIMITS;
  if (sizes.size > files) throw new PatchError(`a library holds at most ${files} files`);
  let total = 0;
  for (const [path, size] of sizes) {
    if (size > fileBytes) throw new PatchError(`"${path}" is larger than ${fileBytes / 2 ** 20} MiB`);
    total += size;
  }
  if (total > totalBytes) throw new PatchError(`a library holds at most ${totalBytes / 2 ** 20} MiB`);
}

function checkShape(files: ReadonlyMap<string, LibraryFile>): void {
  checkSizes(new Map([...files].map(([path, file]) => [path, file.bytes.length])));
  for (const path of files.keys()) {
    for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) {
      const folder = path.slice(0, end);
      if (files.has(folder)) throw new PatchError(`"${folder}" cannot be both a file and a folder`);
    }
  }
}
