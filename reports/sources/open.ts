import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError, messageOf } from '../../harness/errors.ts';
import { isFolder } from '../../harness/files/disk.ts';
import { hashValue } from '../../harness/hash.ts';
import { parseRecord } from '../../harness/store/reader.ts';
import { PASS_THRESHOLD } from '../../harness/task.ts';
import { RunResults } from '../results.ts';
import { summaryRows } from '../summary.ts';
import { folderSource } from './folder.ts';
import { Submission, submissionSource } from './submission.ts';

const MAX_FILE_BYTES = 256 * 2 ** 20;

/** Each path is a run folder, a published file, or a folder of those such as `results/`. */
export function openResults(paths: readonly string[]): RunResults[] {
  return paths.flatMap((path) => {
    if (!isFolder(path)) return openSubmission(path);
    if (existsSync(join(path, 'run.json'))) return new RunResults(folderSource(path));
    const folder = isFolder(join(path, 'runs')) ? join(path, 'runs') : path;
    const inside = readdirSync(folder)
      .sort()
      .map((name) => join(folder, name))
      .filter((each) => /[\\/][^.][^\\/]*\.json$/.test(each) || existsSync(join(each, 'run.json')));
    if (inside.length === 0)
      throw new InputError(`${path} is not a run folder, and holds no run or published file`);
    return openResults(inside);
  });
}

function openSubmission(path: string): RunResults {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error('it is larger than 256 MiB');
    const submission = parseRecord(Submission, new TextDecoder().decode(readFileSync(path)));
    const results = new RunResults(submissionSource(basename(path, '.json'), submission));
    verify(submission, results);
    return results;
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}`);
  }
}

export function scoresOf(results: RunResults): Submission['scores'] {
  return Object.fromEntries(
    summaryRows(results, 'method').map(({ method, comp, scored, planned }) => [
      method,
      { passed: Math.round(((comp ?? 0) * scored) / 100), scored, planned },
    ]),
  );
}

/** Submitted files come from strangers. This finds one that contradicts itself; it cannot find invented rows. */
function verify(submission: Submission, results: RunResults): void {
  for (const [key, { status, reward }] of Object.entries(submission.trials)) {
    const expected = reward === null ? 'error' : reward >= PASS_THRESHOLD ? 'passed' : 'failed';
    if (status !== expected) throw new Error(`trial ${key} is marked ${status}, but its reward is ${reward}`);
  }
  const { repeats } = submission.run.conditions;
  for (const { group, record } of results.methods.flatMap((method) => results.lineages(method))) {
    const attempts = record?.attempts ?? [];
    const planned = new Set(group.scored);
    const fits = attempts.every(
      ({ task, repeat, trial }) =>
        planned.has(task) && repeat >= 1 && repeat <= repeats && results.trial(trial).task === task,
    );
    const distinct =
      new Set(attempts.map(({ task, repeat }) => `${repeat} ${task}`)).size === attempts.length &&
      new Set(attempts.map(({ trial }) => trial)).size === attempts.length;
    const scored = attempts.filter(({ trial }) => results.trial(trial).status !== 'error').length;
    if (!fits || !distinct || (record?.status === 'complete' && scored !== planned.size * repeats)) {
      throw new Error(`the attempts of ${record?.method} in ${group.name} are not the planned ones`);
    }
  }
  if (hashValue(scoresOf(results)) !== hashValue(submission.scores))
    throw new Error('its scores are not those of its rows');
}
