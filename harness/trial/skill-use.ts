import { posix } from 'node:path';
import picomatch from 'picomatch';
import { SKILLS_FOLDER } from '../agent.ts';
import type { Library } from '../library/library.ts';
import { skillBody } from '../library/skill.ts';
import { groupBy } from '../order.ts';
import { shellQuote } from '../text.ts';
import { pathsRead } from './shell-paths.ts';
import type { SkillAccess, Step, ToolUse } from './trajectory.ts';

/** Shorter lines could appear in an output by chance. */
const TELLING_LINE = 24;
const PREFIX = `${SKILLS_FOLDER}/`;
const SHELL: ToolUse = { command: 'command' };
const STRING_LITERAL = /(["'`])((?:\\.|(?!\1)[^\\])*)\1/gs;
const tellingLinesOf = new WeakMap<Library, Map<string, string>>();

/**
 * The library's files that a step read or ran: those that a tool call names, and those whose text it
 * printed, which covers `grep -r`, `find -exec` and `xargs`. Listing a file is not reading it.
 */
export function skillFilesRead(step: Step, library: Library, access?: SkillAccess): string[] {
  const read = new Set<string>();
  const prefixes = [PREFIX, ...(access?.folders ?? []).map((folder) => `${folder}/`)];
  for (const { function_name: tool, arguments: input, tool_call_id: id } of step.tool_calls ?? []) {
    for (const path of pathsNamed(input, access?.tools[tool] ?? SHELL, access?.home)) {
      const prefix = prefixes.find((each) => path.startsWith(each));
      if (prefix) for (const file of matching(path.slice(prefix.length), library)) read.add(file);
    }
    const asked = Object.values(input).join('\n');
    if (!prefixes.some((prefix) => asked.includes(posix.basename(prefix)))) continue;
    const output = step.observation?.results.find((result) => result.source_call_id === id)?.content ?? '';
    for (const line of output.split('\n')) {
      // grep puts the file's name and the line's number first.
      const text = line.replace(/^[^\s:]+:(\d+:)?(?=\S| {2})/, '').trim();
      const file = tellingLines(library).get(line.trim()) ?? tellingLines(library).get(text);
      if (file && !asked.includes(text)) read.add(file);
    }
  }
  return [...read].sort();
}

function pathsNamed(input: Record<string, unknown>, use: ToolUse, home = '/?'): string[] {
  const texts = (name = ''): string[] => [input[name]].flat().filter((value) => typeof value === 'string');
  const absolute = (path: string): string =>
    posix.resolve(
      '/?',
      path.replace(/^~(?=\/|$)/, () => home),
    );
  const words = texts(use.command);
  const literals = texts(use.code).flatMap((code) =>
    [...code.matchAll(STRING_LITERAL)].map(([, , text = '']) =>
      text.replace(/\\(.)/gs, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped)),
    ),
  );
  // In a list such as `bash -lc SCRIPT`, the script is a command of its own.
  const listed = /^-\w*c$/.test(words[1] ?? '') ? words.slice(2, 3) : [words.map(shellQuote).join(' ')];
  const [folder] = texts(use.folder).map(absolute);
  return [
    ...[...(words.length > 1 ? listed : words), ...literals].flatMap((line) => pathsRead(line, home, folder)),
    ...texts(use.file).map(absolute),
    ...texts(use.skill).map((name) => `${PREFIX}${name.replace(/^\//, '')}/SKILL.md`),
  ];
}

function matching(pattern: string, library: Library): string[] {
  if (library.files.has(pattern)) return [pattern];
  if (!/[*?[]/.test(pattern) || pattern.length > 1000) return [];
  const matches = picomatch(pattern, { noglobstar: true });
  return [...library.files.keys()].filter((path) => matches(path));
}

/** Each long line that only one file holds, with that file. Frontmatter is in the prompt, so it tells nothing. */
function tellingLines(library: Library): Map<string, string> {
  let lines = tellingLinesOf.get(library);
  if (!lines) {
    const all = [...library.files].flatMap(([path, { text = '' }]) =>
      [
        ...new Set(
          skillBody(text)
            .split('\n')
            .map((line) => line.trim()),
        ),
      ]
        .filter((line) => line.length >= TELLING_LINE && !line.startsWith(PREFIX))
        .map((line) => [line, path] as const),
    );
    lines = new Map([...groupBy(all, ([line]) => line).values()].filter((same) => same.length === 1).flat());
    tellingLinesOf.set(library, lines);
  }
  return lines;
}
