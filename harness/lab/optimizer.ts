import type PQueue from 'p-queue';
import { InfrastructureError, Suspended } from '../errors.ts';
import { hashValue } from '../hash.ts';
import { memo } from '../memo.ts';
import type { Meter } from '../models/meter.ts';
import { isFault, type ModelIdentity } from '../models/model.ts';
import { seedFrom } from '../random.ts';
import type { RunControl } from '../run/control.ts';
import { type CallRecord, FORMAT } from '../store/records.ts';
import type { RunStore } from '../store/store.ts';

export interface OptimizerRequest {
  system: string;
  prompt: string;
  replySchema: object;
  temperature: number | undefined;
  maxOutputTokens: number | undefined;
  seed: number;
  draw: string;
}

export interface OptimizerOptions {
  store: RunStore;
  queue: PQueue;
  meter: Meter;
  control: RunControl;
  model: ModelIdentity;
}

/** The optimiser model. Its calls are keyed, stored and shared just as trials are. */
export class Optimizer {
  readonly #running = new Map<string, Promise<CallRecord>>();

  constructor(private readonly options: OptimizerOptions) {}

  async get(request: OptimizerRequest, step: number): Promise<CallRecord> {
    const { store, queue, model } = this.options;
    const key = hashValue({ ...request, model });
    return (
      store.find('calls', key) ??
      memo(this.#running, key, () => queue.add(() => this.#execute(key, request), { priority: -step }))
    );
  }

  async #execute(key: string, request: OptimizerRequest): Promise<CallRecord> {
    const { store, control } = this.options;
    control.starts.throwIfAborted();
    const { draw, system, prompt } = request;
    const answer = await this.#answer(key, request);
    const record = await store.put('calls', key, { format: FORMAT, key, draw, system, prompt, ...answer });
    this.#running.delete(key);
    return record;
  }

  async #answer(
    key: string,
    request: OptimizerRequest,
  ): Promise<Pick<CallRecord, 'ending' | 'reply' | 'calls'>> {
    const { system, prompt, seed, draw, ...settings } = request;
    const format = `Reply with one JSON object and nothing else. It must follow this JSON Schema:\n${JSON.stringify(request.replySchema)}`;
    try {
      const { reply } = await this.options.meter.call('optimizer', key, {
        ...settings,
        system: `${system}\n\n${format}`,
        messages: [{ role: 'user', text: prompt }],
        seed: seedFrom(seed, draw),
      });
      return {
        ending: reply.truncated ? 'output_limit' : 'finished',
        reply: reply.text,
        calls: [reply.usage],
      };
    } catch (error) {
      if (isFault(error, 'context_full')) return { ending: 'context_full', reply: '', calls: [] };
      // Going on without the reply would pass a broken provider off as a method that learned nothing.
      throw error instanceof InfrastructureError
        ? new Suspended(`the optimiser failed: ${error.message}`)
        : error;
    }
  }
}
