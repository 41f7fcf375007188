import type { MethodRecord } from '../../harness/store/records.ts';
import { clusterOf, passed } from '../attempts.ts';
import { scores } from '../metrics.ts';
import { finalVersion, type RunResults } from '../results.ts';
import { type SummaryRow, summaryRows } from '../summary.ts';
import { type Column, range, signed } from '../tables/columns.ts';
import { gridOf, type Section } from '../tables/formats.ts';
import type { Preset } from './presets.ts';
import { type Figure, legendFor, marksOf, metricHeading } from './published.ts';

export interface ComparisonRow {
  setup: string;
  benchmark: string;
  method: string;
  metric: string;
  published: string;
  marks: string;
  measured: number | null;
  difference: number | null;
  low: number | null;
  high: number | null;
  source: string;
}

type Measurement = [value: number | null | undefined, low?: number | null, high?: number | null];

function validationOf(results: RunResults, method: MethodRecord): Measurement {
  const observations = results.lineages(method).flatMap(({ seed, record }) =>
    (record && !finalVersion(record).unrun ? finalVersion(record).validation : []).map((key) => {
      const trial = results.trial(key);
      return { seed, task: trial.task, cluster: clusterOf(results, trial.task), value: passed(trial) };
    }),
  );
  const isWhole = new Set(observations.map(({ seed }) => seed)).size === method.seeds.length;
  const {
    validation,
    validation_low: low,
    validation_high: high,
  } = scores('validation', isWhole ? observations : undefined);
  return [validation, low, high];
}

function measurementOf(metric: string, row: SummaryRow): Measurement {
  const perSeed = (count: number | null): Measurement => [count === null ? null : count / row.seeds];
  const comp: Measurement = [row.comp, row.comp_low, row.comp_high];
  const special: Record<string, Measurement> = {
    comp,
    trial_accuracy: comp,
    'pass@3': [row.pass_at_k, row.pass_at_k_low, row.pass_at_k_high],
    'pass^3': [row.pass_all_k, row.pass_all_k_low, row.pass_all_k_high],
    improved_tasks: perSeed(row.improved),
    regressed_tasks: perSeed(row.regressed),
    retained: [row.retainable ? (100 * (row.retained as number)) / row.retainable : null],
  };
  return special[metric] ?? [row[metric as 'turns']];
}

/** The figures of one set-up on one benchmark, against its run. Each method's label there is its published name. */
export function compareWithPaper(
  figures: readonly Figure[],
  results: RunResults,
  comparable: boolean,
): ComparisonRow[] {
  const rows = summaryRows(results, 'method');
  return figures.map((figure) => {
    const { setup, benchmark, method, metric, value, source } = figure;
    const index = results.methods.findIndex(({ label }) => label === method);
    const [row, record] = [rows[index], results.methods[index]];
    const usable = row?.complete && !row.simulated && record;
    const [measured = null, low = null, high = null] = !usable
      ? []
      : metric === 'validation'
        ? validationOf(results, record)
        : measurementOf(metric, row);
    const difference = comparable && measured !== null ? measured - Number(value) : null;
    return {
      setup,
      benchmark,
      method,
      metric,
      published: value,
      marks: marksOf(figure),
      measured,
      difference,
      low,
      high,
      source,
    };
  });
}

const digitsFor = ({ metric }: ComparisonRow): number => (metric === 'cost_usd' ? 3 : 2);

const COLUMNS: readonly Column<ComparisonRow>[] = [
  { heading: 'Model', cell: (row) => row.setup },
  { heading: 'Benchmark', cell: (row) => row.benchmark },
  { heading: 'Method', cell: (row) => row.method },
  { heading: 'Metric', cell: (row) => metricHeading(row.metric) },
  { heading: 'Published', numeric: true, cell: (row) => row.published + row.marks },
  { heading: 'Measured', numeric: true, cell: (row) => row.measured?.toFixed(digitsFor(row)) ?? '-' },
  { heading: 'Difference', numeric: true, cell: (row) => signed(row.difference, digitsFor(row)) },
  { heading: '95% CI', numeric: true, cell: (row) => range(row.low, row.high) },
];

export function comparisonSection(
  preset: Preset,
  figures: readonly Figure[],
  rows: readonly ComparisonRow[],
  deviations: readonly string[],
  comparable: boolean,
): Section {
  return {
    title: `${preset.title} (${comparable ? preset.comparability : 'not comparable'})`,
    grids: [gridOf(COLUMNS, rows)],
    notes: [
      ...legendFor(figures),
      "Known deviations from the paper's set-up:",
      ...deviations.map((deviation) => `- ${deviation}`),
    ],
  };
}
