// SkillOpt's updater, which SkillVine and its baselines share: reflect, merge, rank.
import {
  type Batch,
  chunks,
  type Lab,
  type Library,
  type TextEdit,
  type Trial,
  Type,
} from '../../harness/index.ts';
import { HOW_TO_EDIT, ProposedEdits, renderEdits, toEdits } from './edits.ts';
import { block, renderLibrary, renderTrials } from './render.ts';
import { scheduleOptions } from './schedule.ts';

export const batchOptions = {
  epochs: Type.Integer({ minimum: 1, default: 4, description: 'Passes over the training tasks' }),
  batchSize: Type.Integer({ minimum: 1, default: 40, description: 'Tasks in a step' }),
};

export const updaterOptions = {
  ...batchOptions,
  minibatch: Type.Integer({ minimum: 1, default: 8, description: 'Trajectories in one reflection' }),
  mergeBatch: Type.Integer({ minimum: 2, default: 8, description: 'Patches in one merge' }),
  ...scheduleOptions,
};

export interface ProposeOptions {
  /** The most edits to return. */
  budget?: number;
  minibatch?: number;
  mergeBatch?: number;
  /** The most edits from one reflection. */
  maxEdits?: number;
  /** Shown to every reflection: what earlier steps tried, for instance. */
  history?: string;
  /** Shown to every call. */
  advice?: string;
}

export interface Proposal {
  /** Best first if they had to be ranked. */
  edits: TextEdit[];
  /** What went wrong, with the tasks in which it was seen. */
  patterns: string[];
  trials: readonly Trial[];
}

const MAX_OUTPUT_TOKENS = 16_384;
const reasoning = Type.String({ default: '' });
const Reflection = Type.Object({
  patterns: Type.Array(Type.String(), { default: [] }),
  reasoning,
  edits: ProposedEdits,
});
const Merged = Type.Object({ reasoning, edits: ProposedEdits });
const Ranking = Type.Object({ reasoning, selected_indices: Type.Array(Type.Integer()) });

const ROLE = 'You improve a library of skills that guides an agent.';
const GENERAL =
  "Each edit must state a rule that will hold for other tasks of this kind: no task's ids, values or answers. Do not repeat what the library already says. If nothing recurs, propose no edit.";
const SYSTEM = {
  failures: `${ROLE} The attempts below all failed. Find the mistakes that recur, list them under patterns with the tasks that show each, and propose edits that would have prevented them. ${GENERAL}\n\n${HOW_TO_EDIT}`,
  successes: `${ROLE} The attempts below all passed. Find the habits that recur and made the difference, list them under patterns, and propose edits that would make the agent keep to them. ${GENERAL}\n\n${HOW_TO_EDIT}`,
  merge: `${ROLE} The patches below were proposed separately. Merge them into one: say each thing once, settle contradictions in favour of what more patches support, and let no two edits touch the same passage. Where patches are marked by source, those from failures come first.\n\n${HOW_TO_EDIT}`,
  rank: `${ROLE} Only some of the numbered edits below can be made. Give their numbers, best first. Prefer the edit that affects the most tasks; then the one that fills a gap; then the more general; then the more concrete.`,
};

/** Rolls the library out on a batch and proposes edits from what happened. */
export async function rollOutAndPropose(
  lab: Lab,
  library: Library,
  batch: Batch,
  options: ProposeOptions,
): Promise<Proposal> {
  return propose(lab, library, await lab.rollout(library, batch), options);
}

export async function propose(
  lab: Lab,
  library: Library,
  trials: readonly Trial[],
  options: ProposeOptions = {},
): Promise<Proposal> {
  const { budget = 4, minibatch = 8, mergeBatch = 8, maxEdits = 4, history, advice } = options;
  const context = [renderLibrary(library), advice && block('advice', advice)].filter(Boolean).join('\n\n');
  const ask = { maxOutputTokens: MAX_OUTPUT_TOKENS, attempts: 1 };

  async function reflect(group: Trial[], side: 'failures' | 'successes'): Promise<Omit<Proposal, 'trials'>> {
    const opening = [context, history && block('history', history)].filter(Boolean).join('\n\n');
    const prompt = renderTrials(group).map(
      (attempts) => `${opening}\n\n${attempts}\n\nPropose at most ${maxEdits} edits.`,
    );
    const reply = await lab.ask({ system: SYSTEM[side], prompt, reply: Reflection, ...ask });
    return {
      edits: toEdits(reply?.edits ?? [], library).slice(0, maxEdits),
      patterns: reply?.patterns ?? [],
    };
  }

  /** A lone patch needs no call, and a bad reply leaves the patches side by side. */
  async function merge(patches: TextEdit[][], sources?: string[]): Promise<TextEdit[]> {
    if (patches.length <= 1) return patches.flat();
    if (patches.length > mergeBatch)
      return merge(await Promise.all(chunks(patches, mergeBatch).map((group) => merge(group))));
    const shown = patches.map((edits, index) =>
      block('patch', renderEdits(edits), sources ? { source: sources[index] ?? '' } : {}),
    );
    const reply = await lab.ask({
      system: SYSTEM.merge,
      prompt: [context, ...shown].join('\n\n'),
      reply: Merged,
      ...ask,
    });
    const merged = toEdits(reply?.edits ?? [], library);
    return merged.length > 0 ? merged : patches.flat();
  }

  async function rank(edits: TextEdit[]): Promise<TextEdit[]> {
    if (edits.length <= budget) return edits;
    const prompt = `${context}\n\n${block('patch', renderEdits(edits))}\n\nChoose at most ${budget} edits.`;
    const reply = await lab.ask({ system: SYSTEM.rank, prompt, reply: Ranking, ...ask });
    const chosen = [...new Set(reply?.selected_indices)].flatMap((index) => edits[index] ?? []);
    return (chosen.length > 0 ? chosen : edits).slice(0, budget);
  }

  async function learnFrom(side: 'failures' | 'successes'): Promise<Omit<Proposal, 'trials'>> {
    const ofSide = trials.filter((trial) => trial.passed === (side === 'successes'));
    const groups = chunks(lab.fork(side).random.shuffle(ofSide), minibatch);
    const reflections = await Promise.all(groups.map((group) => reflect(group, side)));
    const patches = reflections.map(({ edits }) => edits).filter((edits) => edits.length > 0);
    return { edits: await merge(patches), patterns: reflections.flatMap(({ patterns }) => patterns) };
  }

  const [failures, successes] = await Promise.all([learnFrom('failures'), learnFrom('successes')]);
  const sides = [failures.edits, successes.edits].filter((edits) => edits.length > 0);
  return {
    edits: await rank(await merge(sides, ['failures', 'successes'])),
    patterns: failures.patterns,
    trials,
  };
}
