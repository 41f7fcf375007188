import { join } from 'node:path';
import { PROVIDERS } from '../../../adapters/models/providers.ts';
import { publishedSection } from '../../../reports/papers/pivot.ts';
import { estimateTrials, preset as findPreset, type Preset } from '../../../reports/papers/presets.ts';
import { type Figure, publishedFigures } from '../../../reports/papers/published.ts';
import {
  type ComparisonRow,
  compareWithPaper,
  comparisonSection,
} from '../../../reports/papers/side-by-side.ts';
import { countedAsSkillFlow } from '../../../reports/papers/skillflow-counting.ts';
import { RunResults } from '../../../reports/results.ts';
import { folderSource } from '../../../reports/sources/folder.ts';
import { FOR_PEOPLE, FOR_PROGRAMS, gridText } from '../../../reports/tables/formats.ts';
import { renderTable, type TableFormat } from '../../../reports/tables/table.ts';
import { InputError } from '../../errors.ts';
import { groupBy } from '../../order.ts';
import { planExperiment } from '../../run/run.ts';
import { readSpend } from '../../store/ledger.ts';
import { RunReader } from '../../store/reader.ts';
import { lookUp } from '../../suggest.ts';
import { assemble } from '../assemble.ts';
import { launch } from '../launch.ts';
import { pairs, readSettings, type Settings } from '../settings.ts';

export interface Choice {
  only: string[] | undefined;
  data: string[] | undefined;
  smoke: boolean | undefined;
  format: TableFormat;
}

/** One set-up on one benchmark: one run. */
interface Cell {
  setup: string;
  benchmark: string;
  methods: string[];
  figures: Figure[];
  settings: Settings;
}

type Flags = Record<string, unknown>;

/** With these the run is not the paper's grid, so no difference is printed. */
const CHANGES_THE_TASKS = ['limit', 'family', 'task', 'benchmark-option'];
const WORTH_NOTING = [
  'model',
  'agent',
  'optimizer-model',
  'image-override',
  'sandbox',
  'split',
  'temperature',
  'max-output-tokens',
  'max-turns',
];

export async function reproduce(id: string, choice: Choice, flags: Flags): Promise<number> {
  const preset = findPreset(id);
  const figures = select(
    publishedFigures().filter(({ table }) => table === id),
    choice.only ?? [],
  );
  const runnable = figures.filter(({ benchmark }) => benchmark in preset.benchmarks);
  if (runnable.length === 0)
    throw new InputError('none of those figures can be run here: their tasks are not public');
  if (choice.smoke) return smoke(preset, runnable, choice.format, flags);
  const cells = await cellsOf(preset, runnable, pairs('--data', choice.data ?? []), flags);
  if (flags['dry-run']) {
    const published = publishedSection(`${preset.title} (${preset.comparability})`, figures);
    console.log([FOR_PEOPLE.text(published), describeNeeds(preset, cells)].join('\n\n'));
    return 0;
  }
  return measure(preset, cells, choice.format, flags);
}

/** A name picks models, benchmarks or methods. Where none is picked of a kind, all of that kind run. */
function select(figures: readonly Figure[], names: readonly string[]): Figure[] {
  const namesOf = (figure: Figure): string[][] => [
    [figure.setup, ...figure.setup.split(', ')],
    [figure.benchmark],
    [figure.method],
  ];
  const kinds = Object.fromEntries(
    figures.flatMap((figure) =>
      namesOf(figure).flatMap((own, kind) => own.map((name) => [name.toLowerCase(), kind])),
    ),
  );
  const wanted = groupBy(
    names.map((name) => name.toLowerCase()),
    (name): number => lookUp('model, benchmark or method', name, kinds),
  );
  return figures.filter((figure) =>
    namesOf(figure).every(
      (own, kind) =>
        wanted.get(kind)?.some((name) => own.some((each) => each.toLowerCase() === name)) ?? true,
    ),
  );
}

const slug = (text: string): string => text.toLowerCase().replace(/[^a-z0-9.]+/g, '-');
const methodsIn = (figures: readonly Figure[]): string[] => [...new Set(figures.map(({ method }) => method))];

