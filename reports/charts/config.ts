import {
  CategoryScale,
  Chart,
  type ChartConfiguration,
  type ChartDataset,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  type Plugin,
  PointElement,
  type PointStyle,
  ScatterController,
  SubTitle,
  Title,
  Tooltip,
} from 'chart.js';
import { MatrixController, MatrixElement } from 'chartjs-chart-matrix';
import type { ChartSpec, Heatmap, Point, Series, XyChart } from './spec.ts';

Chart.register(
  CategoryScale,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  MatrixController,
  MatrixElement,
  PointElement,
  ScatterController,
  SubTitle,
  Title,
  Tooltip,
);

export { Chart };

export interface Theme {
  text: string;
  muted: string;
  grid: string;
  background: string;
}

export const THEMES = {
  light: { text: '#1a1f2b', muted: '#596273', grid: '#e3e6ec', background: '#ffffff' },
  dark: { text: '#e8ebf1', muted: '#a0a9b9', grid: '#2b3342', background: '#171c26' },
} as const satisfies Record<string, Theme>;

/** Okabe and Ito's colours, which stay apart for colour-blind readers. Markers tell the rest apart. */
const COLOURS = ['#7f8794', '#0072b2', '#e69f00', '#009e73', '#d55e00', '#cc79a7', '#56b4e9'];
const MARKERS: PointStyle[] = ['circle', 'rect', 'triangle', 'rectRot'];
/** A gain of this many points gets the full colour, as in SkillFlow's heatmaps. */
const FULL_GAIN = 40;

const colourOf = ({ style }: Series): string => COLOURS[style % COLOURS.length] as string;

export function chartConfig(spec: ChartSpec, theme: Theme): ChartConfiguration {
  const config = spec.kind === 'xy' ? xyConfig(spec, theme) : heatmapConfig(spec, theme);
  const paper: Plugin = {
    id: 'paper',
    beforeDraw({ ctx, width, height }) {
      ctx.save();
      ctx.fillStyle = theme.background;
      ctx.fillRect(0, 0, width, height);
      ctx.restore();
    },
  };
  const titles = {
    title: {
      display: true,
      text: spec.title,
      align: 'start',
      color: theme.text,
      font: { size: 14, weight: 'bold' },
      padding: { bottom: 2 },
    },
    subtitle: {
      display: true,
      text: spec.subtitle,
      align: 'start',
      color: theme.muted,
      padding: { bottom: 12 },
    },
  } as const;
  const options = {
    ...config.options,
    animation: false,
    maintainAspectRatio: false,
    color: theme.text,
    layout: { padding: 10 },
  } as const;
  return {
    ...config,
    options: { ...options, plugins: { ...options.plugins, ...titles } },
    plugins: [paper, ...(config.plugins ?? [])],
  };
}

function xyConfig({ x, y, series, front }: XyChart, theme: Theme): ChartConfiguration {
  const datasets = series.map(
    (each): ChartDataset<'scatter'> => ({
      label: each.label,
      data: each.points,
      showLine: each.line !== undefined,
      stepped: each.line === 'steps' && 'before',
      borderColor: colourOf(each),
      backgroundColor: colourOf(each),
      pointBackgroundColor: each.points.map((_, index) =>
        each.fromBaseline && index === 0 ? theme.background : colourOf(each),
      ),
      borderWidth: 2,
      pointBorderWidth: 2,
      pointStyle: MARKERS[each.style % MARKERS.length],
      pointRadius: each.points.length > 40 ? 0 : each.points.length > 2 ? 2.5 : 5,
    }),
  );
  if (front && front.length > 1) {
    datasets.push({
      label: 'Pareto front',
      data: front,
      showLine: true,
      stepped: 'before',
      borderColor: theme.muted,
      borderDash: [5, 4],
      borderWidth: 1,
      pointRadius: 0,
      pointStyle: 'line',
    });
  }
  const points = series.flatMap((each) => each.points);
  const [least, most] = [Math.min, Math.max].map((pick) =>
    points.reduce((end, point) => pick(end, point.x), points[0]?.x ?? 1),
  ) as [number, number];
  // Chart.js crowds a short logarithmic axis with labels.
  const logarithmic = {
    type: 'logarithmic',
    min: least / 1.2,
    max: most * 1.2,
    afterBuildTicks: (scale: object) => Object.assign(scale, { ticks: logTicks(least / 1.2, most * 1.2) }),
  };
  const axis = (text: string): object => ({
    title: { display: true, text, color: theme.muted },
    grid: { color: theme.grid },
    border: { color: theme.grid },
  });
  const plain = (value: number | string): string => String(Number(Number(value).toPrecision(3)));
  return {
    type: 'scatter',
    data: { datasets },
    options: {
      scales: {
        x: {
          ...axis(x.label),
          ...(x.log ? logarithmic : { type: 'linear', grace: x.whole || least === 0 ? 0 : '5%' }),
          ticks: {
            color: theme.muted,

            maxRotation: 0,
            ...(x.whole ? { precision: 0 } : { callback: plain }),
          },
        },
        y: {
          ...axis(y.label),
          ticks: { color: theme.muted },
          beginAtZero: true,
          suggestedMax: points.reduce((top, point) => Math.max(top, point.high ?? point.y), 0),
        },
      },
      plugins: {
        legend: { position: 'bottom', labels: { usePointStyle: true, color: theme.text, boxHeight: 8 } },
      },
    },
    plugins: [{ id: 'intervals', beforeDatasetsDraw: (chart) => drawIntervals(chart, series) }],
  } as ChartConfiguration;
}

function logTicks(from: number, to: number): { value: number }[] {
  const steps = to / from > 200 ? [1] : to / from > 8 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 3, 4, 5, 7];
  const decades = Array.from(
    { length: Math.ceil(Math.log10(to / from)) + 1 },
    (_, index) => 10 ** (Math.floor(Math.log10(from)) + index),
  );
  return decades
    .flatMap((decade) => steps.map((step) => ({ value: step * decade })))
    .filter(({ value }) => value >= from && value <= to);
}

function drawIntervals(chart: Chart, series: readonly Series[]): void {
  const {
    ctx,
    scales: { x, y },
  } = chart;
  ctx.save();
  for (const each of series.filter((_, index) => chart.isDatasetVisible(index))) {
    ctx.strokeStyle = `${colourOf(each)}88`;
    ctx.lineWidth = 1.5;
    for (const point of each.points.filter(
      (candidate): candidate is Required<Point> => candidate.low !== undefined,
    )) {
      const [across = 0, low = 0, high = 0] = [
        x?.getPixelForValue(point.x),
        y?.getPixelForValue(point.low),
        y?.getPixelForValue(point.high),
      ];
      ctx.beginPath();
      ctx.moveTo(across, low);
      ctx.lineTo(across, high);
      ctx.stroke();
    }
  }
  ctx.restore();
}

function heatmapConfig({ rows, columns, values }: Heatmap, theme: Theme): ChartConfiguration {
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
