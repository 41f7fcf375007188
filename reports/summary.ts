import { sumKnown } from '../harness/models/usage.ts';
import { groupBy } from '../harness/order.ts';
import type { LineageRecord, MethodRecord } from '../harness/store/records.ts';
import { deployedLibraries, type RunResults, type TrialFacts } from './results.ts';
import { mean, wilson } from './statistics.ts';

/** One method's metrics, over the whole run or one family. docs/metrics.md defines each field. */
export interface SummaryRow {
  method: string;
  family?: string;
  benchmark: string;
  protocol: string;
  split: string | null;
  scoring: string;
  agent: string;
  model: string | null;
  simulated: boolean;
  complete: boolean;
  seeds: number;
  planned: number;
  scored: number;
  errors: number;
  comp: number | null;
  comp_low: number | null;
  comp_high: number | null;
  pass_at_k?: number | null;
  pass_all_k?: number | null;
  /** Mean partial credit, such as the share of a task's tests that pass. */
  pass_rate: number | null;
  turns: number | null;
  cost_usd: number | null;
  out_tok_k: number | null;
  n_skills: number | null;
  skills_created: number | null;
  use_pct: number | null;
  duration_s: number | null;
  evolve_trials: number | null;
  evolve_cost_usd: number | null;
  refused_patches: number | null;
  comp_change: number | null;
  turns_change: number | null;
  cost_change_pct: number | null;
  out_tok_change_pct: number | null;
  improved: number | null;
  regressed: number | null;
  retained: number | null;
  retainable: number | null;
}

type Changes = Pick<SummaryRow, 'comp_change' | 'turns_change' | 'cost_change_pct' | 'out_tok_change_pct'>;
type Shifts = Pick<SummaryRow, 'improved' | 'regressed' | 'retained' | 'retainable'>;
type Metrics = Omit<SummaryRow, keyof Changes | keyof Shifts>;
type Attempt = TrialFacts & { seed: number };

const percent = (share: number | null | undefined): number | null => (share == null ? null : share * 100);

export function summaryRows(results: RunResults, by: 'method' | 'family'): SummaryRow[] {
  const scoredTasks = results.run.conditions.groups.flatMap((group) => group.scored);
  const families =
    by === 'family' ? [...new Set(scoredTasks.map((id) => results.task(id).family))] : [undefined];
  return families.flatMap((family) => {
    const rows = results.methods.map((method) => ({ method, ...measure(results, method, family) }));
    return rows.map((row) => {
      // A difference means something only between complete rows over the same seeds.
      const against = (name: string): typeof row | undefined =>
        rows.find(
          ({ method, metrics }) =>
            method.name === name &&
            row.method.name !== name &&
            metrics.complete &&
            row.metrics.complete &&
            String(method.seeds) === String(row.method.seeds),
        );
      const { repeats } = results.run.conditions;
      return {
        ...row.metrics,
        ...changes(row.metrics, against('vanilla')?.metrics),
        ...shifts(row.scored, against('static')?.scored, repeats),
      };
    });
  });
}

function measure(
  results: RunResults,
  method: MethodRecord,
  family: string | undefined,
): { metrics: Metrics; scored: Attempt[] } {
  const { benchmark, protocol, split, scoring, agent, model, repeats } = results.run.conditions;
  const counts = (task: string): boolean => family === undefined || results.task(task).family === family;
  const lineages = results.lineages(method).filter(({ group }) => group.scored.some(counts));
  const records = lineages.flatMap(({ record }) => record ?? []);
  const attempts = records.flatMap(({ seed, attempts }) =>
    attempts
      .filter(({ task }) => counts(task))
      .map(({ trial }): Attempt => ({ ...results.trial(trial), seed })),
  );
  const scored = attempts.filter(({ status }) => status !== 'error');
  const average = (value: (attempt: Attempt) => number | null): number | null => mean(scored.map(value));
  const share = average(({ status }) => Number(status === 'passed'));
  // Repeats and seeds of one task are not independent, so they do not narrow the interval.
  const [low, high] = share === null ? [] : wilson(share, new Set(scored.map(({ task }) => task)).size);
  // What one library cost to evolve cannot be divided among the families that share it.
  const ownsEvolution = lineages.every(({ group }) => group.scored.every(counts));
  const metrics: Metrics = {
    method: method.label,
    ...(family !== undefined && { family }),
    benchmark: benchmark.name,
    protocol,
    split,
    scoring,
    agent: agent.name,
    model: model?.id ?? null,
    simulated: results.simulated(method),
    complete: lineages.every(({ record }) => record?.status === 'complete'),
    seeds: method.seeds.length,
    planned: lineages.reduce((sum, { group }) => sum + group.scored.filter(counts).length * repeats, 0),
    scored: scored.length,
    errors: attempts.length - scored.length,
    comp: percent(share),
    comp_low: percent(low),
    comp_high: percent(high),
    ...(repeats > 1 && repeatMetrics(scored, repeats)),
    pass_rate: percent(average(({ soft }) => soft)),
    turns: average(({ turns }) => turns),
    cost_usd: average(({ costUsd }) => costUsd),
    out_tok_k: average(({ tokens }) => tokens && tokens.output / 1000),
    ...libraryMetrics(results, records),
    use_pct: percent(average(({ usedSkill }) => (usedSkill === null ? null : Number(usedSkill)))),
    duration_s: average(({ durationSec }) => durationSec),
    ...(ownsEvolution
      ? evolutionMetrics(results, records)
      : { evolve_trials: null, evolve_cost_usd: null, refused_patches: null }),
  };
  return { metrics, scored };
}