async function cellsOf(
  preset: Preset,
  figures: readonly Figure[],
  data: Record<string, string>,
  flags: Flags,
): Promise<Cell[]> {
  const benchmarks = Object.fromEntries(
    Object.values(preset.benchmarks).map(({ settings }) => [settings.benchmark, true]),
  );
  for (const name of Object.keys(data)) lookUp('benchmark', name, benchmarks);
  const setups = new Set(figures.map(({ setup }) => setup));
  const oneOnly = ['model', 'base-url', 'api-key-env', 'price'].find((name) => flags[name] !== undefined);
  if (oneOnly && setups.size > 1)
    throw new InputError(
      `--${oneOnly} is for one model; choose it with --only, from: ${[...setups].join('; ')}`,
    );
  // One paper's tables share their folders, and so their trials.
  const root = String(flags.out ?? join('runs', preset.id.replace(/-.*/, '')));
  const cells = [...groupBy(figures, ({ setup, benchmark }) => `${setup}\n${benchmark}`).values()].map(
    async (own): Promise<Cell> => {
      const { setup, benchmark } = own[0] as Figure;
      const [forSetup, forBenchmark] = [
        lookUp('model', setup, preset.setups),
        lookUp('benchmark', benchmark, preset.benchmarks),
      ];
      const method = methodsIn(own).map((label) => {
        const { name } = lookUp('method', label, preset.methods);
        return { name, label, options: { ...forSetup.options[name], ...forBenchmark.options[name] } };
      });
      const name = String(forBenchmark.settings.benchmark);
      const given = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
      const fixed = {
        method,
        benchmark: data[name] ? `${name}:${data[name]}` : name,
        out: join(root, slug(`${setup} ${benchmark}`)),
      };
      const settings = await readSettings({
        ...preset.settings,
        ...forSetup.settings,
        ...forBenchmark.settings,
        ...given,
        ...fixed,
      });
      return { setup, benchmark, methods: methodsIn(own), figures: own, settings };
    },
  );
  return Promise.all(cells);
}

async function measure(
  preset: Preset,
  cells: readonly Cell[],
  format: TableFormat,
  flags: Flags,
): Promise<number> {
  const experiments = [];
  // Every run is checked before the first is paid for.
  for (const { setup, settings } of cells) {
    if (preset.setups[setup]?.thirdParty && !settings['base-url']) {
      throw new InputError(
        `${setup} is served by a third party; run it with --only "${setup}" --base-url URL --api-key-env NAME`,
      );
    }
    if (settings.model === 'sim')
      throw new InputError('a simulated figure is never set against a published one; use --smoke');
    const experiment = await assemble(settings, console.error);
    await planExperiment(experiment);
    experiments.push(experiment);
  }
  const changed = CHANGES_THE_TASKS.filter((name) => flags[name] !== undefined);
  const comparable = preset.comparability !== 'not comparable' && changed.length === 0;
  const rows: ComparisonRow[] = [];
  let complete = true;
  for (const [index, experiment] of experiments.entries()) {
    const cell = cells[index] as Cell;
    const elsewhere = cells.filter((other) => other !== cell).reduce((sum, other) => sum + spentIn(other), 0);
    const maxCost = experiment.maxCost && Math.max(0, experiment.maxCost - elsewhere);
    const { folder, problems } = await launch({ ...experiment, maxCost });
    const source = preset.counting
      ? countedAsSkillFlow(folderSource(folder), preset.setups[cell.setup]?.price)
      : folderSource(folder);
    rows.push(
      ...compareWithPaper(
        cell.figures,
        new RunResults(source, { methods: cell.methods, seeds: experiment.seeds }),
        comparable,
      ),
    );
    complete = problems.length === 0;
    if (!complete) break;
  }
  const noted = [...changed, ...WORTH_NOTING.filter((name) => flags[name] !== undefined)].map(
    (name) => `You gave --${name} ${flags[name]}.`,
  );
  const oneSeed =
    cells[0]?.settings.seeds.length === 1
      ? ['With one seed, the intervals hold for these libraries only.']
      : [];
  const section = comparisonSection(
    preset,
    cells.flatMap(({ figures }) => figures),
    rows,
    [...noted, ...preset.deviations],
    comparable,
  );
  console.log(
    format === 'json' || format === 'csv'
      ? FOR_PROGRAMS[format](rows)
      : FOR_PEOPLE[format]({ ...section, notes: [...oneSeed, ...section.notes] }),
  );
  return complete ? 0 : 1;
}

