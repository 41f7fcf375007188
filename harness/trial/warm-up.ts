import { memo } from '../memo.ts';
import type { Environment, Sandbox, Starter } from '../sandbox.ts';

const MOST_WARM = 8;

/** Starts the sandboxes of the trials that are next in the queue. Each is still used by one trial only. */
export class WarmUp {
  /** By step and then by key, which is the queue's own order. */
  readonly #waiting = new Map<number, Map<string, Environment>>();
  readonly #warm = new Map<string, Promise<Sandbox | undefined>>();

  constructor(
    private readonly provider: Starter,
    private readonly concurrency: number,
    private readonly signal: AbortSignal,
  ) {}

  expect(key: string, step: number, environment: Environment): void {
    memo(this.#waiting, step, () => new Map<string, Environment>()).set(key, environment);
  }

  /** Starts one more sandbox. It is called when a trial is about to wait, as for its model. */
  startNext(): void {
    if (this.#warm.size >= Math.min(MOST_WARM, Math.ceil(this.concurrency / 2))) return;
    const step = Math.min(...this.#waiting.keys());
    const [next] = this.#waiting.get(step) ?? [];
    if (!next) return;
    const [key, environment] = next;
    this.#forget(key, step);
    // If this start fails, the trial starts a sandbox of its own, and reports any error itself.
    this.#warm.set(
      key,
      this.provider.start(environment, this.signal).catch(() => undefined),
    );
  }

  /** Gives `use` a provider whose first sandbox is the warm one. If that goes unused, it is destroyed. */
  async claim<T>(key: string, step: number, use: (sandboxes: Starter) => Promise<T>): Promise<T> {
    let warm = this.#warm.get(key);
    this.#warm.delete(key);
    this.#forget(key, step);
    const take = (): typeof warm => {
      const taken = warm;
      warm = undefined;
      return taken;
    };
    try {
      return await use({ start: async (...request) => (await take()) ?? this.provider.start(...request) });
    } finally {
      await (await take())?.destroy();
    }
  }

  #forget(key: string, step: number): void {
    this.#waiting.get(step)?.delete(key);
    if (this.#waiting.get(step)?.size === 0) this.#waiting.delete(step);
  }
}
