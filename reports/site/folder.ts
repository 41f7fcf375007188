import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { InputError } from '../../harness/errors.ts';
import { blaming } from '../sources/untrusted.ts';

const MANIFEST = '.skillarena-site';

/** The output folder. It replaces the files of an earlier build, which it has listed, and touches no others. */
export class SiteFolder {
  readonly #written = new Set<string>();
  readonly #earlier: string[];

  constructor(private readonly folder: string) {
    const manifest = join(folder, MANIFEST);
    if (
      !existsSync(manifest) &&
      existsSync(folder) &&
      blaming(folder, () => readdirSync(folder)).some((name) => !name.startsWith('.') && name !== 'CNAME')
    ) {
      throw new InputError(`${folder} holds other files and no site; give --out a new or empty folder`);
    }
    this.#earlier = existsSync(manifest) ? readFileSync(manifest, 'utf8').split('\n').filter(Boolean) : [];
    // At once, so that a build which fails half way can be repeated.
    this.#list(this.#earlier);
  }

  write(path: string, content: string | Uint8Array): void {
    this.#put(path, content);
    this.#written.add(path);
  }

  finish(): void {
    const stale = this.#earlier
      .filter((path) => !this.#written.has(path))
      .map((path) => resolve(this.folder, path));
    for (const path of stale) if (path.startsWith(resolve(this.folder) + sep)) rmSync(path, { force: true });
    this.#list([...this.#written]);
  }

  #list(paths: readonly string[]): void {
    this.#put(MANIFEST, paths.join('\n'));
  }

  #put(path: string, content: string | Uint8Array): void {
    const file = join(this.folder, path);
    blaming(file, () => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    });
  }
}
