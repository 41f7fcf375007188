// Several runs as one body of evidence: nothing counts twice, and a method's seeds make one row.
import { hashValue } from '../harness/hash.ts';
import { groupBy } from '../harness/order.ts';
import { lineageKey } from '../harness/store/reader.ts';
import type { LineageRecord, RunRecord } from '../harness/store/records.ts';
import { type Attempt, attemptsOf, isScored } from './attempts.ts';
import { fingerprintOf, labelsOf } from './conditions.ts';
import { RunResults } from './results.ts';
import { callsOf, trialsOf } from './sources/consistency.ts';
import type { Source } from './sources/source.ts';
import { type Entrant, entrantsOf } from './summary.ts';

/**
 * Runs whose methods may be set against each other. A model's address plays no part, so two of a study's
 * models that differ only in theirs, such as two quantisations, are kept apart by their labels.
 */
export function comparableRuns(runs: readonly RunResults[]): RunResults[][] {
  const labels = ({ run }: RunResults): string => `${labelsOf(run).benchmark}\n${labelsOf(run).model}`;
  const alike = groupBy(runs, ({ run, source }) => `${source.imported} ${fingerprintOf(run.conditions)}`);
  return [...alike.values()].flatMap((same) =>
    new Set(same.filter(({ run }) => run.cell).map(labels)).size > 1
      ? [...groupBy(same, labels).values()]
      : [same],
  );
}

/** Rows of comparable runs that are of one method, with the same code and options. */
const namesakes = (entrants: readonly Entrant[]): Entrant[][] => [
  ...groupBy(entrants, ({ method }) => hashValue({ ...method, seeds: [] })).values(),
];

const recordsOf = ({ results, method }: Entrant, seed?: number): LineageRecord[] =>
  results
    .lineages(method)
    .flatMap((each) => (seed === undefined || each.seed === seed ? (each.record ?? []) : []));

/** Trials' keys and times differ between machines, so samples are compared by what came of them. */
const outcomeOf = ({ task, repeat, reward, turns, tokens, library }: Attempt): string =>
  [task, repeat, reward, turns, tokens?.input, tokens?.output, library].join();

/** Whether all that `copy` has for this seed is in `original`, as in a published file, also one made half way. */
function isCopy(copy: Entrant, original: Entrant, seed: number): boolean {
  if (!original.method.seeds.includes(seed)) return false;
  const outcomes = (entrant: Entrant): string[] => [
    ...attemptsOf(entrant.results, entrant.method)
      .filter((attempt) => attempt.seed === seed && isScored(attempt))
      .map(outcomeOf),
    ...recordsOf(entrant, seed).flatMap(({ versions }) => versions.map(({ library }) => library)),
  ];
  const held = new Set(outcomes(original));
  return outcomes(copy).every((outcome) => held.has(outcome));
}

/** The one that has the most to show comes first. Among equals, the order given stands. */
function fullestFirst(entrants: readonly Entrant[]): Entrant[] {
  const measures: ((entrant: Entrant) => number)[] = [
    ({ results, method }) => Number(results.isComplete(method)),
    ({ results, method }) => attemptsOf(results, method).filter(isScored).length,
    (entrant) => recordsOf(entrant).flatMap(({ checkpoints = [] }) => checkpoints).length,
    ({ results }) => Number(results.run.prices.agent !== null),
  ];
  return entrants.toSorted((a, b) => measures.reduce((order, of) => order || of(b) - of(a), 0));
}

/**
 * The runs, less each seed of a method that another of them holds already. A run with nothing left is
 * dropped. Remarks, which carry a data set's credit, pass from a copy to its original.
 */
