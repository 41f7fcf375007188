// Every method on every benchmark and model: the tables of `table --layout paper`, with a link from each column.
import type { VNode } from 'preact';
import { groupBy } from '../../../harness/order.ts';
import { plural, slug } from '../../../harness/text.ts';
import type { Board } from '../../boards.ts';
import { shadeOf } from '../../charts/spec.ts';
import { fingerprintOf } from '../../conditions.ts';
import type { PanelRow, Score } from '../../panel.ts';
import type { Origin, RunResults } from '../../results.ts';
import { mean } from '../../statistics/inference.ts';
import { range } from '../../tables/columns.ts';
import type { Section } from '../../tables/formats.ts';
import { marksOf, programRows, sectionOf } from '../../tables/paper.ts';
import { type Block, type PaperTable, paperTables } from '../../tables/paper-tables.ts';
import { distinct } from '../../tables/sections.ts';
import type { SiteOutput } from '../output.ts';
import { MethodMark, Notes } from '../shell/parts.tsx';
import { boardPage, GRID_PAGE } from './addresses.ts';
import type { Leaderboard } from './content.ts';
import { CardHeading, writeDownloads } from './downloads.tsx';
import { type Column, Stacked, Table } from './table.tsx';

const SPREAD = { spread: 'ci' } as const;

function GridScore({
  score,
  href,
  seeds,
}: {
  score: Score;
  href?: string | undefined;
  seeds?: number | undefined;
}): VNode {
  const Tag = href ? 'a' : 'span';
  const figure = (
    <span class={score.standing ?? undefined}>
      {score.comp?.toFixed(1)}
      {marksOf(score) && <sup>{marksOf(score)}</sup>}
    </span>
  );
  return (
    <Tag
      class="tile"
      href={href}
      style={score.comp_change ? { background: shadeOf(score.comp_change) } : undefined}
    >
      <Stacked
        main={figure}
        under={[range(score.comp_low, score.comp_high), seeds && plural(seeds, 'seed')]
          .filter(Boolean)
          .join(' · ')}
      />
    </Tag>
  );
}

function columnsOf(
  { columns }: PaperTable,
  { comparisons, rows }: Block,
  { boards, markOf }: Leaderboard,
): Column<PanelRow>[] {
  const seeds = new Set(rows.flatMap(({ cells }) => cells.flatMap((cell) => cell?.row.seeds ?? [])));
  const scores = columns.map(({ benchmark, model }, at): Column<PanelRow> => {
    const first = comparisons[at]?.first;
    const isOwn = (board: Board): boolean =>
      first !== undefined &&
      fingerprintOf(board.conditions) === fingerprintOf(first.run.conditions) &&
      model.startsWith(board.labels.model);
    const scoreOf = ({ cells }: PanelRow): NonNullable<PanelRow['cells'][number]>['row'] | undefined =>
      cells[at]?.row.complete ? cells[at].row : undefined;
    return {
      id: slug(`${benchmark} ${model}`),
      heading: benchmark,
      unit: model,
      meaning: `The share of scored attempts that passed on ${benchmark} with ${model}, in percent, over its 95% interval. A cell opens that ranking.`,
      cell(row) {
        const score = scoreOf(row);
        const board = boards.find((each) => each.origin === score?.origin && isOwn(each));
        return (
          score && (
            <GridScore
              score={score}
              href={board && boardPage(board.id)}
              seeds={seeds.size > 1 ? score.seeds : undefined}
            />
          )
        );
      },
      value: (row) => scoreOf(row)?.comp,
    };
  });
  const ids = distinct(scores.map(({ id }) => id));
  return [
    {
      id: 'name',
      heading: 'Method',
      kind: 'name',
      meaning: 'A dash stands where the method was not run, or has not finished.',
      cell: ({ label, cells }) => (
        <span class="named">
          {cells
            .flatMap((cell) => cell ?? [])
            .slice(0, 1)
            .map(({ entrant }) => (
              <MethodMark key="mark" mark={markOf(entrant)} />
            ))}
          {label}
        </span>
      ),
      value: ({ label }) => label,
    },
    ...scores.map((column, at) => ({ ...column, id: ids[at] as string })),
    {
      id: 'average',
      heading: 'Average',
      unit: 'of the columns',
      meaning:
        'Each column has the same weight. A row that lacks one has no average, and one whose seeds differ between the columns has no interval.',
      cell: ({ average }) => average && <GridScore score={average} />,
      value: ({ average }) => average?.comp,
    },
  ];
}

