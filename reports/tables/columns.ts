import type { TrialRow, VersionRow } from '../details.ts';
import type { SummaryRow } from '../summary.ts';

/** A column of a table for people. JSON and CSV carry every field instead. */
export interface Column<Row> {
  heading: string;
  /** `undefined` is an empty cell. A column with nothing but those is left out. */
  cell(row: Row): string | undefined;
  numeric?: boolean;
  /** For sorting. */
  value?(row: Row): number | null | undefined;
  /** The best value is set in bold. */
  best?: 'highest' | 'lowest';
}

const UNKNOWN = '?';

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

const text = <Row>(heading: string, cell: Column<Row>['cell']): Column<Row> => ({ heading, cell });
const number = <Row>(heading: string, cell: Column<Row>['cell']): Column<Row> => ({
  heading,
  cell,
  numeric: true,
});

type Field = {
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
  return { heading, cell, numeric: true, value: (row) => (row.complete ? row[field] : null), best };
}

const twoPlaces: Show = (value) => fixed(value, 2);
const ifKnown: Show = (value) => value?.toFixed(2);

export function range(low: number | null | undefined, high: number | null | undefined): string | undefined {
  return low == null || high == null ? undefined : `${low.toFixed(1)}–${high.toFixed(1)}`;
}

function score(
  heading: string,
  field: 'comp' | 'pass_at_k' | 'pass_all_k' | 'pass_rate',
  show = twoPlaces,
): Column<SummaryRow>[] {
  return [
    measure(heading, field, show, 'highest'),
    number('95% CI', (row) => range(row[`${field}_low`], row[`${field}_high`])),
  ];
}

export const METRIC_COLUMNS: readonly Column<SummaryRow>[] = [
  number('Scored', (row) => `${row.scored}/${row.planned}`),
  ...score('%comp', 'comp'),
  ...score('pass@k', 'pass_at_k'),
  ...score('pass^k', 'pass_all_k'),
  ...score('Pass rate', 'pass_rate', ifKnown),
  measure('Turns', 'turns', twoPlaces, 'lowest'),
  measure('Cost', 'cost_usd', (value) => dollars(value ?? null), 'lowest'),
  measure('Out Tok.', 'out_tok_k', (value) => (value == null ? UNKNOWN : `${value.toFixed(2)}K`), 'lowest'),
  measure('#Skills', 'n_skills', twoPlaces),
  measure('%use', 'use_pct', ifKnown),
  measure('Evo. trials', 'evolve_trials', (value) => (value ? String(value) : undefined)),
  {
    ...number('Evo. cost', (row) => (row.evolve_trials === null ? undefined : dollars(row.evolve_cost_usd))),
    value: (row) => row.evolve_cost_usd,
  },
];

export const SUMMARY_COLUMNS: readonly Column<SummaryRow>[] = [
  text('Family', (row) => row.family),
  text('Method', (row) => row.method + (row.complete ? '' : ' (incomplete)')),
  ...METRIC_COLUMNS,
  number('Rank', (row) => row.rank?.toString()),
];

export function signedRange(low: number | null, high: number | null): string | undefined {
  return low === null || high === null ? undefined : `${signed(low, 1)} to ${signed(high, 1)}`;
}

export function pValue(p: number | null): string | undefined {
  return p === null ? undefined : p < 0.001 ? '<0.001' : p.toFixed(3);
}

export const CHANGE_COLUMNS: readonly Column<SummaryRow>[] = [
  text('Family', (row) => row.family),
  text('Change from vanilla', (row) => row.method),
  number('%comp', (row) => signed(row.comp_change, 2)),
  number('95% CI', (row) => signedRange(row.comp_change_low, row.comp_change_high)),
  number('p', (row) => pValue(row.comp_change_p)),
  number('Turns', (row) => signed(row.turns_change, 2)),
  number('p', (row) => pValue(row.turns_change_p)),
  number('Cost', (row) => signed(row.cost_change_pct, 2, '%')),
  number('p', (row) => pValue(row.cost_change_pct === null ? null : row.cost_change_p)),
  number('Out Tok.', (row) => signed(row.out_tok_change_pct, 2, '%')),
  number('p', (row) => pValue(row.out_tok_change_pct === null ? null : row.out_tok_change_p)),
];

export const SHIFT_COLUMNS: readonly Column<SummaryRow>[] = [
  text('Family', (row) => row.family),
  text('Tasks against static', (row) => row.method),
  number('Improved', (row) => String(row.improved)),
  number('Regressed', (row) => String(row.regressed)),
  number('Retained', (row) => `${row.retained}/${row.retainable}`),
];

export const TRIAL_COLUMNS: readonly Column<TrialRow>[] = [
  text('Method', (row) => row.method),
  text('Family', (row) => row.family),
  text('Task', (row) => row.task),
  number('Seed', (row) => String(row.seed)),
  number('Repeat', (row) => String(row.repeat)),
  text('Status', (row) => row.status),
  number('Reward', (row) => row.reward?.toString()),
  number('Turns', (row) => String(row.turns ?? UNKNOWN)),
  number('Cost', (row) => dollars(row.cost_usd)),
  text('Used skill', (row) => (row.used_skill === null ? UNKNOWN : row.used_skill ? 'yes' : 'no')),
  text('Trial', (row) => row.trial.slice(0, 8)),
  number('Hooks undone', (row) => (row.undone?.length ? String(row.undone.length) : undefined)),
  text('Note', (row) => row.error ?? (row.ending && row.ending !== 'finished' ? row.ending : undefined)),
];

export const VERSION_COLUMNS: readonly Column<VersionRow>[] = [
  text('Method', (row) => row.method),
  text('Group', (row) => row.group),
  number('Seed', (row) => String(row.seed)),
  number('Version', (row) => String(row.version)),
  number('Parent', (row) => row.parent?.toString()),
  number('Step', (row) => String(row.step)),
  text('Role', (row) => row.role),
  text('Verdict', (row) => row.verdict + (row.final ? ', final' : '')),
  number('#Skills', (row) => String(row.n_skills ?? UNKNOWN)),
  number('Validation', (row) =>
    row.validation_at_most === null
      ? row.validation_score?.toFixed(2)
      : `≤ ${row.validation_at_most.toFixed(2)}`,
  ),
  number('Gained', (row) => row.gained?.length.toString()),
  number('Lost', (row) => row.lost?.length.toString()),
  number('Gain', (row) => signed(row.gain, 2)),
  number('95% CI', (row) => signedRange(row.gain_low, row.gain_high)),
  number('p', (row) => pValue(row.gain_p)),
];
