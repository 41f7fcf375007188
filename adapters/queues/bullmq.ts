import { EventEmitter, once } from 'node:events';
import { Queue, QueueEvents, WaitingError, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { Halted } from '../../harness/errors.ts';
import { once as lazily } from '../../harness/memo.ts';
import type { Jobs, ServeOptions, TrialJob } from '../../harness/queue/queue.ts';

const NAME = 'trials';
/** Events only make it quick: one that is missed while Redis is down is made up for by looking. */
const LOOK_MS = 2000;
/** A trial that this many workers died on is given up, in case it is what kills them. */
const MOST_STALLS = 3;

export interface BullOptions {
  connection: Redis;
  prefix: string;
  keepSec: number;
  onError(error: Error): void;
}

export class BullJobs implements Jobs {
  readonly #ended = new EventEmitter().setMaxListeners(0);
  readonly #opened: { disconnect(): Promise<void> }[] = [];
  readonly #queue = lazily(() => this.#openQueue());

  constructor(private readonly options: BullOptions) {}

  async run(id: string, job: TrialJob, withdraw: AbortSignal): Promise<string | undefined> {
    const queue = await this.#queue();
    const keep = { age: this.options.keepSec };
    for (;;) {
      const pass = new AbortController();
      const timer = setTimeout(() => pass.abort(), LOOK_MS);
      const ended = once(this.#ended, id, { signal: pass.signal }).catch(() => undefined);
      try {
        const state = await queue.getJobState(id);
        if (state === 'completed') return undefined;
        if (state === 'failed') return (await queue.getJob(id))?.failedReason;
        if (withdraw.aborted && (await queue.remove(id))) return undefined;
        if (state === 'unknown')
          await queue.add(NAME, job, { jobId: id, removeOnComplete: keep, removeOnFail: keep });
        await ended;
      } finally {
        clearTimeout(timer);
        pass.abort();
      }
    }
  }

  async forget(id: string): Promise<void> {
    await (await this.#queue()).remove(id);
  }

  async serve(
    handle: (id: string, job: TrialJob) => Promise<void>,
    { concurrency, leaseMs, signal }: ServeOptions,
  ): Promise<void> {
    const { connection, prefix, onError } = this.options;
    const worker = new Worker<TrialJob>(
      NAME,
      (job, token) =>
        handle(job.id as string, job.data).catch(async (error: unknown) => {
          if (!(error instanceof Halted)) throw error;
          await job.moveToWait(token);
          throw new WaitingError();
        }),
      {
        connection,
        prefix,
        concurrency,
        lockDuration: leaseMs,
        stalledInterval: Math.ceil(leaseMs / 2),
        maxStalledCount: MOST_STALLS,
        runRetryDelay: LOOK_MS,
      },
    );
    this.#opened.push(worker.on('error', onError));
    if (!signal.aborted) await once(signal, 'abort');
    await worker.close();
  }

  /** Waits for nothing, because Redis may be down. */
  disconnect(): void {
    for (const part of this.#opened) part.disconnect().catch(() => undefined);
  }

  async #openQueue(): Promise<Queue<TrialJob>> {
    const { connection, prefix, onError } = this.options;
    const queue = new Queue<TrialJob>(NAME, { connection, prefix }).on('error', onError);
    const events = new QueueEvents(NAME, { connection, prefix }).on('error', onError);
    for (const end of ['completed', 'failed'] as const)
      events.on(end, ({ jobId }: { jobId: string }) => this.#ended.emit(jobId));
    this.#opened.push({ disconnect: () => events.close() }, { disconnect: () => queue.close() });
    await events.waitUntilReady();
    return queue;
  }
}
