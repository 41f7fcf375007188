// Trials a minute beside Harbor: the oracle agent on the same tasks and engine, each timed as a whole command.
// Needs Linux, `harbor` on the PATH, Docker with Compose, and the test image. Usage: [TASKS [KIND...]]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { filesIn, writeFiles } from '../support/disk.ts';
import { harborEnv } from '../support/harbor-env.ts';
import { lineServer } from '../support/services.ts';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const IMAGE = 'skillarena-bench-base';
// Harbor otherwise waits 10 s for each container to stop, which would flatter us.
execFileSync('docker', ['build', '-q', '-t', IMAGE, '-'], {
  input: 'FROM skillarena-test-base\nSTOPSIGNAL SIGKILL',
});

const SETTINGS = `version = "1.0"\n[environment]\ndocker_image = "${IMAGE}"\n`;
const STEPS = ['one', 'two', 'three'];
const work = (answer, source = `echo ${answer}`, folder = '') => ({
  [`${folder}instruction.md`]: `Write ${answer} to /tmp/answer.`,
  [`${folder}solution/solve.sh`]: `#!/bin/bash\n${source} > /tmp/answer`,
  [`${folder}tests/test.sh`]: `#!/bin/bash\n[ "$(cat /tmp/answer)" = ${answer} ] && echo 1 > /logs/verifier/reward.txt`,
});
const KINDS = {
  plain: (task) => work(task),
  compose: (task) => ({
    ...work(task, 'cat </dev/tcp/answers/80'),
    'environment/docker-compose.yaml': JSON.stringify({
      services: {
        main: { depends_on: { answers: { condition: 'service_healthy' } } },
        answers: lineServer(IMAGE, `echo ${task}`),
      },
    }),
  }),
  steps: (task) =>
    Object.assign(
      { 'task.toml': SETTINGS + STEPS.map((name) => `[[steps]]\nname = "${name}"\n`).join('') },
      ...STEPS.map((name) => work(`${name}-${task}`, undefined, `steps/${name}/`)),
    ),
};
const [count = '24', ...named] = process.argv.slice(2);
const TASKS = Number(count);
const cwd = mkdtempSync(join(tmpdir(), 'skillarena-bench-'));

/** Linux's count, in hundredths of a second, for the commands that have ended. The engine's own work is not in it. */
function cpuSeconds() {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ').slice(13);
  return (Number(user) + Number(system)) / 100;
}
function measure(program, command, countPassed, expected = TASKS) {
  const [started, spent] = [performance.now(), cpuSeconds()];
  execFileSync(program, command.split(' '), { cwd, env: harborEnv(cwd), stdio: 'pipe' });
  const minutes = (performance.now() - started) / 60_000;
  if (countPassed() !== expected) throw new Error(`${program} did not pass every task; see ${cwd}`);
  return { perMinute: +(TASKS / minutes).toFixed(1), cpu: +((cpuSeconds() - spent) / TASKS).toFixed(2) };
}
const countIn = (folder, name, text) => () =>
  filesIn(join(cwd, folder)).filter((path) => name.test(path) && readFileSync(path, 'utf8').includes(text))
    .length;

const rows = (named.length > 0 ? named : Object.keys(KINDS)).flatMap((kind) => {
  for (let task = 0; task < TASKS; task++) {
    const files = { 'task.toml': SETTINGS, 'environment/Dockerfile': `FROM ${IMAGE}`, ...KINDS[kind](task) };
    writeFiles(join(cwd, kind, `task-${task}`), files);
  }
  return [1, 4].map((concurrency) => {
    const [jobs, out] = [`jobs-${kind}-${concurrency}`, `run-${kind}-${concurrency}`];
    const harbor = measure(
      'harbor',
      `run -p ${kind} -a oracle -n ${concurrency} -o ${jobs}`,
      countIn(jobs, /reward\.txt$/, '1'),
      TASKS * (kind === 'steps' ? STEPS.length : 1),
    );
    const ours = measure(
      process.execPath,
      `${MAIN} run --benchmark harbor:${kind} --agent oracle --method vanilla --concurrency ${concurrency} --out ${out}`,
      countIn(`${out}/trials`, /\.json$/, '"status":"passed"'),
    );
    const ratio = +(ours.perMinute / harbor.perMinute).toFixed(1);
    const cpu = { 'harbor CPU s a trial': harbor.cpu, 'our CPU s a trial': ours.cpu };
    return { kind, concurrency, harbor: harbor.perMinute, ours: ours.perMinute, ratio, ...cpu };
  });
});
console.table(rows);
rmSync(cwd, { recursive: true });
