import { Halted, InputError, messageOf, ownFrame, Suspended } from '../errors.ts';
import { OverBudget } from '../lab/account.ts';
import type { Lineage } from '../lab/lineage.ts';
import { deploymentOf, LineageLab } from '../lab/lineage-lab.ts';
import type { LineageRecord } from '../store/records.ts';
import type { ConfiguredMethod } from './experiment.ts';

const CHECKPOINT_MS = 5000;

export interface LineageEnd {
  record: LineageRecord;
  /** What stopped it, if it is incomplete. */
  error?: unknown;
}

/** Runs a method from the top on one lineage, has the protocol score it, and stores what happened. */
export async function evolve(
  lineage: Lineage,
  key: string,
  { method, options }: ConfiguredMethod,
): Promise<LineageEnd> {
  const { store } = lineage.parts;
  const save = async (record: LineageRecord): Promise<void> => {
    for (const library of [...lineage.versions.libraries]) await store.putLibrary(library);
    await store.put('lineages', key, record);
  };
  // Only so that `table` can show a run in progress: resuming needs nothing but the trials and calls.
  let checkpoint = Promise.resolve();
  const timer = setInterval(() => {
    checkpoint = checkpoint.then(() => save(lineage.toRecord('incomplete', null))).catch(() => undefined);
  }, CHECKPOINT_MS);

  let end: LineageEnd;
  try {
    try {
      for await (const subject of method.evolve(new LineageLab(lineage), structuredClone(options))) {
        lineage.deploy(deploymentOf(subject));
      }
      lineage.throwIfFailed();
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      lineage.rewindToLastYield();
    }
    await lineage.feed.finish();
    end = { record: lineage.toRecord('complete', null) };
  } catch (error) {
    end = { record: lineage.toRecord('incomplete', messageOf(error)), error };
  }
  clearInterval(timer);
  await checkpoint;
  return save(end.record).then(
    () => end,
    (error: unknown) => ({ record: lineage.toRecord('incomplete', messageOf(error)), error }),
  );
}

/** One line for the user. A method's own fault comes with the line of its code that threw. */
export function describeStop({ record, error }: LineageEnd): string {
  if (error instanceof Halted || error instanceof Suspended || error instanceof InputError)
    return error.message;
  return `${record.method} threw: ${messageOf(error)}${ownFrame(error)}`;
}
