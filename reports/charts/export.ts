import { createCanvas, PDFDocument, SvgExportFlag } from '@napi-rs/canvas';
import type { ChartItem } from 'chart.js';
import { Chart, chartConfig } from './config.ts';
import { type ChartSpec, heightOf } from './spec.ts';
import { THEMES } from './theme.ts';

const WIDTH = 720;
const PNG_SCALE = 2;

export type FigureFormat = 'svg' | 'pdf' | 'png';

// A generic family name means nothing to a canvas outside a browser.
Chart.defaults.font.family = 'Helvetica, Arial, "Liberation Sans", "DejaVu Sans", sans-serif';

function draw(spec: ChartSpec, canvas: object, devicePixelRatio: number, result: () => Buffer): Buffer {
  const config = chartConfig(spec, THEMES.light);
  const chart = new Chart(canvas as ChartItem, {
    ...config,
    options: { ...config.options, responsive: false, devicePixelRatio },
  });
  const bytes = result();
  // Only forgotten, since the PDF's page is closed by now and cannot be cleared.
  delete Chart.instances[chart.id];
  return bytes;
}

export function renderFigure(spec: ChartSpec, format: FigureFormat): Buffer {
  const height = heightOf(spec);
  if (format === 'png') {
    const canvas = createCanvas(WIDTH, height);
    return draw(spec, canvas, PNG_SCALE, () => canvas.toBuffer('image/png'));
  }
  if (format === 'svg') {
    const canvas = createCanvas(WIDTH, height, SvgExportFlag.ConvertTextToPaths);
    return draw(spec, canvas, 1, () => canvas.getContent());
  }
  const document = new PDFDocument({ title: spec.title });
  const context = document.beginPage(WIDTH, height);
  const canvas = { width: WIDTH, height, getContext: () => context };
  Object.defineProperty(context, 'canvas', { value: canvas });
  return draw(spec, canvas, 1, () => {
    document.endPage();
    return document.close();
  });
}
