// Decisions on two validations of the same tasks. The strict gate is `lab.beats`.
import type { Validation } from '../../harness/index.ts';

/** Shares such as 1/50 and 0.02, and sums such as 0.1 + 0.2 and 0.3, differ in their last bits. */
export const SLACK = 1e-9;

export interface TaskChanges {
  gained: string[];
  lost: string[];
}

export function taskChanges(child: Validation, parent: Validation): TaskChanges {
  return {
    gained: [...child.solved].filter((task) => parent.failed.has(task)),
    lost: [...parent.solved].filter((task) => child.failed.has(task)),
  };
}

/** SkillOpt-Lite's gate. A change inside the band is flat, unless partial credit rose by `softBand`. */
export function bandGate(
  child: Validation,
  current: Validation,
  band: number,
  softBand?: number,
): 'accepted' | 'flat' | 'rejected' {
  const change = child.score - current.score;
  if (change >= band - SLACK) return 'accepted';
  if (change <= -band + SLACK) return 'rejected';
  return softBand !== undefined && child.soft - current.soft >= softBand - SLACK ? 'accepted' : 'flat';
}

/** CAP-Evolve's gate: the mean gain in reward must exceed `k` standard errors of the paired differences. */
export function pairedGate(child: Validation, parent: Validation, k: number): boolean {
  const gains = child.trials.map((trial, index) => trial.reward - (parent.trials[index]?.reward ?? 0));
  const mean = gains.reduce((sum, gain) => sum + gain, 0) / gains.length;
  const variance = gains.reduce((sum, gain) => sum + (gain - mean) ** 2, 0) / Math.max(1, gains.length - 1);
  return mean > k * Math.sqrt(variance / gains.length) + SLACK;
}

/** SkillAdaptor's gate: one measure rises, neither falls, and few tasks get worse. */
export function noRegressionGate(
  child: Validation,
  parent: Validation,
  minGain: number,
  maxRegressed: number,
): boolean {
  const changes = [child.score - parent.score, child.soft - parent.soft];
  const regressed = child.trials.filter((trial, index) => {
    const before = parent.trials[index];
    return before && ((before.passed && !trial.passed) || before.soft - trial.soft > 0.1 + SLACK);
  });
  const few = regressed.length <= maxRegressed * child.trials.length + SLACK;
  return (
    few && changes.some((change) => change > minGain + SLACK) && changes.every((change) => change > -SLACK)
  );
}
