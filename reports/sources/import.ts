import { InputError } from '../../harness/errors.ts';
import { hashValue } from '../../harness/hash.ts';
import { skillOf } from '../../harness/library/skill.ts';
import { costOf, type Price } from '../../harness/models/usage.ts';
import { byCodeUnit, groupBy } from '../../harness/order.ts';
import { lineageKey } from '../../harness/store/reader.ts';
import { type Ending, FORMAT, type LineageRecord, type RunRecord } from '../../harness/store/records.ts';
import { statusOf } from '../../harness/task.ts';
import { plural } from '../../harness/text.ts';
import { version } from '../../harness/version.ts';
import { scoresOf } from '../metrics.ts';
import { RunResults } from '../results.ts';
import type { Job, JobTrial } from './harbor-jobs.ts';
import type { TrialFacts } from './source.ts';
import { type Submission, submissionSource } from './submission.ts';

export interface ImportOptions {
  benchmark?: string | undefined;
  method?: string | undefined;
  price?: Price | undefined;
}

const SEED = 1;
const UNKNOWN_LIBRARY = hashValue('unknown');
const ENDINGS = new Map<unknown, Ending>([
  ['AgentTimeoutError', 'timeout'],
  ['ContextWindowExceededError', 'context_full'],
  ['ContextLengthExceededError', 'context_full'],
  ['OutputTokenExceededError', 'output_limit'],
  ['OutputLengthExceededError', 'output_limit'],
]);
const idOf = ({ family, result }: JobTrial): string => `${family}/${result.task_name}`;

function factsOf(trial: JobTrial, price: Price | undefined): TrialFacts {
  const {
    verifier_result: verifier,
    agent_result: agent,
    exception_info: exception,
    started_at: from,
    finished_at: to,
  } = trial.result;
  const rewards = Object.values(verifier?.rewards ?? {});
  const given = verifier?.rewards?.reward ?? (rewards.length === 1 ? (rewards[0] as number) : null);
  const reward = trial.result.reward_valid === false ? null : given;
  const lack =
    given === null && rewards.length > 0 ? 'several rewards, and none named "reward"' : 'no reward';
  const [prompt, cacheRead, output] = [
    agent?.n_input_tokens,
    agent?.n_cache_tokens ?? 0,
    agent?.n_output_tokens,
  ];
  // Harbor's input count includes the cached tokens.
  const tokens =
    prompt != null && output != null && prompt >= cacheRead
      ? { input: prompt - cacheRead, cacheRead, cacheWrite: 0, output }
      : null;
  const seconds = (Date.parse(to ?? '') - Date.parse(from ?? '')) / 1000;
  return {
    task: idOf(trial),
    status: statusOf(reward),
    reward,
    soft: null,
    ending: ENDINGS.get(exception?.exception_type) ?? null,
    error: reward === null ? (exception?.exception_type ?? lack) : null,
    library: UNKNOWN_LIBRARY,
    turns: trial.turns,
    tokens,
    costUsd: price ? costOf([tokens], price) : (agent?.cost_usd ?? null),
    durationSec: seconds >= 0 ? seconds : null,
    usedSkill: null,
  };
}

function only(what: string, values: readonly (string | null | undefined)[]): string | undefined {
  const distinct = [...new Set(values.filter((value) => value != null))];
  if (distinct.length > 1)
    throw new InputError(`it mixes ${what}s (${distinct.join(', ')}); import each one's job on its own`);
  return distinct[0];
}

/** Attempts under one name count as repeats, so each must be a sample of its own, of one task. */
function requireRepeats(trials: readonly JobTrial[], attempts: Map<string, JobTrial[]>): void {
  for (const [id, [first, copy]] of groupBy(trials, ({ result }) => result.id)) {
    if (id != null && copy)
      throw new InputError(`${first?.folder} and ${copy.folder} are copies of one trial`);
  }
  for (const [id, same] of attempts) {
    const [first, other] = groupBy(
      same,
      ({ family, result }) => `${family}\n${result.task_checksum ?? ''}`,
    ).values();
    if (other)
      throw new InputError(
        `${first?.[0]?.folder} and ${other[0]?.folder} ran different tasks under the name ${id}`,
      );
  }
}

