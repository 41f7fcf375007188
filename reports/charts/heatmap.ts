import { Chart, type ChartConfiguration, type Plugin } from 'chart.js';
import type { Heatmap } from './spec.ts';
import type { Theme } from './theme.ts';

/** A gain of this many points gets the full colour, as in SkillFlow's heatmaps. */
const FULL_GAIN = 40;

export function heatmapConfig({ rows, columns, values }: Heatmap, theme: Theme): ChartConfiguration {
  const cells = rows.flatMap((y, row) =>
    columns.flatMap((x, column) =>
      ((value) => (value == null ? [] : [{ x, y, value }]))(values[row]?.[column]),
    ),
  );
  const fill = ({ value }: { value: number }): string =>
    `rgba(${value < 0 ? '213, 94, 0' : '0, 114, 178'}, ${0.06 + 0.6 * Math.min(1, Math.abs(value) / FULL_GAIN)})`;
  const axis = (labels: string[]): object => ({
    type: 'category',
    labels,
    offset: true,
    grid: { display: false },
    border: { display: false },
    ticks: { color: theme.text, autoSkip: false },
  });
  const figures: Plugin = {
    id: 'figures',
    afterDatasetsDraw({ ctx, scales, chartArea }) {
      if (chartArea.width / columns.length < 26) return;
      ctx.save();
      Object.assign(ctx, {
        fillStyle: theme.text,
        textAlign: 'center',
        textBaseline: 'middle',
        font: `11px ${Chart.defaults.font.family}`,
      });
      for (const { x, y, value } of cells) {
        ctx.fillText(
          `${Math.round(value) > 0 ? '+' : ''}${Math.round(value)}`,
          scales.x?.getPixelForValue(columns.indexOf(x)) ?? 0,
          scales.y?.getPixelForValue(rows.indexOf(y)) ?? 0,
        );
      }
      ctx.restore();
    },
  };
  const size =
    (side: 'width' | 'height', count: number) =>
    ({ chart }: { chart: Chart }): number =>
      (chart.chartArea?.[side] ?? 0) / count - 2;
  return {
    type: 'matrix',
    data: {
      datasets: [
        {
          data: cells,
          backgroundColor: cells.map(fill),
          width: size('width', columns.length),
          height: size('height', rows.length),
        },
      ],
    },
    options: {
      scales: { x: axis(columns), y: { ...axis(rows), reverse: false } },
      plugins: { legend: { display: false }, tooltip: { enabled: false } },
    },
    plugins: [figures],
  } as unknown as ChartConfiguration;
}
