import { InputError, messageOf } from '../errors.ts';

/** A string, with its colon if it is a key; a number; or a brace. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|[{}]/g;

const placeIn = (text: string, index: number): string =>
  text.includes('\n') ? `line ${text.slice(0, index).split('\n').length}: ` : '';

/** `JSON.parse`, with its complaint on one line. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const [cause = '', position] = messageOf(error).split(/ at position (\d+)/);
    throw new InputError(`${position ? placeIn(text, Number(position)) : ''}${cause.replace(/\s+/g, ' ')}`);
  }
}

/**
 * For a user's own file, whose values are all read as text. `JSON.parse` would silently drop the first of two
 * equal keys, and respell numbers such as 12345678901234567890 and 0.0000001.
 */
export function parseOwnJson(text: string): unknown {
  parseJson(text);
  const objects: Set<string>[] = [];
  const keepSpelling = (
    token: string,
    string: string | undefined,
    colon: string | undefined,
    index: number,
  ): string => {
    if (token === '{') objects.push(new Set());
    else if (token === '}') objects.pop();
    else if (string === undefined) return isRespelled(token) ? `"${token}"` : token;
    else if (colon) {
      const [keys, key] = [objects.at(-1) as Set<string>, JSON.parse(string)];
      if (keys.has(key)) throw new InputError(`${placeIn(text, index)}the key ${string} is given twice`);
      keys.add(key);
    }
    return token;
  };
  return JSON.parse(text.replace(TOKEN, keepSpelling));
}

function isRespelled(number: string): boolean {
  const read = String(Number(number));
  return /^-?\d{16,}$/.test(number) ? read !== number : read.includes('e') && !/e/i.test(number);
}