function runOf(job: Job, name: string, attempts: Map<string, JobTrial[]>, options: ImportOptions): RunRecord {
  const results = job.trials.map(({ result }) => result);
  const agent =
    only(
      'agent',
      results.map((result) => result.agent_info?.name),
    ) ?? 'unknown';
  const id = only(
    'model',
    results.map((result) => result.config?.agent?.model_name ?? result.agent_info?.model_info?.name),
  );
  const model = { id: id ?? 'unknown', endpoint: null, simulated: false, settings: {} };
  const tasks = [...attempts].map(([id, [first]]) => {
    const { family, result } = first as JobTrial;
    return { id, family, name: result.task_name, hash: hashValue(result.task_checksum ?? id) };
  });
  const evolved = job.libraries.size > 0;
  const method = options.method ?? (evolved ? 'skillflow' : 'vanilla');
  return {
    format: FORMAT,
    skillarena: version,
    conditions: {
      benchmark: {
        name: options.benchmark ?? (evolved ? 'skillflow' : name),
        revision: null,
        restricted: false,
      },
      protocol: 'lifelong',
      split: null,
      scoring: 'default',
      agent: {
        name: agent,
        version: [...new Set(results.map((result) => result.agent_info?.version ?? 'unknown'))]
          .sort()
          .join(', '),
        settings: {},
      },
      model: id ? model : null,
      optimizer: model,
      sandbox: 'harbor',
      imageOverrides: {},
      baseImages: {},
      library: hashValue([]),
      feedback: 'reference',
      repeats: [...attempts.values()].reduce((most, same) => Math.max(most, same.length), 0),
      budget: { trials: null, costUsd: null },
      tasks,
      groups: [...groupBy(tasks, ({ family }) => family)].map(([family, members]) => ({
        name: family,
        training: [],
        validation: [],
        scored: members.map((task) => task.id),
      })),
    },
    prices: { agent: options.price ?? null, optimizer: null },
    methods: [{ label: method, name: method, options: {}, revision: 'imported', seeds: [SEED] }],
  };
}

export function importJob(job: Job, name: string, options: ImportOptions): Submission {
  if (job.trials.length === 0)
    throw new InputError('no trial found; a trial is a folder with a result.json, one or two levels down');
  const start = ({ result }: JobTrial): string => result.started_at ?? '';
  const inOrder = job.trials.toSorted(
    (a, b) =>
      byCodeUnit(a.family, b.family) ||
      Date.parse(start(a)) - Date.parse(start(b)) ||
      byCodeUnit(start(a), start(b)),
  );
  const attempts = groupBy(inOrder, idOf);
  requireRepeats(inOrder, attempts);
  const run = runOf(job, name, attempts, options);
  const remarks = job.passedOver.map(({ folder, deeper }) => {
    return `${folder} has no trial in the job's layout and is not counted${deeper > 0 ? `; --nested would read ${plural(deeper, 'result')} deeper in it` : ''}.`;
  });
  const submission: Submission = {
    ...{
      format: FORMAT,
      imported: true,
      remarks,
      scores: {},
      run,
      lineages: {},
      trials: {},
      callCosts: {},
      blobs: {},
      trajectories: {},
    },
    libraries: { [UNKNOWN_LIBRARY]: { skills: null } },
  };
  const [method] = run.methods as [RunRecord['methods'][number]];
  for (const group of run.conditions.groups) {
    const made = group.scored.flatMap((task) =>
      (attempts.get(task) ?? []).map((trial, index) => {
        const key = hashValue([task, index]);
        submission.trials[key] = factsOf(trial, options.price);
        return { task, repeat: index + 1, trial: key };
      }),
    );
    const history = job.libraries.get(group.name);
    const libraries = history || method.name === 'vanilla' ? [[], ...(history ?? [])] : undefined;
    for (const files of libraries ?? [])
      submission.libraries[hashValue(files)] = { skills: files.flatMap((path) => skillOf(path) ?? []) };
    const hashes = libraries?.map(hashValue) ?? [UNKNOWN_LIBRARY];
    const complete =
      made.filter(({ trial }) => submission.trials[trial]?.status !== 'error').length ===
      group.scored.length * run.conditions.repeats;
    const reason =
      job.gaps.get(group.name) ?? (complete ? null : 'some attempts are missing or have no reward');
    submission.lineages[lineageKey(method, SEED, group.name)] = {
      ...{
        format: FORMAT,
        method: method.label,
        seed: SEED,
        group: group.name,
        attempts: made,
        refusals: [],
        notes: [],
        outOfBudget: false,
      },
      status: reason ? 'incomplete' : 'complete',
      reason,
      evolution: { trials: [], calls: [] },
      versions: hashes.map(versionOf),
      deployed: hashes.map((_, step) => ({ step, version: step + 1 })),
    };
  }
  return { ...submission, scores: scoresOf(new RunResults(submissionSource(name, name, submission))) };
}

function versionOf(library: string, step: number): LineageRecord['versions'][number] {
  const verdict = step === 0 ? 'initial' : 'accepted';
  return {
    id: step + 1,
    parent: step || null,
    library,
    step,
    role: 'trunk',
    verdict,
    validation: [],
    parentValidation: [],
    note: '',
  };
}
