// The updater's second and third stages: many patches become one, and that is cut to the edit budget.
import {
  chunks,
  groupBy,
  type Lab,
  type Library,
  skillBody,
  type TextEdit,
  Type,
} from '../../harness/index.ts';
import { describeEdit, isOneText, reason, smallEdits } from './edits.ts';
import { fit, type Part } from './fit.ts';
import { howSkillsWork, WHAT_A_RULE_IS } from './prompts.ts';
import { block, fitLibrary } from './render.ts';
import { groupSimilar, similarityAmong } from './similarity.ts';

/** The papers give no temperature. Forks differ in their minibatches anyway, and a high one makes small models careless. */
export const SAMPLING = { temperature: 0.3, maxOutputTokens: 16_384 };

export interface SupportedEdit {
  edit: TextEdit;
  /** How many of the reflections' edits it stands for. */
  support: number;
  source: 'failures' | 'successes';
  /** The library has a line like it. */
  repeats?: boolean;
}

export interface SupportedPatch {
  edits: SupportedEdit[];
  reason: string;
}

export interface Update {
  lab: Lab;
  library: Library;
  advice: string | undefined;
}

/** Low, because the model sees every edit of a group and can still keep them apart. */
const ALIKE = 0.1;
/** Two texts that are this alike are taken to be about the same thing. */
const COVERED = 0.25;

function textOf({ edit }: Pick<SupportedEdit, 'edit'>): string {
  return edit.op === 'delete' ? edit.target : edit.content;
}

function supportOf(edits: readonly SupportedEdit[]): number {
  return edits.reduce((sum, { support }) => sum + support, 0);
}

function listed({ lab, library }: Update, edits: readonly SupportedEdit[], numbered = false): string {
  const line = ({ edit, support, source, repeats }: SupportedEdit, index: number): string =>
    `${numbered ? `${index}.` : '-'} [support ${support}, from ${source}${repeats ? ', like a line of the library' : ''}] ${describeEdit(edit, !isOneText(lab, library))}`;
  return edits.map(line).join('\n');
}

function opening({ lab, library, advice }: Update, patches: readonly SupportedPatch[]): Part[] {
  const touched = patches.flatMap(({ edits }) => edits.map(({ edit }) => edit.path));
  return [fitLibrary(lab, library, touched), advice && block('advice', advice)];
}

/** Level by level, `width` patches to a call. A lone patch needs none, and a bad reply leaves them side by side. */
export async function merge(
  update: Update,
  given: readonly SupportedPatch[],
  { width, most }: { width: number; most: number },
): Promise<SupportedPatch> {
  const patches = given.filter(({ edits }) => edits.length > 0);
  const joined = { edits: patches.flatMap(({ edits }) => edits), reason: patches[0]?.reason ?? '' };
  if (patches.length <= 1) return joined;
  if (patches.length > width) {
    const merged = await Promise.all(
      chunks(patches, width).map((group) => merge(update, group, { width, most })),
    );
    return merge(update, merged, { width, most });
  }
  const { lab, library } = update;
  // Shown patch by patch, a small model copies the first few edits and drops the rest.
  const groups = groupSimilar(joined.edits, textOf, ALIKE).sort((a, b) => supportOf(b) - supportOf(a));
  const reasons = [...new Set(patches.flatMap(({ reason }) => (reason ? `- ${reason}` : [])))];
  const answer = await lab.askForEdits(library, {
    system: `${howSkillsWork(lab)}\n\nSeveral patches were proposed separately, and you merge them into one. Their edits are grouped by likeness. An edit's support is how often it was proposed.`,
    prompt: fit(
      ...opening(update, patches),
      reasons.length > 0 && block('reasons', reasons.join('\n')),
      groups.map((group, index) => block('group', listed(update, group), { number: index + 1 })).join('\n'),
      `Go through the ${groups.length} groups in order, and write one rule for each that covers all of its edits. Write more for a group only if its edits say different things. Where rules contradict each other, keep the one with more support, or else the one from failures. ${WHAT_A_RULE_IS} Let no two edits touch the same passage.`,
    ),
    reply: Type.Object({ ...smallEdits(lab, library, Math.max(most, groups.length)), reason }),
    ...SAMPLING,
  });
  if (!answer?.edits.length) return joined;
  return { edits: withSupport(answer.edits as TextEdit[], groups), reason: answer.reply.reason };
}

