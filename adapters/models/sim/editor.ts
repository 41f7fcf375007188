import { Random } from '../../../harness/random.ts';
import { shellQuote } from '../../../harness/text.ts';
import { editLimitIn, lessonsFrom, libraryIn } from './lessons.ts';
import type { Script } from './script.ts';

const SHOW_LIBRARY = `find /skills -type f | sort | while read -r f; do echo "<file path=\\"\${f#/skills/}\\">"; echo "$(cat "$f")"; echo '</file>'; done`;
const SHOW_COMPLAINTS = `grep -rh -e 'House rule' -e '^<attempt' -e '^Prepare the' . | grep -v 'outcome="passed"' | head -n 150`;

export function isEditingJob(prompt: string): boolean {
  return /\/skills by editing/.test(prompt);
}

/** The optimiser's lessons, applied by an agent with a shell. */
export function* edit(prompt: string, seed: number): Script {
  const library = libraryIn(yield { text: 'I will read the library.', command: SHOW_LIBRARY });
  const evidence = yield { text: 'I will read what went wrong.', command: SHOW_COMPLAINTS };
  const edits = lessonsFrom(evidence, library, new Random(seed, evidence)).slice(0, editLimitIn(prompt));
  const edited = library.apply(edits);
  for (const path of new Set(edits.map((each) => each.path))) {
    const target = shellQuote(`/skills/${path}`);
    yield {
      text: `I will update ${path}.`,
      command: `mkdir -p "$(dirname ${target})" && printf %s ${shellQuote(edited.text(path) ?? '')} > ${target}`,
    };
  }
  return { text: `I made ${edits.length} edits.` };
}
