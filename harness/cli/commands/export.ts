import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { finalVersion } from '../../../reports/results.ts';
import { openResults } from '../../../reports/sources/open.ts';
import { InputError, located } from '../../errors.ts';
import { writeTree } from '../../files/disk.ts';
import { Library, type LibraryFile } from '../../library/library.ts';
import { portableName, skillOf, withValidFrontmatter } from '../../library/skill.ts';
import type { LineageRecord } from '../../store/records.ts';
import { lookUp } from '../../suggest.ts';
import { plural } from '../../text.ts';

interface Choice {
  out: string;
  method: string | undefined;
  seed: number | undefined;
  group: string | undefined;
}

/** The one that was named, or the only one there is. */
function choose<T>(kind: string, named: string | undefined, choices: Record<string, T>): T {
  const names = Object.keys(choices);
  if (named === undefined && names.length !== 1)
    throw new InputError(`give --${kind}, one of: ${names.join(', ')}`);
  return lookUp(kind, named ?? (names[0] as string), choices);
}

export async function exportLibrary(folder: string, choice: Choice): Promise<number> {
  const [results, other] = openResults([folder]);
  if (!results || other) throw new InputError(`${folder} holds several runs; name one`);
  const finalOf = (record: LineageRecord): string => finalVersion(record).library;
  const candidates = results.methods.filter(
    (method) =>
      choice.method !== undefined ||
      results.lineages(method).some(({ record }) => record && results.skills(finalOf(record))?.length),
  );
  if (candidates.length === 0) throw new InputError(`no method in ${folder} has a skill`);
  const method = choose(
    'method',
    choice.method,
    Object.fromEntries(candidates.map((each) => [each.label, each])),
  );
  const seed = choose(
    'seed',
    choice.seed?.toString(),
    Object.fromEntries(method.seeds.map((each) => [each, each])),
  );
  const all = results.lineages(method).filter((lineage) => lineage.seed === seed);
  const chosen =
    choice.group === undefined
      ? all
      : [choose('group', choice.group, Object.fromEntries(all.map((each) => [each.group.name, each])))];
  const libraries = chosen.map(({ record, group }) => {
    if (record?.status !== 'complete')
      throw new InputError(`${method.label} has not finished ${group.name}; resume the run first`);
    const final = results.source.library(finalOf(record));
    if (!final) throw new InputError(`${folder} does not hold its libraries' text`);
    return final;
  });

  const library = portable(
    merged(
      libraries,
      chosen.map(({ group }) => group.name),
    ),
  );
  if (library.skills.length === 0) throw new InputError(`${method.label} ended with no skill`);
  const taken = [...library.files.keys()]
    .map((path) => join(choice.out, path.split('/')[0] as string))
    .find(existsSync);
  if (taken) throw new InputError(`${taken} exists already; remove it, or give another --out`);
  await located(choice.out, () => writeTree(choice.out, library.toTree()));
  console.log(
    `Wrote ${plural(library.skills.length, 'skill')} of ${method.label} to ${choice.out}${results.simulated(method) ? ' (simulated)' : ''}`,
  );
  return 0;
}

/** Families evolve apart, so two may each have made something else under one name. */
function merged(libraries: readonly Library[], groups: readonly string[]): Map<string, LibraryFile> {
  const files = new Map<string, LibraryFile>();
  for (const [path, file] of libraries.flatMap((library) => [...library.files])) {
    if ((files.get(path) ?? file).hash !== file.hash)
      throw new InputError(`${path} differs between groups; give --group, one of: ${groups.join(', ')}`);
    files.set(path, file);
  }
  return files;
}

/** Our agent reads skills leniently. Others pass over one whose name or frontmatter breaks the format. */
function portable(files: ReadonlyMap<string, LibraryFile>): Library {
  const names = new Map<string, string>();
  for (const skill of [...files.keys()].flatMap((path) => skillOf(path) ?? [])) {
    const name = portableName(skill);
    const clashes = name !== skill && (files.has(`${name}/SKILL.md`) || [...names.values()].includes(name));
    names.set(skill, clashes ? `${name.slice(0, 58)}-${names.size + 1}` : name);
  }
  const entries = [...files].map(([path, { text, bytes }]) => {
    const [top = '', ...rest] = path.split('/');
    const name = names.get(top) ?? top;
    return [[name, ...rest].join('/'), skillOf(path) ? withValidFrontmatter(name, text ?? '') : bytes];
  });
  return Library.of(Object.fromEntries(entries));
}