const runsByTask = (scored: readonly Attempt[]): Map<string, Attempt[]> =>
  groupBy(scored, ({ seed, task }) => `${seed} ${task}`);
const passesIn = (runs: readonly Attempt[] = []): number =>
  runs.filter(({ status }) => status === 'passed').length;

/** SkillMorph's counts against the original skills: tasks passed more often, less often, and still every time. */
function shifts(
  scored: readonly Attempt[],
  original: readonly Attempt[] | undefined,
  repeats: number,
): Shifts {
  if (!original) return { improved: null, regressed: null, retained: null, retainable: null };
  const now = runsByTask(scored);
  const pairs = [...runsByTask(original)].map(([task, runs]) => ({
    before: passesIn(runs),
    after: passesIn(now.get(task)),
  }));
  const retainable = pairs.filter(({ before }) => before === repeats);
  return {
    improved: pairs.filter(({ before, after }) => after > before).length,
    regressed: pairs.filter(({ before, after }) => after < before).length,
    retained: retainable.filter(({ after }) => after === repeats).length,
    retainable: retainable.length,
  };
}

/** Over the tasks whose every repeat was scored. */
function repeatMetrics(
  scored: readonly Attempt[],
  repeats: number,
): Pick<SummaryRow, 'pass_at_k' | 'pass_all_k'> {
  const passes = [...runsByTask(scored).values()].filter((runs) => runs.length === repeats).map(passesIn);
  return {
    pass_at_k: percent(mean(passes.map((count) => Number(count > 0)))),
    pass_all_k: percent(mean(passes.map((count) => Number(count === repeats)))),
  };
}

function libraryMetrics(
  results: RunResults,
  records: readonly LineageRecord[],
): Pick<SummaryRow, 'n_skills' | 'skills_created'> {
  const histories = records.map((record) =>
    deployedLibraries(record).map((library) => results.skills(library)),
  );
  const created = ([initial = [], ...later]: string[][]): number =>
    new Set(later.flat().filter((name) => !initial.includes(name))).size;
  return {
    n_skills: mean(histories.map((history) => history.at(-1)?.length ?? 0)),
    skills_created: mean(histories.map(created)),
  };
}

function evolutionMetrics(
  results: RunResults,
  records: readonly LineageRecord[],
): Pick<SummaryRow, 'evolve_trials' | 'evolve_cost_usd' | 'refused_patches'> {
  const trials = new Set(records.flatMap(({ evolution }) => evolution.trials));
  const calls = new Set(records.flatMap(({ evolution }) => evolution.calls));
  return {
    evolve_trials: trials.size,
    evolve_cost_usd: sumKnown([
      ...[...trials].map((key) => results.trial(key).costUsd),
      ...[...calls].map((key) => results.callCost(key)),
    ]),
    refused_patches: records.reduce((sum, { refusals }) => sum + refusals.length, 0),
  };
}

/** As in SkillFlow's Table 1: absolute for completion and turns, relative for cost and tokens. */
function changes(row: Metrics, vanilla: Metrics | undefined): Changes {
  const difference = (field: 'comp' | 'turns' | 'cost_usd' | 'out_tok_k'): number | null =>
    row[field] === null || vanilla?.[field] == null ? null : row[field] - vanilla[field];
  const relative = (field: 'cost_usd' | 'out_tok_k'): number | null => {
    const change = difference(field);
    return change !== null && vanilla?.[field] ? (100 * change) / vanilla[field] : null;
  };
  return {
    comp_change: difference('comp'),
    turns_change: difference('turns'),
    cost_change_pct: relative('cost_usd'),
    out_tok_change_pct: relative('out_tok_k'),
  };
}
