import type { Detail } from './client/detail.ts';

const PER_FILE = 100;

/**
 * What a click opens: diffs and trajectories. They are loaded on demand, as scripts, because a page
 * opened from a file may not fetch. Each file is written when it is full, so memory stays small.
 */
export class DetailFiles {
  #count = 0;
  #pending: Record<number, Detail> = {};

  constructor(private readonly write: (path: string, text: string) => void) {}

  /** Returns the address of a link that opens it. */
  add(detail: Detail): string {
    const id = this.#count++;
    this.#pending[id] = detail;
    if (this.#count % PER_FILE === 0) this.flush();
    return `#detail=${Math.floor(id / PER_FILE)}-${id}`;
  }

  flush(): void {
    if (Object.keys(this.#pending).length === 0) return;
    this.write(
      `details/${Math.floor((this.#count - 1) / PER_FILE)}.js`,
      `skillarenaDetails(${JSON.stringify(this.#pending)});\n`,
    );
    this.#pending = {};
  }
}
