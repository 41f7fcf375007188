import { existsSync, readdirSync } from 'node:fs';
import { access, constants, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, located, messageOf } from '../errors.ts';
import { Library } from '../library/library.ts';
import { memo } from '../memo.ts';
import type { RunControl } from '../run/control.ts';
import { RunReader } from './reader.ts';
import { FORMAT, type RecordKind, type RecordOf, type RunRecord } from './records.ts';
import { type Redact, redactedJson } from './redact.ts';
import type { SharedStore } from './shared.ts';
import { FolderWriter } from './writer.ts';

/** Writes a run's records, with secrets taken out. */
export class RunStore extends RunReader {
  readonly #written = new Map<string, Promise<unknown>>();

  private constructor(
    readonly writer: FolderWriter,
    readonly redact: Redact,
    private readonly control: RunControl,
    private readonly shared: SharedStore | undefined,
  ) {
    super(writer.folder);
  }

  static async open(
    folder: string,
    redact: Redact,
    control: RunControl,
    shared?: SharedStore,
  ): Promise<RunStore> {
    if (shared)
      await located(shared.folder, () =>
        mkdir(shared.folder, { recursive: true }).then(() => access(shared.folder, constants.W_OK)),
      );
    await located(folder, () => mkdir(folder, { recursive: true }));
    const foreign = readdirSync(folder).some((name) => !/^(\.|run\.(lock|json))/.test(name));
    if (foreign && !existsSync(join(folder, 'run.json'))) {
      throw new InputError(`${folder} holds other files and no run; give --out a new or empty folder`);
    }
    return new RunStore(await FolderWriter.lock(folder, control), redact, control, shared);
  }

  async putRun(record: RunRecord): Promise<void> {
    await this.writer.write(join(this.folder, 'run.json'), `${redactedJson(record, this.redact, 2)}\n`);
  }

  /** Returns the record as a later run will read it, so that a resumed method sees what a fresh one does. */
  async put<K extends RecordKind>(kind: K, key: string, record: RecordOf<K>): Promise<RecordOf<K>> {
    const text = redactedJson(record, this.redact);
    await this.writer.write(this.pathOf(kind, key), `${text}\n`);
    return JSON.parse(text);
  }

  /** Offers a finished result, which this folder holds, to other runs. */
  async share<K extends 'trials' | 'calls'>(kind: K, record: RecordOf<K>): Promise<void> {
    if (!this.shared) return;
    const { key } = record;
    const edited =
      'library' in record && record.library ? [...this.library(record.library).files] : undefined;
    const files =
      edited &&
      Object.fromEntries(edited.map(([path, { bytes }]) => [path, Buffer.from(bytes).toString('base64')]));
    await this.shared
      .add(key, { format: FORMAT, [kind]: record, trajectories: this.find('trajectories', key), files })
      .catch((error: unknown) => this.control.drain(`cannot write to the shared store: ${messageOf(error)}`));
  }

  /** Copies in a result that another run has shared, so that this folder stands alone. */
  async recall<K extends 'trials' | 'calls'>(kind: K, key: string): Promise<RecordOf<K> | undefined> {
    const found = this.shared?.find(key);
    if (!found?.[kind]) return undefined;
    if (found.trajectories) await this.put('trajectories', key, found.trajectories);
    const files = Object.entries(found.files ?? {}).map(([path, text]) => [
      path,
      Buffer.from(text, 'base64'),
    ]);
    if (found.files) await this.putLibrary(Library.of(Object.fromEntries(files)));
    return this.put(kind, key, found[kind] as RecordOf<K>);
  }

  async putLibrary({ hash, files }: Library): Promise<void> {
    await this.#once(this.pathOf('libraries', hash), async () => {
      for (const file of files.values()) {
        const path = this.pathOf('blobs', file.hash);
        await this.#once(path, () => this.writer.write(path, file.bytes));
      }
      const blobs = Object.fromEntries([...files].map(([path, file]) => [path, file.hash]));
      await this.put('libraries', hash, { format: FORMAT, hash, files: blobs });
    });
  }

  #once(path: string, write: () => Promise<unknown>): Promise<unknown> {
    return memo(this.#written, path, async () => existsSync(path) || write());
  }
}
