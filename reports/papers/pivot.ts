import { groupBy } from '../../harness/order.ts';
import type { Grid, Section } from '../tables/formats.ts';
import { type Figure, legendFor, marksOf, metricHeading } from './published.ts';

/** Published figures laid out as their paper does. */
export interface Pivot {
  /** Set where a table has a part for each benchmark. */
  benchmark: string | undefined;
  columns: string[];
  rows: { setup: string; method: string; cells: (Figure | undefined)[] }[];
}

export function pivots(figures: readonly Figure[]): Pivot[] {
  const oneMetric = new Set(figures.map(({ metric }) => metric)).size === 1;
  const columnOf = (figure: Figure): string => (oneMetric ? figure.benchmark : metricHeading(figure.metric));
  return [...groupBy(figures, (figure) => (oneMetric ? undefined : figure.benchmark))].map(
    ([benchmark, part]) => {
      const columns = [...new Set(part.map(columnOf))];
      const rows = [...groupBy(part, ({ setup, method }) => `${setup}\n${method}`).values()].map((own) => {
        const { setup, method } = own[0] as Figure;
        return {
          setup,
          method,
          cells: columns.map((column) => own.find((figure) => columnOf(figure) === column)),
        };
      });
      return { benchmark, columns, rows };
    },
  );
}

export function publishedSection(title: string, figures: readonly Figure[]): Section {
  const grids = pivots(figures).map(
    ({ benchmark = 'Model', columns, rows }): Grid => ({
      headings: [benchmark, 'Method', ...columns],
      numeric: [false, false, ...columns.map(() => true)],
      rows: rows.map(({ setup, method, cells }) => [
        setup,
        method,
        ...cells.map((figure) => (figure ? figure.value + marksOf(figure) : '')),
      ]),
    }),
  );
  const sources = [...new Set(figures.map(({ source }) => `Source: ${source}.`))];
  return { title: `PUBLISHED: ${title}`, grids, notes: [...legendFor(figures), ...sources] };
}
