import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hashBytes } from '../hash.ts';
import type { Call, MeteredReply } from '../models/meter.ts';
import { readIfPresent } from './reader.ts';
import type { RunStore } from './store.ts';

interface Entry extends MeteredReply {
  request: string;
}

/**
 * The replies that an unfinished trial has paid for. When it starts again, they answer its requests
 * for as long as those are the same, which they are while its commands print the same.
 */
export class Journal {
  readonly #path: string;

  constructor(
    private readonly store: RunStore,
    key: string,
  ) {
    this.#path = join(store.folder, 'unfinished', `${key}.jsonl`);
  }

  /** For one try. Without `replay` it asks afresh, and its first reply takes the place of the old ones. */
  around(call: Call, replay: boolean): Call {
    let lines = replay ? (readIfPresent(this.#path) ?? '').split('\n').slice(0, -1) : [];
    let keptBytes = 0;
    return async (request) => {
      // An agent CLI's requests hold ids and times of its own, so none would ever match.
      if (typeof request === 'function') return call(request);
      const hash = hashBytes(JSON.stringify(request));
      const [next = ''] = lines;
      if (next.startsWith(`{"request":"${hash}"`)) {
        lines.shift();
        keptBytes += Buffer.byteLength(next) + 1;
        return { ...(JSON.parse(next) as Entry), replayed: true };
      }
      const answer = await call(request);
      const line = `${JSON.stringify({ request: hash, ...answer } satisfies Entry)}\n`;
      lines = [];
      // With a key taken out it would be another reply, so it is not kept.
      if (this.store.redact(line) !== line) return answer;
      this.store.writer.append(this.#path, line, keptBytes);
      keptBytes += Buffer.byteLength(line);
      return answer;
    };
  }

  discard(): Promise<void> {
    return rm(this.#path, { force: true });
  }
}
