import { groupBy } from '../harness/order.ts';
import type { MethodRecord } from '../harness/store/records.ts';
import type { RunResults } from './results.ts';
import type { TrialFacts } from './sources/source.ts';
import { mean } from './statistics/inference.ts';
import type { Observation } from './statistics/variance.ts';

export type Attempt = TrialFacts & { key: string; seed: number; repeat: number; cluster: string };

/** Under `holdout` one library serves every task, and its luck shows between seeds. Elsewhere a family shares it. */
export function clusterOf(results: RunResults, task: string): string {
  return results.run.conditions.protocol === 'holdout' ? task : results.task(task).family;
}

/** A method's scored attempts, errored ones included. */
export function attemptsOf(results: RunResults, method: MethodRecord): Attempt[] {
  return results.lineages(method).flatMap(({ seed, record }) =>
    (record?.attempts ?? []).map(({ task, repeat, trial: key }) => ({
      ...results.trial(key),
      key,
      seed,
      repeat,
      cluster: clusterOf(results, task),
    })),
  );
}

export const isScored = ({ status }: TrialFacts): boolean => status !== 'error';
export const passed = ({ status }: TrialFacts): number => Number(status === 'passed');

export function runsByTask(attempts: readonly Attempt[]): Map<string, Attempt[]> {
  return groupBy(attempts, ({ seed, task }) => `${seed} ${task}`);
}

/** One observation for each task and seed, made from its repeats. `undefined` if any is unknown, or there are none. */
export function observe(
  attempts: readonly Attempt[],
  measure: (runs: Attempt[]) => number | null,
): Observation[] | undefined {
  const observations = [...runsByTask(attempts).values()].map((runs) => {
    const { seed, task, cluster } = runs[0] as Attempt;
    return { seed, task, cluster, value: measure(runs) };
  });
  return observations.length > 0 && observations.every((each): each is Observation => each.value !== null)
    ? observations
    : undefined;
}

export function observeMean(
  attempts: readonly Attempt[],
  value: (attempt: Attempt) => number | null,
): Observation[] | undefined {
  return observe(attempts, (runs) => mean(runs.map(value)));
}