/**
 * Models miscount, so each edit that went in supports the one most like it that came out.
 * A group that the reply passes over keeps its best supported edit: what to drop is for the ranking to say.
 */
function withSupport(merged: readonly TextEdit[], groups: readonly SupportedEdit[][]): SupportedEdit[] {
  const parts = groups.flat();
  const between = similarityAmong([...parts, ...merged.map((edit) => ({ edit }))].map(textOf));
  const likeness = (part: SupportedEdit, edit: TextEdit): number =>
    between(parts.indexOf(part), parts.length + merged.indexOf(edit));
  const passedOver = groups.filter((group) =>
    group.every((part) => merged.every((edit) => likeness(part, edit) < COVERED)),
  );
  const heirs = groupBy(
    parts.filter((part) => !passedOver.some((group) => group.includes(part))),
    (part) => merged.reduce((best, edit) => (likeness(part, edit) > likeness(part, best) ? edit : best)),
  );
  const standingFor = (edit: TextEdit, own: readonly SupportedEdit[]): SupportedEdit => ({
    edit,
    support: Math.max(1, supportOf(own)),
    source: (own.length > 0 ? own : parts).some(({ source }) => source === 'failures')
      ? 'failures'
      : 'successes',
  });
  return [
    ...merged.map((edit) => standingFor(edit, heirs.get(edit) ?? [])),
    ...passedOver.map((group) =>
      standingFor(group.reduce((best, part) => (part.support > best.support ? part : best)).edit, group),
    ),
  ];
}

/** Reflections often say again what the library says, and that gathers support without adding anything. */
function withRepeatsMarked(library: Library, edits: readonly SupportedEdit[]): SupportedEdit[] {
  const paths = new Set(edits.map(({ edit }) => edit.path));
  const lines = [...paths].flatMap((path) =>
    skillBody(library.text(path) ?? '')
      .split('\n')
      .filter(Boolean),
  );
  const between = similarityAmong([...edits.map(textOf), ...lines]);
  return edits.map((each, index) => ({
    ...each,
    repeats:
      each.edit.op === 'append' && lines.some((_, line) => between(index, edits.length + line) >= COVERED),
  }));
}

/** At most `budget` edits, best first. */
export async function rank(update: Update, patch: SupportedPatch, budget: number): Promise<TextEdit[]> {
  if (patch.edits.length <= budget) return patch.edits.map(({ edit }) => edit);
  // What failures teach comes first, and then what more reflections proposed.
  const ordered = withRepeatsMarked(update.library, patch.edits).sort(
    (a, b) =>
      Number(a.repeats) - Number(b.repeats) ||
      Number(a.source === 'successes') - Number(b.source === 'successes') ||
      b.support - a.support,
  );
  const edits = ordered.map(({ edit }) => edit);
  const numbers = Type.Array(Type.Integer(), {
    maxItems: budget,
    examples: [[...Array(budget).keys()]],
    description: "The edits' numbers, best first",
  });
  const reply = await update.lab.ask({
    system: `${howSkillsWork(update.lab)}\n\nOnly some of the numbered edits below can be made, and you choose them. An edit's support is how often it was proposed.`,
    prompt: fit(
      ...opening(update, [patch]),
      block('patch', listed(update, ordered, true), patch.reason ? { reason: patch.reason } : {}),
      `Choose the ${budget} edits that affect the most tasks, which are those with the highest support. Pass over one only if it is wrong, or repeats the library or another edit. Of edits with equal support, prefer the one that fills a gap, then the more general, then the more concrete.`,
    ),
    reply: Type.Object({ selected_indices: numbers }),
    check: ({ selected_indices: chosen }) =>
      chosen.some((index) => edits[index])
        ? undefined
        : `it chooses no edit; the numbers run from 0 to ${edits.length - 1}`,
    ...SAMPLING,
  });
  const chosen = [...new Set(reply?.selected_indices)].flatMap((index) => edits[index] ?? []);
  return (chosen.length > 0 ? chosen : edits).slice(0, budget);
}