export function withoutCopies(given: readonly RunResults[]): RunResults[] {
  const runs = [...new Set(given)];
  const copied = new Map(runs.map((results) => [results, new Set<string>()]));
  const remarks = new Map(runs.map((results) => [results, new Set(results.source.remarks)]));
  const rivals = comparableRuns(runs).flatMap((same) => namesakes(entrantsOf(same)));
  for (const ordered of rivals.filter(({ length }) => length > 1).map(fullestFirst)) {
    for (const [index, entrant] of ordered.entries()) {
      for (const seed of entrant.method.seeds) {
        const original = ordered.slice(0, index).find((other) => isCopy(entrant, other, seed));
        if (!original) continue;
        copied.get(entrant.results)?.add(`${seed} ${entrant.method.label}`);
        for (const remark of entrant.results.source.remarks) remarks.get(original.results)?.add(remark);
      }
    }
  }
  return runs.flatMap((results) => {
    const { run, source, methods } = results;
    const noted = [...(remarks.get(results) ?? [])];
    const held = copied.get(results) as Set<string>;
    if (held.size === 0 && noted.every((remark) => source.remarks.includes(remark))) return results;
    const left = methods
      .map((method) => ({
        ...method,
        seeds: method.seeds.filter((seed) => !held.has(`${seed} ${method.label}`)),
      }))
      .filter(({ seeds }) => seeds.length > 0);
    return left.length > 0
      ? new RunResults({ ...results.cached, remarks: noted, run: { ...run, methods: left } })
      : [];
  });
}

/**
 * One row for each method of these comparable runs, with the seeds of them all. A run that repeats a seed
 * is a replication, and keeps a row of its own. So does an unfinished one, which would cost the others their rank.
 */
export function pooledEntrants(runs: readonly RunResults[]): Entrant[] {
  const fits = (pool: readonly Entrant[], { results, method }: Entrant): boolean =>
    pool.every(
      (other) =>
        results.isComplete(method) &&
        other.results.isComplete(other.method) &&
        results.origin(method) === other.results.origin(other.method) &&
        !other.method.seeds.some((seed) => method.seeds.includes(seed)),
    );
  return namesakes(entrantsOf(runs)).flatMap((alike) => {
    const pools: Entrant[][] = [];
    for (const entrant of alike.length > 1 ? fullestFirst(alike) : alike) {
      const pool = pools.find((each) => fits(each, entrant));
      if (pool) pool.push(entrant);
      else pools.push([entrant]);
    }
    return pools.map((pool) =>
      pool.length > 1 ? joined(alike.filter((each) => pool.includes(each))) : (pool[0] as Entrant),
    );
  });
}

/** A run that holds the seeds of all the parts. A trial belongs to one seed, so its key finds its part. */
function joined(parts: readonly Entrant[]): Entrant {
  const [first] = parts as [Entrant];
  const sources = parts.map(({ results }) => results.source);
  const method = { ...first.method, seeds: parts.flatMap((part) => part.method.seeds).sort((a, b) => a - b) };
  const lineages = new Map<string, LineageRecord>();
  const holders = new Map<string, Source>();
  for (const part of parts) {
    const { cached } = part.results;
    for (const record of recordsOf(part)) {
      lineages.set(lineageKey(method, record.seed, record.group), record);
      const libraries = record.versions.map(({ library }) => library);
      for (const key of [...trialsOf(record), ...callsOf(record), ...libraries]) holders.set(key, cached);
    }
  }
  const holder = (key: string): Source => holders.get(key) ?? first.results.source;
  const conceded = (role: 'agent' | 'optimizer'): string[] => [
    ...new Set(sources.flatMap(({ run }) => run.concessions?.[role] ?? [])),
  ];
  const run: RunRecord = {
    ...first.results.run,
    methods: [method],
    prices: (sources.find((source) => !source.run.prices.agent) ?? first.results).run.prices,
    concessions: { agent: conceded('agent'), optimizer: conceded('optimizer') },
  };
  const results = new RunResults({
    name: sources.map(({ name }) => name).join(' + '),
    run,
    imported: first.results.source.imported,
    remarks: [...new Set(sources.flatMap(({ remarks }) => remarks))],
    lineage: (key) => lineages.get(key),
    trial: (key) => holder(key).trial(key),
    callCost: (key) => holder(key).callCost(key),
    skills: (library) => holder(library).skills(library),
    library: (hash) => holder(hash).library(hash),
    trajectory: (key) => holder(key).trajectory(key),
  });
  return { results, method, parts };
}
