// A run as one file, small enough for a pull request.
import Type, { type Static } from 'typebox';
import { InputError } from '../../harness/errors.ts';
import { Library } from '../../harness/library/library.ts';
import { FORMAT, LineageRecord, RunRecord, TrajectoryRecord } from '../../harness/store/records.ts';
import { nullable, type Source, TrialFacts } from './source.ts';

const Text = Type.String();

export const Submission = Type.Object({
  format: Type.Literal(FORMAT),
  imported: Type.Boolean(),
  remarks: Type.Array(Text),
  /** For a reviewer to read. They are recomputed from the rows whenever the file is opened. */
  scores: Type.Record(
    Text,
    Type.Object({ passed: Type.Integer(), scored: Type.Integer(), planned: Type.Integer() }),
  ),
  run: RunRecord,
  lineages: Type.Record(Text, LineageRecord),
  trials: Type.Record(Text, TrialFacts),
  callCosts: Type.Record(Text, nullable(Type.Number({ minimum: 0 }))),
  /** `files` maps paths to `blobs`, and is left out where the text may not be published. */
  libraries: Type.Record(
    Text,
    Type.Object({ skills: nullable(Type.Array(Text)), files: Type.Optional(Type.Record(Text, Text)) }),
  ),
  blobs: Type.Record(Text, Type.Union([Text, Type.Object({ base64: Text })])),
  trajectories: Type.Record(Text, TrajectoryRecord),
});
export type Submission = Static<typeof Submission>;

export function submissionSource(name: string, submission: Submission): Source {
  const find = <T>(table: Record<string, T>, key: string): T | undefined =>
    Object.hasOwn(table, key) ? table[key] : undefined;
  const get = <T>(table: Record<string, T>, key: string): T => {
    if (!Object.hasOwn(table, key)) throw new InputError(`it refers to ${key}, which it does not hold`);
    return table[key] as T;
  };
  const { run, imported, remarks, lineages, trials, callCosts, libraries, blobs, trajectories } = submission;
  return {
    name,
    run,
    imported,
    remarks,
    lineage: (key) => find(lineages, key),
    trial: (key) => get(trials, key),
    callCost: (key) => get(callCosts, key),
    skills: (library) => get(libraries, library).skills ?? undefined,
    library(hash) {
      const { files } = get(libraries, hash);
      const content = (blob: Submission['blobs'][string]): string | Buffer =>
        typeof blob === 'string' ? blob : Buffer.from(blob.base64, 'base64');
      return (
        files &&
        Library.of(
          Object.fromEntries(Object.entries(files).map(([path, blob]) => [path, content(get(blobs, blob))])),
        )
      );
    },
    trajectory: (key) => find(trajectories, key),
  };
}

/** One record to a line, so that a diff of the file can be read. */
export function serialise(submission: Submission, redact: (text: string) => string): string {
  const json = (value: unknown): string =>
    JSON.stringify(value, (_, each) => (typeof each === 'string' ? redact(each) : each));
  const fields = Object.entries(submission).map(([field, value]) => {
    const entries = typeof value === 'object' && !Array.isArray(value) ? Object.entries(value) : [];
    const rows = entries.map(([key, row]) => `    ${json(key)}: ${json(row)}`);
    return `  ${json(field)}: ${rows.length > 0 ? `{\n${rows.join(',\n')}\n  }` : json(value)}`;
  });
  return `{\n${fields.join(',\n')}\n}\n`;
}
