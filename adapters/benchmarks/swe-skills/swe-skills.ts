import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import Type, { type Static } from 'typebox';
import { InputError, located } from '../../../harness/errors.ts';
import { requireFolder, subfolders } from '../../../harness/files/disk.ts';
import { readText } from '../../../harness/files/read.ts';
import { treeOf } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import { loadLibrary } from '../../../harness/library/load.ts';
import { memo } from '../../../harness/memo.ts';
import type { Environment } from '../../../harness/sandbox.ts';
import type { BenchmarkSource, Scoring, Task, TaskEntry, TaskRef } from '../../../harness/task.ts';
import { shellQuote } from '../../../harness/text.ts';
import { pathWithin } from '../paths.ts';
import { readConfig, type SkillConfig } from './config.ts';
import { sweGrader, USER } from './grader.ts';

const Options = Type.Object({
  skills: Type.Enum(['own', 'all'], {
    default: 'own',
    description: "A task's library: its own skill, or all 49",
  }),
  build: Type.Enum(['gate', 'record', 'skip'], {
    default: 'gate',
    description: 'Whether the build check counts, is only recorded, or is not run',
  }),
  repositories: Type.Boolean({
    default: true,
    description: 'If false, tasks start in an empty folder: an approximation',
  }),
});
type Options = Static<typeof Options>;

const PREAMBLE =
  'Make the changes below directly in the files of the working folder. Ask nothing, write no plan first, and end with a short summary.';
const HELPER = '_dependency_utils.py';
const testFileOf = ({ id }: SkillConfig): string => `test_${id.replaceAll('-', '_')}.py`;

export const sweSkills: BenchmarkSource<Options> = {
  summary: 'SWE-Skills-Bench, 49 skills with 10 tasks each, from your checkout: swe-skills:DIR',
  options: Options,
  async open({ path: root, options, scoring, notify }) {
    if (!root) throw new InputError('say where your checkout is: --benchmark swe-skills:DIR');
    requireFolder(root);
    const configPath = join(root, 'config', 'benchmark_config.yaml');
    const text = await readText(configPath);
    const skills = await located(configPath, () => readConfig(text));
    requireFolder(join(root, 'tasks'));
    const batches = subfolders(join(root, 'tasks'))
      .filter((name) => /^batch\d+$/.test(name))
      .sort((a, b) => Number(a.slice(5)) - Number(b.slice(5)));
    const all = skills.flatMap((skill) =>
      batches
        .filter((batch) => existsSync(join(root, 'tasks', batch, `${skill.id}.md`)))
        .map((batch) => ({ skill, batch })),
    );
    const untested = new Set(
      all.filter(({ skill, batch }) => !existsSync(join(root, 'tests', batch, testFileOf(skill)))),
    );
    const missing = [...untested].map(({ skill, batch }) => `${skill.id}/${batch}`).join(', ');
    notify(
      `${skills.length} skills and ${all.length} tasks.${missing && ` Left out for want of a test file: ${missing}.`}`,
    );

    const environments = new Map<SkillConfig, Environment>();
    const entries = all
      .filter((task) => !untested.has(task))
      .map(
        ({ skill, batch }): TaskEntry => ({
          family: skill.id,
          name: batch,
          load: () =>
            taskOf(
              root,
              skill,
              batch,
              memo(environments, skill, () => environmentOf(skill, options, scoring)),
              { ...options, scoring },
            ),
        }),
      );
    const departures = [
      options.skills === 'all' && 'all skills',
      !options.repositories && 'no repositories',
      options.build !== 'gate' && 'build not counted',
    ].filter(Boolean);
    const name = departures.length > 0 ? `swe-skills (${departures.join(', ')})` : 'swe-skills';
    return { name, protocol: 'crossfold', entries, library: await loadLibrary(join(root, 'skills')) };
  },
};

/** One image for each skill: its base, with the pinned repository where the tests expect it. */
function environmentOf(
  { repo: { url, commit }, environment }: SkillConfig,
  options: Options,
  scoring: Scoring,
): Environment {
  if (url && !/^[0-9a-f]{40}$/.test(commit ?? ''))
    throw new InputError(`its repository ${url} is not pinned to a commit`);
  const workdir = url ? `/workspace/${posix.basename(url, '.git')}` : '/workspace';
  const fetch = `git init -q . && git fetch -q --depth 1 -- ${shellQuote(url ?? '')} ${commit} && git checkout -q FETCH_HEAD && find . -name .claude -prune -exec rm -rf {} +`;
  const steps = [
    `{ id ${USER} || useradd -m ${USER}; }`,
    `mkdir -p ${shellQuote(workdir)} && cd ${shellQuote(workdir)}`,
    ...(url && options.repositories ? [fetch] : []),
    `chown -R ${USER} /workspace`,
  ];
  // The official runner reads only the second `limits`, and so gives every container these.
  const { cpus, memory } = scoring === 'reference' ? { cpus: 4, memory: '16g' } : environment.limits;
  return {
    needs: 'container',
    image: {
      dockerfile: `FROM ${environment.base_image}\nUSER root\nRUN ${JSON.stringify(['sh', '-c', steps.join(' && ')])}\n`,
      context: new Map(),
    },
    files: new Map(),
    workdir,
    env: {},
    network: true,
    cpus: Number(cpus),
    memoryMb: Number.parseFloat(memory) * (/g$/i.test(memory) ? 1024 : 1),
    buildTimeoutSec: 3600,
  };
}

async function taskOf(
  root: string,
  skill: SkillConfig,
  batch: string,
  environment: Environment,
  options: Options & { scoring: Scoring },
): Promise<Omit<Task, keyof TaskRef>> {
  const checks = (skill.environment.evaluation ?? skill.evaluation ?? []).filter(({ enabled }) => enabled);
  const unknown = checks.find(({ method }) => !['build_check', 'unit_test'].includes(method));
  if (unknown)
    throw new InputError(`it uses the check "${unknown.method}", which SkillArena does not support`);
  const [build, tests] = ['build_check', 'unit_test'].map(
    (name) => checks.find(({ method }) => method === name)?.params,
  );
  if (!tests) throw new InputError('it has no unit_test check');
  const testFile = testFileOf(skill);
  const names = [testFile, HELPER].filter((name) => existsSync(join(root, 'tests', batch, name)));
  const files = await Promise.all(
    names.map(async (name) => [name, await readText(pathWithin(root, 'tests', batch, name))]),
  );
  const instruction = `${PREAMBLE}\n\n${(await readText(pathWithin(root, 'tasks', batch, `${skill.id}.md`))).trim()}`;
  return {
    hash: hashValue(instruction),
    instruction,
    environment,
    agent: {
      timeoutSec: options.scoring === 'reference' ? 1800 : skill.environment.limits.total_timeout_sec,
      user: USER,
      keepProcesses: [],
    },
    grader: await sweGrader(treeOf(Object.fromEntries(files)), {
      testFile,
      tests,
      build: options.build === 'skip' ? undefined : build,
      buildCounts: options.build === 'gate',
    }),
    skills: options.skills === 'own' ? [skill.id] : undefined,
  };
}
