import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { runInNewContext } from 'node:vm';
import picomatch from 'picomatch';
import type { Episode } from '../../../harness/task.ts';
import { truncate } from '../../../harness/text.ts';

const LIMITS = { names: 50, lines: 80, characters: 4000, matches: 20, globMs: 1000 };
const text = { type: 'string' };

/** `undefined` for a pattern that backtracks for so long that it would hold up the whole run. */
function namesLike(pattern: string, names: readonly string[]): string[] | undefined {
  const matches = picomatch(pattern);
  const find = (): string[] => names.filter((name) => matches(name));
  try {
    return runInNewContext('find()', { find }, { timeout: LIMITS.globMs });
  } catch {
    return undefined;
  }
}

/** OfficeQA's three tools. A path is only ever looked up among `files`, which maps names to places on disk. */
export function documentTools(files: ReadonlyMap<string, string>): NonNullable<Episode['tools']> {
  const withLines = async (path: unknown, use: (lines: string[]) => string): Promise<string> => {
    const place = files.get(basename(String(path)));
    if (!place) return `There is no such file. The files are: ${[...files.keys()].join(', ')}`;
    return truncate(use((await readFile(place, 'utf8')).split(/\r?\n/)), LIMITS.characters) || '[nothing]';
  };
  const tool = (name: string, description: string, properties: object, required: string[]) => ({
    name,
    description,
    parameters: { type: 'object', properties, required },
  });
  const whole = (value: unknown, fallback: number): number =>
    Math.max(1, Math.trunc(Number(value)) || fallback);
  return [
    {
      definition: tool('glob', 'Lists the source files whose names match a pattern.', { pattern: text }, [
        'pattern',
      ]),
      async run({ pattern }) {
        const names = namesLike(basename(String(pattern)).slice(0, 200) || '*', [...files.keys()]);
        return names
          ? names.slice(0, LIMITS.names).join('\n') || '[nothing]'
          : 'That pattern is too complex.';
      },
    },
    {
      definition: tool(
        'read',
        'Reads lines of a source file, from `start` (1 is the first).',
        { path: text, start: { type: 'integer' }, limit: { type: 'integer' } },
        ['path'],
      ),
      run: ({ path, start, limit }) =>
        withLines(path, (lines) =>
          lines
            .slice(whole(start, 1) - 1)
            .slice(0, whole(limit, LIMITS.lines))
            .join('\n'),
        ),
    },
    {
      definition: tool(
        'grep',
        'Finds the lines of a source file that hold a piece of text, in any case.',
        { pattern: text, path: text },
        ['pattern', 'path'],
      ),
      run: ({ pattern, path }) =>
        withLines(path, (lines) => {
          const wanted = String(pattern).toLowerCase();
          const hits = lines.flatMap((line, index) =>
            line.toLowerCase().includes(wanted) ? `${index + 1}: ${line}` : [],
          );
          return hits.slice(0, LIMITS.matches).join('\n');
        }),
    },
  ];
}
