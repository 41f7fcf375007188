import {
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  type Plugin,
  PointElement,
  ScatterController,
  SubTitle,
  Title,
  Tooltip,
} from 'chart.js';
import { MatrixController, MatrixElement } from 'chartjs-chart-matrix';
import { heatmapConfig } from './heatmap.ts';
import type { ChartSpec } from './spec.ts';
import type { Theme } from './theme.ts';
import { xyConfig } from './xy.ts';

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