/** By the mean distance from the top of its columns, so that a row is not put down for a column that it lacks. */
function bestFirst(rows: readonly PanelRow[]): PanelRow[] {
  const scores = rows.map(({ cells }) => cells.map((cell) => (cell?.row.complete ? cell.row.comp : null)));
  const topOf = (column: number): number => Math.max(...scores.map((own) => own[column] ?? 0));
  const gaps = scores.map(
    (own) =>
      mean(own.flatMap((score, column) => (score === null ? [] : topOf(column) - score))) ?? Number.MAX_VALUE,
  );
  const gapOf = (row: PanelRow): number => gaps[rows.indexOf(row)] as number;
  return rows.toSorted((a, b) => gapOf(a) - gapOf(b));
}

interface CardProps {
  id: string;
  title: string;
  origin: Origin;
  table: PaperTable;
  section: Section;
  leaderboard: Leaderboard;
}

function GridCard({ id, title, origin, table, section, leaderboard }: CardProps): VNode {
  const shading = table.baseline && `Blue is a gain over ${table.baseline}, and orange a loss.`;
  return (
    <section class="card" data-origin={origin}>
      <CardHeading {...{ id, title, origin }} />
      <div class="grid">
        <div style={{ '--columns': table.columns.length + 1 }}>
          {table.blocks.map((block, index) => [
            block.source && <h3 key="source">Evolved in {block.source}</h3>,
            <Table
              key="table"
              id={block.source ? `${id}-${slug(block.source)}-${index}` : id}
              label={[title, block.source].filter(Boolean).join(': ')}
              columns={columnsOf(table, block, leaderboard)}
              rows={table.id === 'main' ? bestFirst(block.rows) : block.rows}
              marks={[shading, section.legend].filter(Boolean).join(' ')}
            />,
          ])}
        </div>
        <Notes notes={section.notes} />
      </div>
    </section>
  );
}

/** Rankings share a grid only if they have one baseline, so that a cell says what its ranking says. */
function gridsOf({
  boards,
  runs,
}: Leaderboard): { origin: Origin; baseline: string | undefined; runs: RunResults[] }[] {
  const ofConditions = groupBy(runs, ({ run }) => fingerprintOf(run.conditions));
  const isOf = (board: Board, results: RunResults): boolean =>
    results.source.imported === board.first.source.imported;
  // A later board wins, so conditions that hold any simulated row stand with the simulated ones.
  const homes = new Map(
    boards.flatMap((board) =>
      (ofConditions.get(fingerprintOf(board.conditions)) ?? [])
        .filter((results) => isOf(board, results))
        .map((results) => [results, board]),
    ),
  );
  const nameOf = (board: Board | undefined): string | undefined =>
    board && `${board.origin} ${board.baseline?.label}`;
  const foremost = groupBy(boards, nameOf);
  return [...foremost].flatMap(([name, [board]]) => {
    const own = runs.filter((results) => nameOf(homes.get(results)) === name);
    return board && own.length > 0
      ? { origin: board.origin, baseline: board.baseline?.label, runs: own }
      : [];
  });
}

export function writeGrid(leaderboard: Leaderboard, output: SiteOutput): void {
  const grids = leaderboard.boards.length > 1 ? gridsOf(leaderboard) : [];
  const tables = grids.flatMap(({ origin, baseline, runs }) =>
    paperTables(runs, {}).map((table) => {
      const apart = [
        origin !== 'measured' && origin,
        grids.filter((other) => other.origin === origin).length > 1 &&
          (baseline ? `beside ${baseline}` : 'with no baseline'),
      ];
      return {
        origin,
        table,
        title: [table.title, ...apart.filter(Boolean)].join(', '),
        name: slug(`grid ${origin} ${baseline ?? ''} ${table.id}`),
      };
    }),
  );
  const ids = distinct(tables.map(({ name }) => name));
  const cards = tables.map(({ origin, table, title }, index) => {
    const [id, section] = [ids[index] as string, sectionOf(table, SPREAD)];
    writeDownloads(output, id, programRows([table]), [{ ...section, label: table.id }]);
    return <GridCard key={id} {...{ id, title, origin, table, section, leaderboard }} />;
  });
  output.page(
    GRID_PAGE,
    {
      scripts: ['leaderboard'],
      section: GRID_PAGE,
      title: 'Every benchmark and model',
      lead: (
        <p>
          Does a method's lead hold elsewhere? Each column is one ranking, so compare down a column and not
          across a row.
        </p>
      ),
    },
    cards.length > 0 ? cards : <p class="card">The grid needs two rankings or more.</p>,
  );
}