function spentIn({ settings: { out = '' } }: Cell): number {
  const run = new RunReader(out).run();
  return (run && readSpend(out, run.prices).costUsd) ?? 0;
}

/** The grid's methods, protocol and repeats on a small starter suite. No published figure is shown. */
async function smoke(
  preset: Preset,
  figures: readonly Figure[],
  format: TableFormat,
  flags: Flags,
): Promise<number> {
  const method = methodsIn(figures).map((label) => ({
    name: lookUp('method', label, preset.methods).name,
    label,
  }));
  const small =
    preset.settings.protocol === 'crossfold' ? { family: 'sales-orders', limit: 4 } : { limit: 4 };
  const { out, sandbox, concurrency, seeds, 'image-override': images } = flags;
  const settings = await readSettings({
    ...preset.settings,
    ...small,
    method,
    out,
    sandbox,
    concurrency,
    seeds,
    'image-override': images,
  });
  const { folder, problems } = await launch(await assemble(settings, console.error));
  console.log(
    renderTable([new RunResults(folderSource(folder), { methods: methodsIn(figures) })], 'method', format),
  );
  return problems.length > 0 ? 1 : 0;
}

function describeNeeds(preset: Preset, cells: readonly Cell[]): string {
  const estimates = cells.map(({ setup, benchmark, methods, figures, settings }) => {
    const trials =
      settings.seeds.length *
      methods.reduce((sum, method) => sum + estimateTrials(preset, benchmark, method), 0);
    const paid = figures.filter(({ metric }) => metric === 'cost_usd').map(({ value }) => Number(value));
    const [[input, output] = [], [inRate, , outRate] = []] = [
      preset.benchmarks[benchmark]?.tokens,
      settings.price,
    ];
    const each =
      paid.length > 0
        ? Math.max(...paid)
        : (Number(input) * Number(inRate) + Number(output) * Number(outRate)) / 1e6;
    const key = settings['api-key-env'] ?? PROVIDERS[settings.model.split('/')[0] ?? '']?.keyVariables[0];
    const access = preset.setups[setup]?.thirdParty ? '--base-url and its key' : String(key);
    return { trials, cost: trials * each, cells: [setup, benchmark, settings.agent, settings.model, access] };
  });
  const sum = (field: 'trials' | 'cost'): number =>
    estimates.reduce((total, estimate) => total + estimate[field], 0);
  const shown = ({ trials, cost }: Record<'trials' | 'cost', number>): string[] => [
    String(trials),
    Number.isNaN(cost) ? 'give --price' : `$${cost.toFixed(0)}`,
  ];
  const grid = gridText({
    headings: ['Model', 'Benchmark', 'Agent', '--model', 'Needs', 'Trials', 'Cost'],
    numeric: [false, false, false, false, false, true, true],
    rows: [
      ...estimates.map((estimate) => [...estimate.cells, ...shown(estimate)]),
      ['In all', '', '', '', '', ...shown({ trials: sum('trials'), cost: sum('cost') })],
    ],
  });
  const data = [
    ...new Set(cells.map(({ benchmark }) => `${benchmark} needs ${preset.benchmarks[benchmark]?.needs}.`)),
  ];
  const basis = `These are estimates, for the whole of each benchmark, without what sharing saves or the optimiser costs. Cost rests on ${preset.counting ? "the paper's own cost of a trial" : 'an assumed number of tokens in a trial'}.`;
  return [
    grid,
    [basis, ...data].join('\n'),
    ["Known deviations from the paper's set-up:", ...preset.deviations.map((each) => `- ${each}`)].join('\n'),
    'Nothing was run.',
  ].join('\n\n');
}
