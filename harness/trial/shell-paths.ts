import { posix } from 'node:path';
import { parse, type SimpleCommandNode, type WordNode } from 'just-bash';

/** Programs that take a path without reading what is in it. */
const DOES_NOT_READ = new Set(
  `[ basename chmod chown dirname du echo export find ln ls mkdir mv printf readlink realpath rm rmdir
   stat tee test touch tree which`.split(/\s+/),
);
/** Programs whose code, given as an argument or a here-document, may name files. */
const INTERPRETER = /^(python[\d.]*|node|perl|ruby|bash|sh)$/;
const MAX_SPELLINGS = 64;

type Node = { type?: string; [field: string]: unknown };

/**
 * The absolute paths, possibly with wildcards, that a shell command reads or runs. It follows `cd`,
 * variables and `for` loops; a path that only exists at run time is left out.
 */
export function pathsRead(command: string, home = '/?', start = '/?'): string[] {
  const paths: string[] = [];
  const variables = new Map([['HOME', [home]]]);
  let folder = start;

  const spell = (word: WordNode | Node): string[] =>
    (word.parts as Node[]).reduce<string[]>(
      (starts, part) =>
        starts.flatMap((start) => spellPart(part).map((end) => start + end)).slice(0, MAX_SPELLINGS),
      [''],
    );
  const spellPart = (part: Node): string[] => {
    if (part.parts) return spell(part);
    if (part.type === 'TildeExpansion') return [part.user ? '\0' : home];
    if (part.type === 'ParameterExpansion') return variables.get(part.parameter as string) ?? ['\0'];
    if (part.type === 'BraceExpansion')
      return (part.items as Node[]).flatMap(({ word }) => (word ? spell(word as Node) : []));
    return [String(part.value ?? part.pattern ?? '\0')];
  };

  const visitCommand = ({ name, args, assignments, redirections }: SimpleCommandNode): void => {
    for (const { name, value } of assignments) if (value) variables.set(name, spell(value));
    const [program = ''] = name ? spell(name) : [];
    const words = args.flatMap(spell);
    const inputs = redirections.flatMap(({ operator, target }) =>
      operator === '<' && target.type === 'Word' ? spell(target) : [],
    );
    const base = posix.basename(program);
    if (base === 'cd') folder = posix.resolve(folder, words[0] ?? home);
    else if (base === 'cp') inputs.push(...words.slice(0, -1));
    else if (!DOES_NOT_READ.has(base)) inputs.push(...words);
    if (program.includes('/')) inputs.push(program);
    if (INTERPRETER.test(base)) {
      const documents = redirections.flatMap(({ target }) =>
        target.type === 'HereDoc' ? spell(target.content) : [],
      );
      inputs.push(...([...words, ...documents].join(' ').match(/(?<![\w.])\/[^\s'"`;|&()<>,]+/g) ?? []));
    }
    paths.push(...inputs.map((path) => posix.resolve(folder, path)));
  };

  const visit = (value: unknown): void => {
    if (value === null || typeof value !== 'object') return;
    const node = value as Node;
    if (node.type === 'For')
      variables.set(node.variable as string, ((node.words ?? []) as Node[]).flatMap(spell));
    if (node.type === 'SimpleCommand') visitCommand(value as SimpleCommandNode);
    const outside = folder;
    for (const child of Object.values(node)) visit(child);
    if (node.type === 'Subshell' || node.type === 'CommandSubstitution') folder = outside;
  };

  try {
    visit(parse(command));
  } catch {
    // What cannot be parsed did not run.
  }
  return paths;
}
