import { join } from 'node:path';
import Type, { type Static } from 'typebox';
import { writeAtomically } from '../files/atomic.ts';
import { readRecord } from './reader.ts';
import { FORMAT, KEYED_RECORDS } from './records.ts';

/** One file holds all of a result, so that two runs which finish it at once cannot mix their parts. */
export const SharedRecord = Type.Object({
  format: Type.Literal(FORMAT),
  trials: Type.Optional(KEYED_RECORDS.trials),
  calls: Type.Optional(KEYED_RECORDS.calls),
  trajectories: Type.Optional(KEYED_RECORDS.trajectories),
  /** The library that an editing agent left: base64 by path. */
  files: Type.Optional(Type.Record(Type.String(), Type.String())),
});
export type SharedRecord = Static<typeof SharedRecord>;

/** A folder of finished trials and optimiser calls that any number of runs read and add to. It needs no lock. */
export class SharedStore {
  constructor(readonly folder: string) {}

  find(key: string): SharedRecord | undefined {
    return readRecord(this.#pathOf(key), SharedRecord);
  }

  async add(key: string, record: SharedRecord): Promise<void> {
    await writeAtomically(this.#pathOf(key), JSON.stringify(record));
  }

  #pathOf(key: string): string {
    return join(this.folder, key.slice(0, 2), `${key}.json`);
  }
}
