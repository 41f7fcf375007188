import { homedir } from 'node:os';
import { dirname, extname, resolve } from 'node:path';
import { isGitAddress } from '../../adapters/benchmarks/git.ts';
import { InputError, located } from '../../harness/errors.ts';
import { readText } from '../../harness/files/read.ts';
import { parseYaml } from '../../harness/files/yaml.ts';
import { checkOptions } from '../../harness/schema.ts';
import { lookUp } from '../../harness/suggest.ts';
import { SETTINGS, type Settings } from './all.ts';
import { AXES, type Axis, type Entry, gridOf, ownSettings, type Stated, type StatedCell } from './grid.ts';
import { SETTINGS_SCHEMA } from './schema.ts';
import type { MethodSpec } from './setting.ts';

export type { MethodSpec, Settings };

/** Room for a list of 100,000 tasks. */
const EXPERIMENT_MIB = 4;
const PLAIN_NAME = /^([A-Z][A-Z\d]*_[A-Z\d_]+|[A-Z_]+\d?|[a-z_]+\d?)$/;

/** One benchmark and one model of a command. */
export interface CellSettings {
  labels: StatedCell['labels'];
  settings: Settings;
  /** The settings that the user gave, as against defaults. */
  given: ReadonlySet<string>;
  /** The experiment file lists several cells, though flags may have picked only this one. */
  inStudyFile?: boolean;
}

function cellsOf(file: Stated, flags: Stated): CellSettings[] {
  const given = normalised(Object.entries(flags).filter(([, value]) => value !== undefined));
  const inStudyFile = AXES.some((axis) => [file[axis]].flat().length > 1);
  return gridOf(file, given).map(({ labels, stated }) => ({
    labels,
    inStudyFile,
    settings: checked(stated),
    given: new Set(Object.keys(stated)),
  }));
}

/** The settings of every pair of a benchmark and a model. Flags win over the file. */
export async function readCells(flags: Stated, file?: string): Promise<CellSettings[]> {
  const known = Object.entries(flags).filter(([name]) => name in SETTINGS);
  return cellsOf(file === undefined ? {} : await readExperimentFile(file), Object.fromEntries(known));
}

/** Checks what is stated, and fills in the defaults. */
export function cellSettingsOf(stated: Stated): CellSettings[] {
  return cellsOf({}, stated);
}

function onlyCell([first, second]: readonly CellSettings[]): Settings {
  if (second) throw new InputError('this command takes one benchmark and one model');
  return (first as CellSettings).settings;
}

export async function readSettings(flags: Stated, file?: string): Promise<Settings> {
  return onlyCell(await readCells(flags, file));
}

export function settingsOf(stated: Stated): Settings {
  return onlyCell(cellSettingsOf(stated));
}

function checked(stated: Stated): Settings {
  const settings = checkOptions(SETTINGS_SCHEMA, stated) as Settings;
  const { sandbox } = settings;
  if (sandbox && !isCode(sandbox)) lookUp('sandbox', sandbox, { docker: true, embedded: true });
  for (const flag of ['api-key-env', 'optimizer-api-key-env', 'embedding-api-key-env'] as const) {
    const name = settings[flag];
    // A name is shown in messages, and some keys would do as one.
    if (name !== undefined && !Object.hasOwn(process.env, name) && !PLAIN_NAME.test(name))
      throw new InputError(`--${flag} takes the name of a variable that is set, not the key itself`);
  }
  return settings;
}

/** Whether a name stands for a plug-in file. */
export function isCode(name: string): boolean {
  return /\.([cm]?[jt]s|py)$/.test(name);
}

async function readExperimentFile(file: string): Promise<Stated> {
  const text = await readText(file, EXPERIMENT_MIB);
  return located(file, () => parseExperiment(file, text));
}

async function parseExperiment(file: string, text: string): Promise<Stated> {
  const format = extname(file).toLowerCase();
  if (!['.yaml', '.yml', '.json', '.toml'].includes(format)) {
    throw new InputError('an experiment file ends in .yaml, .json or .toml');
  }
  // JSON is YAML, and this parser names the line of a mistake and refuses a repeated key.
  const parsed =
    format === '.toml' ? (await import('../../harness/files/toml.ts')).parseToml(text) : parseYaml(text);
  if (
    parsed === null ||
    typeof parsed !== 'object' ||
    Array.isArray(parsed) ||
    Object.keys(parsed).length === 0
  ) {
    throw new InputError('it must hold keys and values, such as "benchmark: starter"');
  }
  const stated = normalised(withoutBlanks(parsed).filter(([name]) => name !== '$schema'));
  for (const cell of gridOf(stated, {})) checked(cell.stated);
  return withPathsFrom(dirname(file), stated);
}

/** A blank means the default, but a limit on spending must not vanish because its number was forgotten. */
function withoutBlanks(written: object): [string, unknown][] {
  const entries = Object.entries(written);
  const [blankLimit] = entries.find(([name, value]) => value === null && /cost/i.test(name)) ?? [];
  if (blankLimit) throw new InputError(`"${blankLimit}" has no value; give one, or remove the key`);
  return entries.filter(([, value]) => value !== null);
}

const isAxis = (name: string): name is Axis => AXES.some((axis) => axis === name);

