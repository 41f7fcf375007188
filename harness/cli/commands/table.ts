import { RunResults } from '../../../reports/results.ts';
import { renderTable, type TableFormat, type TableKind } from '../../../reports/table.ts';

export function table(folders: readonly string[], by: TableKind, format: TableFormat): number {
  console.log(
    renderTable(
      folders.map((folder) => new RunResults(folder)),
      by,
      format,
    ),
  );
  return 0;
}
