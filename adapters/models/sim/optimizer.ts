import type { TextEdit } from '../../../harness/library/edit.ts';
import type { Library } from '../../../harness/library/library.ts';
import { once } from '../../../harness/memo.ts';
import { Random } from '../../../harness/random.ts';
import { lessonsFrom, libraryIn } from './lessons.ts';

interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  anyOf?: Schema[];
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  minimum?: number;
}

/** What the simulated optimiser makes of a prompt. */
interface Reading {
  library: Library;
  lessons(): TextEdit[];
}

/** Reply fields that it can fill from evidence. They are known by name, whichever method asks. */
const FIELDS: Readonly<Record<string, (reading: Reading) => unknown>> = {
  edits: ({ lessons }) => lessons(),
  upsert_files({ library, lessons }) {
    const edited = library.apply(lessons());
    return Object.fromEntries(lessons().map(({ path }) => [path, edited.text(path)]));
  },
  summary: ({ lessons }) =>
    lessons()
      .map((edit) => ('content' in edit ? edit.content : ''))
      .join(' ') || 'Nothing new.',
};

export function answer(prompt: string, schema: object, seed: number): unknown {
  const library = libraryIn(prompt);
  const random = new Random(seed, prompt);
  return fill(schema, { library, lessons: once(() => lessonsFrom(prompt, library, random)) });
}

/** Any other field gets the plainest value that its schema allows. */
function fill(schema: Schema, reading: Reading): unknown {
  if (schema.properties) {
    const fields = Object.entries(schema.properties);
    return Object.fromEntries(
      fields.map(([name, field]) => [name, FIELDS[name]?.(reading) ?? fill(field, reading)]),
    );
  }
  if (schema.anyOf?.[0]) return fill(schema.anyOf[0], reading);
  const plainest =
    { string: '', array: [], object: {}, boolean: false }[schema.type ?? ''] ?? schema.minimum ?? 0;
  return schema.const ?? schema.default ?? schema.enum?.[0] ?? plainest;
}
