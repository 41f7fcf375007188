import { readFileSync, statSync } from 'node:fs';
import type { Static, TSchema } from 'typebox';
import { InputError, located } from '../errors.ts';
import { check } from '../schema.ts';
import { decodeText } from '../text.ts';
import { parseJson } from './json.ts';

/** In MiB: for a file that a person writes, and for a data set's. */
export const TEXT_LIMITS = { typed: 16, data: 480 } as const;

export function requireSize(bytes: number, mostMiB: number): void {
  if (bytes > mostMiB * 2 ** 20) throw new InputError(`it is larger than ${mostMiB} MiB`);
}

export function readText(path: string, mostMiB: number = TEXT_LIMITS.data): Promise<string> {
  return located(path, () => {
    requireSize(statSync(path).size, mostMiB);
    return decodeText(readFileSync(path));
  });
}

export async function readJson<S extends TSchema>(
  path: string,
  schema: S,
  mostMiB?: number,
): Promise<Static<S>> {
  const text = await readText(path, mostMiB);
  return located(path, () => check(schema, parseJson(text)));
}
