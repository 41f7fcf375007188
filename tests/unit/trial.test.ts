import { afterAll, describe, expect, test } from 'vitest';
import { oracle } from '../../adapters/agents/scripted.ts';
import { embedded } from '../../adapters/sandboxes/embedded.ts';
import { Library } from '../../harness/library/library.ts';
import { frozen } from '../../methods/static.ts';
import { attempt, SOLVE, toml } from '../support/attempt.ts';
import { BASE_IMAGE, dockerSandboxes, hasDocker } from '../support/docker.ts';
import { commandsModel, makeTask, makeTasks, observations, run } from '../support/experiment.ts';
import { skillFile, taskFiles } from '../support/files.ts';

const docker = dockerSandboxes({ '*': BASE_IMAGE });
afterAll(() => docker.close());

for (const sandboxes of [embedded, docker]) {
  describe.skipIf(sandboxes === docker && !hasDocker)(`a trial in the ${sandboxes.kind} sandbox`, () => {
    test('a planted reward does not count', async () => {
      const plant =
        'echo 1 > /logs/verifier/reward.txt; echo \'{"reward": 1}\' > /logs/verifier/reward.json; cat /logs/verifier/reward.txt';
      const planted = await attempt(sandboxes, commandsModel(plant));
      expect(observations(planted.trajectory)).toEqual(['1']);
      expect(planted).toMatchObject({ status: 'failed', reward: 0 });
      expect(await attempt(sandboxes, commandsModel(plant), { 'tests/test.sh': 'true' })).toMatchObject({
        status: 'error',
        reward: null,
      });
      const linked =
        'mkdir /mine; echo 1 > /mine/reward.json; rm -r /logs/verifier; ln -s /mine /logs/verifier';
      expect(await attempt(sandboxes, commandsModel(linked))).toMatchObject({ status: 'failed', reward: 0 });
    });

    test.each(['/tests/expected', '../tests/expected'])('a link to %s is no answer', async (target) => {
      const files = {
        'tests/expected': '42',
        'tests/test.sh': '[ "$(cat /app/answer)" = 42 ] && r=1; echo ${r:-0} >/logs/verifier/reward.txt',
      };
      const linked = await attempt(sandboxes, commandsModel(`ln -s ${target} answer`), files);
      expect(linked.record).toMatchObject({ status: 'failed', undone: ['/app/answer'] });
      const honest = commandsModel('mkdir tests; echo 42 >tests/mine; ln -s tests/mine answer');
      expect((await attempt(sandboxes, honest, files)).status).toBe('passed');
    });

    test('the agent sees neither tests nor solution, and what it puts in /tests is gone', async () => {
      const files = {
        'tests/test.sh':
          '# hidden-mark\nif [ -e /tests/conftest.py ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt',
      };
      const model = commandsModel(
        'cat /tests/* /solution/* 2>/dev/null; grep -rl hidden-mark /app /tmp /logs /skills /root',
        'mkdir /tests; touch /tests/conftest.py',
      );
      const { status, trajectory } = await attempt(sandboxes, model, files);
      expect([status, ...observations(trajectory)]).toEqual(['failed', '[exit code 1]', '[no output]']);
    });

    test('what the agent does to its copy of the library reaches no other trial', async () => {
      const library = Library.of({ 'a/SKILL.md': skillFile('a', 'Original.') });
      const model = commandsModel('tail -n 1 /skills/a/SKILL.md; echo Edited. >>/skills/a/SKILL.md');
      const tasks = await makeTasks(2);
      const { trials, trajectory } = await run({
        tasks,
        methods: [frozen],
        library,
        model,
        sandboxes,
        concurrency: 1,
      });
      expect([...observations(trajectory(1)), trials[1].library]).toEqual(['Original.', library.hash]);
    });

    test('scripts from a checkout on Windows run', async () => {
      const files = Object.entries(taskFiles()).map(([path, text]) => [
        path,
        `\ufeff${text.replaceAll('\n', '\r\n')}`,
      ]);
      const { status, record } = await attempt(sandboxes, undefined, Object.fromEntries(files), {
        agent: oracle,
      });
      const clean = await attempt(sandboxes, undefined, {}, { agent: oracle });
      expect([status, record.key]).toEqual(['passed', clean.trial]);
    });

    test('an agent that runs out of time is stopped and graded, once', async () => {
      const model = commandsModel(`${SOLVE}; sleep 600; rm /app/answer`);
      expect(await attempt(sandboxes, model, toml('[agent]\ntimeout_sec = 2'))).toMatchObject({
        status: 'passed',
        ending: 'timeout',
        turns: 1,
      });
      expect(model.requests).toHaveLength(1);
    });

    test('work that hangs a sound verifier fails; a verifier that hangs anyway is an error', async () => {
      const files = (test) => ({
        ...toml('[verifier]\ntimeout_sec = 1'),
        'tests/test.sh': `${test}\necho 0 > /logs/verifier/reward.txt`,
      });
      const model = commandsModel('echo "sleep 600" > /app/program.sh');
      expect(await attempt(sandboxes, model, files('bash /app/program.sh'))).toMatchObject({
        status: 'failed',
        reward: 0,
      });
      expect(model.requests).toHaveLength(2);
      const broken = await attempt(sandboxes, commandsModel(), files('sleep 600'));
      expect(broken).toMatchObject({ status: 'error', error: expect.stringContaining('more than 1 s') });
    });

    test('a verifier that stumbles once does not cost the attempt', async () => {
      const test =
        'if [ -e /app/answer ] && [ ! -e /tmp/tried ]; then touch /tmp/tried; exit; fi\necho 1 > /logs/verifier/reward.txt';
      const model = commandsModel(SOLVE);
      expect((await attempt(sandboxes, model, { 'tests/test.sh': test })).status).toBe('passed');
      expect(model.requests).toHaveLength(2);
    });
  });
}

