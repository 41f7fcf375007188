import { existsSync, readdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import lockfile from 'proper-lockfile';
import writeFileAtomic from 'write-file-atomic';
import { InputError, located, messageOf } from '../errors.ts';
import type { Library } from '../library/library.ts';
import { memo } from '../memo.ts';
import type { RunControl } from '../run/control.ts';
import { RunReader } from './reader.ts';
import { FORMAT, type RecordKind, type RecordOf, type RunRecord } from './records.ts';
import type { Redact } from './redact.ts';

const LOCK = 'run.lock';
/** A lock that has not been refreshed for this long belongs to a run that was killed. */
const STALE_LOCK_MS = 5000;

/** Writes a run folder, which it holds alone. Every write is atomic and has secrets taken out. */
export class RunStore extends RunReader {
  readonly #written = new Map<string, Promise<unknown>>();

  private constructor(
    folder: string,
    readonly redact: Redact,
    private readonly control: RunControl,
    readonly unlock: () => Promise<void>,
  ) {
    super(folder);
  }

  static async open(folder: string, redact: Redact, control: RunControl): Promise<RunStore> {
    await located(folder, () => mkdir(folder, { recursive: true }));
    const foreign = readdirSync(folder).some((name) => !/^(\.|run\.(lock|json))/.test(name));
    if (foreign && !existsSync(join(folder, 'run.json'))) {
      throw new InputError(`${folder} holds other files and no run; give --out a new or empty folder`);
    }
    const release = await lockfile
      .lock(folder, {
        lockfilePath: join(folder, LOCK),
        stale: STALE_LOCK_MS,
        update: 1000,
        retries: { retries: (STALE_LOCK_MS + 2000) / 250, factor: 1, minTimeout: 250 },
        onCompromised: () => control.abandon(`another run has taken over ${folder}`),
      })
      .catch((error: NodeJS.ErrnoException) => {
        throw new InputError(
          `${folder}: ${error.code === 'ELOCKED' ? 'another run is using it' : error.message}`,
        );
      });
    // Releasing a lock that was taken over fails, and there is nothing left to do about it.
    return new RunStore(folder, redact, control, () => release().catch(() => undefined));
  }

  async putRun(record: RunRecord): Promise<void> {
    await this.#write(join(this.folder, 'run.json'), `${this.#serialise(record, 2)}\n`);
  }

  /** Returns the record as a later run will read it, so that a resumed method sees what a fresh one does. */
  async put<K extends RecordKind>(kind: K, key: string, record: RecordOf<K>): Promise<RecordOf<K>> {
    const text = this.#serialise(record);
    await this.#write(this.pathOf(kind, key), `${text}\n`);
    return JSON.parse(text);
  }

  async putLibrary({ hash, files }: Library): Promise<void> {
    await this.#once(this.pathOf('libraries', hash), async () => {
      for (const file of files.values()) {
        const path = this.pathOf('blobs', file.hash);
        await this.#once(path, () => this.#write(path, Buffer.from(file.bytes)));
      }
      const blobs = Object.fromEntries([...files].map(([path, file]) => [path, file.hash]));
      await this.put('libraries', hash, { format: FORMAT, hash, files: blobs });
    });
  }

  #once(path: string, write: () => Promise<unknown>): Promise<unknown> {
    return memo(this.#written, path, async () => existsSync(path) || write());
  }

  #serialise(record: object, indent?: number): string {
    return JSON.stringify(
      record,
      (_, value) => (typeof value === 'string' ? this.redact(value) : value),
      indent,
    );
  }

  async #write(path: string, data: string | Buffer): Promise<void> {
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFileAtomic(path, data);
    } catch (error) {
      // Going on would pay for results that cannot be kept.
      throw this.control.halt(`cannot write to the run folder: ${messageOf(error)}`);
    }
  }
}
