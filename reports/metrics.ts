// One method's own figures. docs/metrics.md defines each field.
import { sumKnown } from '../harness/models/usage.ts';
import { groupBy } from '../harness/order.ts';
import type { LineageRecord, MethodRecord } from '../harness/store/records.ts';
import {
  type Attempt,
  attemptsOf,
  clusterOf,
  isScored,
  observe,
  observeMean,
  passed,
  runsByTask,
} from './attempts.ts';
import { finalVersion, type Origin, type RunResults, versionIn } from './results.ts';
import { mean, shareInterval } from './statistics/inference.ts';
import { seedDeviation } from './statistics/pooled.ts';
import { meanOf, type Observation, total } from './statistics/variance.ts';

type Scores<Name extends string> = Record<Name | `${Name}_low` | `${Name}_high`, number | null>;
type Numbers<Name extends string> = Record<Name, number | null>;
type LibraryMetrics = Numbers<'n_skills' | 'skills_created'>;
type EvolutionMetrics = Numbers<
  `evolve_${'trials' | 'cost_usd'}${'' | '_per_seed'}` | 'optimizer_cost_share' | 'refused_patches'
>;
type OptimizerMetrics = Numbers<'optimizer_calls' | 'lost_calls' | 'lost_call_share'>;

export interface Metrics
  extends Scores<'comp' | 'pass_rate' | 'validation'>,
    Partial<Scores<'pass_at_k' | 'pass_all_k'>>,
    Numbers<'turns' | 'cost_usd' | 'out_tok_k' | 'use_pct' | 'duration_s' | 'comp_sd' | 'total_cost_usd'>,
    LibraryMetrics,
    EvolutionMetrics,
    OptimizerMetrics {
  method: string;
  family?: string;
  benchmark: string;
  protocol: string;
  split: string | null;
  scoring: string;
  agent: string;
  model: string | null;
  origin: Origin;
  simulated: boolean;
  complete: boolean;
  seeds: number;
  planned: number;
  scored: number;
  errors: number;
}

export const percent = (share: number | null | undefined): number | null =>
  share == null ? null : share * 100;

function scores<Name extends string>(
  name: Name,
  observations: Observation[] | undefined,
  repeats = 1,
): Scores<Name> {
  const [low, high] = observations ? shareInterval(observations, repeats) : [];
  return {
    [name]: percent(observations && meanOf(observations)),
    [`${name}_low`]: percent(low),
    [`${name}_high`]: percent(high),
  } as Scores<Name>;
}

/** `attempts` are the method's own, within `family` if one is given. */
export function metricsOf(
  results: RunResults,
  method: MethodRecord,
  attempts: readonly Attempt[],
  family?: string,
): Metrics {
  const { benchmark, protocol, split, scoring, agent, model, repeats, libraryFrom } = results.run.conditions;
  const counts = (task: string): boolean => family === undefined || results.task(task).family === family;
  const lineages = results
    .lineages(method)
    .filter(({ group }) => family === undefined || group.scored.some(counts));
  const records = lineages.flatMap(({ record }) => record ?? []);
  const scored = attempts.filter(isScored);
  const passes = observeMean(scored, passed);
  const average = (value: (attempt: Attempt) => number | null): number | null => mean(scored.map(value));
  const fullyRun = [...runsByTask(scored).values()].filter((runs) => runs.length === repeats).flat();
  // What one library cost cannot be divided among the families that share it, and other harnesses do not record it.
  const knowsEvolution =
    !results.source.imported && !libraryFrom && lineages.every(({ group }) => group.scored.every(counts));
  const evolution = knowsEvolution ? evolutionMetrics(results, records) : UNKNOWN_EVOLUTION;
  return {
    method: method.label,
    ...(family !== undefined && { family }),
    benchmark: benchmark.name,
    protocol,
    split,
    scoring,
    agent: agent.name,
    model: model?.id ?? null,
    origin: results.origin(method),
    simulated: results.simulated(method),
    complete: lineages.every(({ record }) => record?.status === 'complete'),
    seeds: method.seeds.length,
    planned: lineages.reduce((sum, { group }) => sum + group.scored.filter(counts).length * repeats, 0),
    scored: scored.length,
    errors: attempts.length - scored.length,
    ...scores('comp', passes, repeats),
    // Over attempts, not tasks: the two differ where some repeats ended in errors.
    comp: percent(average(passed)),
    ...(repeats > 1 &&
      scores(
        'pass_at_k',
        observe(fullyRun, (runs) => Number(runs.some(passed))),
      )),
    ...(repeats > 1 &&
      scores(
        'pass_all_k',
        observe(fullyRun, (runs) => Number(runs.every(passed))),
      )),
    ...scores(
      'pass_rate',
      observeMean(scored, ({ soft }) => soft),
      Infinity,
    ),
    turns: average(({ turns }) => turns),
    cost_usd: average(({ costUsd }) => costUsd),
    out_tok_k: average(({ tokens }) => tokens && tokens.output / 1000),
    ...libraryMetrics(results, records),
    use_pct: percent(average(({ usedSkill }) => (usedSkill === null ? null : Number(usedSkill)))),
    duration_s: average(({ durationSec }) => durationSec),
    ...evolution,
    total_cost_usd: sumKnown([
      evolution.evolve_cost_usd_per_seed,
      perSeed(records, sumKnown(scored.map(({ costUsd }) => costUsd))),
    ]),
    comp_sd: percent(passes && seedDeviation([passes])),
    ...scores('validation', family === undefined ? validationOf(results, method) : undefined),
    ...optimizerMetrics(records),
  };
}

