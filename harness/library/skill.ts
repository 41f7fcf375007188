import { type Document, isMap, parseDocument, stringify } from 'yaml';

/** What an agent sees of a skill before it opens it. The name is the folder's. */
export interface Skill {
  name: string;
  description: string;
}

const FRONTMATTER = /^\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|$)/s;
const MAX_DESCRIPTION = 1024;
/** The parser's time grows with the square of the number of keys. Real frontmatter is a few lines. */
const MAX_YAML = 16_384;

/** The skill's name if `path` is a `SKILL.md` exactly one folder deep. */
export function skillOf(path: string): string | undefined {
  return /^([^/]+)\/SKILL\.md$/.exec(path)?.[1];
}

function validYaml(text: string, schema: 'core' | 'failsafe'): Document | undefined {
  const document = text.length <= MAX_YAML ? parseDocument(text, { schema }) : undefined;
  return document?.errors.length === 0 ? document : undefined;
}

/** Lenient, because published skills and models both write frontmatter that is not valid YAML. */
export function describeSkill(text: string): string {
  const frontmatter = FRONTMATTER.exec(text)?.[1];
  if (frontmatter === undefined) return '';
  const parsed = validYaml(frontmatter, 'failsafe')?.get('description');
  const description =
    typeof parsed === 'string' ? parsed : (/^description:(.*)$/m.exec(frontmatter)?.[1] ?? '');
  return description.replace(/\s+/g, ' ').trim().slice(0, MAX_DESCRIPTION);
}

export function skillBody(text: string): string {
  return text.replace(FRONTMATTER, '').trim();
}

/** A name that the Agent Skills format allows, and so every agent accepts. */
export function portableName(name: string): string {
  const plain = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  return plain.slice(0, 64).replace(/^-|-$/g, '') || 'skill';
}

/** The text as it is if its frontmatter is valid for a folder of this name; otherwise with that put right. */
export function withValidFrontmatter(name: string, text: string): string {
  const document = validYaml(FRONTMATTER.exec(text)?.[1] ?? '', 'core');
  const fields = isMap(document?.contents) ? document.toJS() : {};
  const { description } = fields;
  const described =
    typeof description === 'string' && description.trim() && description.length <= MAX_DESCRIPTION;
  if (fields.name === name && described && text.startsWith('---')) return text;
  return `${frontmatterOf({ ...fields, name, description: describeSkill(text) || defaultDescription(name) })}${skillBody(text)}\n`;
}

function frontmatterOf(fields: object): string {
  return `---\n${stringify(fields, { lineWidth: 0 })}---\n\n`;
}

function defaultDescription(name: string): string {
  return `Lessons on ${name.replace(/[-_]+/g, ' ')}. Read them before starting such a task.`;
}

/** An agent never finds a skill that has no frontmatter, so a new one is given some. */
export function withFrontmatter(name: string, body: string): string {
  return FRONTMATTER.test(body)
    ? body
    : frontmatterOf({ name, description: defaultDescription(name) }) + body;
}
