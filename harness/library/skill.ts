import { parseDocument, stringify } from 'yaml';

/** What an agent sees of a skill before it opens it. The name is the folder's. */
export interface Skill {
  name: string;
  description: string;
}

const FRONTMATTER = /^\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)/s;
const MAX_DESCRIPTION = 1024;

/** The skill's name if `path` is a `SKILL.md` exactly one folder deep. */
export function skillOf(path: string): string | undefined {
  return /^([^/]+)\/SKILL\.md$/.exec(path)?.[1];
}

/** Lenient, because published skills and models both write frontmatter that is not valid YAML. */
export function describeSkill(text: string): string {
  const frontmatter = FRONTMATTER.exec(text)?.[1];
  if (frontmatter === undefined) return '';
  const document = parseDocument(frontmatter, { schema: 'failsafe' });
  const parsed = document.errors.length === 0 ? document.get('description') : undefined;
  const description =
    typeof parsed === 'string' ? parsed : (/^description:(.*)$/m.exec(frontmatter)?.[1] ?? '');
  return description.replace(/\s+/g, ' ').trim().slice(0, MAX_DESCRIPTION);
}

export function skillBody(text: string): string {
  return text.replace(FRONTMATTER, '').trim();
}

/** An agent never finds a skill that has no frontmatter, so a new one is given some. */
export function withFrontmatter(name: string, body: string): string {
  if (FRONTMATTER.test(body)) return body;
  const description = `Lessons on ${name.replace(/[-_]+/g, ' ')}. Read them before starting such a task.`;
  return `---\n${stringify({ name, description }, { lineWidth: 0 })}---\n\n${body}`;
}
