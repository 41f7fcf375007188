import type { TrialRecord, VersionRecord } from '../harness/store/records.ts';
import { attemptsOf, passed } from './attempts.ts';
import type { RunResults } from './results.ts';
import { mean, pairedGain } from './statistics/inference.ts';
import { type Observation, total } from './statistics/variance.ts';

/** One scored attempt. */
export interface TrialRow {
  method: string;
  family: string;
  task: string;
  seed: number;
  repeat: number;
  status: TrialRecord['status'];
  reward: number | null;
  turns: number | null;
  input_tokens: number | null;
  cached_tokens: number | null;
  cache_write_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  duration_s: number | null;
  used_skill: boolean | null;
  library: string;
  error: string | null;
  pass_rate: number | null;
  ending: string | null;
  simulated: boolean;
  trial: string;
  /** What stood between the agent and its grade. */
  protections: string[] | null;
  /** Planted test hooks and links that were removed before grading. */
  undone: string[] | null;
}

export function trialRows(results: RunResults): TrialRow[] {
  return results.methods.flatMap((method) => {
    const simulated = results.simulated(method);
    return attemptsOf(results, method).map((attempt) => ({
      method: method.label,
      family: results.task(attempt.task).family,
      task: results.task(attempt.task).name,
      seed: attempt.seed,
      repeat: attempt.repeat,
      status: attempt.status,
      reward: attempt.reward,
      turns: attempt.turns,
      input_tokens: attempt.tokens?.input ?? null,
      cached_tokens: attempt.tokens?.cacheRead ?? null,
      cache_write_tokens: attempt.tokens?.cacheWrite ?? null,
      output_tokens: attempt.tokens?.output ?? null,
      cost_usd: attempt.costUsd,
      duration_s: attempt.durationSec,
      used_skill: attempt.usedSkill,
      library: attempt.library,
      error: attempt.error,
      pass_rate: attempt.soft === null ? null : attempt.soft * 100,
      ending: attempt.ending,
      simulated,
      trial: attempt.key,
      protections: attempt.protections ?? null,
      undone: attempt.undone ?? null,
    }));
  });
}

/** One library version. Gained and lost are validation tasks, against its parent. */
export interface VersionRow
  extends Pick<VersionRecord, 'parent' | 'step' | 'role' | 'verdict' | 'library' | 'note'> {
  method: string;
  group: string;
  seed: number;
  version: number;
  final: boolean;
  n_skills: number | null;
  validated: number;
  /** `null` for a version that was stopped early, whose gained and lost count only the tasks that it ran. */
  validation_score: number | null;
  /** The most that such a version could have scored. */
  validation_at_most: number | null;
  gained: string[] | null;
  lost: string[] | null;
  simulated: boolean;
  /** Points of validation score over its parent, with a 95% paired interval. `null` unless both ran every task. */
  gain: number | null;
  gain_low: number | null;
  gain_high: number | null;
  gain_p: number | null;
}

export type VersionFacts = Pick<
  VersionRow,
  'validated' | 'validation_score' | 'validation_at_most' | 'gained' | 'lost'
>;

function outcomes(results: RunResults, keys: readonly string[]): Map<string, number> {
  return new Map(keys.map((key) => [results.trial(key).task, passed(results.trial(key))]));
}

export function versionFacts(results: RunResults, version: VersionRecord): VersionFacts {
  const [own, parents] = [outcomes(results, version.validation), outcomes(results, version.parentValidation)];
  const turned = (to: number): string[] | null =>
    parents.size === 0
      ? null
      : [...own.keys()].filter((task) => own.get(task) === to && parents.get(task) === 1 - to);
  const { unrun = 0 } = version;
  const scores = [...own.values()].map((value) => value * 100);
  return {
    validated: own.size,
    validation_score: unrun > 0 ? null : mean(scores),
    validation_at_most: unrun > 0 ? (total(scores) + 100 * unrun) / (own.size + unrun) : null,
    gained: turned(1),
    lost: turned(0),
  };
}

export type VersionGain = Pick<VersionRow, 'gain' | 'gain_low' | 'gain_high' | 'gain_p'>;

/** A candidate is stopped early because of its results so far, so those are no fair sample. */
export function versionGain(results: RunResults, version: VersionRecord): VersionGain {
  const [own, parents] = [outcomes(results, version.validation), outcomes(results, version.parentValidation)];
  const tasks = [...own.keys()];
  if (version.unrun || tasks.length === 0 || !tasks.every((task) => parents.has(task)))
    return { gain: null, gain_low: null, gain_high: null, gain_p: null };
  // The claim is about these two libraries, so each task stands for itself.
  const observed = (side: Map<string, number>): Observation[] =>
    tasks.map((task) => ({ seed: 0, task, cluster: task, value: side.get(task) as number }));
  const { mean: gain, low, high, p } = pairedGain(observed(own), observed(parents));
  return { gain: 100 * gain, gain_low: 100 * low, gain_high: 100 * high, gain_p: p };
}

export function versionRows(results: RunResults): VersionRow[] {
  return results.methods.flatMap((method) => {
    const simulated = results.simulated(method);
    return results.lineages(method).flatMap(({ seed, group, record }) =>
      (record?.versions ?? []).map((version) => ({
        method: method.label,
        group: group.name,
        seed,
        version: version.id,
        parent: version.parent,
        step: version.step,
        role: version.role,
        verdict: version.verdict,
        final: record?.deployed.at(-1)?.version === version.id,
        n_skills: results.skills(version.library)?.length ?? null,
        ...versionFacts(results, version),
        library: version.library,
        note: version.note,
        simulated,
        ...versionGain(results, version),
      })),
    );
  });
}
