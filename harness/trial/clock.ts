/**
 * An agent's time limit. A provider's failed attempts and rate-limit waits are not the agent's doing,
 * so the clock stops during a model call and is then charged only for the attempt that succeeded.
 */
export class AgentClock {
  readonly #expired = new AbortController();
  readonly signal: AbortSignal = this.#expired.signal;
  #remainingMs: number;
  #since = 0;
  #timer: NodeJS.Timeout | undefined;
  #pauses = 1;

  constructor(limitMs: number) {
    this.#remainingMs = limitMs;
    this.resume(0);
  }

  pause(): void {
    if (this.#pauses++ > 0) return;
    clearTimeout(this.#timer);
    this.#remainingMs -= performance.now() - this.#since;
  }

  /** A negative charge gives time back. */
  resume(chargeMs: number): void {
    this.#remainingMs -= chargeMs;
    if (this.#remainingMs <= 0) this.#expired.abort();
    if (--this.#pauses > 0 || this.signal.aborted) return;
    this.#since = performance.now();
    this.#timer = setTimeout(() => this.#expired.abort(), this.#remainingMs);
  }
}
