// Which results stand in one ranking, and what it is called.
import { hashValue } from '../harness/hash.ts';
import { groupBy } from '../harness/order.ts';
import type { Conditions } from '../harness/store/records.ts';
import { slug } from '../harness/text.ts';
import { commonBaseline } from './baseline.ts';
import {
  differing,
  distinctions,
  fingerprintOf,
  isUnscored,
  labelsOf,
  mainFacts,
  placeOf,
  settingOf,
  short,
  wordsOf,
} from './conditions.ts';
import type { Labelled } from './notes.ts';
import { comparableRuns } from './pooling.ts';
import type { Origin, RunResults } from './results.ts';
import { compareEntrants, type Entrant, type SummaryRow } from './summary.ts';
import { type Comparison, comparisonsOf } from './tables/sections.ts';

export type BoardRow = Labelled & { row: SummaryRow };

export interface Board {
  /** Made from its conditions alone, so that more runs, methods and seeds leave it as it is. */
  id: string;
  /** The ids that it would have with only some of its runs, since these may label it differently. */
  aliases: string[];
  /** Whether the rows are methods, or agents and models under one method. */
  of: 'methods' | 'models';
  /** No two boards of one kind have the same. */
  title: string;
  origin: Origin;
  /** The run that names it. */
  first: RunResults;
  conditions: Conditions;
  labels: ReturnType<typeof labelsOf>;
  /** The least that tells it from boards with the same labels. */
  differs: string[];
  /** What every row's change is from. */
  baseline: Labelled | undefined;
  /** Best first, and of equals the cheapest, with the unranked last. */
  rows: BoardRow[];
}

type Unnamed = Omit<Board, 'title' | 'differs'>;

const originOf = ({ results, method }: Entrant): Origin => results.origin(method);

function boardId({ run }: RunResults, origin: Origin): string {
  const { benchmark, model } = labelsOf(run);
  const identity = hashValue([fingerprintOf(run.conditions), origin, benchmark, model]);
  return `${slug(`${benchmark} ${model}`)}-${short(identity)}`;
}

/** A final fit has no score to rank. */
const scoredRuns = (runs: readonly RunResults[]): RunResults[] =>
  runs.filter(({ run }) => !isUnscored(run.conditions));

function compared(entrants: readonly Labelled[]): BoardRow[] {
  const standing = ({ rank, complete }: SummaryRow): number => Number(complete) + Number(rank !== null);
  return compareEntrants(entrants)
    .map((row, index) => ({ ...(entrants[index] as Labelled), row }))
    .sort(
      ({ row: a }, { row: b }) =>
        standing(b) - standing(a) ||
        (b.comp ?? -1) - (a.comp ?? -1) ||
        (a.total_cost_usd ?? 0) - (b.total_cost_usd ?? 0) ||
        (a.evolve_trials_per_seed ?? 0) - (b.evolve_trials_per_seed ?? 0),
    );
}

/** Each round adds words only to the boards that the rounds before have left with one name. */
function named(boards: readonly Unnamed[], stemOf: (board: Unnamed) => string): Board[] {
  const words = new Map(boards.map((board): [Unnamed, string[]] => [board, []]));
  const titleOf = (board: Unnamed): string => {
    const own = words.get(board) as string[];
    return own.length > 0 ? `${stemOf(board)} (${own.join(', ')})` : stemOf(board);
  };
  const rounds: ((alike: readonly Unnamed[]) => string[][])[] = [
    (alike) =>
      differing(alike.map(({ conditions, of }) => mainFacts(conditions, of === 'methods'))).map(wordsOf),
    (alike) =>
      distinctions(
        alike.map(({ first }) => first.run),
        () => '',
        alike[0]?.of === 'methods',
      ),
    (alike) => alike.map(({ origin }) => (alike.every((other) => other.origin === origin) ? [] : [origin])),
    (alike) => alike.map(({ id }) => [id.slice(-8)]),
  ];
  for (const round of rounds)
    for (const alike of [...groupBy(boards, titleOf).values()].filter(({ length }) => length > 1))
      for (const [index, more] of round(alike).entries()) words.get(alike[index] as Unnamed)?.push(...more);
  return boards.map((board) => ({ ...board, title: titleOf(board), differs: words.get(board) as string[] }));
}

/** Methods, where everything else is the same. The rows are those of `table`. */
export function methodBoards(runs: readonly RunResults[]): Board[] {
  const boards = comparableRuns(scoredRuns(runs)).flatMap((group) => {
    // Group by group, so that another revision in another ranking does not rename these rows.
    const [{ first, rows }] = comparisonsOf(group, true) as [Comparison];
    // A run can hold two kinds, as when only its optimiser is simulated.
    return [...groupBy(compared(rows), originOf)].map(([origin, own]): Unnamed => {
      const id = boardId(first, origin);
      const ids = new Set(group.map((results) => boardId(results, origin)));
      return {
        id,
        aliases: [...ids].filter((other) => other !== id),
        of: 'methods',
        origin,
        first,
        conditions: first.run.conditions,
        labels: labelsOf(first.run),
        baseline: commonBaseline(rows),
        rows: own,
      };
    });
  });
  return named(boards, ({ first }) => {
    const [benchmark, model, ...source] = placeOf(first.run);
    const [, from, by] = source;
    return `${benchmark} with ${model}${from === undefined ? '' : `, evolved on ${from} with ${by}`}`;
  });
}

/** Agents and models under one method, where there are several. */
export function modelBoards(byMethod: readonly Board[]): Board[] {
  const entries = byMethod.flatMap((board) => board.rows.map((entry) => ({ board, entry })));
  const groups = groupBy(entries, ({ board, entry: { method } }) =>
    hashValue([board.origin, settingOf(board.conditions), method.name, method.options, method.revision]),
  );
  const boards = [...groups].flatMap(([key, alike]): Unnamed[] => {
    const homes = [...new Set(alike.map(({ board }) => board))];
    if (homes.length < 2) return [];
    const { origin, first, conditions, labels } = homes[0] as Board;
    const nameOf = ({ first: { run } }: Board): string =>
      run.cell?.model ?? [run.conditions.agent.name, run.conditions.model?.id].filter(Boolean).join(' · ');
    const apart = distinctions(
      homes.map((board) => board.first.run),
      (run) => nameOf(homes.find((board) => board.first.run === run) as Board),
    );
    const rows = alike.map(({ board, entry }) => {
      const isRepeated = alike.filter((other) => other.board === board).length > 1;
      const more = [
        ...(apart[homes.indexOf(board)] as string[]),
        ...(isRepeated ? [entry.results.source.name] : []),
      ];
      return { ...entry, label: more.length > 0 ? `${nameOf(board)} (${more.join(', ')})` : nameOf(board) };
    });
    const id = `${slug(`${labels.benchmark} ${rows[0]?.method.name}`)}-${short(key)}`;
    return [
      {
        id,
        aliases: [],
        of: 'models',
        origin,
        first,
        conditions,
        labels,
        baseline: undefined,
        rows: compared(rows),
      },
    ];
  });
  return named(boards, ({ labels, rows }) => `${labels.benchmark} under ${rows[0]?.method.label}`);
}
