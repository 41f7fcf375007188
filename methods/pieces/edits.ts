import {
  type Lab,
  type Library,
  ProposedEdits,
  type TextEdit,
  Type,
  wholeFiles,
} from '../../harness/index.ts';

/** The reply's example shows it empty. A small model fills in whatever the example does. */
export function rarely<S extends object>(field: S, description: string): S {
  return { ...field, description, examples: [[]] };
}

/** Whether all that the agent is told is one text, so that paths mean nothing. */
export function isOneText(lab: Lab, library: Library): boolean {
  return lab.delivery === 'prompt' && library.files.size <= 1;
}

export const reason = Type.String({ default: '', description: 'Why, in one short sentence' });

const Rules = Type.Array(Type.String(), { default: [] });
const RulesPath = Type.String({
  default: '',
  description: 'The file that the rules are added to, as NAME/SKILL.md',
});

/**
 * The fields of a reply that adds rules to one file. A plain list is what small models write best.
 */
function newRules(lab: Lab, library: Library, most: number): { rules: typeof Rules; path: typeof RulesPath } {
  const rules = {
    ...Rules,
    examples: [Array(Math.min(most, 2)).fill('If ..., then ...')],

    ...(Number.isFinite(most) && { maxItems: most }),
  };
  return { rules, ...(!isOneText(lab, library) && { path: RulesPath }) } as ReturnType<typeof newRules>;
}

/** The fields of a reply that makes small edits: new rules, and changes to what is there. */
export function smallEdits(
  lab: Lab,
  library: Library,
  most: number,
): ReturnType<typeof newRules> & { edits: typeof ProposedEdits } {
  const when = 'Only to correct or remove text that is in the library, or to add what is not a rule';
  return { ...newRules(lab, library, most), edits: rarely(ProposedEdits, when) };
}

/** The fields of a reply that writes whole files. To add a rule, it need not copy the file out. */
export function filesOrRules(
  lab: Lab,
  library: Library,
  most: number,
): ReturnType<typeof newRules> & typeof wholeFiles {
  const added = newRules(lab, library, most);
  if (lab.delivery === 'files')
    return {
      ...wholeFiles,
      ...added,
      rules: rarely(added.rules, 'Rules to add to a file that you do not rewrite'),
    };
  const when = 'Leave it empty, unless a file is wrong or in disorder and must be rewritten whole';
  return { ...added, ...wholeFiles, upsert_files: rarely(wholeFiles.upsert_files, when) };
}

/** One at a time, so that an edit which is refused does not take the others with it. */
export function applyEdits(lab: Lab, library: Library, edits: readonly TextEdit[]): Library {
  const edited = edits.reduce((version, edit) => lab.apply(version, [edit]), library);
  return edited.hash === library.hash ? library : edited;
}

export function renderEdits(edits: readonly TextEdit[]): string {
  return edits.map((edit, index) => `${index}. ${describeEdit(edit)}`).join('\n');
}

/** On one line. A plain rule is shown as it is, so that a model reads the rule and not its wrapping. */
export function describeEdit(edit: TextEdit, withPath = true): string {
  const rule = edit.op === 'append' && /^(?:- )?(.+)$/.exec(edit.content)?.[1];
  if (!rule) return JSON.stringify(edit);
  return withPath ? `${rule} (in ${edit.path})` : rule;
}
