import { lookUp } from '../../harness/suggest.ts';
import type { SummaryRow } from '../summary.ts';

/** A column of a table for people. JSON and CSV carry every field instead. */
export interface Column<Row> {
  heading: string;
  /** `undefined` is an empty cell. A column with nothing but those is left out. */
  cell(row: Row): string | undefined;
  numeric?: boolean;
  /** Running text, which LaTeX breaks into lines. */
  wrapped?: boolean;
  /** For sorting. */
  value?(row: Row): number | null | undefined;
  /** The best value is set in bold. */
  best?: 'highest' | 'lowest';
}

export const UNKNOWN = '?';

function fixed(value: number | null | undefined, digits: number): string | undefined {
  return value === undefined ? undefined : (value?.toFixed(digits) ?? UNKNOWN);
}

/** Three decimals as in the papers, and more where three would show a small cost as nothing. */
export function dollars(value: number | null): string {
  if (value === null) return UNKNOWN;
  return `$${value.toFixed(value > 0 && value < 0.01 ? Math.min(8, 1 - Math.floor(Math.log10(value))) : 3)}`;
}

export function signed(value: number | null, digits: number, unit = ''): string | undefined {
  if (value === null) return undefined;
  const size = Math.abs(value).toFixed(digits);
  return `${Number(size) === 0 ? '' : value < 0 ? '-' : '+'}${size}${unit}`;
}

export const text = <Row>(heading: string, cell: Column<Row>['cell']): Column<Row> => ({ heading, cell });
export const number = <Row>(heading: string, cell: Column<Row>['cell']): Column<Row> => ({
  heading,
  cell,
  numeric: true,
});

export type Field = {
  [Name in keyof SummaryRow]-?: SummaryRow[Name] extends number | null | undefined ? Name : never;
}[keyof SummaryRow];
type Show = (value: number | null | undefined) => string | undefined;

/** A mean over scored attempts, of which a stopped run may have none. */
function measure(
  heading: string,
  field: Field,
  show: Show,
  best?: Column<SummaryRow>['best'],
): Column<SummaryRow> {
  const cell = (row: SummaryRow): string | undefined =>
    row.scored === 0 && show(row[field]) !== undefined ? '-' : show(row[field]);
  return { heading, cell, numeric: true, value: (row) => (row.rank === null ? null : row[field]), best };
}

function evolutionTrials(heading: string, field: Field): Column<SummaryRow> {
  const cell = ({ [field]: count }: SummaryRow): string | undefined =>
    count ? String(Number(count.toFixed(1))) : undefined;
  return { ...number(heading, cell), value: (row) => row[field] };
}

/** Empty where evolution was not recorded, as for an import or a transfer. */
function evolutionCost(heading: string, field: Field): Column<SummaryRow> {
  const cell = (row: SummaryRow): string | undefined =>
    row.evolve_trials === null ? undefined : dollars(row[field] ?? null);
  return { ...number(heading, cell), value: (row) => row[field] };
}

const twoPlaces: Show = (value) => fixed(value, 2);
const ifKnown: Show = (value) => value?.toFixed(2);

export function range(low: number | null | undefined, high: number | null | undefined): string | undefined {
  return low == null || high == null ? undefined : `${low.toFixed(1)}–${high.toFixed(1)}`;
}

const interval = (field: 'comp' | 'pass_at_k' | 'pass_all_k' | 'pass_rate'): Column<SummaryRow> =>
  number('95% CI', (row) => range(row[`${field}_low`], row[`${field}_high`]));

