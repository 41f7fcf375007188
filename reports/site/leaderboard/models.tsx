// Agents and models side by side, under one method.
import type { VNode } from 'preact';
import type { Board } from '../../boards.ts';
import { notesOn } from '../../notes.ts';
import { totalCostOf } from '../../total-cost.ts';
import type { SiteOutput } from '../output.ts';
import { Notes } from '../shell/parts.tsx';
import { MODELS_PAGE } from './addresses.ts';
import { ATTEMPT_COLUMNS, marksKey, rankingColumns } from './columns.tsx';
import type { Leaderboard } from './content.ts';
import { CardHeading, writeBoardDownloads } from './downloads.tsx';
import { conditionsOf, LeadSentence } from './facts.tsx';
import { Table } from './table.tsx';

function ModelCard({ board }: { board: Board }): VNode {
  const { id, title, origin, rows } = board;
  const cost = totalCostOf(board);
  return (
    <section class="card" data-origin={origin}>
      <CardHeading {...{ id, title, origin }} />
      <p class="caption">{conditionsOf(board)}</p>
      <LeadSentence board={board} />
      <Table
        id={id}
        label={title}
        columns={[...rankingColumns(board, cost), ...ATTEMPT_COLUMNS]}
        rows={rows}
        marks={marksKey(board, cost)}
      />
      <Notes notes={notesOn(rows)} />
    </section>
  );
}

export function writeModels({ byModel }: Leaderboard, output: SiteOutput): void {
  for (const board of byModel) writeBoardDownloads(board, output);
  output.page(
    MODELS_PAGE,
    {
      scripts: ['leaderboard'],
      section: MODELS_PAGE,
      title: 'Models under one method',
      lead: (
        <p>Agents and models side by side, wherever two or more have run one method on the same tasks.</p>
      ),
    },
    byModel.length > 0 ? (
      byModel.map((board) => <ModelCard key={board.id} board={board} />)
    ) : (
      <p class="card">No two models have done so yet.</p>
    ),
  );
}
