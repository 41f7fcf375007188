// Finds and reads the trials of Harbor and SkillFlow job folders. Their configs hold keys, so only named fields are taken.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import Type, { type Static, type TSchema } from 'typebox';
import { located } from '../../harness/errors.ts';
import { subfolders } from '../../harness/files/disk.ts';
import { check } from '../../harness/schema.ts';
import { decodeText } from '../../harness/text.ts';

const maybe = <S extends TSchema>(schema: S) => Type.Optional(Type.Union([schema, Type.Null()]));
const [Text, Count] = [maybe(Type.String()), maybe(Type.Integer({ minimum: 0 }))];

const TrialResult = Type.Object({
  task_name: Type.String(),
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
      cost_usd: maybe(Type.Number({ minimum: 0 })),
    }),
  ),
  verifier_result: maybe(Type.Object({ rewards: maybe(Type.Record(Type.String(), Type.Number())) })),
  exception_info: maybe(Type.Object({ exception_type: Text })),
  started_at: Text,
  finished_at: Text,
});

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
  family: string;
  result: Static<typeof TrialResult>;
  /** Agent steps in its trajectory, if it has one. */
  turns: number | null;
}

export interface Job {
  trials: JobTrial[];
  /** By family: the files of the library after each patch. */
  libraries: Map<string, string[][]>;
  /** Folders beside the families that gave no trial, with how many lie deeper in them. */
  passedOver: { folder: string; deeper: number }[];
}

const MAX_DEPTH = 6;

function readFile<T>(path: string, read: (text: string) => T): Promise<T> {
  return located(path, () => read(decodeText(readFileSync(path))));
}

/** A job's own result.json has no task. */
async function isTrial(folder: string): Promise<boolean> {
  const path = join(folder, 'result.json');
  return existsSync(path) && readFile(path, (text) => JSON.parse(text)?.task_name !== undefined);
}

async function trialsUnder(folder: string, depth: number): Promise<string[]> {
  const found: string[] = [];
  for (const child of depth > 0 ? subfolders(folder).map((name) => join(folder, name)) : []) {
    found.push(...((await isTrial(child)) ? [child] : await trialsUnder(child, depth - 1)));
  }
  return found;
}

/** A folder of trials (Harbor), or a folder of such folders (SkillFlow). `nested` looks deeper too. */
export async function readJob(root: string, nested: boolean): Promise<Job> {
  const job: Job = { trials: [], libraries: new Map(), passedOver: [] };
  const folders = await trialsUnder(root, nested ? MAX_DEPTH : 2);
  for (const folder of folders) {
    const result = await readFile(join(folder, 'result.json'), (text) =>
      check(TrialResult, JSON.parse(text)),
    );
    const top = resolve(folder)
      .slice(resolve(root).length + 1)
      .split(/[\\/]/);
    const family =
      top.length > 1 ? (top[0] as string).replace(/^.*__/, '') : (result.source ?? basename(resolve(root)));
    const trajectory = join(folder, 'agent', 'trajectory.json');
    const steps = existsSync(trajectory)
      ? (await readFile(trajectory, (text) => check(Trajectory, JSON.parse(text)))).steps
      : undefined;
    job.trials.push({
      family,
      result,
      turns: steps?.filter(({ source }) => source === 'agent').length ?? null,
    });
    const history = join(dirname(folder), 'skill_patch_history.jsonl');
    if (!job.libraries.has(family) && existsSync(history))
      job.libraries.set(family, await readFile(history, replayPatches));
  }
  for (const name of folders.some((folder) => dirname(folder) === join(root, '.')) ? [] : subfolders(root)) {
    const isRead = folders.some((folder) => folder.startsWith(join(root, name, '/')));
    if (!isRead)
      job.passedOver.push({ folder: name, deeper: (await trialsUnder(join(root, name), MAX_DEPTH)).length });
  }
  return job;
}

function replayPatches(text: string): string[][] {
  let files: string[] = [];
  return text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => {
      const { deleted, upserted } = check(PatchLine, JSON.parse(line)).applied;
      const kept = files.filter(
        (file) => !deleted.some((path) => `${file}/`.startsWith(`${path.replace(/\/$/, '')}/`)),
      );
      files = [...new Set([...kept, ...upserted])];
      return files;
    });
}
