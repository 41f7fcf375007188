// Reads the trials of Harbor and SkillFlow job folders. Their configs hold keys, so only named fields are taken.
import { basename, resolve } from 'node:path';
import Type, { type Static, type TSchema } from 'typebox';
import { groupBy } from '../../harness/order.ts';
import { check } from '../../harness/schema.ts';
import { plural } from '../../harness/text.ts';
import { JobFolder } from './job-folder.ts';
import { SANE } from './source.ts';

const maybe = <S extends TSchema>(schema: S) => Type.Optional(Type.Union([schema, Type.Null()]));
const [Text, Count] = [maybe(Type.String()), maybe(Type.Integer(SANE))];

const TrialResult = Type.Object({
  id: Text,
  task_name: Type.String({ minLength: 1 }),
  source: Text,
  task_checksum: Text,
  config: maybe(Type.Object({ agent: maybe(Type.Object({ model_name: Text })) })),
  agent_info: maybe(
    Type.Object({ name: Text, version: Text, model_info: maybe(Type.Object({ name: Text })) }),
  ),
  agent_result: maybe(
    Type.Object({
      n_input_tokens: Count,
      n_cache_tokens: Count,
      n_output_tokens: Count,
      cost_usd: maybe(Type.Number(SANE)),
    }),
  ),
  verifier_result: maybe(
    Type.Object({
      rewards: maybe(Type.Record(Type.String(), Type.Number(), { additionalProperties: false })),
    }),
  ),
  /** False where the trial was graded, but only after something broke that was not the agent's doing. */
  reward_valid: maybe(Type.Boolean()),
  exception_info: maybe(Type.Object({ exception_type: Text })),
  started_at: Text,
  finished_at: Text,
});

const JobResult = Type.Object({ n_total_trials: Count });
const Trajectory = Type.Object({ steps: Type.Array(Type.Object({ source: Type.String() })) });
const PatchLine = Type.Object({
  applied: Type.Object(
    {
      deleted: Type.Array(Type.String(), { default: [] }),
      upserted: Type.Array(Type.String(), { default: [] }),
    },
    { default: {} },
  ),
});

export interface JobTrial {
  /** Within the job. */
  folder: string;
  family: string;
  result: Static<typeof TrialResult>;
  /** Agent steps in its trajectory, if it has one. */
  turns: number | null;
}

export interface Job {
  trials: JobTrial[];
  /** By family: the files of the library after each patch; `undefined` if it has several histories. */
  libraries: Map<string, string[][] | undefined>;
  /** By family: why its trials are not those that were started. */
  gaps: Map<string, string>;
  /** Folders beside the families that gave no trial, with how many lie deeper in them. */
  passedOver: { folder: string; deeper: number }[];
}

const MAX_DEPTH = 6;
/** Paths handled in replaying one family's patches. */
const MAX_HISTORY = 5_000_000;

/** A folder of trials (Harbor), or a folder of such folders (SkillFlow). `nested` looks deeper too. */
export function readJob(root: string, nested: boolean): Job {
  const folder = new JobFolder(root);
  const job: Job = { trials: [], libraries: new Map(), gaps: new Map(), passedOver: [] };
  const found = folder.trialsUnder([], nested ? MAX_DEPTH : 2);
  for (const siblings of groupBy(found, (names) => names.slice(0, -1).join('/')).values()) {
    const parent = (siblings[0] as string[]).slice(0, -1);
    const trials = siblings.map((names) => readTrial(folder, names));
    const history = folder.read([...parent, 'skill_patch_history.jsonl'], replayPatches);
    const gap = gapIn(folder, parent, trials.length);
    for (const family of new Set(trials.map((trial) => trial.family))) {
      if (history) job.libraries.set(family, job.libraries.has(family) ? undefined : history);
      if (gap) job.gaps.set(family, gap);
    }
    for (const trial of trials) job.trials.push(trial);
  }
  const read = new Set(found.map(([top]) => top));
  for (const { names, isLink } of found.some(({ length }) => length === 1) ? [] : folder.children([])) {
    const [name = ''] = names;
    if (!read.has(name) && !isLink)
      job.passedOver.push({ folder: name, deeper: folder.trialsUnder(names, MAX_DEPTH).length });
  }
  return job;
}

const parsedAs =
  <S extends TSchema>(schema: S) =>
  (text: string): Static<S> =>
    check(schema, JSON.parse(text));

function readTrial(folder: JobFolder, names: readonly string[]): JobTrial {
  const result = folder.read([...names, 'result.json'], parsedAs(TrialResult)) as JobTrial['result'];
  const trajectory = folder.read([...names, 'agent', 'trajectory.json'], parsedAs(Trajectory));
  const [top = '', below] = names;
  return {
    folder: names.join('/'),
    family: below ? top.replace(/^.*__/, '') : (result.source ?? basename(resolve(folder.root))),
    result,
    turns: trajectory?.steps.filter(({ source }) => source === 'agent').length ?? null,
  };
}

/** The trials that crash leave no result, and they are seldom ones that would have passed. */
function gapIn(folder: JobFolder, parent: readonly string[], finished: number): string | undefined {
  const planned = folder.read([...parent, 'result.json'], parsedAs(JobResult))?.n_total_trials ?? finished;
  const place = parent.join('/') || 'the job';
  if (planned !== finished)
    return `${place} planned ${plural(planned, 'trial')}, and holds results of ${finished}`;
  const unfinished = folder
    .children(parent)
    .find(
      ({ names }) =>
        ['config.json', 'trial.log', 'result.json'].some((file) => folder.has([...names, file])) &&
        !folder.isTrial(names) &&
        folder.trialsUnder(names, 1).length === 0,
    );
  return unfinished && `${unfinished.names.join('/')} was started, and has no result`;
}

function replayPatches(text: string): string[][] {
  let files: string[] = [];
  let size = 0;
  return text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => {
      const { deleted, upserted } = check(PatchLine, JSON.parse(line)).applied;
      size += (files.length + 1) * (deleted.length + 1) + upserted.length;
      if (size > MAX_HISTORY) throw new Error('it has too many patches or files to replay');
      const kept = files.filter(
        (file) => !deleted.some((path) => `${file}/`.startsWith(`${path.replace(/\/$/, '')}/`)),
      );
      files = [...new Set([...kept, ...upserted])];
      return files;
    });
}
