// Which results may stand in one ranking.
import { hashValue } from '../harness/hash.ts';
import { groupBy } from '../harness/order.ts';
import type { Conditions } from '../harness/store/records.ts';
import type { Labelled } from './notes.ts';
import type { Origin, RunResults } from './results.ts';
import { compareEntrants, type Entrant, type SummaryRow } from './summary.ts';

export interface Board {
  id: string;
  /** Whether the rows are methods, or agents and models under one method. */
  of: 'methods' | 'models';
  origin: Origin;
  conditions: Conditions;
  /** Best first, with the incomplete last. */
  rows: (Labelled & { row: SummaryRow })[];
}

/** All of the conditions but who did the work. Addresses and image ids differ between machines, and are left out. */
function setting({ results, method }: Entrant): unknown {
  const {
    agent: _agent,
    model: _model,
    optimizer: _optimizer,
    baseImages: _images,
    benchmark,
    tasks,
    ...rest
  } = results.run.conditions;
  return [results.origin(method), benchmark.name, tasks.map(({ id, hash }) => [id, hash]), rest];
}

function workers({ results }: Entrant): unknown {
  const { agent, model, optimizer } = results.run.conditions;
  return [agent, { ...model, endpoint: undefined }, { ...optimizer, endpoint: undefined }];
}

/** Where two rows would have one name, the names of their runs tell them apart. */
function labelled(of: Board['of'], entries: readonly (Entrant & { row: SummaryRow })[]): Board['rows'] {
  const nameOf = ({ method, agent, model }: SummaryRow): string =>
    of === 'methods' ? method : [agent, model].filter(Boolean).join(' · ');
  const namesakes = groupBy(entries, ({ row }) => nameOf(row));
  return entries.map((entry) => {
    const name = nameOf(entry.row);
    return {
      ...entry,
      label: namesakes.get(name)?.length === 1 ? name : `${name} (${entry.results.source.name})`,
    };
  });
}

function boardsBy(
  of: Board['of'],
  runs: readonly RunResults[],
  keyOf: (entrant: Entrant) => unknown,
  isWanted: (entrants: Entrant[]) => boolean,
): Board[] {
  const entrants = runs.flatMap((results) => results.methods.map((method) => ({ results, method })));
  return [...groupBy(entrants, (entrant) => hashValue(keyOf(entrant)))]
    .filter(([, alike]) => isWanted(alike))
    .map(([key, alike]) => {
      const { results, method } = alike[0] as Entrant;
      const rows = compareEntrants(alike).map((row, index) => ({ ...(alike[index] as Entrant), row }));
      rows.sort(
        (a, b) => Number(b.row.complete) - Number(a.row.complete) || (b.row.comp ?? -1) - (a.row.comp ?? -1),
      );
      return {
        id: key.slice(0, 10),
        of,
        origin: results.origin(method),
        conditions: results.run.conditions,
        rows: labelled(of, rows),
      };
    });
}

/** Methods, where everything else is the same. */
export function methodBoards(runs: readonly RunResults[]): Board[] {
  return boardsBy(
    'methods',
    runs,
    (entrant) => [setting(entrant), workers(entrant)],
    () => true,
  );
}

/** Agents and models under one method, where there are several. */
export function modelBoards(runs: readonly RunResults[]): Board[] {
  const several = (entrants: Entrant[]): boolean =>
    new Set(entrants.map((entrant) => hashValue(workers(entrant)))).size > 1;
  return boardsBy(
    'models',
    runs,
    (entrant) => [setting(entrant), entrant.method.name, entrant.method.options],
    several,
  );
}

/** What sets a result apart, in a few words each. */
export function describeConditions(
  { protocol, split, scoring, feedback, repeats, agent, model }: Conditions,
  withWorkers = true,
): string[] {
  const facts = [
    protocol,
    split && `split ${split}`,
    scoring === 'reference' && 'reference scoring',
    feedback === 'reference' && 'reference feedback',
  ];
  return [
    ...facts,
    withWorkers && agent.name,
    withWorkers && model?.id,
    repeats > 1 && `k = ${repeats}`,
  ].filter((fact) => typeof fact === 'string');
}
