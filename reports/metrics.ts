// One method's own figures. docs/metrics.md defines each field.
import { sumKnown } from '../harness/models/usage.ts';
import type { LineageRecord, MethodRecord } from '../harness/store/records.ts';
import { type Attempt, attemptsOf, isScored, observe, observeMean, passed, runsByTask } from './attempts.ts';
import { type Origin, type RunResults, versionIn } from './results.ts';
import { mean, shareInterval } from './statistics/inference.ts';
import { meanOf, type Observation } from './statistics/variance.ts';

type Scores<Name extends string> = Record<Name | `${Name}_low` | `${Name}_high`, number | null>;
type Numbers<Name extends string> = Record<Name, number | null>;
type LibraryMetrics = Numbers<'n_skills' | 'skills_created'>;
type EvolutionMetrics = Numbers<'evolve_trials' | 'evolve_cost_usd' | 'refused_patches'>;

export interface Metrics
  extends Scores<'comp' | 'pass_rate'>,
    Partial<Scores<'pass_at_k' | 'pass_all_k'>>,
    Numbers<'turns' | 'cost_usd' | 'out_tok_k' | 'use_pct' | 'duration_s'>,
    LibraryMetrics,
    EvolutionMetrics {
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

const percent = (share: number | null | undefined): number | null => (share == null ? null : share * 100);

export function scores<Name extends string>(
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
  const { benchmark, protocol, split, scoring, agent, model, repeats } = results.run.conditions;
  const counts = (task: string): boolean => family === undefined || results.task(task).family === family;
  const lineages = results.lineages(method).filter(({ group }) => group.scored.some(counts));
  const records = lineages.flatMap(({ record }) => record ?? []);
  const scored = attempts.filter(isScored);
  const average = (value: (attempt: Attempt) => number | null): number | null => mean(scored.map(value));
  const fullyRun = [...runsByTask(scored).values()].filter((runs) => runs.length === repeats).flat();
  // What one library cost cannot be divided among the families that share it, and other harnesses do not record it.
  const knowsEvolution =
    !results.source.imported && lineages.every(({ group }) => group.scored.every(counts));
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
    ...scores('comp', observeMean(scored, passed), repeats),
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
    ...(knowsEvolution
      ? evolutionMetrics(results, records)
      : { evolve_trials: null, evolve_cost_usd: null, refused_patches: null }),
  };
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

function evolutionMetrics(results: RunResults, records: readonly LineageRecord[]): EvolutionMetrics {
  const trials = new Set(records.flatMap(({ evolution }) => evolution.trials));
  const calls = new Set(records.flatMap(({ evolution }) => evolution.calls));
  return {
    evolve_trials: trials.size,
    evolve_cost_usd: sumKnown([
      ...[...trials].map((key) => results.trial(key).costUsd),
      ...[...calls].map((key) => results.source.callCost(key)),
    ]),
    refused_patches: records.reduce((sum, { refusals }) => sum + refusals.length, 0),
  };
}

/** Each method's counts, as a published file states them. */
export function scoresOf(
  results: RunResults,
): Record<string, Record<'passed' | 'scored' | 'planned', number>> {
  const { groups, repeats } = results.run.conditions;
  const perSeed = groups.reduce((sum, { scored }) => sum + scored.length * repeats, 0);
  return Object.fromEntries(
    results.methods.map((method) => {
      const scored = attemptsOf(results, method).filter(isScored);
      const planned = perSeed * method.seeds.length;
      return [method.label, { passed: scored.filter(passed).length, scored: scored.length, planned }];
    }),
  );
}