/** The final versions' results, if each ran every validation task. Under `lifelong` there is no such set. */
function validationOf(results: RunResults, method: MethodRecord): Observation[] | undefined {
  const finals = results.lineages(method).map(({ seed, group, record }) => {
    const keys = record?.status === 'complete' ? finalVersion(record).validation : [];
    return { seed, keys, isWhole: keys.length > 0 && keys.length === group.validation.length };
  });
  if (results.run.conditions.protocol === 'lifelong' || !finals.every(({ isWhole }) => isWhole))
    return undefined;
  return finals.flatMap(({ seed, keys }) =>
    keys.map((key) => {
      const trial = results.trial(key);
      return { seed, task: trial.task, cluster: clusterOf(results, trial.task), value: passed(trial) };
    }),
  );
}

/** Past this share of lost optimiser calls, a row says more about the optimiser model than about the method. */
const MOST_LOST_PERCENT = 50;

export const lostMostCalls = ({ lost_call_share: share }: OptimizerMetrics): boolean =>
  (share ?? 0) > MOST_LOST_PERCENT;

export function optimizerMetrics(records: readonly LineageRecord[]): OptimizerMetrics {
  // Runs of 0.2.0 kept no tally.
  if (records.some(({ optimizer, evolution }) => !optimizer && evolution.calls.length > 0))
    return { optimizer_calls: null, lost_calls: null, lost_call_share: null };
  const own = callsBehind(records.filter(({ optimizer }) => optimizer));
  const { asked, lost } = callsBehind(records);
  return {
    optimizer_calls: own.asked,
    lost_calls: own.lost,
    lost_call_share: asked > 0 ? (100 * lost) / asked : null,
  };
}

/** The optimiser calls that led to these lineages' libraries. In a transfer, its source made them. */
export function callsBehind(records: readonly LineageRecord[]): { asked: number; lost: number } {
  const tallies = records.flatMap(({ optimizer, sourceOptimizer }) => optimizer ?? sourceOptimizer ?? []);
  return { asked: total(tallies.map(({ asked }) => asked)), lost: total(tallies.map(({ lost }) => lost)) };
}

function libraryMetrics(results: RunResults, records: readonly LineageRecord[]): LibraryMetrics {
  const histories = records.map((record) =>
    [1, ...record.deployed.map(({ version }) => version)].map((id) =>
      results.skills(versionIn(record, id).library),
    ),
  );
  const created = ([initial, ...later]: (string[] | undefined)[]): number | null =>
    initial
      ? new Set(later.flatMap((names = []) => names).filter((name) => !initial.includes(name))).size
      : null;
  return {
    n_skills: mean(histories.map((history) => history.at(-1)?.length ?? null)),
    skills_created: mean(histories.map(created)),
  };
}

/** The mean over the seeds that have begun. */
function perSeed(records: readonly LineageRecord[], sum: number | null): number | null {
  return sum && sum / new Set(records.map(({ seed }) => seed)).size;
}

/** What each seed was charged for, as keys. A call that two seeds share is charged to both. */
function chargedTo(records: readonly LineageRecord[], kind: 'trials' | 'calls'): string[] {
  return [...groupBy(records, ({ seed }) => seed).values()].flatMap((own) => [
    ...new Set(own.flatMap(({ evolution }) => evolution[kind])),
  ]);
}

const UNKNOWN_EVOLUTION: EvolutionMetrics = {
  evolve_trials: null,
  evolve_cost_usd: null,
  evolve_trials_per_seed: null,
  evolve_cost_usd_per_seed: null,
  optimizer_cost_share: null,
  refused_patches: null,
};

function evolutionMetrics(results: RunResults, records: readonly LineageRecord[]): EvolutionMetrics {
  const [trials, calls] = [chargedTo(records, 'trials'), chargedTo(records, 'calls')];
  const costWith = (keys: Iterable<string>): number | null =>
    sumKnown([
      ...trials.map((key) => results.trial(key).costUsd),
      ...[...keys].map((key) => results.source.callCost(key)),
    ]);
  const [whole, ofCalls] = [costWith(calls), sumKnown(calls.map((key) => results.source.callCost(key)))];
  return {
    evolve_trials: trials.length,
    evolve_cost_usd: costWith(new Set(calls)),
    evolve_trials_per_seed: perSeed(records, trials.length),
    evolve_cost_usd_per_seed: perSeed(records, whole),
    optimizer_cost_share: whole && ofCalls !== null ? (100 * ofCalls) / whole : null,
    refused_patches: records.reduce((sum, { refusals }) => sum + refusals.length, 0),
  };
}

/** Each method's counts, as a published file states them. */
export function scoresOf(
  results: RunResults,
): Record<string, Record<'passed' | 'scored' | 'planned', number>> {
  const { groups, repeats } = results.run.conditions;
  const planned = groups.reduce((sum, { scored }) => sum + scored.length * repeats, 0);
  return Object.fromEntries(
    results.methods.map((method) => {
      const scored = attemptsOf(results, method).filter(isScored);
      return [
        method.label,
        {
          passed: scored.filter(passed).length,
          scored: scored.length,
          planned: planned * method.seeds.length,
        },
      ];
    }),
  );
}
