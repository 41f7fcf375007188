import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { methodBoards } from '../../../reports/boards.ts';
import { boardCharts } from '../../../reports/charts/board-charts.ts';
import type { FigureFormat } from '../../../reports/charts/export.ts';
import { publishedCharts } from '../../../reports/charts/published-charts.ts';
import { presets } from '../../../reports/papers/presets.ts';
import { publishedFigures } from '../../../reports/papers/published.ts';
import { RunResults } from '../../../reports/results.ts';
import { buildSite } from '../../../reports/site/build.tsx';
import { openResults } from '../../../reports/sources/open.ts';
import { forThePublic } from '../../../reports/sources/publish.ts';
import { InputError, located } from '../../errors.ts';
import { isFolder } from '../../files/disk.ts';
import { publicRedactor } from '../secrets.ts';

export async function site(
  paths: readonly string[],
  options: { out: string; title?: string | undefined; published?: boolean },
): Promise<number> {
  const { out, title = 'SkillArena', published = true } = options;
  const given = paths.length === 0 && isFolder('results/runs') ? ['results'] : paths;
  const runs = openResults(given).map(({ source }) => new RunResults(forThePublic(source)));
  await buildSite({ runs, published, title, out, redact: publicRedactor() });
  console.log(`The site is at ${resolve(out, 'index.html')}`);
  return 0;
}

/** The site's charts as files. A preset's name stands for its published figures. */
export async function figures(
  paths: readonly string[],
  out: string,
  formats: readonly FigureFormat[],
): Promise<number> {
  const { renderFigure } = await import('../../../reports/charts/export.ts');
  const tables = paths.filter((path) => path in presets());
  const sets = [
    ...tables.map((id) => ({
      name: id,
      charts: publishedCharts(publishedFigures().filter(({ table }) => table === id)),
    })),
    ...methodBoards(openResults(paths.filter((path) => !tables.includes(path)))).map((board) => ({
      name: `${board.conditions.benchmark.name.replace(/\W+/g, '-')}-${board.id}`,
      charts: boardCharts(board),
    })),
  ];
  if (sets.every(({ charts }) => charts.length === 0))
    throw new InputError('there is nothing to draw: no complete run, and no table with costs');
  await located(out, () => mkdir(out, { recursive: true }));
  for (const { name, charts } of sets) {
    for (const [chart, format] of charts.flatMap((each) => formats.map((kind) => [each, kind] as const))) {
      const file = join(out, `${sets.length > 1 ? `${name}-` : ''}${chart.id}.${format}`);
      await writeFile(file, renderFigure(chart, format));
      console.log(file);
    }
  }
  return 0;
}
