// The columns of a ranking, and what each means.
import type { VNode } from 'preact';
import type { Board, BoardRow } from '../../boards.ts';
import type { MarkOf } from '../../charts/marks.ts';
import { figureOf } from '../../charts/spec.ts';
import { SIGNIFICANCE } from '../../statistics/inference.ts';
import type { SummaryRow } from '../../summary.ts';
import { dollars, type Field, range, signed, UNKNOWN } from '../../tables/columns.ts';
import type { TotalCost } from '../../total-cost.ts';
import { MethodMark } from '../shell/parts.tsx';
import { type Column, Stacked } from './table.tsx';
import { viewerLink } from './viewer-links.ts';

/** Percentage points, with a typographer's minus. */
export const points = (value: number): string => (signed(value, 1) as string).replace('-', '−');

const count = (value: number): string => figureOf(Number(value.toFixed(1)));

const isSignificant = ({ comp_change_p_holm: p }: SummaryRow): boolean => (p ?? 1) < SIGNIFICANCE;

function IntervalBar({
  row: { comp, comp_low: low, comp_high: high },
  colour,
}: {
  row: SummaryRow;
  colour: string | undefined;
}): VNode | null {
  if (comp === null || low === null || high === null) return null;
  return (
    <span class="bar" style={{ color: colour }}>
      <i style={{ left: `${low.toFixed(1)}%`, width: `${(high - low).toFixed(1)}%` }} />
      <b style={{ left: `${comp.toFixed(1)}%` }} />
    </span>
  );
}

export function rankText({ rows }: Board, { rank }: SummaryRow): string {
  if (rank === null) return '–';
  return `${rows.filter(({ row }) => row.rank === rank).length > 1 ? '=' : ''}${rank}`;
}

function rankColumn(board: Board): Column<BoardRow> {
  return {
    id: 'rank',
    heading: 'Rank',
    kind: 'rank',
    meaning: `1 plus the number of rows that are significantly better (paired test, p < ${SIGNIFICANCE}). = marks a shared rank. A row that is incomplete, or that lost most of its optimiser calls, has none.`,
    cell: ({ row }) => rankText(board, row),
    value: ({ row }) => row.rank,
  };
}

/** Without `markOf`, the rows are models. */
function nameColumn(markOf?: MarkOf): Column<BoardRow> {
  return {
    id: 'name',
    heading: markOf ? 'Method' : 'Agent and model',
    kind: 'name',
    meaning: `The name opens the run: its skills, versions and trials.${markOf ? " The mark is the method's in every chart." : ''}`,
    cell: (entry) => (
      <span class="named">
        {markOf && <MethodMark mark={markOf(entry)} />}
        <span>
          <Stacked
            main={<a href={viewerLink(entry)}>{entry.label}</a>}
            under={entry.row.rank === null && (entry.row.complete ? 'not ranked' : 'incomplete')}
          />
        </span>
      </span>
    ),
    value: ({ label }) => label,
  };
}

export function Score({ row, colour }: { row: SummaryRow; colour?: string | undefined }): VNode {
  return (
    <span class="score">
      <IntervalBar row={row} colour={colour} />
      <span>
        <Stacked
          main={<strong>{row.comp?.toFixed(1) ?? '–'}</strong>}
          under={range(row.comp_low, row.comp_high)}
        />
      </span>
    </span>
  );
}

export const SCORE = {
  id: 'score',
  heading: 'Score',
  unit: '% passed',
  meaning:
    'The share of scored attempts that passed. Beneath it, and as a bar from 0 to 100, its 95% interval over tasks and seeds.',
};

function changeColumn({ baseline }: Board): Column<BoardRow> {
  const cell = ({ row, label }: BoardRow): VNode | undefined => {
    const { comp_change: change, comp_change_low: low, comp_change_high: high } = row;
    if (label === baseline?.label) return <small>baseline</small>;
    if (change === null || low === null || high === null) return undefined;
    const figure = isSignificant(row) ? (
      <span class={change > 0 ? 'gain' : 'loss'}>
        {points(change)}
        <sup>*</sup>
      </span>
    ) : (
      points(change)
    );
    return <Stacked main={figure} under={`${points(low)} to ${points(high)}`} />;
  };
  return {
    id: 'gain',
    heading: `Δ ${baseline?.label}`,
    unit: 'points',
    meaning: `The score less that of ${baseline?.label} on the same tasks, with the 95% interval of that difference. * marks p < ${SIGNIFICANCE} after Holm's correction for the other rows; the interval is not corrected.`,
    cell,
    value: ({ row, label }) => (label === baseline?.label ? 0 : row.comp_change),
  };
}

function totalCostColumn({ unit, withEvolution, amounts, unbeaten }: TotalCost): Column<BoardRow> {
  const what = withEvolution
    ? 'All that one seed took: its evolution, and then its scored attempts. Work that methods shared is charged to each.'
    : "What one seed's scored attempts took. Evolution is left out, since it was not recorded here.";
  return {
    id: 'cost',
    heading: withEvolution ? 'Total cost' : 'Scoring cost',
    unit: `${unit} per seed`,
    meaning: `${what}${unit === 'trials' ? ' With no price for the model, it is counted in trials, which leaves out calls to the optimiser.' : ''} "Pareto" marks a row that no other matches in score for less, or beats for the same.`,
    first: 'ascending',
    cell(entry) {
      const amount = amounts.get(entry);
      if (amount === undefined) return entry.row.complete ? UNKNOWN : undefined;
      return (
        <Stacked
          main={unit === 'USD' ? dollars(amount) : count(amount)}
          under={unbeaten.has(entry) && 'Pareto'}
        />
      );
    },
    value: (entry) => amounts.get(entry),
  };
}

