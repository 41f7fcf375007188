import type { MethodRecord } from '../../harness/store/records.ts';
import { plural } from '../../harness/text.ts';
import { describeConditions } from '../boards.ts';
import { trialRows, versionRows } from '../details.ts';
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

export const SIMULATED_NOTE =
  'These results are simulated: they show the harness at work, and say nothing of real methods or models.';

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
  const notes = [...(origins.includes('simulated') ? [SIMULATED_NOTE] : []), ...notesOn(results)];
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

export function notesOn(results: RunResults, methods: readonly MethodRecord[] = results.methods): string[] {
  const { conditions, prices } = results.run;
  const notes = methods.flatMap((method) => {
    const lineages = results.lineages(method);
    const refusals = lineages.flatMap(({ record }) => record?.refusals ?? []);
    const stopped = lineages.filter(({ record }) => record?.status !== 'complete');
    const reason = stopped.find(({ record }) => record?.reason)?.record?.reason ?? 'it has not finished';
    return [
      lineages.some(({ record }) => record?.outOfBudget) &&
        `${method.label} reached the budget; its last library within it was scored.`,
      refusals.length > 0 &&
        `${method.label}: patches refused: ${refusals.length}. The first: ${refusals[0]?.reason}.`,
      stopped.length > 0 && `${method.label} is incomplete and cannot be compared: ${reason}.`,
    ];
  });
  const { trials, costUsd } = conditions.budget;
  const caps = [trials !== null && plural(trials, 'trial'), costUsd !== null && `$${costUsd}`].filter(
    Boolean,
  );
  const overrides = Object.entries(conditions.imageOverrides).map(([from, to]) => `${to} for ${from}`);
  return [
    caps.length > 0 && `Each method could use ${caps.join(' and ')} on evolution for each seed.`,
    methods.some(({ seeds }) => seeds.length === 1) &&
      'With one seed, intervals and tests hold for these libraries only; another evolution would give others.',
    ...notes,
    ...results.source.remarks,
    conditions.model &&
      !prices.agent &&
      !results.source.imported &&
      `The price of ${conditions.model.id} is unknown; repeat the run's command with --price to fill in costs.`,
    overrides.length > 0 && `Stand-in images: ${overrides.join(', ')}.`,
  ].filter((note) => typeof note === 'string');
}
