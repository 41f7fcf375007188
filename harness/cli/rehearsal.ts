// What a method will ask for, found by running it on the real plan with made-up results. Nothing is stored or paid.

import { libraryIn } from '../../adapters/models/sim/lessons.ts';
import { fill } from '../../adapters/models/sim/optimizer.ts';
import { Halted } from '../errors.ts';
import { hashValue } from '../hash.ts';
import { shareOf } from '../lab/account.ts';
import { Lineage, type RunParts } from '../lab/lineage.ts';
import type { TextEdit } from '../library/edit.ts';
import { Library } from '../library/library.ts';
import type { Plan } from '../protocols/protocol.ts';
import { seedFrom } from '../random.ts';
import { evolve } from '../run/evolve.ts';
import type { ConfiguredMethod, Experiment } from '../run/experiment.ts';
import { FORMAT, type TrialInputs } from '../store/records.ts';
import type { Attempt } from '../trial/attempt.ts';
import { type TrialRequest, trialInputs, trialKey } from '../trial/key.ts';
import { trajectoryRecord, trialRecord } from '../trial/to-records.ts';
import { TrajectoryLog } from '../trial/trajectory.ts';

/** Past this a rehearsal takes seconds, and the method may be in an endless loop. */
const MOST_REQUESTS = 50_000;
const EDITS_PROPOSED = 4;

/** For one method under one seed. */
export interface Estimate {
  trials: number;
  calls: number;
  /** The most batches that one lineage learned from. */
  steps: number;
  outOfBudget: boolean;
  /** Why the rehearsal ended early, if it did. The counts are then only a floor. */
  cutShort?: string;
}

function madeUpAttempt(key: string): Attempt {
  const log = new TrajectoryLog();
  log.act({
    text: '',
    toolCalls: [{ id: 'call', name: 'bash', input: JSON.stringify({ command: key }) }],
    usage: null,
  });
  const grade = { reward: seedFrom(key) % 2, feedback: '', failedTests: [], output: '' };
  return {
    outcome: { kind: 'graded', grade },
    ending: 'finished',
    calls: [],
    services: [],
    filesRead: [],
    log,
    durationSec: 0,
  };
}

function freshEdits(key: string): TextEdit[] {
  const edit = (index: number): TextEdit => ({
    op: 'append',
    path: 'rehearsal/SKILL.md',
    content: `${key} ${index}`,
  });
  return Array.from({ length: EDITS_PROPOSED }, (_, index) => edit(index));
}

/** Every trial is the toss of a coin, and the optimiser always has something new to say. */
function standIns({ agent, protocol, library, feedback }: Experiment): RunParts {
  const edited = new Map<string, Library>();
  const setting = { sandbox: '', image: '', agent: { name: '', version: '', settings: {} }, model: null };
  const inputsOf = (request: TrialRequest): TrialInputs => trialInputs(request, setting);
  const started = new Date();
  let requests = 0;
  const count = (): void => {
    if (++requests > MOST_REQUESTS) throw new Halted('it asks for too much to count');
  };
  return {
    protocol,
    library,
    feedback,
    repeats: 1,
    prices: { agent: null, optimizer: null },
    emit() {},
    store: {
      find: () => undefined,
      get: (_kind, key) => trajectoryRecord(key, madeUpAttempt(key), agent) as never,
      put: async (_kind, _key, record) => record,
      putLibrary: async () => {},
      library: (hash) => edited.get(hash) ?? Library.empty,
    },
    trials: {
      inputsOf,
      async get(request) {
        count();
        const inputs = inputsOf(request);
        const key = trialKey(inputs);
        return {
          record: trialRecord(key, inputs, madeUpAttempt(key), started),
          reused: false,
        };
      },
    },
    optimizer: {
      async get(request, seed) {
        count();
        const key = hashValue({
          ...request,
          ...('library' in request && { library: request.library.hash }),
          seed,
        });
        const record = { format: FORMAT, key, draw: '', system: '', prompt: '', ending: 'finished' } as const;
        if ('library' in request) {
          const child = request.library.apply(freshEdits(key));
          edited.set(child.hash, child);
          return { ...record, reply: '', library: child.hash, calls: [] };
        }
        const { prompt, replySchema } = request;
        const reply = fill(replySchema, { prompt, library: libraryIn(prompt), edits: () => freshEdits(key) });
        return { ...record, reply: JSON.stringify(reply), calls: [] };
      },
    },
  };
}

export async function rehearse(
  experiment: Experiment,
  { groups }: Plan,
  method: ConfiguredMethod,
): Promise<Estimate> {
  const parts = standIns(experiment);
  const estimate = { trials: 0, calls: 0, steps: 0, outOfBudget: false };
  for (const group of groups) {
    const budget = shareOf({ trials: experiment.budget.trials }, group, groups);
    const { record } = await evolve(
      new Lineage(parts, method.label, 1, group, budget, method.options),
      '',
      method,
    );
    estimate.trials += record.evolution.trials.length;
    estimate.calls += record.evolution.calls.length;
    estimate.steps = Math.max(estimate.steps, ...record.versions.map(({ step }) => step));
    estimate.outOfBudget ||= record.outOfBudget;
    if (record.status !== 'complete') return { ...estimate, cutShort: record.reason ?? '' };
  }
  return estimate;
}
