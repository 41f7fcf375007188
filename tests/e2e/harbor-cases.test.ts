// Every case's rewards in SkillArena and, with `npm run test:harbor`, in Harbor. That needs `harbor` 0.26 on the
// PATH, and a Docker that Compose can build with. CASES=PATTERN picks some.
import { execFile, execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { groupBy } from '../../harness/order.ts';
import { BASE_IMAGE, docker, hasDocker } from '../support/docker.ts';
import { filesIn, writeFiles } from '../support/files.ts';
import { commitAll } from '../support/git.ts';
import { IMAGE } from '../support/harbor-cases/case.ts';
import { COMPOSE, NETWORKS, OUTSIDE_HOST, OUTSIDE_PORT } from '../support/harbor-cases/services.ts';
import { ENVIRONMENTS, REWARDS, VERIFIERS } from '../support/harbor-cases/single.ts';
import { STEPS } from '../support/harbor-cases/steps.ts';
import { harborEnv } from '../support/harbor-env.ts';
import { startOutside } from '../support/outside.ts';

const MAIN = new URL('../../dist/cli/main.js', import.meta.url).pathname;
const AGENTS = ['oracle', 'nop'];
const HOUR = 3_600_000;
const { ApiVersion = 0 } = hasDocker ? await docker.version() : {};
const CASES = Object.entries({ ...ENVIRONMENTS, ...VERIFIERS, ...REWARDS, ...STEPS, ...COMPOSE, ...NETWORKS })
  .map(([name, each]) => ({ name, ...each }))
  // Here-documents came with Docker 23.
  .filter(({ name }) => name !== 'buildkit-syntax' || Number(ApiVersion) >= 1.42)
  .filter(({ name }) => name.match(process.env.CASES ?? ''));

/** To stay quick, the run without Harbor leaves out most of the trials that should score 0 for no work. */
const isTried = (agent, { nop }) => agent === 'oracle' || nop !== 0 || Boolean(process.env.HARBOR);

const cwd = mkdtempSync(join(tmpdir(), 'skillarena-cases-'));
afterAll(() => rmSync(cwd, { recursive: true }));
const env = harborEnv(cwd);

const outside = hasDocker ? await startOutside() : undefined;
afterAll(() => outside?.stop());

function writeCase(folder, files) {
  const filled = Object.entries(files).map(([path, text]) => [
    path,
    text?.replaceAll(OUTSIDE_HOST, outside.host).replaceAll(OUTSIDE_PORT, outside.port),
  ]);
  writeFiles(join(cwd, folder), Object.fromEntries(filled));
}

/** A trial that ends in an error sets the exit code, and some cases are meant to. */
async function call(program, args) {
  const { code = 0, stderr } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => error);
  expect([0, 1], stderr).toContain(code);
  return stderr;
}
const jsonIn = (folder, pattern) =>
  filesIn(join(cwd, folder))
    .filter((path) => pattern.test(path))
    .map((path) => JSON.parse(readFileSync(path, 'utf8')));

/** By case and agent: `{ rewards, error }`. */
const resultsOf = () => Object.fromEntries(CASES.map(({ name }) => [name, {}]));

function expectRewards(results, expected) {
  for (const agent of AGENTS.filter((each) => isTried(each, expected))) {
    const { rewards, error } = results[agent];
    const wanted = typeof expected[agent] === 'number' ? { reward: expected[agent] } : expected[agent];
    if (wanted instanceof RegExp) expect([rewards, error]).toEqual([null, expect.stringMatching(wanted)]);
    else expect(rewards, `${agent}: ${error}`).toEqual(wanted);
  }
}

describe.skipIf(!hasDocker)('SkillArena, given the cases as a git repository,', () => {
  const results = resultsOf();
  beforeAll(async () => {
    const options = [...new Set(CASES.map(({ option }) => option))];
    for (const { name, files, option } of CASES)
      writeCase(`repository/${options.indexOf(option)}/${name}/task`, files);
    const address = `file://${cwd}/repository#${commitAll(join(cwd, 'repository'))}`;
    for (const [index, option] of options.entries()) {
      for (const agent of AGENTS) {
        const out = `${agent}-${index}`;
        const tried = CASES.filter((each) => each.option === option && isTried(agent, each));
        if (tried.length === 0) continue;
        await call(process.execPath, [
          ...[MAIN, 'run', `--benchmark=harbor:${address}:${index}`, `--agent=${agent}`, '--method=vanilla'],
          ...['--sandbox=docker', `--image-override=*=${BASE_IMAGE}`, '--concurrency=4', `--out=${out}`],
          ...tried.map(({ name }) => `--family=${name}`),
          ...(option ? [`--benchmark-option=${option}`] : []),
        ]);
        for (const { inputs, reward, rewards = reward === null ? null : { reward }, error } of jsonIn(
          out,
          /\/trials\/.*\.json$/,
        ))
          results[dirname(inputs.task)][agent] = { rewards, error };
      }
    }
  }, HOUR);

  test.each(CASES)('grades $name', ({ name, ...expected }) => expectRewards(results[name], expected));
});

describe.runIf(process.env.HARBOR)('Harbor', () => {
  const complaints = {};
  const results = resultsOf();
  beforeAll(async () => {
    execFileSync('docker', ['build', '--quiet', `--tag=${IMAGE}`, '-'], {
      env,
      input: `FROM ${BASE_IMAGE}\nSTOPSIGNAL SIGKILL`,
    });
    // Harbor ends a whole job on a task that its engine cannot provide for, so each of those has a job of its own.
    const jobOf = ({ name, needsPull, harborFlags }) => (needsPull || harborFlags ? name : 'most');
    for (const each of CASES) writeCase(`tasks/${jobOf(each)}/${each.name}`, each.harborFiles ?? each.files);
    for (const agent of AGENTS) {
      for (const [job, [{ harborFlags = [] }]] of groupBy(CASES, jobOf)) {
        const flags = [
          '-p',
          `tasks/${job}`,
          '-a',
          agent,
          '-n',
          '3',
          '-o',
          `jobs-${agent}`,
          '--yes',
          ...harborFlags,
        ];
        complaints[job] = await call('harbor', ['run', ...flags]);
      }
      for (const trial of jsonIn(`jobs-${agent}`, /__[^/]+\/result\.json$/)) {
        if (!trial.task_name) continue;
        const error = trial.exception_info?.exception_message;
        results[basename(trial.task_name)][agent] = {
          rewards: trial.verifier_result?.rewards ?? null,
          error,
        };
      }
    }
  }, HOUR);

  test.for(CASES.filter(({ harbor }) => !harbor))(
    'agrees on $name',
    ({ name, needsPull, ...expected }, { skip }) => {
      const isRefused = /ValueError: .*network/.test(complaints[name]) && !results[name].oracle;
      skip(Boolean(needsPull) && isRefused, 'Harbor cannot enforce a network policy on this engine');
      expectRewards(results[name], expected);
    },
  );

  test.for(CASES.filter(({ harbor }) => harbor))(
    'differs on $name: $harbor.why',
    ({ name, harbor, ...ours }) => expectRewards(results[name], { ...ours, ...harbor }),
  );
});
