import { skillOf, withFrontmatter } from './skill.ts';

/** Edits that find their place by `target`, an exact piece of the file's text; the first match counts. */
export type TextEdit =
  | { op: 'append'; path: string; content: string }
  | { op: 'insert_after'; path: string; target: string; content: string }
  | { op: 'replace'; path: string; target: string; content: string }
  | { op: 'delete'; path: string; target: string };

export type Edit =
  | TextEdit
  | { op: 'write'; path: string; content: string | Uint8Array }
  /** Removes a file, or a folder with all that is in it. */
  | { op: 'remove'; path: string };

/** Edits in the order in which they apply. */
export type Patch = readonly Edit[];

/** The file's text after the edit; `undefined` stands for a file that does not exist. */
export function editText(text: string | undefined, edit: TextEdit): string | undefined {
  const at = edit.op !== 'append' && edit.target && text !== undefined ? text.indexOf(edit.target) : -1;
  const content = edit.op === 'delete' ? '' : edit.content.trim();
  if (edit.op === 'replace' || edit.op === 'delete') {
    if (text === undefined || at < 0) return text;
    return text.slice(0, at) + content + text.slice(at + edit.target.length);
  }
  if (!content) return text;
  if (text === undefined) {
    const skill = skillOf(edit.path);
    return `${skill ? withFrontmatter(skill, content) : content}\n`;
  }
  if (edit.op === 'append' || at < 0) return `${text.trimEnd()}\n\n${content}\n`;
  const newline = text.indexOf('\n', at + edit.target.length - 1);
  const end = newline < 0 ? text.length : newline + 1;
  return `${text.slice(0, end)}\n${content}\n${text.slice(end)}`;
}
