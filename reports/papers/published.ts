// The papers' own figures, from results/published/.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parse } from 'csv-parse/sync';

export interface Figure {
  /** The preset that it belongs to. */
  table: string;
  /** The agent and the model. */
  setup: string;
  benchmark: string;
  method: string;
  metric: string;
  /** Exactly as in the data, so that no digit is added or lost. */
  value: string;
  source: string;
  disputed: boolean;
  /** Taken from a summary or a third party, not from the paper itself. */
  secondHand: boolean;
}

type Row = Record<string, string>;

export function resultsFile(path: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`skillarena/results/${path}`), 'utf8');
}

const SKILLFLOW_METRICS = ['comp', 'turns', 'cost_usd', 'out_tok_k', 'n_skills', 'use_pct'];

export function publishedFigures(): Figure[] {
  const rows = (paper: string): Row[] => parse(resultsFile(`published/${paper}.csv`), { columns: true });
  const figure = (
    { source = '' }: Row,
    fields: Record<'table' | 'setup' | 'benchmark' | 'method' | 'metric' | 'value', string | undefined>,
  ): Figure => ({
    ...(fields as Figure),
    source,
    disputed: source.includes('DISPUTED') || source.includes(`gives ${fields.metric} `),
    secondHand: /via summary|as transcribed|as reported/.test(source),
  });
  return [
    ...rows('skillflow').flatMap((row) =>
      SKILLFLOW_METRICS.filter((metric) => row[metric]).map((metric) =>
        figure(row, {
          table: 'skillflow-1',
          setup: `${row.agent}, ${row.model}`,
          benchmark: 'SkillFlow',
          method: row.setting,
          metric,
          value: row[metric],
        }),
      ),
    ),
    ...rows('skillvine').map((row) =>
      figure(row, {
        table: `skillvine-${row.table}`,
        setup: row.model,
        benchmark: row.benchmark,
        method: row.method,
        metric: row.split === 'val' ? 'validation' : 'comp',
        value: row.score,
      }),
    ),
    ...rows('skillmorph').flatMap((row) => {
      const { benchmark = '', method = '', metric = '', value } = row;
      const isAblation = method.startsWith('SkillMorph ');
      const inBoth = method === 'SkillMorph' && /^(pass|trial)/.test(metric);
      const tables = isAblation
        ? ['skillmorph-ablations']
        : inBoth
          ? ['skillmorph-1', 'skillmorph-ablations']
          : ['skillmorph-1'];
      return tables.map((table) =>
        figure(row, { table, setup: 'Claude Code, DeepSeek-V4-Flash', benchmark, method, metric, value }),
      );
    }),
  ];
}

const HEADINGS: Readonly<Record<string, string>> = {
  comp: '%comp',
  turns: 'Turns',
  cost_usd: 'Cost (USD)',
  out_tok_k: 'Out Tok. (K)',
  n_skills: '#Skills',
  use_pct: '%use',
};

export function metricHeading(metric: string): string {
  return HEADINGS[metric] ?? metric.replaceAll('_', ' ');
}

export function marksOf({ disputed, secondHand }: Figure): string {
  return (disputed ? '†' : '') + (secondHand ? '‡' : '');
}

export function legendFor(figures: readonly Figure[]): string[] {
  return [
    ...(figures.some(({ disputed }) => disputed)
      ? ['† Disputed: the sources give more than one value.']
      : []),
    ...(figures.some(({ secondHand }) => secondHand)
      ? ["‡ Second-hand: from a summary or a third party, not from the paper's own text."]
      : []),
  ];
}
