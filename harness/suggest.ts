import { distance } from 'fastest-levenshtein';
import { InputError } from './errors.ts';

/** The end of a message about an unknown name: the nearest valid one, or else the choices. */
export function suggest(name: string, known: readonly string[]): string {
  const [nearest] = known.toSorted((a, b) => distance(name, a) - distance(name, b));
  if (nearest === undefined) return 'there are none to choose from';
  if (distance(name, nearest) <= Math.max(2, name.length / 3)) return `did you mean "${nearest}"?`;
  return `choose from ${known.slice(0, 40).join(', ')}${known.length > 40 ? ', …' : ''}`;
}

export function lookUp<T>(kind: string, name: string, table: Readonly<Record<string, T>>): T {
  if (Object.hasOwn(table, name)) return table[name] as T;
  throw new InputError(`unknown ${kind} "${name}"; ${suggest(name, Object.keys(table))}`);
}
