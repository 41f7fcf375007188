import { type Lab, type Library, type Patch, type Static, type TextEdit, Type } from '../../harness/index.ts';

/** An edit as a model writes it. */
const ProposedEdit = Type.Object({
  op: Type.String({ description: 'append, insert_after, replace or delete' }),
  path: Type.String({ default: '', description: 'The file in the library, such as "csv-cleanup/SKILL.md"' }),
  target: Type.String({ default: '', description: 'An exact piece of the file. Not for append' }),
  content: Type.String({ default: '', description: 'The new text. Not for delete' }),
});
export const ProposedEdits = Type.Array(ProposedEdit, { default: [] });

export const HOW_TO_EDIT = `An edit changes one file of the library:
- append puts content at the end. Appending to NAME/SKILL.md where there is none creates a skill; begin it with YAML frontmatter that has its name, and a description that says when to use it.
- insert_after puts content after the line where target ends.
- replace puts content in place of target.
- delete removes target.
A target must be copied exactly from the file, and should be short.`;

const OPERATIONS: readonly string[] = ['append', 'insert_after', 'replace', 'delete'];

/** Unknown operations are skipped. An edit that names no file means the library's first skill. */
export function toEdits(proposed: readonly Static<typeof ProposedEdit>[], library: Library): TextEdit[] {
  const firstSkill = `${library.skills[0]?.name ?? 'lessons'}/SKILL.md`;
  return proposed
    .filter(({ op }) => OPERATIONS.includes(op))
    .map(({ op, path, target, content }) => ({ op, path: path || firstSkill, target, content }) as TextEdit);
}

/** One at a time, so that an edit which is refused does not take the others with it. */
export function applyEdits(lab: Lab, library: Library, edits: readonly TextEdit[]): Library {
  const edited = edits.reduce((version, edit) => lab.apply(version, [edit]), library);
  return edited.hash === library.hash ? library : edited;
}

export function renderEdits(edits: readonly TextEdit[]): string {
  return edits.map((edit, index) => `${index}. ${JSON.stringify(edit)}`).join('\n');
}

/** The fields of a reply that rewrites whole files. */
export const wholeFiles = {
  upsert_files: Type.Record(Type.String(), Type.Unknown(), {
    default: {},
    description:
      'The whole new text of each file, by its path in the library, such as "csv-cleanup/SKILL.md"',
  }),
  delete_paths: Type.Array(Type.String(), { default: [], description: 'Files or folders to remove first' }),
};

export const HOW_TO_WRITE_SKILLS = `A skill is a folder with a SKILL.md. That file starts with YAML frontmatter that has two keys: name, which is the folder's name, and description, which says what the skill does and when to reach for it. The agent sees only these two until it opens the file. Paths are relative to the library, and a file that you write replaces the old one whole.`;

export function patchOf(reply: { upsert_files: Record<string, unknown>; delete_paths: string[] }): Patch {
  const textOf = (content: unknown): string =>
    typeof content === 'string' ? content : JSON.stringify(content, null, 2);
  return [
    ...reply.delete_paths.map((path) => ({ op: 'remove', path }) as const),
    ...Object.entries(reply.upsert_files).map(
      ([path, content]) => ({ op: 'write', path, content: textOf(content) }) as const,
    ),
  ];
}
