// What the adapters for published data sets share.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import Type, { type TString } from 'typebox';
import { InputError } from '../../harness/errors.ts';
import { requireFolder } from '../../harness/files/disk.ts';
import { Library } from '../../harness/library/library.ts';
import { withValidFrontmatter } from '../../harness/library/skill.ts';
import type { BenchmarkRequest, SplitIds } from '../../harness/task.ts';

export function revisionOption(pinned: string): TString {
  return Type.String({ default: pinned, description: 'The commit to download' });
}

/** The user's folder, or else the hub's copy in the cache. */
export async function locate(
  { path, options, notify }: BenchmarkRequest<{ revision: string }>,
  repo: string,
  prefixes: readonly string[],
): Promise<{ folder: string; revision: string | undefined }> {
  if (path) {
    requireFolder(path);
    return { folder: path, revision: undefined };
  }
  const { downloadDataset } = await import('./hub.ts');
  return {
    folder: await downloadDataset({ repo, revision: options.revision, prefixes }, notify),
    revision: options.revision,
  };
}

/** The first of `subfolders` that holds `marker`: people point at a repository, or at the data inside it. */
export function folderWith(marker: string, root: string, subfolders: readonly string[]): string {
  const found = ['.', ...subfolders]
    .map((name) => join(root, name))
    .find((folder) => existsSync(join(folder, marker)));
  if (!found) throw new InputError(`${root}: ${marker} is not there`);
  return found;
}

export function skilloptSplit(name: string): { skillopt: SplitIds } {
  return { skillopt: createRequire(import.meta.url)(`skillarena/results/splits/${name}.json`) };
}

export function initialSkill(name: string, description: string, body: string): Library {
  return Library.of({
    [`${name}/SKILL.md`]: withValidFrontmatter(name, `---\ndescription: ${description}\n---\n${body}`),
  });
}

export function familyName(category: string): string {
  return category.toLowerCase().replace(/[^a-z0-9]+/g, '-');
}
