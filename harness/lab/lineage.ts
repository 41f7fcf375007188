import { Suspended } from '../errors.ts';
import type { Library } from '../library/library.ts';
import { byCodeUnit } from '../order.ts';
import type { Feed, Protocol, TaskGroup } from '../protocols/protocol.ts';
import type { Emit } from '../run/events.ts';
import { settleAll } from '../settle.ts';
import { type CallRecord, FORMAT, type LineageRecord, type TrialRecord } from '../store/records.ts';
import type { RunStore } from '../store/store.ts';
import type { Mode, Task } from '../task.ts';
import type { Deployment } from '../trial/key.ts';
import type { Trials } from '../trial/trials.ts';
import { repeatDraw } from './draw.ts';
import type { FeedbackLevel } from './evidence.ts';
import type { Optimizer, OptimizerRequest } from './optimizer.ts';
import { byPosition, type Position, VersionGraph } from './versions.ts';

/** What all lineages of a run share. */
export interface RunParts {
  store: RunStore;
  trials: Trials;
  optimizer: Optimizer;
  protocol: Protocol;
  root: Library;
  repeats: number;
  feedback: FeedbackLevel;
  emit: Emit;
}

/** One method on one group of tasks under one seed: its scored attempts, its charges and its versions. */
export class Lineage {
  readonly feed: Feed;
  readonly versions: VersionGraph;
  /** The step of the batch that the method holds; 0 before the first. */
  step = 0;
  #deployment: Deployment;
  #failure: { error: unknown } | undefined;
  readonly #attempts = new Map<string, LineageRecord['attempts'][number]>();
  readonly #trials = new Set<string>();
  readonly #calls = new Set<string>();
  readonly #refusals: (Position & { reason: string })[] = [];

  constructor(
    readonly parts: RunParts,
    readonly method: string,
    readonly seed: number,
    readonly group: TaskGroup,
  ) {
    this.#deployment = { library: parts.root };
    this.versions = new VersionGraph(parts.root);
    this.feed = parts.protocol.feed(group, { seed, score: (...attempt) => this.#score(...attempt) });
  }

  deploy(deployment: Deployment): void {
    this.throwIfFailed();
    this.#deployment = deployment;
    this.versions.deployed(deployment.library, this.step);
  }

  /** A trial that the method asked for. It is charged unless it is one of the method's scored attempts. */
  trial(subject: Deployment, task: Task, mode: Mode, draw: string): Promise<TrialRecord> {
    return this.guarded(async () => {
      const { record } = await this.parts.trials.get(
        { ...subject, task, mode, seed: this.seed, draw },
        this.step,
      );
      requireReward(record);
      if (!this.#attempts.has(record.key)) this.#trials.add(record.key);
      return record;
    });
  }

  call(request: Omit<OptimizerRequest, 'seed'>): Promise<CallRecord> {
    return this.guarded(async () => {
      const record = await this.parts.optimizer.get({ ...request, seed: this.seed }, this.step);
      this.#calls.add(record.key);
      return record;
    });
  }

  refuse(position: Position, reason: string): void {
    this.#refusals.push({ ...position, reason });
  }

  /** A method that catches an error and carries on would be scored on a history that lacks a result. */
  async guarded<T>(work: () => Promise<T>): Promise<T> {
    this.throwIfFailed();
    try {
      return await work();
    } catch (error) {
      this.#failure ??= { error };
      throw error;
    }
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  toRecord(status: LineageRecord['status'], reason: string | null): LineageRecord {
    const order = new Map(this.group.scored.map((task, index) => [task.id, index]));
    const rank = (task: string): number => order.get(task) as number;
    return {
      format: FORMAT,
      method: this.method,
      seed: this.seed,
      group: this.group.name,
      status,
      reason,
      attempts: [...this.#attempts.values()].sort(
        (a, b) => rank(a.task) - rank(b.task) || a.repeat - b.repeat,
      ),
      evolution: { trials: [...this.#trials].sort(), calls: [...this.#calls].sort() },
      ...this.versions.toRecords(),
      refusals: this.#refusals
        .toSorted((a, b) => byPosition(a, b) || byCodeUnit(a.reason, b.reason))
        .map(({ step, reason }) => ({ step, reason })),
    };
  }

  async #score(task: Task, draw: string, step: number): Promise<void> {
    const { trials, repeats, emit } = this.parts;
    const attempt = async (repeat: number): Promise<void> => {
      const request = { ...this.#deployment, task, seed: this.seed, draw: repeatDraw(draw, repeat) };
      const { record, reused } = await trials.get({ ...request, mode: 'evaluation' }, step);
      this.#attempts.set(record.key, { task: task.id, repeat, trial: record.key });
      requireReward(record);
      emit({
        type: 'scored',
        method: this.method,
        task: task.id,
        passed: record.status === 'passed',
        reused,
      });
    };
    await settleAll(Array.from({ length: repeats }, (_, index) => attempt(index + 1)));
  }
}

function requireReward({ status, inputs, error }: TrialRecord): void {
  if (status === 'error') throw new Suspended(`${inputs.task}: ${error}`);
}
