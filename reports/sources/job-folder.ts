import { existsSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';
import { subfolders } from '../../harness/files/disk.ts';
import { memo } from '../../harness/memo.ts';
import { blaming, readJsonText } from './untrusted.ts';

/** A job's folder, from which no link leads out. Paths are relative to it, as lists of names. */
export class JobFolder {
  readonly #inside: string;
  readonly #isTrial = new Map<string, boolean>();

  constructor(readonly root: string) {
    this.#inside = join(realpathSync(root), sep);
  }

  pathOf(names: readonly string[]): string {
    return join(this.root, ...names);
  }

  has(names: readonly string[]): boolean {
    return existsSync(this.pathOf(names));
  }

  /** `undefined` if there is no such file. */
  read<T>(names: readonly string[], parse: (text: string) => T): T | undefined {
    const path = this.pathOf(names);
    return this.has(names) ? blaming(path, () => parse(readJsonText(this.#resolve(path)))) : undefined;
  }

  /** Links come last, so that a folder is known by its own name. */
  children(names: readonly string[]): { names: string[]; real: string; isLink: boolean }[] {
    const folder = this.pathOf(names);
    const own = blaming(folder, () => this.#resolve(folder));
    const children = blaming(folder, () => subfolders(folder)).map((name) => {
      const real = blaming(join(folder, name), () => this.#resolve(join(folder, name)));
      return { names: [...names, name], real, isLink: real !== join(own, name) };
    });
    return children.sort((a, b) => Number(a.isLink) - Number(b.isLink));
  }

  /** A job's own result.json has no task. */
  isTrial(names: readonly string[]): boolean {
    const hasTask = (text: string): boolean => JSON.parse(text)?.task_name !== undefined;
    return memo(this.#isTrial, names.join('/'), () => this.read([...names, 'result.json'], hasTask) ?? false);
  }

  /** Each trial down to `depth` once, however many links lead to it. */
  trialsUnder(top: readonly string[], depth: number): string[][] {
    const trials: string[][] = [];
    const visited = new Set([realpathSync(this.pathOf(top)), realpathSync(this.root)]);
    const visit = (folder: readonly string[], left: number): void => {
      const fresh = this.children(folder).filter(({ real }) => !visited.has(real) && visited.add(real));
      for (const { names } of fresh) {
        if (this.isTrial(names)) trials.push(names);
        else if (left > 1) visit(names, left - 1);
      }
    };
    visit(top, depth);
    return trials;
  }

  #resolve(path: string): string {
    const real = realpathSync(path);
    if (!join(real, sep).startsWith(this.#inside)) throw new Error('it is a link that leaves the job folder');
    return real;
  }
}
