/** A patch that cannot be applied. The library is left as it was. */
export class PatchError extends Error {
  override readonly name = 'PatchError';
}

const MAX_DEPTH = 16;
/** With room to spare under the 255 bytes that file systems allow a name. */
const MAX_NAME_BYTES = 200;

/** The one check that every library path passes. Returns its plain spelling, such as `csv/SKILL.md`. */
export function libraryPath(path: string): string {
  const refuse = (cause: string): PatchError =>
    new PatchError(`${JSON.stringify(path.slice(0, 200))} ${cause}`);
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  if (/^([/~]|[a-z]:)/i.test(path) || names.includes('..')) throw refuse('leaves the library');
  if (/[\\\p{Cc}]/u.test(path)) throw refuse('holds a backslash or a control character');
  if (names.length === 0) throw refuse('names the whole library, not a file in it');
  if (names.length > MAX_DEPTH) throw refuse(`is nested more than ${MAX_DEPTH} deep`);
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
    throw refuse(`has a name of more than ${MAX_NAME_BYTES} bytes`);
  }
  // An exported library would otherwise bring a repository's hooks and settings with it.
  if (names.some((name) => name.toLowerCase() === '.git')) throw refuse('is inside a .git folder');
  return names.join('/').normalize('NFC');
}
