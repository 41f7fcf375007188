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
import { merge, rank, SAMPLING, type SupportedEdit, type SupportedPatch } from './merge.ts';
import { howSkillsWork } from './prompts.ts';
import { reflect } from './reflect.ts';
import { block, filesReadIn, fitLibrary, fitTrials } from './render.ts';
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
  /** What went wrong, in a sentence for each group of failures. */
  patterns: string[];
  trials: readonly Trial[];
}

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
  const update = { lab, library, advice };
  const merging = { width: mergeBatch, most: 2 * Math.max(maxEdits, budget) };

  async function reflectOn(group: Trial[], source: SupportedEdit['source']): Promise<SupportedPatch> {
    const { edits, reason } = await reflect(lab, library, {
      system: howSkillsWork(lab),
      known: [
        fitLibrary(lab, library, filesReadIn(trials)),
        advice && block('advice', advice),
        history && block('history', history),
      ],
      evidence: [fitTrials(group)],
      trials: group,
      passed: source === 'successes',
      most: maxEdits,
      sampling: SAMPLING,
    });
    return { edits: edits.map((edit) => ({ edit, support: 1, source })), reason };
  }

  async function learnFrom(
    source: SupportedEdit['source'],
  ): Promise<{ patch: SupportedPatch; reasons: string[] }> {
    const ofSide = trials.filter((trial) => trial.passed === (source === 'successes'));
    const groups = chunks(lab.fork(source).random.shuffle(ofSide), minibatch);
    const patches = await Promise.all(groups.map((group) => reflectOn(group, source)));
    return {
      patch: await merge(update, patches, merging),
      reasons: patches.flatMap((patch) => patch.reason || []),
    };
  }

  const [failures, successes] = await Promise.all([learnFrom('failures'), learnFrom('successes')]);
  const patch = await merge(update, [failures.patch, successes.patch], merging);
  return { edits: await rank(update, patch, budget), patterns: failures.reasons, trials };
}
