import type PQueue from 'p-queue';
import { type Agent, environmentFor } from '../agent.ts';
import type { Call, Meter } from '../models/meter.ts';
import type { ModelIdentity } from '../models/model.ts';
import type { Coordinator } from '../queue/coordinator.ts';
import type { RunControl } from '../run/control.ts';
import type { Emit } from '../run/events.ts';
import type { SandboxProvider, Starter } from '../sandbox.ts';
import { folderJournal, type Journal, journaled } from '../store/journal.ts';
import type { TrialInputs, TrialRecord } from '../store/records.ts';
import type { RunStore } from '../store/store.ts';
import { concealer } from './conceal.ts';
import { type Execution, executeTrial } from './execute.ts';
import { type TrialRequest, trialInputs, trialKey } from './key.ts';
import { trajectoryRecord, trialRecord } from './to-records.ts';
import { WarmUp } from './warm-up.ts';

const TRIES = 3;
/** Errors on this many different tasks, with no result between them, mean that something common is broken. */
const BROKEN_TASKS = 5;

export interface TrialsOptions {
  store: RunStore;
  queue: PQueue;
  meter: Meter;
  control: RunControl;
  emit: Emit;
  sandboxes: SandboxProvider;
  agent: Agent;
  model: ModelIdentity | null;
  /** Each task's image hash, by task id. */
  images: ReadonlyMap<string, string>;
  retryDelayMs: number;
  /** If set, trials are attempted there and not here. */
  workers?: Pick<Coordinator, 'attempt' | 'forget' | 'discardJournal'> | undefined;
}

export interface TrialResult {
  record: TrialRecord;
  reused: boolean;
}

interface Job {
  key: string;
  inputs: TrialInputs;
  request: TrialRequest;
  sandboxes: Starter;
  /** Only for replies that cost something. */
  journal: Journal | undefined;
}

/** A trial is a stored function call: asking again, from any method or after a restart, costs nothing. */
export class Trials {
  /** Running trials, and those that ended in an error, which are tried again only by the next run. */
  readonly #unstored = new Map<string, Promise<TrialRecord>>();
  readonly #failingTasks = new Set<string>();
  readonly #warmUp: WarmUp;
  /** Some trial has had a reply, here or in a run that shared it. */
  #hasAnswered = false;

  constructor(private readonly options: TrialsOptions) {
    this.#warmUp = new WarmUp(options.sandboxes, options.queue.concurrency, options.control.abandoned);
  }

  inputsOf(request: TrialRequest): TrialInputs {
    const { sandboxes, agent, model, images } = this.options;
    return trialInputs(request, {
      sandbox: sandboxes.kind,
      image: images.get(request.task.id) as string,
      agent,
      model,
    });
  }

  /** Earlier steps go first, so that a family's tasks stay in order and no chain of steps is starved. */
  async get(request: TrialRequest, step: number): Promise<TrialResult> {
    const { store, queue, meter, sandboxes, agent, model, workers } = this.options;
    const inputs = this.inputsOf(request);
    const key = trialKey(inputs);
    let running = this.#unstored.get(key);
    if (!running) {
      const stored = store.find('trials', key);
      if (stored && stored.status !== 'error') return { record: stored, reused: true };
      if (sandboxes.slowToStart) this.#warmUp.expect(key, step, environmentFor(request.task, agent));
      const settle = async (warmed: Starter): Promise<TrialRecord> => {
        const journal = model && !model.simulated ? folderJournal(store.writer, key) : undefined;
        const job = { key, inputs, request, sandboxes: warmed, journal };
        const execute = (): Promise<TrialRecord> => this.#execute(job);
        const record = await store.recallOrMake(
          'trials',
          key,
          () => (model ? meter.admit('agent', key, execute) : execute()),
          ({ trajectories }) => !agent.misread?.(trajectories?.steps ?? [], request.task),
        );
        if (record.calls.length > 0) this.#hasAnswered = true;
        if (record.status === 'error') return record;
        this.#unstored.delete(key);
        if (journal) await Promise.all([journal.discard(), workers?.discardJournal(key)]);
        return record;
      };
      running = queue.add(() => this.#warmUp.claim(key, step, settle), { priority: -step });
      this.#unstored.set(key, running);
    }
    return { record: await running, reused: false };
  }

  async #execute(job: Job): Promise<TrialRecord> {
    const { store, control, emit, workers, retryDelayMs } = this.options;
    for (let tries = 1; ; tries++) {
      control.starts.throwIfAborted();
      await store.putLibrary(job.request.library);
      const startedAt = new Date();
      // The last try asks afresh, in case a kept reply is what leads to the error.
      const attempt = this.#doubted(await this.#attempt(job, tries < TRIES));
      const { outcome } = attempt;
      if (outcome.kind !== 'error' || !outcome.retryable || tries === TRIES) {
        const record = await this.#save(job, attempt, startedAt);
        await workers?.forget(job.key);
        emit({ type: 'executed' });
        this.#watchForOutage(record);
        return record;
      }
      const delayMs = retryDelayMs * tries;
      emit({ type: 'retry', message: store.redact(`${job.inputs.task}: ${outcome.message}`), delayMs });
      await workers?.forget(job.key);
      await control.wait(delayMs, 'starts');
    }
  }

  async #attempt({ key, inputs, request, sandboxes, journal }: Job, replay: boolean): Promise<Execution> {
    const { store, meter, control, agent, workers } = this.options;
    if (workers) return workers.attempt(key, inputs, request, replay);
    const startAhead = (): void => {
      if (!control.starts.aborted) this.#warmUp.startNext();
    };
    // Such an agent never waits for a model, but its own sandbox's start leaves the machine partly idle.
    if (!agent.usesModel) startAhead();
    const metered: Call = (modelRequest) => {
      startAhead();
      return meter.call('agent', key, modelRequest);
    };
    const call = journal
      ? await journaled(metered, journal, concealer(request.task, store.redact), replay)
      : metered;
    return executeTrial(request, { sandboxes, agent, call, signal: control.abandoned });
  }

  /** A server whose context is set too small would otherwise give a complete run of zeros, and they would be kept. */
  #doubted(attempt: Execution): Execution {
    const hasAnswered = this.#hasAnswered || this.options.meter.spend.calls > 0;
    if (attempt.ending !== 'context_full' || hasAnswered) return attempt;
    const message = "the first prompt does not fit the model's context, and no other prompt of this run has";
    return { ...attempt, outcome: { kind: 'error', message, output: '', retryable: true } };
  }

  /** The trial's record is written last: whoever finds it finds its trajectory too. */
  async #save({ key, inputs }: Job, attempt: Execution, startedAt: Date): Promise<TrialRecord> {
    const { store, agent, model } = this.options;
    await store.put('trajectories', key, trajectoryRecord(key, attempt, agent, model?.id));
    return store.put('trials', key, trialRecord(key, inputs, attempt, startedAt));
  }

  #watchForOutage({ error, inputs }: TrialRecord): void {
    if (error === null) this.#failingTasks.clear();
    else if (this.#failingTasks.add(inputs.task).size >= BROKEN_TASKS) {
      this.options.control.drain(`${BROKEN_TASKS} tasks in a row ended in errors; the last: ${error}`);
    }
  }
}