/** A name, or keys and values with a `name` among them. On the command line those are written as in YAML. */
function entryOf(axis: Axis, written: unknown): Entry {
  const value = typeof written === 'string' && written.startsWith('{') ? parseYaml(written) : written;
  if (typeof value !== 'object' || value === null) return { label: undefined, stated: { [axis]: value } };
  const { name, label, ...rest } = Object.fromEntries(withoutBlanks(value));
  if (name === undefined) throw new InputError(`a ${axis} with settings of its own needs a "name"`);
  if (typeof label === 'object' || label === '') throw new InputError(`the label of ${name} must be a text`);
  const own = normalised(
    Object.entries(rest).map(([key, each]) => [
      key === 'options' && axis === 'benchmark' ? 'benchmark-option' : key,
      each,
    ]),
  );
  const barred = Object.keys(own).find((key) => key in SETTINGS && !ownSettings(axis).includes(key));
  if (barred) throw new InputError(`"${barred}" cannot be set for the ${axis} ${name} alone`);
  return { label: label?.toString(), stated: { ...own, [axis]: name } };
}

/** A plain name stays as it is. */
function axisValue(axis: Axis, values: readonly unknown[]): unknown {
  if (values.length === 0) throw new InputError(`"${axis}" lists nothing`);
  const entries = values.map((value) => entryOf(axis, value));
  return values.length === 1 && entries[0]?.stated[axis] === values[0] ? values[0] : entries;
}

/** A file may spell `max-cost` as `max_cost` or `maxCost`, and a list's key in the plural. */
function settingName(key: string): string {
  const name = key.replace(/(?<=[a-z])(?=[A-Z])|_/g, '-').toLowerCase();
  const singular = name === 'families' ? 'family' : name.replace(/s$/, '');
  return name in SETTINGS ? name : SETTINGS[singular]?.many || isAxis(singular) ? singular : key;
}

function normalised(entries: [string, unknown][]): Stated {
  const stated: Stated = {};
  for (const [key, value] of entries) {
    const name = settingName(key);
    if (Object.hasOwn(stated, name)) throw new InputError(`"${name}" is given twice, in different spellings`);
    const many = SETTINGS[name]?.many;
    const values = [
      name === 'split' && Array.isArray(value) && typeof value[0] === 'number' ? String(value) : value,
    ].flat();
    if (!many && values.length > 1 && name in SETTINGS && !isAxis(name))
      throw new InputError(`"${name}" takes one value, but has ${values.length}`);
    if (isAxis(name)) stated[name] = axisValue(name, values);
    else if (many === 'commas')
      stated[name] = values.flatMap((each) =>
        String(each)
          .split(',')
          .map((part) => part.trim()),
      );
    else if (many === 'map' && values.every((each) => typeof each === 'string'))
      stated[name] = pairs(name, values);
    else stated[name] = many === 'list' ? values : values[0];
  }
  return stated;
}

export function pairs(what: string, written: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    written.map((pair) => {
      const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (key === undefined || value === undefined)
        throw new InputError(`${what}: "${pair}" must be KEY=VALUE`);
      return [key.trim(), value.trim()];
    }),
  );
}

/** `NAME:REST` */
export function splitSpec(spec: string): [name: string, rest: string | undefined] {
  const colon = spec.indexOf(':');
  return colon < 0 ? [spec, undefined] : [spec.slice(0, colon), spec.slice(colon + 1) || undefined];
}

/** The PATH of `--benchmark NAME:PATH`. The shell does not expand a tilde after a colon. */
export function benchmarkPath({ benchmark }: Settings): string | undefined {
  return splitSpec(benchmark)[1]?.replace(/^~(?=\/|$)/, homedir());
}

/** Paths in a file are relative to the file, so that it means the same from anywhere. */
function withPathsFrom(folder: string, stated: Stated): Stated {
  const moved = { ...stated };
  for (const name of ['library', 'library-from', 'out', 'site', 'store'])
    if (name in stated) moved[name] = resolve(folder, String(stated[name]));
  if (/\.(ya?ml|json)$/i.test(String(stated.agent))) moved.agent = resolve(folder, String(stated.agent));
  if (/\.json$/i.test(String(stated.split))) moved.split = resolve(folder, String(stated.split));
  for (const axis of AXES) {
    const entries = stated[axis];
    if (Array.isArray(entries))
      moved[axis] = entries.map((entry: Entry) => ({
        ...entry,
        stated: withPathsFrom(folder, entry.stated),
      }));
  }
  const [benchmark, path] = typeof stated.benchmark === 'string' ? splitSpec(stated.benchmark) : [];
  if (path)
    moved.benchmark = `${benchmark}:${path.startsWith('~') || isGitAddress(path) ? path : resolve(folder, path)}`;
  const fromHere = (spec: string): string => {
    const [name, rest] = splitSpec(spec);
    return isCode(name) ? [resolve(folder, name), rest].filter(Boolean).join(':') : spec;
  };
  for (const name of ['benchmark', 'agent', 'sandbox'])
    if (typeof moved[name] === 'string') moved[name] = fromHere(moved[name]);
  if (stated.method)
    moved.method = (stated.method as MethodSpec[]).map((spec) =>
      typeof spec === 'string' ? fromHere(spec) : { ...spec, name: fromHere(spec.name) },
    );
  return moved;
}