const SEEDS: Column<BoardRow> = {
  id: 'seeds',
  heading: 'Seeds',
  meaning:
    'How many times the method was run from the start, over all submitted runs. Beneath it, the standard deviation of their scores.',
  cell: ({ row }) => (
    <Stacked main={row.seeds} under={row.comp_sd !== null && `SD ${row.comp_sd.toFixed(1)}`} />
  ),
  value: ({ row }) => row.seeds,
};

export function rankingColumns(board: Board, cost: TotalCost, markOf?: MarkOf): Column<BoardRow>[] {
  return [
    rankColumn(board),
    nameColumn(markOf),
    {
      ...SCORE,
      cell: (entry) => <Score row={entry.row} colour={markOf?.(entry).colour} />,
      value: ({ row }) => row.comp,
    },
    ...(board.rows.some(({ row }) => row.baseline !== null) ? [changeColumn(board)] : []),
    totalCostColumn(cost),
    SEEDS,
  ];
}

/** The marks that these columns hold, for a line under their table. */
export function marksKey(board: Board, { unbeaten }: TotalCost): string {
  const rows = board.rows.map(({ row }) => row);
  return [
    `Under a score${rows.some((row) => row.baseline) ? ' or a Δ' : ''} is its 95% interval.`,
    rows.some((row) => rankText(board, row).startsWith('=')) &&
      '= marks a shared rank; only a significantly better row ranks higher.',
    rows.some(isSignificant) && `* differs from ${board.baseline?.label} (p < ${SIGNIFICANCE}, Holm).`,
    unbeaten.size > 0 && 'Pareto: nothing scores as well for less.',
  ]
    .filter(Boolean)
    .join(' ');
}

type Show = (value: number) => string;
const tenths: Show = (value) => value.toFixed(1);

function measure(
  field: Field,
  heading: string,
  unit: string,
  meaning: string,
  show = tenths,
  first: Column<BoardRow>['first'] = 'descending',
): Column<BoardRow> {
  const cell = ({ row: { [field]: value } }: BoardRow): string | undefined =>
    value == null ? undefined : show(value);
  return { id: field, heading, unit, meaning, first, cell, value: ({ row }) => row[field] };
}

export const ATTEMPT_COLUMNS: readonly Column<BoardRow>[] = [
  measure(
    'cost_usd',
    'Cost in use',
    'USD per attempt',
    'The mean cost of one scored attempt: what the library costs in use.',
    dollars,
    'ascending',
  ),
  measure(
    'turns',
    'Turns',
    'per attempt',
    'The mean number of model calls in a scored attempt.',
    tenths,
    'ascending',
  ),
  measure(
    'out_tok_k',
    'Output',
    'tokens per attempt',
    'The mean output tokens of a scored attempt, reasoning included.',
    (thousands) => figureOf(Math.round(thousands * 1000)),
    'ascending',
  ),
];

export function detailColumns({ rows, conditions: { repeats } }: Board, markOf: MarkOf): Column<BoardRow>[] {
  const lost = measure(
    'lost_call_share',
    'Lost calls',
    '%',
    'The share of calls to the optimiser of which nothing could be used. Above 50 a row is not ranked.',
    tenths,
    'ascending',
  );
  const evolution = [
    measure(
      'evolve_cost_usd_per_seed',
      'Evolution',
      'USD per seed',
      "The cost of one seed's training and validation trials, and of its calls to the optimiser.",
      dollars,
      'ascending',
    ),
    measure(
      'evolve_trials_per_seed',
      'Evolution',
      'trials per seed',
      "The training and validation trials of one seed's evolution.",
      count,
      'ascending',
    ),
  ];
  return [
    nameColumn(markOf),
    measure(
      'pass_at_k',
      `pass@${repeats}`,
      '%',
      `The share of tasks passed in at least one of ${repeats} attempts.`,
    ),
    measure('pass_all_k', `pass^${repeats}`, '%', `The share of tasks passed in all of ${repeats} attempts.`),
    measure(
      'pass_rate',
      'Partial credit',
      '%',
      'The mean partial credit: the share of tests or cases passed, or token F1.',
    ),
    measure(
      'validation',
      'Validation',
      '% passed',
      "The final version's score on the validation tasks. It was chosen on those, so this runs high.",
    ),
    // Without a price, only the methods that do nothing have a known cost.
    ...evolution.filter(({ value }) => rows.some((entry) => value?.(entry))),
    ...(rows.some(({ row }) => row.lost_calls) ? [lost] : []),
    ...ATTEMPT_COLUMNS,
    measure('n_skills', 'Skills', 'per library', 'The mean number of skills in the final libraries.'),
    measure(
      'use_pct',
      'Skill use',
      '% of attempts',
      "The share of scored attempts that read or ran one of the library's files.",
    ),
    {
      id: 'scored',
      heading: 'Scored',
      unit: 'attempts',
      meaning: 'The attempts that were graded, of those planned: tasks × seeds × repeats.',
      cell: ({ row }) => `${row.scored}/${row.planned}`,
      value: ({ row }) => row.scored,
    },
  ];
}
