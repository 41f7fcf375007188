import type PQueue from 'p-queue';
import { type Agent, environmentFor } from '../agent.ts';
import type { Meter } from '../models/meter.ts';
import type { ModelIdentity } from '../models/model.ts';
import type { Coordinator } from '../queue/coordinator.ts';
import type { RunControl } from '../run/control.ts';
import type { Emit } from '../run/events.ts';
import type { SandboxProvider, Starter } from '../sandbox.ts';
import { FORMAT, type TrialInputs, type TrialRecord } from '../store/records.ts';
import type { RunStore } from '../store/store.ts';
import { PASS_THRESHOLD } from '../task.ts';
import { type Attempt, attemptTrial } from './attempt.ts';
import { type TrialRequest, trialInputs, trialKey } from './key.ts';
import { WarmUp } from './warm-up.ts';

const ATTEMPTS = 3;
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
  /** If set, trials are attempted there and not here. */
  workers?: Pick<Coordinator, 'attempt' | 'forget'> | undefined;
}

export interface TrialResult {
  record: TrialRecord;
  reused: boolean;
}

/** A trial is a stored function call: asking again, from any method or after a restart, costs nothing. */
export class Trials {
  /** Running trials, and those that ended in an error, which are tried again only by the next run. */
  readonly #unstored = new Map<string, Promise<TrialRecord>>();
  readonly #failingTasks = new Set<string>();

  readonly #warmUp: WarmUp;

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
    const { store, queue, sandboxes, agent } = this.options;
    const inputs = this.inputsOf(request);
    const key = trialKey(inputs);
    let running = this.#unstored.get(key);
    if (!running) {
      const stored = store.find('trials', key);
      if (stored && stored.status !== 'error') return { record: stored, reused: true };
      if (sandboxes.slowToStart) this.#warmUp.expect(key, step, environmentFor(request.task, agent));
      const execute = (warmed: Starter): Promise<TrialRecord> =>
        this.#recallOrExecute(key, inputs, request, warmed);
      running = queue.add(() => this.#warmUp.claim(key, step, execute), { priority: -step });
      this.#unstored.set(key, running);
    }
    return { record: await running, reused: false };
  }

  async #recallOrExecute(
    key: string,
    inputs: TrialInputs,
    request: TrialRequest,
    sandboxes: Starter,
  ): Promise<TrialRecord> {
    const { store } = this.options;
    const recalled = await store.recall('trials', key);
    if (recalled) {
      this.#unstored.delete(key);
      return recalled;
    }
    const record = await this.#execute(key, inputs, request, sandboxes);
    if (record.status !== 'error') await store.share('trials', key);
    return record;
  }

  async #execute(
    key: string,
    inputs: TrialInputs,
    request: TrialRequest,
    sandboxes: Starter,
  ): Promise<TrialRecord> {
    const { store, meter, control, emit, agent, workers } = this.options;
    for (let tries = 1; ; tries++) {
      control.starts.throwIfAborted();
      meter.checkBudget();
      await store.putLibrary(request.library);
      const startedAt = new Date();
      const attempt = await (workers?.attempt(key, inputs, request) ??
        attemptTrial(request, {
          sandboxes,
          agent,
          call: (modelRequest) => {
            if (!control.starts.aborted) this.#warmUp.startNext();
            return meter.call('agent', key, modelRequest);
          },
          signal: control.abandoned,
        }));
      const { outcome } = attempt;
      if (outcome.kind === 'error' && outcome.retryable && tries < ATTEMPTS) {
        emit({ type: 'retry', message: store.redact(`${inputs.task}: ${outcome.message}`), delayMs: 0 });
        await workers?.forget(key);
        continue;
      }
      const record = await this.#save(key, inputs, attempt, startedAt);
      await workers?.forget(key);
      emit({ type: 'executed' });
      this.#watchForOutage(record);
      if (record.status !== 'error') this.#unstored.delete(key);
      return record;
    }
  }

  /** The trial's record is written last: whoever finds it finds its trajectory too. */
  async #save(key: string, inputs: TrialInputs, attempt: Attempt, startedAt: Date): Promise<TrialRecord> {
    const { store, agent, model } = this.options;
    const { outcome, ending, calls, services, filesRead, log, durationSec } = attempt;
    const grade = outcome.kind === 'graded' ? outcome.grade : undefined;
    const verifier = {
      feedback: grade?.feedback ?? '',
      failed_tests: grade?.failedTests ?? [],
      output: outcome.kind === 'graded' ? outcome.grade.output : outcome.output,
    };
    const who = { name: agent.name, version: agent.version, ...(model && { model_name: model.id }) };
    await store.put('trajectories', key, {
      ...log.toAtif(key, who, calls),
      extra: { format: FORMAT, verifier },
    });
    return store.put('trials', key, {
      format: FORMAT,
      key,
      inputs,
      status: !grade ? 'error' : grade.reward >= PASS_THRESHOLD ? 'passed' : 'failed',
      reward: grade?.reward ?? null,
      soft: grade?.soft ?? null,
      checks: grade?.checks,
      ending,
      error: outcome.kind === 'error' ? outcome.message : null,
      calls,
      skillFilesRead: filesRead,
      services,
      startedAt: startedAt.toISOString(),
      durationSec,
    });
  }

  #watchForOutage({ error, inputs }: TrialRecord): void {
    if (error === null) this.#failingTasks.clear();
    else if (this.#failingTasks.add(inputs.task).size >= BROKEN_TASKS) {
      this.options.control.drain(`${BROKEN_TASKS} tasks in a row ended in errors; the last: ${error}`);
    }
  }
}
