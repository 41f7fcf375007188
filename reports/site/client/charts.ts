import { Chart, chartConfig } from '../../charts/config.ts';
import { THEMES } from '../../charts/theme.ts';
import { all } from './state.ts';

function drawCharts(): void {
  const theme = THEMES[document.documentElement.dataset.theme === 'dark' ? 'dark' : 'light'];
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of all<HTMLCanvasElement>('canvas[data-chart]')) {
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, chartConfig(JSON.parse(canvas.dataset.chart ?? ''), theme));
  }
}

addEventListener('themechange', drawCharts);
drawCharts();
