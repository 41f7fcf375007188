import type { TrialRecord, VersionRecord } from '../harness/store/records.ts';
import type { RunResults } from './results.ts';
import { mean } from './statistics.ts';

/** One scored attempt. */
export interface TrialRow {
  method: string;
  family: string;
  task: string;
  seed: number;
  repeat: number;
  status: TrialRecord['status'];
  reward: number | null;
  turns: number;
  input_tokens: number | null;
  cached_tokens: number | null;
  cache_write_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  duration_s: number;
  used_skill: boolean | null;
  library: string;
  error: string | null;
  pass_rate: number | null;
  ending: TrialRecord['ending'];
  simulated: boolean;
  trial: string;
}

export function trialRows(results: RunResults): TrialRow[] {
  return results.methods.flatMap((method) => {
    const simulated = results.simulated(method);
    return results.lineages(method).flatMap(({ seed, record }) =>
      (record?.attempts ?? []).map(({ task, repeat, trial: key }): TrialRow => {
        const trial = results.trial(key);
        return {
          method: method.label,
          family: results.task(task).family,
          task: results.task(task).name,
          seed,
          repeat,
          status: trial.status,
          reward: trial.reward,
          turns: trial.turns,
          input_tokens: trial.tokens?.input ?? null,
          cached_tokens: trial.tokens?.cacheRead ?? null,
          cache_write_tokens: trial.tokens?.cacheWrite ?? null,
          output_tokens: trial.tokens?.output ?? null,
          cost_usd: trial.costUsd,
          duration_s: trial.durationSec,
          used_skill: trial.usedSkill,
          library: trial.library,
          error: trial.error,
          pass_rate: trial.soft === null ? null : trial.soft * 100,
          ending: trial.ending,
          simulated,
          trial: key,
        };
      }),
    );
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
  n_skills: number;
  validated: number;
  validation_score: number | null;
  gained: string[] | null;
  lost: string[] | null;
  simulated: boolean;
}

export function versionRows(results: RunResults): VersionRow[] {
  const outcomes = (keys: readonly string[]): Map<string, boolean> =>
    new Map(keys.map((key) => results.trial(key)).map(({ task, status }) => [task, status === 'passed']));
  return results.methods.flatMap((method) => {
    const simulated = results.simulated(method);
    return results.lineages(method).flatMap(({ seed, group, record }) =>
      (record?.versions ?? []).map((version): VersionRow => {
        const [own, parents] = [outcomes(version.validation), outcomes(version.parentValidation)];
        const turned = (to: boolean): string[] | null =>
          parents.size === 0
            ? null
            : [...own.keys()].filter((task) => own.get(task) === to && parents.get(task) === !to);
        return {
          method: method.label,
          group: group.name,
          seed,
          version: version.id,
          parent: version.parent,
          step: version.step,
          role: version.role,
          verdict: version.verdict,
          final: record?.deployed.at(-1)?.version === version.id,
          n_skills: results.skills(version.library).length,
          validated: own.size,
          validation_score: mean([...own.values()].map((passed) => (passed ? 100 : 0))),
          gained: turned(true),
          lost: turned(false),
          library: version.library,
          note: version.note,
          simulated,
        };
      }),
    );
  });
}
