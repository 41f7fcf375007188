import { OUTPUT_LIMITS } from '../../harness/sandbox.ts';

const HALF = OUTPUT_LIMITS.keptBytes / 2;

/** Collects a command's output in bounded memory: the start, the end, and a count of the rest. */
export class OutputBuffer {
  totalBytes = 0;
  readonly #head: Buffer[] = [];
  #tail: Buffer = Buffer.alloc(0);
  #pending: Buffer[] = [];
  #pendingBytes = 0;

  push(chunk: Buffer): void {
    const room = Math.max(0, HALF - this.totalBytes);
    this.totalBytes += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.#pending.push(chunk.subarray(room));
    this.#pendingBytes += chunk.length - room;
    if (this.#pendingBytes > HALF) this.#trim();
  }

  toString(): string {
    this.#trim();
    const dropped = this.totalBytes - OUTPUT_LIMITS.keptBytes;
    const gap = Buffer.from(dropped > 0 ? `\n[${dropped} bytes left out]\n` : '');
    return Buffer.concat([...this.#head, gap, this.#tail]).toString();
  }

  #trim(): void {
    this.#tail = Buffer.concat([this.#tail, ...this.#pending]).subarray(-HALF);
    this.#pending = [];
    this.#pendingBytes = 0;
  }
}
