import { parse, TomlError } from 'smol-toml';
import { InputError } from '../errors.ts';

export function parseToml(text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    // The library's message goes on to quote the lines around the mistake.
    throw error instanceof TomlError
      ? new InputError(`line ${error.line}: ${error.message.split('\n')[0]}`)
      : error;
  }
}
