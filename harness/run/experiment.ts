import Type, { type TObject } from 'typebox';
import type { Agent } from '../agent.ts';
import { InputError, located, messageOf } from '../errors.ts';
import type { Budget } from '../lab/account.ts';
import type { FeedbackLevel } from '../lab/evidence.ts';
import { type Stopping, StoppingOptions } from '../lab/stopping.ts';
import type { Library } from '../library/library.ts';
import type { Method } from '../method.ts';
import type { RetryPolicy, RunModels } from '../models/meter.ts';
import type { Price } from '../models/usage.ts';
import { groupBy } from '../order.ts';
import type { Protocol } from '../protocols/protocol.ts';
import type { Remote } from '../queue/queue.ts';
import type { SandboxProvider } from '../sandbox.ts';
import { checkOptions } from '../schema.ts';
import type { CallRole, CheckpointBudget, LibraryFrom, LineageRecord } from '../store/records.ts';
import type { SharedStore } from '../store/shared.ts';
import { lookUp } from '../suggest.ts';
import type { Benchmark, Scoring, Task, TaskEntry } from '../task.ts';

const FIRST_REVISION = '0.1.0';

export interface ConfiguredMethod {
  /** Its name in tables. */
  label: string;
  method: Method;
  options: Record<string, unknown> & Stopping;
  revision: string;
  /** Takes the place of `method` where each lineage needs another. It is called when the lineage starts. */
  methodFor?(lineage: { seed: number; group: string }): Method;
  /** For a transfer: the optimiser calls behind what the lineage deploys. */
  sourceOptimizer?(lineage: { seed: number; group: string }): LineageRecord['sourceOptimizer'];
}

/** A run with every part in hand. */
export interface Experiment {
  benchmark: Pick<Benchmark, 'name' | 'revision' | 'restricted'>;
  tasks: readonly Task[];
  protocol: Protocol;
  methods: readonly ConfiguredMethod[];
  agent: Agent;
  models: RunModels;
  /** Prices that the user gave. They win over the ones a run began with, which win over the price list. */
  prices: Partial<Record<CallRole, Price | undefined>>;
  sandboxes: SandboxProvider;
  imageOverrides: Readonly<Record<string, string>>;
  library: Library;
  /** For a transfer: the run whose final versions `methods` deploy. Its trials are not paid for again. */
  libraryFrom?: { record: LibraryFrom; folder: string } | undefined;
  feedback: FeedbackLevel;
  scoring: Scoring;
  /** The agent that edits a library for `lab.edit`, and where it works. It uses the optimiser model. */
  editor: { agent: Agent; sandboxes: SandboxProvider };
  /** For each method under each seed. */
  budget: Budget;
  /** Once evolution has ended, the last yield within each of these budgets is scored too. */
  checkpoints?: readonly CheckpointBudget[] | undefined;
  seeds: readonly number[];
  repeats: number;
  concurrency: number;
  maxCost?: number | undefined;
  /** Values to keep out of the run folder, besides the models' keys. */
  secrets: readonly string[];
  retry?: RetryPolicy | undefined;
  remote?: Remote | undefined;
  /** By default a folder under `runs/` that is named after the settings. */
  out?: string | undefined;
  shared?: SharedStore | undefined;
}

export async function configureMethod(
  method: Method,
  {
    label = method.name,
    options = {},
    revision = method.revision ?? FIRST_REVISION,
  }: Partial<Omit<ConfiguredMethod, 'method'>> = {},
): Promise<ConfiguredMethod> {
  const properties = { ...method.options?.properties, ...StoppingOptions.properties };
  const schema = { ...Type.Object({}), ...method.options, properties } as TObject;
  const checked = await located(`options of ${method.name}`, () => checkOptions(schema, options));
  return { label, method, options: { ...checked }, revision };
}

export interface Selection {
  families?: readonly string[] | undefined;
  /** Names or ids. */
  tasks?: readonly string[] | undefined;
  /** The first so many of each family. */
  limit?: number | undefined;
}

const idOf = ({ family, name }: TaskEntry): string => `${family}/${name}`;

export function selectEntries(
  entries: readonly TaskEntry[],
  { families, tasks, limit }: Selection,
): TaskEntry[] {
  const knownFamilies = Object.fromEntries(entries.map(({ family }) => [family, true]));
  for (const family of families ?? []) lookUp('family', family, knownFamilies);
  const inFamilies = entries.filter(({ family }) => families?.includes(family) ?? true);
  const knownTasks = Object.fromEntries(
    inFamilies.flatMap((entry) => [
      [entry.name, true],
      [idOf(entry), true],
    ]),
  );
  for (const task of tasks ?? []) lookUp('task', task, knownTasks);
  const wanted = tasks && new Set(tasks);
  const chosen = inFamilies.filter((entry) => !wanted || wanted.has(entry.name) || wanted.has(idOf(entry)));
  return [...groupBy(chosen, ({ family }) => family).values()].flatMap((family) => family.slice(0, limit));
}

export function loadTasks(entries: readonly TaskEntry[]): Promise<Task[]> {
  return eachOrRefuse(entries, async (entry) => {
    return { ...(await entry.load()), id: idOf(entry), family: entry.family, name: entry.name };
  });
}

const REFUSALS_SHOWN = 10;

/** Names every task that cannot run in one error, so that the user need not find them one by one. */
export async function eachOrRefuse<T extends Pick<TaskEntry, 'family' | 'name'>, R>(
  tasks: readonly T[],
  use: (task: T) => R | Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const refusals: string[] = [];
  for (const task of tasks) {
    try {
      results.push(await use(task));
    } catch (error) {
      refusals.push(`${task.family}/${task.name}: ${messageOf(error)}`);
    }
  }
  if (refusals.length === 0) return results;
  if (refusals.length === 1) throw new InputError(refusals[0]);
  const shown = refusals.length > REFUSALS_SHOWN ? [...refusals.slice(0, REFUSALS_SHOWN), '…'] : refusals;
  const heading = `${refusals.length} of ${tasks.length} tasks cannot run (--family and --task choose others):`;
  throw new InputError([heading, ...shown].join('\n  '));
}
