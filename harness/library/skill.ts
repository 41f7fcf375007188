import { readField, strictFields, withFields } from './frontmatter.ts';

/** What an agent sees of a skill before it opens it. The name is the folder's. */
export interface Skill {
  name: string;
  description: string;
}

const FRONTMATTER = /^\s*---[ \t]*(?:\r\n?|\n)(.*?)(?:\r\n?|\n)---[ \t]*(?:\r\n?|\n|$)/s;
const MAX_DESCRIPTION = 1024;

/** The skill's name if `path` is a `SKILL.md` exactly one folder deep. */
export function skillOf(path: string): string | undefined {
  return /^([^/]+)\/SKILL\.md$/.exec(path)?.[1];
}

const frontmatterIn = (text: string): string => FRONTMATTER.exec(text)?.[1]?.replace(/\r(?!\n)/g, '\n') ?? '';

function wholeDescription(text: string): string {
  return readField(frontmatterIn(text), 'description').text.replace(/\s+/g, ' ').trim();
}

/** Lenient, because published skills and models both write frontmatter that is not valid YAML. */
export function describeSkill(text: string): string {
  // A cut may leave half of a surrogate pair, which providers reject.
  return wholeDescription(text)
    .slice(0, MAX_DESCRIPTION)
    .replace(/[\ud800-\udbff]$/, '')
    .trimEnd();
}

/** What makes a skill reach every agent with less than its author meant. */
export function flawOf(text: string): string | undefined {
  if (!text.trim()) return 'is empty';
  const { comment } = readField(frontmatterIn(text), 'description');
  if (comment)
    return `has a description that ends at " #", which starts a comment; put it in quotes to keep the rest`;
  if (wholeDescription(text).length > MAX_DESCRIPTION)
    return `has a description of more than ${MAX_DESCRIPTION} characters, and agents are shown no more`;
  return undefined;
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
  const yaml = frontmatterIn(text);
  const { name: ownName, description: own } = strictFields(yaml) ?? {};
  const isDescribed = typeof own === 'string' && own.trim() !== '' && own.length <= MAX_DESCRIPTION;
  if (ownName === name && isDescribed && text.startsWith('---')) return text;
  const description = isDescribed ? own : describeSkill(text) || defaultDescription(name);
  const repaired = withFields(yaml, { name, description });
  // What the frontmatter cannot hold moves to the body.
  const whole = wholeDescription(text);
  const moved = [...(whole.length > MAX_DESCRIPTION ? [whole] : []), ...repaired.strays];
  return `${fenced(repaired.yaml)}${[...moved, skillBody(text)].join('\n\n').trimEnd()}\n`;
}

const fenced = (yaml: string): string => `---\n${yaml}\n---\n\n`;

function defaultDescription(name: string): string {
  return `Lessons on ${name.replace(/[-_]+/g, ' ')}. Read them before starting such a task.`;
}

/** An agent never finds a skill that has no frontmatter, so a new one is given some. */
export function withFrontmatter(name: string, body: string): string {
  return FRONTMATTER.test(body)
    ? body
    : fenced(withFields('', { name, description: defaultDescription(name) }).yaml) + body;
}
