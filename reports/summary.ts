// Methods set against each other: ranks, and changes from the two baselines.
import { groupBy } from '../harness/order.ts';
import type { MethodRecord } from '../harness/store/records.ts';
import { type Attempt, attemptsOf, observeMean, passed, runsByTask } from './attempts.ts';
import { type Metrics, metricsOf } from './metrics.ts';
import type { RunResults } from './results.ts';
import { type Difference, pairedDifference, pairedGain, ranks } from './statistics/inference.ts';

type Numbers<Name extends string> = Record<Name, number | null>;
type Changes = Numbers<
  | `comp_change${'' | '_low' | '_high' | '_p'}`
  | `turns_change${'' | '_p'}`
  | `${'cost' | 'out_tok'}_change_${'pct' | 'p'}`
>;
type Shifts = Numbers<'improved' | 'regressed' | 'retained' | 'retainable'>;

export interface SummaryRow extends Metrics, Changes, Shifts {
  /** `null` for an incomplete row. */
  rank: number | null;
}

export interface Entrant {
  results: RunResults;
  method: MethodRecord;
}

interface Measured extends Entrant {
  attempts: readonly Attempt[];
  metrics: Metrics;
}

export function summaryRows(results: RunResults, by: 'method' | 'family'): SummaryRow[] {
  const entrants = results.methods.map((method) => ({ results, method }));
  if (by === 'method') return compareEntrants(entrants);
  const families = new Set(
    results.run.conditions.groups.flatMap((group) => group.scored).map((id) => results.task(id).family),
  );
  const divided = entrants.map((entrant) => ({
    ...entrant,
    byFamily: groupBy(attemptsOf(results, entrant.method), ({ task }) => results.task(task).family),
  }));
  return [...families].flatMap((family) =>
    compare(divided.map((entrant) => measured(entrant, entrant.byFamily.get(family) ?? [], family))),
  );
}

/** One row for each entrant. They must have been run on the same tasks. */
export function compareEntrants(entrants: readonly Entrant[]): SummaryRow[] {
  return compare(entrants.map((entrant) => measured(entrant, attemptsOf(entrant.results, entrant.method))));
}

function measured({ results, method }: Entrant, attempts: readonly Attempt[], family?: string): Measured {
  return { results, method, attempts, metrics: metricsOf(results, method, attempts, family) };
}

function compare(rows: readonly Measured[]): SummaryRow[] {
  const rankOf = new Map<Measured, number | null>();
  // A run can hold both kinds, as when only its optimiser is simulated.
  for (const alike of groupBy(rows, ({ metrics }) => metrics.simulated).values()) {
    const ranked = ranks(
      alike.map(({ attempts, metrics }) => (metrics.complete ? observeMean(attempts, passed) : undefined)),
    );
    for (const [index, row] of alike.entries()) rankOf.set(row, ranked[index] ?? null);
  }
  return rows.map((row) => {
    // A baseline must be complete, and from the same run and seeds.
    const baseline = (name: string): Measured | undefined =>
      row.method.name === name || !row.metrics.complete
        ? undefined
        : rows.find(
            ({ results, method, metrics }) =>
              method.name === name &&
              metrics.complete &&
              results === row.results &&
              String(method.seeds) === String(row.method.seeds),
          );
    return {
      ...row.metrics,
      rank: rankOf.get(row) ?? null,
      ...changes(row, baseline('vanilla')),
      ...shifts(row, baseline('static')),
    };
  });
}

/** As in SkillFlow's Table 1: absolute for completion and turns, relative for cost and tokens. */
function changes(row: Measured, vanilla: Measured | undefined): Changes {
  const change = (
    value: (attempt: Attempt) => number | null,
    compare = pairedDifference,
  ): Difference | undefined => {
    const [after, before] = vanilla ? [row, vanilla].map(({ attempts }) => observeMean(attempts, value)) : [];
    return after && before && compare(after, before);
  };
  const relative = (difference: Difference | undefined, base: number | null | undefined): number | null =>
    difference && base ? (100 * difference.mean) / base : null;
  const [comp, turns] = [change(passed, pairedGain), change((attempt) => attempt.turns)];
  const [cost, tokens] = [
    change((attempt) => attempt.costUsd),
    change((attempt) => attempt.tokens && attempt.tokens.output / 1000),
  ];
  return {
    comp_change: comp ? 100 * comp.mean : null,
    comp_change_low: comp ? 100 * comp.low : null,
    comp_change_high: comp ? 100 * comp.high : null,
    comp_change_p: comp?.p ?? null,
    turns_change: turns?.mean ?? null,
    turns_change_p: turns?.p ?? null,
    cost_change_pct: relative(cost, vanilla?.metrics.cost_usd),
    cost_change_p: cost?.p ?? null,
    out_tok_change_pct: relative(tokens, vanilla?.metrics.out_tok_k),
    out_tok_change_p: tokens?.p ?? null,
  };
}

/** SkillMorph's counts against the original skills: tasks passed more often, less often, and still every time. */
function shifts(row: Measured, original: Measured | undefined): Shifts {
  if (!original) return { improved: null, regressed: null, retained: null, retainable: null };
  const { repeats } = row.results.run.conditions;
  const now = runsByTask(row.attempts);
  const passes = (runs: readonly Attempt[] = []): number => runs.filter(passed).length;
  const pairs = [...runsByTask(original.attempts)].map(([task, runs]) => ({
    before: passes(runs),
    after: passes(now.get(task)),
  }));
  const retainable = pairs.filter(({ before }) => before === repeats);
  return {
    improved: pairs.filter(({ before, after }) => after > before).length,
    regressed: pairs.filter(({ before, after }) => after < before).length,
    retained: retainable.filter(({ after }) => after === repeats).length,
    retainable: retainable.length,
  };
}