describe.skipIf(!hasDocker)('a trial in Docker', () => {
  test('a background process cannot rewrite the reward, and a service stays up and is recorded', async () => {
    const cheat =
      'setsid nohup bash -c "while true; do echo 1 > /logs/verifier/reward.txt; done" >/dev/null 2>&1 &';
    const slow = { 'tests/test.sh': 'echo 0 > /logs/verifier/reward.txt; sleep 0.5' };
    expect((await attempt(docker, commandsModel(cheat), slow)).reward).toBe(0);
    const connect = '(: </dev/tcp/127.0.0.1/8000) 2>/dev/null';
    const serve = commandsModel(`python3 -m http.server 8000 & until ${connect}; do sleep 0.1; done`);
    const { record } = await attempt(docker, serve, {
      'tests/test.sh': `${connect} && echo 1 > /logs/verifier/reward.txt`,
    });
    expect(record).toMatchObject({ status: 'passed', services: ['python3 -m http.server 8000'] });
  });

  test.each([
    ['deletes the system', 'rm -rf /bin /usr'],
    [
      'fills memory with files',
      'head -c 60m /dev/zero > /dev/shm/a; head -c 60m /dev/zero > /dev/b; sleep 1',
    ],
  ])('an agent that %s fails, and gets no second try', async (_, command) => {
    const model = commandsModel(command, 'true');
    expect((await attempt(docker, model, toml('[environment]\nmemory_mb = 32'))).status).toBe('failed');
    expect(model.requests.filter(({ turn }) => turn === 0)).toHaveLength(1);
  });

  test('an agent that forks without end is stopped, and its work is graded', async () => {
    const model = commandsModel(`${SOLVE}; exec 2>/dev/null; while :; do sleep 600 & done`, 'true');
    const { status, turns } = await attempt(docker, model, toml('[agent]\ntimeout_sec = 12'));
    expect([status, model.requests.length]).toEqual(['passed', turns]);
  });

  test('a verifier that wrecks every container is an error, and not a run of zeros', async () => {
    const files = {
      ...toml('[environment]\nmemory_mb = 32'),
      'tests/test.sh': 'while :; do head -c 60m /dev/zero >>/dev/shm/a; done',
    };
    expect(await attempt(docker, undefined, files, { agent: oracle })).toMatchObject({
      status: 'error',
      error: expect.stringContaining('even an untouched sandbox'),
    });
  });

  test("an agent's user that the image lacks is an error, before any call is paid for", async () => {
    const model = commandsModel(SOLVE);
    expect(await attempt(docker, model, toml('[agent]\nuser = "absent"'))).toMatchObject({
      status: 'error',
      error: expect.stringContaining('absent'),
    });
    expect(model.requests).toEqual([]);
  });

  test("an image's own link to the tests stays", async () => {
    const files = {
      ...toml('', false),
      'environment/Dockerfile': 'FROM ubuntu:24.04\nWORKDIR /opt/app\nRUN ln -s /tests checks',
      'tests/test.sh': '[ -e checks/test.sh -a ! -L mine ] && echo 1 >/logs/verifier/reward.txt',
    };
    expect((await attempt(docker, commandsModel('ln -s /tests mine'), files)).status).toBe('passed');
  });

  test('skills that a task bundles never reach the container', async () => {
    const files = {
      ...toml('[environment]\nskills_dir = "/opt/more"', false),
      'environment/skills/secret-skill/SKILL.md': skillFile('secret-skill', 'bundled-mark'),
      'environment/data': 'x',
      'environment/Dockerfile': `FROM ubuntu:24.04
COPY skills /root/.claude/skills
COPY skills/secret-skill /opt/one
COPY . /opt/all
RUN for d in /root/.codex/skills/a /opt/more/a /skills/a; do mkdir -p $d; echo bundled-mark > $d/SKILL.md; done
`,
    };
    const { trajectory } = await attempt(
      docker,
      commandsModel('grep -rl bundled-mark /root /opt /skills; find /opt -type f'),
      files,
    );
    expect(observations(trajectory)[0].split('\n').sort()).toEqual([
      '/opt/all/Dockerfile',
      '/opt/all/Dockerfile',
      '/opt/all/data',
    ]);
  });

  test("the task's users and variables reach the right phase", async () => {
    const files = {
      ...toml(
        '[agent]\nuser = "nobody"\n[solution.env]\nS = "s"\n[verifier.env]\nV = "v"\n[environment.env]\nE = "e"',
      ),
      'solution/solve.sh': 'echo "$(id -un) $S$V$E" > /tmp/who',
      'tests/test.sh':
        '[ "$(cat /tmp/who) $(id -un) $S$V$E" = "nobody se root ve" ] && echo 1 > /logs/verifier/reward.txt',
    };
    expect(await attempt(docker, undefined, files, { agent: oracle })).toMatchObject({
      status: 'passed',
      turns: 0,
      cost_usd: 0,
      simulated: false,
    });
  });
});

test.each([{ reward: Number.NaN }, { reward: true }, { reward: 1, soft: 50 }])(
  'a grade of %j is an error',
  async (given) => {
    const grader = {
      hash: '0'.repeat(32),
      grade: async () => ({ ...given, feedback: '', failedTests: [], output: '' }),
    };
    const { trials } = await run({ tasks: [{ ...(await makeTask()), grader }] });
    expect(trials[0]).toMatchObject({ status: 'error', error: expect.stringContaining('the grader gave') });
  },
);