/** What `--columns` chooses from, by the names of their fields. */
const COLUMNS = {
  scored: number('Scored', (row) => `${row.scored}/${row.planned}`),
  comp: measure('%comp', 'comp', twoPlaces, 'highest'),
  comp_sd: measure('SD', 'comp_sd', ifKnown),
  pass_at_k: measure('pass@k', 'pass_at_k', twoPlaces, 'highest'),
  pass_all_k: measure('pass^k', 'pass_all_k', twoPlaces, 'highest'),
  pass_rate: measure('Pass rate', 'pass_rate', ifKnown, 'highest'),
  validation: { ...number('Validation', (row) => ifKnown(row.validation)), value: (row) => row.validation },
  turns: measure('Turns', 'turns', twoPlaces, 'lowest'),
  cost_usd: measure('Cost', 'cost_usd', (value) => dollars(value ?? null), 'lowest'),
  out_tok_k: measure(
    'Out Tok.',
    'out_tok_k',
    (value) => (value == null ? UNKNOWN : `${value.toFixed(2)}K`),
    'lowest',
  ),
  n_skills: { ...number('#Skills', (row) => twoPlaces(row.n_skills)), value: (row) => row.n_skills },
  use_pct: measure('%use', 'use_pct', ifKnown),
  duration_s: measure('Time (s)', 'duration_s', ifKnown, 'lowest'),
  both_passed: measure('Both pass', 'both_passed', (value) => value?.toString()),
  both_passed_s: measure('Time if both pass (s)', 'both_passed_s', ifKnown),
  both_passed_static_s: measure("Static's time (s)", 'both_passed_static_s', ifKnown),
  seeds: { ...number('Seeds', (row) => String(row.seeds)), value: (row) => row.seeds },
  evolve_trials_per_seed: evolutionTrials('Evo. trials/seed', 'evolve_trials_per_seed'),
  evolve_cost_usd_per_seed: evolutionCost('Evo. cost/seed', 'evolve_cost_usd_per_seed'),
  total_cost_usd: evolutionCost('Total cost/seed', 'total_cost_usd'),
  evolve_trials: evolutionTrials('Evo. trials, all seeds', 'evolve_trials'),
  evolve_cost_usd: evolutionCost('Evo. cost, all seeds', 'evolve_cost_usd'),
  optimizer_cost_share: {
    ...number('%cost in optimiser', (row) => row.optimizer_cost_share?.toFixed(1)),
    value: (row) => row.optimizer_cost_share,
  },
  lost_call_share: {
    ...number('%lost calls', (row) => row.lost_call_share?.toFixed(1)),
    value: (row) => row.lost_call_share,
  },
  rank: number('Rank', (row) => row.rank?.toString()),
} satisfies Record<string, Column<SummaryRow>>;

export const chosenColumn = (field: string): Column<SummaryRow> => lookUp('column', field, COLUMNS);

const withIntervals = (fields: readonly string[]): Column<SummaryRow>[] =>
  fields.flatMap((field) =>
    field === 'comp' || field === 'pass_at_k' || field === 'pass_all_k' || field === 'pass_rate'
      ? [chosenColumn(field), interval(field)]
      : chosenColumn(field),
  );

const USUAL = [
  ...[
    'scored',
    'comp',
    'pass_at_k',
    'pass_all_k',
    'pass_rate',
    'validation',
    'turns',
    'cost_usd',
    'out_tok_k',
  ],
  ...[
    'n_skills',
    'use_pct',
    'seeds',
    'evolve_trials_per_seed',
    'evolve_cost_usd_per_seed',
    'lost_call_share',
  ],
];

export function summaryColumns(fields: readonly string[] = [...USUAL, 'rank']): Column<SummaryRow>[] {
  return [
    text('Family', (row) => row.family),
    text('Method', (row) => row.method + (row.complete ? '' : ' (incomplete)')),
    ...withIntervals(fields),
  ];
}

export function signedRange(low: number | null, high: number | null): string | undefined {
  return low === null || high === null ? undefined : `${signed(low, 1)} to ${signed(high, 1)}`;
}

export function pValue(p: number | null): string | undefined {
  return p === null ? undefined : p < 0.001 ? '<0.001' : p.toFixed(3);
}

/** Without a `baseline`, each row names its own. */
export function changeColumns(baseline: string | undefined): Column<SummaryRow>[] {
  return [
    text('Family', (row) => row.family),
    text(`Change from ${baseline ?? 'the best other'}`, (row) => row.method),
    text('Against', (row) => (baseline === undefined ? (row.baseline as string) : undefined)),
    number('%comp', (row) => signed(row.comp_change, 2)),
    number('95% CI', (row) => signedRange(row.comp_change_low, row.comp_change_high)),
    number('p', (row) => pValue(row.comp_change_p)),
    number('Holm', (row) => pValue(row.comp_change_p_holm)),
    number('Turns', (row) => signed(row.turns_change, 2)),
    number('p', (row) => pValue(row.turns_change_p)),
    number('Cost', (row) => signed(row.cost_change_pct, 2, '%')),
    number('p', (row) => pValue(row.cost_change_pct === null ? null : row.cost_change_p)),
    number('Out Tok.', (row) => signed(row.out_tok_change_pct, 2, '%')),
    number('p', (row) => pValue(row.out_tok_change_pct === null ? null : row.out_tok_change_p)),
  ];
}

export const SHIFT_COLUMNS: readonly Column<SummaryRow>[] = [
  text('Family', (row) => row.family),
  text('Tasks against static', (row) => row.method),
  number('Improved', (row) => String(row.improved)),
  number('Regressed', (row) => String(row.regressed)),
  number('Retained', (row) => `${row.retained}/${row.retainable}`),
];
