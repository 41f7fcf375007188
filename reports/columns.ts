import type { TrialRow, VersionRow } from './details.ts';
import type { SummaryRow } from './summary.ts';

/** A column of a table for people. JSON and CSV carry every field instead. */
export interface Column<Row> {
  heading: string;
  /** `undefined` is an empty cell. A column with nothing but those is left out. */
  cell(row: Row): string | undefined;
  numeric?: boolean;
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

function signed(value: number | null, digits: number, unit = ''): string | undefined {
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

/** A mean over scored attempts, of which a stopped run may have none. */
const score = (heading: string, cell: Column<SummaryRow>['cell']): Column<SummaryRow> =>
  number(heading, (row) => {
    const shown = cell(row);
    return row.scored === 0 && shown !== undefined ? '-' : shown;
  });

export const SUMMARY_COLUMNS: readonly Column<SummaryRow>[] = [
  text('Family', (row) => row.family),
  text('Method', (row) => row.method + (row.complete ? '' : ' (incomplete)')),
  number('Scored', (row) => `${row.scored}/${row.planned}`),
  score('%comp', (row) => fixed(row.comp, 2)),
  score('95% CI', (row) => `${fixed(row.comp_low, 1)}–${fixed(row.comp_high, 1)}`),
  score('pass@k', (row) => fixed(row.pass_at_k, 2)),
  score('pass^k', (row) => fixed(row.pass_all_k, 2)),
  score('Pass rate', (row) => row.pass_rate?.toFixed(2)),
  score('Turns', (row) => fixed(row.turns, 2)),
  score('Cost', (row) => dollars(row.cost_usd)),
  score('Out Tok.', (row) => (row.out_tok_k === null ? UNKNOWN : `${fixed(row.out_tok_k, 2)}K`)),
  score('#Skills', (row) => fixed(row.n_skills, 2)),
  score('%use', (row) => row.use_pct?.toFixed(2)),
  number('Evo. trials', (row) => (row.evolve_trials ? String(row.evolve_trials) : undefined)),
  number('Evo. cost', (row) => (row.evolve_trials === null ? undefined : dollars(row.evolve_cost_usd))),
];

export const CHANGE_COLUMNS: readonly Column<SummaryRow>[] = [
  text('Family', (row) => row.family),
  text('Change from vanilla', (row) => row.method),
  number('%comp', (row) => signed(row.comp_change, 2)),
  number('Turns', (row) => signed(row.turns_change, 2)),
  number('Cost', (row) => signed(row.cost_change_pct, 2, '%')),
  number('Out Tok.', (row) => signed(row.out_tok_change_pct, 2, '%')),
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
  number('Turns', (row) => String(row.turns)),
  number('Cost', (row) => dollars(row.cost_usd)),
  text('Used skill', (row) => (row.used_skill === null ? UNKNOWN : row.used_skill ? 'yes' : 'no')),
  text('Trial', (row) => row.trial.slice(0, 8)),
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
  number('#Skills', (row) => String(row.n_skills)),
  number('Validation', (row) => row.validation_score?.toFixed(2)),
  number('Gained', (row) => row.gained?.length.toString()),
  number('Lost', (row) => row.lost?.length.toString()),
];
