// Each table as files for programs and for papers.

import type { VNode } from 'preact';
import type { Board } from '../../boards.ts';
import { conditionFields, labelsOf } from '../../conditions.ts';
import { notesOn } from '../../notes.ts';
import { FOR_PEOPLE, FOR_PROGRAMS, type Section } from '../../tables/formats.ts';
import { KINDS } from '../../tables/kinds.ts';
import type { SiteOutput } from '../output.ts';
import { Badge } from '../shell/parts.tsx';

const FORMATS = { csv: 'CSV', json: 'JSON', tex: 'LaTeX' };

export function writeDownloads(
  { write }: SiteOutput,
  name: string,
  rows: readonly object[],
  sections: readonly Section[],
): void {
  write(`data/${name}.csv`, `${FOR_PROGRAMS.csv(rows)}\n`);
  write(`data/${name}.json`, `${FOR_PROGRAMS.json(rows)}\n`);
  write(`data/${name}.tex`, `${sections.map(FOR_PEOPLE.latex).join('\n\n')}\n`);
}

export function writeBoardDownloads(board: Board, output: SiteOutput): void {
  const forPrograms = board.rows.map(({ row, results, method, label }) => ({
    ...row,
    ...conditionFields(results.run.conditions),
    method: board.of === 'methods' ? label : method.label,
    benchmark_label: board.labels.benchmark,
    model_label: board.of === 'methods' ? board.labels.model : labelsOf(results.run).model,
    run: results.source.name,
    revision: method.revision,
  }));
  const runs = new Set(
    board.rows.flatMap((entry) => entry.parts ?? entry).map(({ results }) => results.source.name),
  );
  const grids = KINDS.method
    .grids(
      board.rows.map(({ row }) => row),
      {},
    )
    .filter(({ rows }) => rows.length > 0);
  writeDownloads(output, board.id, forPrograms, [
    {
      title: `${board.origin.toUpperCase()}: ${board.title}`,
      label: board.id,
      grids:
        board.of === 'methods'
          ? grids
          : grids.slice(0, 1).map((grid) => ({ ...grid, headings: grid.headings.with(0, 'Model') })),
      notes: [...notesOn(board.rows), `Runs: ${[...runs].join(', ')}.`],
    },
  ]);
}

export function Downloads({
  name,
  title,
  permalink,
}: {
  name: string;
  title: string;
  permalink?: string | undefined;
}): VNode {
  return (
    <span class="links">
      {permalink && <a href={permalink}>Permalink</a>}
      {Object.entries(FORMATS).map(([ending, text]) => (
        <a key={ending} href={`data/${name}.${ending}`} download aria-label={`${text} of ${title}`}>
          {text}
        </a>
      ))}
    </span>
  );
}

/** The top of a card whose table can be downloaded. */
export function CardHeading({
  id,
  title,
  origin,
}: {
  id: string;
  title: string;
  origin: Board['origin'];
}): VNode {
  return (
    <div class="heading">
      <h2>{title}</h2>
      <Badge kind={origin} />
      <Downloads name={id} title={title} />
    </div>
  );
}
