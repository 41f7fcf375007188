import { plural } from '../../harness/text.ts';
import { describeConditions } from '../boards.ts';
import { trialRows, versionRows } from '../details.ts';
import { notesOn } from '../notes.ts';
import type { RunResults } from '../results.ts';
import { summaryRows } from '../summary.ts';
import { CHANGE_COLUMNS, SHIFT_COLUMNS, SUMMARY_COLUMNS, TRIAL_COLUMNS, VERSION_COLUMNS } from './columns.ts';
import { FOR_PEOPLE, FOR_PROGRAMS, type Grid, gridOf, type Section } from './formats.ts';

export type TableKind = 'method' | 'family' | 'trial' | 'version';
export type TableFormat = keyof typeof FOR_PEOPLE | keyof typeof FOR_PROGRAMS;

export function tableRows(results: RunResults, by: TableKind): object[] {
  if (by === 'trial') return trialRows(results);
  return by === 'version' ? versionRows(results) : summaryRows(results, by);
}

/** Each run gets a table of its own, so that unlike results never stand in one ranking. */
export function renderTable(runs: readonly RunResults[], by: TableKind, format: TableFormat): string {
  if (format === 'json' || format === 'csv')
    return FOR_PROGRAMS[format](runs.flatMap((run) => tableRows(run, by)));
  return runs.map((run) => FOR_PEOPLE[format](sectionOf(run, by))).join('\n\n');
}

function sectionOf(results: RunResults, by: TableKind): Section {
  const { conditions } = results.run;
  const origins = results.methods.map((method) => results.origin(method));
  const flag = origins.includes('simulated')
    ? 'SIMULATED: '
    : origins.includes('imported')
      ? 'IMPORTED: '
      : '';
  const seeds = new Set(results.methods.flatMap((method) => method.seeds));
  const title =
    flag +
    [conditions.benchmark.name, ...describeConditions(conditions), plural(seeds.size, 'seed')].join(' · ');
  const notes = notesOn(results.methods.map((method) => ({ results, method, label: method.label })));
  return { title, grids: gridsOf(results, by).filter((grid) => grid.rows.length > 0), notes };
}

function gridsOf(results: RunResults, by: TableKind): Grid[] {
  if (by === 'trial') return [gridOf(TRIAL_COLUMNS, trialRows(results))];
  if (by === 'version') return [gridOf(VERSION_COLUMNS, versionRows(results))];
  const rows = summaryRows(results, by);
  return [
    gridOf(SUMMARY_COLUMNS, rows, ({ family, simulated }) =>
      rows.filter((row) => row.family === family && row.simulated === simulated),
    ),
    gridOf(
      CHANGE_COLUMNS,
      rows.filter((row) => row.comp_change !== null),
    ),
    gridOf(
      SHIFT_COLUMNS,
      rows.filter((row) => row.improved !== null),
    ),
  ];
}
