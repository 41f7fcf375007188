// From a command's settings to its runs: one alone, or the cells of a study.
import { join } from 'node:path';
import { InputError, located } from '../../harness/errors.ts';
import { hashValue } from '../../harness/hash.ts';
import type { Method } from '../../harness/method.ts';
import { groupBy } from '../../harness/order.ts';
import { labelAmong } from '../../harness/run/conditions.ts';
import type { Experiment } from '../../harness/run/experiment.ts';
import { type RunHooks, type RunSummary, runExperiment } from '../../harness/run/run.ts';
import { type Cell, runStudy, type Study } from '../../harness/run/study.ts';
import { cellsIn } from '../../harness/store/cells.ts';
import { RunReader } from '../../harness/store/reader.ts';
import { slug } from '../../harness/text.ts';
import { shortModel } from '../../reports/conditions.ts';
import { RunResults } from '../../reports/results.ts';
import { folderSource } from '../../reports/sources/folder.ts';
import { assemble } from '../assemble.ts';
import type { CellSettings } from '../settings/read.ts';
import { cellsAcross, cellsFromStored } from './transfer-cells.ts';

const NOT_IN_A_TRANSFER = ['library', 'leave-one-out'];

/** What a command runs. */
export type Work = Experiment | Study;

export const isStudy = (work: Work): work is Study => 'cells' in work;

export function experimentsOf(work: Work): Experiment[] {
  return isStudy(work) ? work.cells.map(({ experiment }) => experiment) : [work];
}

async function assembleCell(
  { labels, settings, given }: CellSettings,
  notify: (message: string) => void,
  own: readonly Method[],
): Promise<Cell> {
  const isTransfer = settings['library-from'] !== undefined;
  const clash = isTransfer && NOT_IN_A_TRANSFER.find((name) => given.has(name));
  if (clash)
    throw new InputError(
      `--library-from evolves nothing and brings its own libraries, so it takes no --${clash}`,
    );
  // A transfer's rows come from its source. And one who asks what each skill is worth wants no evolution by default.
  const method =
    isTransfer || (settings['leave-one-out'] && !given.has('method')) ? ['vanilla'] : settings.method;
  const experiment = await assemble({ ...settings, method }, notify, own);
  const { agent, models } = experiment;
  const benchmark = labels.benchmark ?? experiment.benchmark.name;
  const model = labels.model ?? (agent.usesModel ? shortModel(models.agent.identity.id) : agent.name);
  return { name: `${slug(benchmark)}--${slug(model)}`, labels: { benchmark, model }, experiment };
}

/** What can change unasked is left out, so that such a change is refused instead of paid for in a new folder. */
function defaultStudyFolder(cells: readonly Cell[]): string {
  const asked = cells.map(({ name, experiment: { tasks, protocol, agent, models, budget, repeats } }) =>
    hashValue([
      [name, protocol.name, agent.name, budget, repeats, models.agent.identity, models.optimizer.identity],
      tasks.map(({ id }) => id),
    ]),
  );
  return join('runs', `study-${hashValue(asked.sort()).slice(0, 8)}`);
}

function requireDistinctNames(cells: readonly Cell[]): void {
  const names = new Set<string>();
  for (const { name, labels } of cells) {
    if (names.has(name))
      throw new InputError(
        `two cells would be called ${name}; give the benchmark ${labels.benchmark} or the model ${labels.model} a label, as in {name: …, label: …}`,
      );
    names.add(name);
  }
}

/** Two models of one provider read the same variable unless each names its own, and may be on different servers. */
function requireOwnKeys(cells: readonly Cell[], settings: readonly CellSettings[]): void {
  const uses = cells.flatMap(({ experiment: { models } }, index) => {
    const { id, endpoint } = models.agent.identity;
    const server = endpoint && URL.canParse(endpoint) ? new URL(endpoint).origin : id.split('/')[0];
    return settings[index]?.settings['api-key-env']
      ? []
      : models.agent.secrets.map((secret) => ({ secret, server, id }));
  });
  for (const [first, ...others] of groupBy(uses, ({ secret }) => secret).values()) {
    const other = others.find(({ server }) => server !== first?.server);
    if (other)
      throw new InputError(
        `${first?.id} and ${other.id} would send one key to two servers; give each its own api-key-env`,
      );
  }
}

export async function assembleWork(
  settings: readonly CellSettings[],
  notify: (message: string) => void,
  own: readonly Method[] = [],
): Promise<Work> {
  const targets: Cell[] = [];
  for (const each of settings) {
    const place = `${each.labels.benchmark ?? each.settings.benchmark} with ${each.labels.model ?? each.settings.model}`;
    const assembling = (): Promise<Cell> => assembleCell(each, notify, own);
    targets.push(await (settings.length > 1 ? located(place, assembling) : assembling()));
  }
  requireOwnKeys(targets, settings);
  const cells: Cell[] = [];
  for (const [index, target] of targets.entries()) {
    const asked = settings[index] as CellSettings;
    const from = asked.settings['library-from'];
    cells.push(...(from === undefined ? [target] : await cellsFromStored(from, target, asked)));
  }
  requireDistinctNames(cells);
  const { out, transfer = [] } = (settings[0] as CellSettings).settings;
  const folder = out ?? defaultStudyFolder(cells);
  cells.push(...cellsAcross(transfer, cells, folder, notify));
  // One cell of a study may be run by itself, also before any other.
  const opensStudy = settings[0]?.inStudyFile && out !== undefined && !new RunReader(out).run();
  if (cells.length === 1 && !opensStudy && cellsIn(folder).size === 0) return (cells[0] as Cell).experiment;
  return { cells, folder, ownsFolder: true };
}

export function execute(work: Work, hooks: RunHooks): Promise<RunSummary> {
  return (isStudy(work) ? runStudy(work, hooks) : runExperiment(work, hooks)).finally(() =>
    Promise.all(
      [...new Set(experimentsOf(work).map(({ sandboxes }) => sandboxes))].map((each) => each.close()),
    ),
  );
}

/** The methods and seeds that the command named, of all that `folder` holds. */
export function resultsOf(work: Work, folder: string): RunResults[] {
  const runs = isStudy(work)
    ? work.cells.map(({ name, experiment }) => ({ path: join(folder, name), experiment }))
    : [{ path: folder, experiment: work }];
  return runs.map(({ path, experiment: { methods, seeds } }) => {
    const source = folderSource(path);
    return new RunResults(source, {
      methods: methods.map((method) => labelAmong(source.run.methods, method)),
      seeds,
    });
  });
}
