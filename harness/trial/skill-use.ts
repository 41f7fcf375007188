import picomatch from 'picomatch';
import { SKILLS_FOLDER } from '../agent.ts';
import type { Library } from '../library/library.ts';
import { skillBody } from '../library/skill.ts';
import { groupBy } from '../order.ts';
import { pathsRead } from './shell-paths.ts';
import type { Step } from './trajectory.ts';

/** Shorter lines could appear in an output by chance. */
const TELLING_LINE = 24;
const PREFIX = `${SKILLS_FOLDER}/`;
const tellingLinesOf = new WeakMap<Library, Map<string, string>>();

/**
 * The library's files that a step read or ran: those that a command names, and those whose text it
 * printed, which covers `grep -r`, `find -exec` and `xargs`. Listing a file is not reading it.
 */
export function skillFilesRead(step: Step, library: Library): string[] {
  const read = new Set<string>();
  for (const { arguments: input, tool_call_id: id } of step.tool_calls ?? []) {
    const { command } = input;
    if (typeof command !== 'string' || !command.includes(SKILLS_FOLDER.slice(1))) continue;
    for (const path of pathsRead(command)) {
      if (path.startsWith(PREFIX))
        for (const file of matching(path.slice(PREFIX.length), library)) read.add(file);
    }
    const output = step.observation?.results.find((result) => result.source_call_id === id)?.content ?? '';
    for (const line of output.split('\n')) {
      // grep puts the file's name and the line's number first.
      const text = line.replace(/^[^\s:]+:(\d+:)?(?=\S| {2})/, '').trim();
      const file = tellingLines(library).get(line.trim()) ?? tellingLines(library).get(text);
      if (file && !command.includes(text)) read.add(file);
    }
  }
  return [...read].sort();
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
