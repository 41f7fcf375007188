import { type Deployable, kindOf, type Version, versionOf } from '../deployment.ts';
import { Halted, InputError, MethodCrashed, messageOf, ownFrame, Suspended } from '../errors.ts';
import { hashValue } from '../hash.ts';
import { type Budget, OverBudget, shareOf } from '../lab/account.ts';
import { Lineage } from '../lab/lineage.ts';
import type { RunParts } from '../lab/run-parts.ts';
import type { Method } from '../method.ts';
import type { TaskGroup } from '../protocols/protocol.ts';
import type { CheckpointBudget, LineageRecord } from '../store/records.ts';
import type { ConfiguredMethod } from './experiment.ts';

/** These saves only let `table` show a run in progress. Resuming needs nothing but the trials and calls. */
const SAVE_EVERY_MS = 5000;

export interface LineageJob {
  method: ConfiguredMethod;
  seed: number;
  group: TaskGroup;
  /** Where its record is stored. */
  key: string;
  /** All the run's groups, which share the budget and each checkpoint's. */
  groups: readonly TaskGroup[];
  budget: Budget;
  checkpoints?: readonly CheckpointBudget[] | undefined;
}

export interface LineageEnd {
  record: LineageRecord;
  /** What stopped it, if it is incomplete. */
  error?: unknown;
}

/** Runs a method from the top on one lineage, has the protocol score it, and stores what happened. */
export async function evolve(run: RunParts, job: LineageJob): Promise<LineageEnd> {
  const { method, seed, group, key, groups } = job;
  const earlier = earlierRecord(run, key);
  // A resume that does not name the checkpoints must not lose them.
  const budgets = [...(job.checkpoints ?? []), ...(earlier?.checkpoints ?? []).map(({ budget }) => budget)];
  const lineage = new Lineage(run, {
    ...{ method: method.label, seed, group, key, stopping: method.options },
    budget: shareOf(job.budget, group, groups),
    checkpoints: inOrder(budgets).map((budget) => ({ budget, share: shareOf(budget, group, groups) })),
  });
  // A finished lineage is replayed whenever its run is resumed, and an interruption must not undo its record.
  const wasComplete = earlier?.status === 'complete';
  let saving = Promise.resolve();
  const timer = setInterval(() => {
    if (wasComplete) return;
    saving = saving.then(() => lineage.save(lineage.toRecord('incomplete', null))).catch(() => undefined);
  }, SAVE_EVERY_MS);
  const stoppedBy = (error: unknown): LineageEnd => ({
    record: lineage.toRecord('incomplete', messageOf(error)),
    error,
  });

  let end: LineageEnd;
  try {
    const chosen = method.methodFor?.({ seed, group: group.name }) ?? method.method;
    await runMethod(lineage, chosen, method.options);
    await lineage.score();
    const sourceOptimizer = method.sourceOptimizer?.({ seed, group: group.name });
    end = { record: { ...lineage.toRecord('complete', null), ...(sourceOptimizer && { sourceOptimizer }) } };
  } catch (error) {
    end = stoppedBy(error);
  }
  clearInterval(timer);
  await saving;
  if (wasComplete && end.error instanceof Halted) return end;
  return lineage.save(end.record).then(() => end, stoppedBy);
}

async function runMethod(lineage: Lineage, method: Method, options: Record<string, unknown>): Promise<void> {
  try {
    const yields = method.evolve(lineage.lab, structuredClone(options));
    if (!(Symbol.asyncIterator in Object(yields) || Symbol.iterator in Object(yields))) {
      // An async function has already started, and its own failure must not end the process.
      await yields;
      throw new WrongYield(
        `evolve must yield its versions, as \`async *evolve\` does, but returned ${returned(yields)}`,
      );
    }
    for await (const yielded of yields) await lineage.deploy(checked(yielded));
    lineage.endEvolution();
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    lineage.rewindToLastYield();
  }
}

/** A yield has no line in a stack, so its message stands alone. */
class WrongYield extends Error {}

function returned(value: unknown): string {
  return value instanceof Promise ? 'a promise' : kindOf(value);
}

function checked(yielded: Deployable): Version {
  try {
    return versionOf(yielded, 'the yielded value');
  } catch (error) {
    throw new WrongYield(messageOf(error));
  }
}

/** Running a lineage again is how a damaged record is repaired, so one that cannot be read counts as none. */
function earlierRecord({ store }: RunParts, key: string): LineageRecord | undefined {
  try {
    return store.find('lineages', key);
  } catch {
    return undefined;
  }
}

/** Each budget once: trials before dollars, and the smaller first. */
function inOrder(budgets: readonly CheckpointBudget[]): CheckpointBudget[] {
  const distinct = new Map(budgets.map((budget) => [hashValue(budget), budget]));
  const inDollars = (budget: CheckpointBudget): number => Number('costUsd' in budget);
  const amount = (budget: CheckpointBudget): number => ('costUsd' in budget ? budget.costUsd : budget.trials);
  return [...distinct.values()].sort((a, b) => inDollars(a) - inDollars(b) || amount(a) - amount(b));
}

/** One line for the user. A method's own fault also has the line of its code that threw, or its traceback below. */
export function describeStop({ record, error }: LineageEnd): string {
  const message = messageOf(error).replace(/\s*\n\s*/g, ' ');
  if (error instanceof Halted || error instanceof Suspended || error instanceof InputError) return message;
  if (error instanceof WrongYield) return `${record.method}: ${message}`;
  const where = error instanceof MethodCrashed ? `\n${error.traceback}` : ownFrame(error);
  return `${record.method} threw: ${message}${where}`.trimEnd();
}
