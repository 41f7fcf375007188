// Stages 5 to 7: coverage counts, their adjustment by history, and Ochiai suspiciousness. No model is involved.

export interface JudgedRun {
  task: string;
  passed: boolean;
  /** `error` marks an occurrence that introduced an error state. */
  actions: readonly { id: number; error: boolean }[];
}

/** N- and N+ of one action in one task. */
export interface Counts {
  failing: number;
  passing: number;
}

export interface Coverage {
  /** By task, then by action id. */
  counts: Map<string, Map<number, Counts>>;
  /** F: the runs that give failure coverage to any action. */
  failingRuns: number;
}

/** An error that the agent recovered from still counts as failure. A run adds at most 1 to each count. */
export function countCoverage(runs: readonly JudgedRun[]): Coverage {
  const coverage: Coverage = { counts: new Map(), failingRuns: 0 };
  for (const { task, passed, actions } of runs) {
    const ofTask = coverage.counts.get(task) ?? new Map<number, Counts>();
    coverage.counts.set(task, ofTask);
    const failing = new Set(actions.filter(({ error }) => error || !passed).map(({ id }) => id));
    const passing = new Set(actions.filter(({ error }) => passed && !error).map(({ id }) => id));
    for (const id of new Set([...failing, ...passing])) {
      const before = ofTask.get(id) ?? { failing: 0, passing: 0 };
      ofTask.set(id, {
        failing: before.failing + Number(failing.has(id)),
        passing: before.passing + Number(passing.has(id)),
      });
    }
    if (failing.size > 0) coverage.failingRuns++;
  }
  return coverage;
}

/** Reweights one task's counts by how they changed since the previous loop. */
export type HistoryAdjustment = (now: Counts, previous: Counts) => Counts;

/** A reconstruction from Yule's Q. The paper's own equations 5 to 7 were not available. */
export const yulesQ: HistoryAdjustment = (now, previous) => {
  const towardFailure = (now.failing + 0.5) * (previous.passing + 0.5);
  const towardSuccess = (now.passing + 0.5) * (previous.failing + 0.5);
  const q = (towardFailure - towardSuccess) / (towardFailure + towardSuccess);
  return { failing: (1 + q) * now.failing, passing: (1 - q) * now.passing };
};

export interface Suspect extends Counts {
  id: number;
  score: number;
}

/** Most suspicious first. Each task is adjusted before the sum, so that opposite trends do not cancel. */
export function rankSuspects(
  now: Coverage,
  previous?: Coverage,
  adjust: HistoryAdjustment = yulesQ,
): Suspect[] {
  const sums = new Map<number, Counts>();
  for (const [task, actions] of now.counts) {
    for (const [id, counts] of actions) {
      const earlier = previous?.counts.get(task)?.get(id);
      const { failing, passing } = earlier ? adjust(counts, earlier) : counts;
      const sum = sums.get(id) ?? { failing: 0, passing: 0 };
      sums.set(id, { failing: sum.failing + failing, passing: sum.passing + passing });
    }
  }
  return [...sums]
    .filter(([, { failing }]) => failing > 0)
    .map(([id, { failing, passing }]) => ({
      id,
      failing,
      passing,
      score: failing / Math.sqrt(now.failingRuns * (failing + passing)),
    }))
    .sort((a, b) => b.score - a.score || a.id - b.id);
}
