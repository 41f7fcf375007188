// The protected region of a skill, which only the slow update writes.
import type { Lab, Library, TextEdit } from '../../harness/index.ts';
import { applyEdits } from '../pieces/edits.ts';

const [START, END] = ['<!-- SLOW_UPDATE_START -->', '<!-- SLOW_UPDATE_END -->'];
/** A run of blanks is tried from its start only, so that a long one takes linear time. */
const REGION = new RegExp(`(?<!\\s)\\s*${START}(.*?)${END}\\s*`, 's');

const unmarked = (text: string): string => text.replaceAll(START, '').replaceAll(END, '');

/** Where the region is. In a library of several skills, or none, it gets a skill of its own. */
function pathIn(library: Library): string {
  const holder = [...library.files].find(([, { text }]) => text?.includes(START));
  return (
    holder?.[0] ?? `${library.skills.length === 1 ? library.skills[0]?.name : 'general-guidance'}/SKILL.md`
  );
}

export function guidanceIn(library: Library): string {
  return REGION.exec(library.text(pathIn(library)) ?? '')?.[1]?.trim() ?? '';
}

function withoutGuidance(library: Library, path: string): Library {
  const text = library.text(path);
  return text && REGION.test(text)
    ? library.apply([{ op: 'write', path, content: text.replace(REGION, '\n') }])
    : library;
}

export function withGuidance(library: Library, guidance: string, path: string = pathIn(library)): Library {
  if (!guidance.trim()) return library;
  const content = `${START}\n${unmarked(guidance).trim()}\n${END}`;
  const updated = withoutGuidance(library, path).apply([{ op: 'append', path, content }]);
  return updated.hash === library.hash ? library : updated;
}

/** Edits that aim at the region are skipped, and what is appended lands before it. */
export function applyOutsideGuidance(lab: Lab, library: Library, edits: readonly TextEdit[]): Library {
  const path = pathIn(library);
  const open = withoutGuidance(library, path);
  const aimsAtRegion = (edit: TextEdit): boolean =>
    edit.op !== 'append' &&
    edit.path === path &&
    !open.text(path)?.includes(edit.target) &&
    !!library.text(path)?.includes(edit.target);
  const allowed = edits
    .filter((edit) => !aimsAtRegion(edit))
    .map((edit) => (edit.op === 'delete' ? edit : { ...edit, content: unmarked(edit.content) }));
  const edited = applyEdits(lab, open, allowed);
  return edited === open ? library : withGuidance(edited, guidanceIn(library), path);
}
