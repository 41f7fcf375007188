// The site's charts as files.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, located } from '../../harness/errors.ts';
import { methodBoards } from '../boards.ts';
import { presets } from '../papers/presets.ts';
import { publishedFigures } from '../papers/published.ts';
import { openResults } from '../sources/open.ts';
import { boardCharts } from './board-charts.ts';
import { type FigureFormat, renderFigure } from './export.ts';
import { publishedCharts } from './published-charts.ts';

/** A preset's name stands for its published figures. Returns the files written. */
export async function writeFigures(
  paths: readonly string[],
  out: string,
  formats: readonly FigureFormat[],
): Promise<string[]> {
  const tables = paths.filter((path) => Object.hasOwn(presets(), path));
  const sets = [
    ...tables.map((id) => ({
      name: id,
      charts: publishedCharts(publishedFigures().filter(({ table }) => table === id)),
    })),
    ...methodBoards(openResults(paths.filter((path) => !tables.includes(path)))).map((board) => ({
      name: `${board.conditions.benchmark.name.replace(/\W+/g, '-').slice(0, 100)}-${board.id}`,
      charts: boardCharts(board),
    })),
  ];
  if (sets.every(({ charts }) => charts.length === 0))
    throw new InputError('there is nothing to draw: no complete run, and no table with costs');
  await located(out, () => mkdir(out, { recursive: true }));
  const files: string[] = [];
  for (const { name, charts } of sets) {
    for (const [chart, format] of charts.flatMap((each) => formats.map((kind) => [each, kind] as const))) {
      const file = join(out, `${sets.length > 1 ? `${name}-` : ''}${chart.id}.${format}`);
      await located(file, () => writeFile(file, renderFigure(chart, format)));
      files.push(file);
    }
  }
  return files;
}
