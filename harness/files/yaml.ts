import { parse, YAMLParseError } from 'yaml';
import { InputError } from '../errors.ts';

export function parseYaml(text: string): unknown {
  try {
    return parse(text, { merge: true });
  } catch (error) {
    // The library's message goes on to quote the lines around the mistake.
    throw error instanceof YAMLParseError ? new InputError(error.message.replace(/:?\n.*/s, '')) : error;
  }
}
