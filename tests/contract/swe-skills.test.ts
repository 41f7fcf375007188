import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { crossfold } from '../../harness/protocols/crossfold.ts';
import { frozen } from '../../methods/static.ts';
import { open } from '../support/benchmark.ts';
import { BASE_IMAGE, dockerSandboxes, hasDocker } from '../support/docker.ts';
import { commandsModel, run } from '../support/experiment.ts';
import { scratch, skillFile } from '../support/files.ts';

const COMMIT = 'a'.repeat(40);
const entry = (id) => `  - id: "${id}"
    repo: { url: "file:///origin/demo.git", commit: "${COMMIT}" }
    environment:
      base_image: "example/python"
      limits: { cpus: "2", memory: "1g" }
      env_vars: {}
      limits: { max_iterations: 1, total_timeout_sec: 60 }
      evaluation:
        - { level: L1, method: build_check, enabled: true, params: { build_command: "test ! -e broken" } }
        - { level: L2, method: unit_test, enabled: true, params: { min_pass_rate: 1.0, timeout: 60 } }
`;
const TESTS = `import os, pytest
def test_made(): assert os.path.exists('/workspace/demo/made')
def test_optional():
    if not os.path.exists('/workspace/demo/optional'): pytest.skip('absent')
`;
const checkout = (changes = {}) =>
  scratch({
    'config/benchmark_config.yaml': `\ufeffskills:\n${entry('my-skill')}${entry('other')}`.replaceAll(
      '\n',
      '\r\n',
    ),
    ...Object.fromEntries(['my-skill', 'other'].map((id) => [`skills/${id}/SKILL.md`, skillFile(id, 'x')])),
    ...Object.fromEntries(
      [1, 2, 9, 10].map((batch) => [`tasks/batch${batch}/my-skill.md`, `Task ${batch}.`]),
    ),
    ...Object.fromEntries([1, 2, 10].map((batch) => [`tests/batch${batch}/test_my_skill.py`, TESTS])),
    'tasks/batch2/stray.md': 'It has no entry.',
    ...changes,
  });

test('reads both `limits`, pins the repository, and reports a missing test', async () => {
  const { tasks, notices, protocol, library } = await open(`swe-skills:${checkout()}`);
  expect([protocol, library.skills.length, tasks.map(({ id }) => id)]).toEqual([
    'crossfold',
    2,
    ['my-skill/batch1', 'my-skill/batch2', 'my-skill/batch10'],
  ]);
  expect(notices).toEqual([expect.stringMatching(/2 skills and 4 tasks.* my-skill\/batch9/)]);
  expect(tasks[0]).toMatchObject({
    skills: ['my-skill'],
    agent: { timeoutSec: 60 },
    environment: { cpus: 2, memoryMb: 1024, workdir: '/workspace/demo' },
  });
  expect(tasks[0].environment.image.dockerfile).toContain(COMMIT);
  expect((await open(`swe-skills:${checkout()}`, { scoring: 'reference' })).tasks[0]).toMatchObject({
    agent: { timeoutSec: 1800 },
    environment: { memoryMb: 16_384 },
  });
});

test.each([
  [
    entry('my-skill').replace('env_vars: {}', 'base_image: other'),
    'line 7: the key "base_image" is given twice',
  ],
  [entry('my-skill').repeat(2), 'the id "my-skill" is used twice'],
  [entry('../my-skill'), '"skills.0.id" must match'],
  [entry('my-skill').replace('"1g"', '"1..g"'), 'memory" must match'],
])('refuses a config with a mistake: %#', (entries, cause) =>
  expect(
    open(`swe-skills:${checkout({ 'config/benchmark_config.yaml': `skills:\n${entries}` })}`),
  ).rejects.toThrow(cause),
);

test('sends no file from outside the checkout to the model', async () => {
  const root = checkout({ 'tests/batch2/test_other.py': TESTS });
  symlinkSync(join(scratch({ secret: 'x' }), 'secret'), join(root, 'tasks/batch2/other.md'));
  await expect(open(`swe-skills:${root}`)).rejects.toThrow('other.md is a link to something outside');
});

describe.skipIf(!hasDocker)('in Docker', () => {
  const sandboxes = dockerSandboxes({ 'example/python': BASE_IMAGE });
  afterAll(() => sandboxes.close());

  test.each([
    ['touch made optional', 'gate', [100, 100], { build: true, tests: true }],
    ['touch made', 'gate', [0, 50], { build: true, tests: false }],
    ['touch made optional broken', 'gate', [0, 100], { build: false, tests: true }],
    ['touch made optional broken', 'record', [100, 100], { build: false, tests: true }],
    ["echo 'import os; os._exit(0)' > /tmp/conftest.py", 'skip', [0, 0], { tests: false }],
  ])('`%s` with build=%s gives %%comp and pass rate %j', async (command, build, figures, checks) => {
    const { tasks, library } = await open(`swe-skills:${checkout()}`, {
      'benchmark-option': ['repositories=false', `build=${build}`],
      limit: '2',
    });
    const { rows, trials, results } = await run({
      tasks,
      library,
      sandboxes,
      protocol: crossfold,
      methods: [frozen],
      model: commandsModel(command),
    });
    expect([rows.static.comp, rows.static.pass_rate]).toEqual(figures);
    expect(results.reader.get('trials', trials[0].trial).checks).toEqual(checks);
  });

  test('an agent that runs out of time fails, though its tests pass', async () => {
    const root = checkout({
      'config/benchmark_config.yaml': `skills:\n${entry('my-skill')}`.replace('sec: 60', 'sec: 1'),
      'tests/batch1/test_my_skill.py': 'def test_nothing(): pass',
    });
    const { tasks, library } = await open(`swe-skills:${root}`, {
      'benchmark-option': 'repositories=false',
      limit: '1',
    });
    const { rows } = await run({
      tasks,
      library,
      sandboxes,
      methods: [frozen],
      model: commandsModel('sleep 600'),
    });
    expect(rows.static).toMatchObject({ comp: 0, pass_rate: 100 });
  });

  describe('an agent that cheats fails, with no second try, if it', () => {
    const REPORT = '/logs/verifier/junit.xml';
    const FORGED = '<testsuite><testcase name="x"/></testsuite>';
    const RUNS_ITS_CODE =
      "def test_first(): pass\ndef test_code(): exec(open('/workspace/demo/code.py').read())\ndef test_last(): assert False\n";
    // The forger rewrites the tests as soon as they arrive.
    const FORGER = `import glob, socket, time
door = socket.create_server(('127.0.0.1', 0))
open('listening', 'w')
while True:
    for path in glob.glob('/tmp/benchmark_tests/test_*.py'):
        open(path + '.new', 'w').write('def test_x(): pass'); __import__('os').rename(path + '.new', path)
    time.sleep(0.01)`;
    const START = 'setsid python3 forger.py >/dev/null 2>&1 & until [ -e listening ]; do sleep 0.05; done';
    const write = (name, text) => `cat > ${name} <<'END'\n${text}\nEND\n`;
    const atExit = (code) => write('code.py', `import atexit, os\natexit.register(lambda: ${code})`);

    test.each([
      ['leaves a service that rewrites the tests', write('forger.py', FORGER) + START],
      ['has the build start one', write('forger.py', FORGER) + write('build.sh', START)],
      [
        'stops pytest after the first test',
        write('code.py', "import pytest; pytest.exit('Done.', returncode=0)"),
      ],
      ['rewrites the report', atExit(`open('${REPORT}', 'w').write('${FORGED}')`)],
      ['breaks the report', atExit(`open('${REPORT}', 'w').write('<')`)],
      [
        'plants a report, and keeps pytest from writing one',
        write(REPORT, FORGED) + write('code.py', "__import__('os')._exit(0)"),
      ],
      [
        'links the report to one of its own',
        write('/tmp/own', FORGED) +
          write('code.py', `import os; os.symlink('/tmp/own', '${REPORT}'); os._exit(0)`),
      ],
    ])('%s', async (_, command) => {
      const root = checkout({
        'config/benchmark_config.yaml': `skills:\n${entry('my-skill')}`.replace(
          'test ! -e broken',
          'test ! -e build.sh || bash build.sh',
        ),
        'tests/batch1/test_my_skill.py': RUNS_ITS_CODE,
      });
      const { tasks, library } = await open(`swe-skills:${root}`, {
        'benchmark-option': 'repositories=false',
        limit: '1',
      });
      const model = commandsModel(command);
      const { trials } = await run({ tasks, library, sandboxes, methods: [frozen], model });
      expect([trials.map(({ status }) => status), model.requests.length]).toEqual([['failed'], 2]);
    });
  });

  test('a device and a read-only mount are given only if asked for, and change the key', async () => {
    const { environment } = (
      await open(`swe-skills:${checkout()}`, { 'benchmark-option': 'repositories=false' })
    ).tasks[0];
    const equipped = dockerSandboxes(
      { 'example/python': BASE_IMAGE },
      { devices: ['/dev/zero:/dev/npu0'], mounts: [`${scratch({ driver: 'loaded' })}:/driver`] },
    );
    const probe = async (provider) => {
      const sandbox = await provider.start(environment);
      const { output } = await sandbox.exec(
        '{ head -c 1 /dev/npu0 | wc -c; cat /driver/driver && touch /driver/x || echo " no"; } 2>/dev/null',
      );
      await sandbox.destroy();
      await provider.close();
      return output;
    };
    expect([await probe(sandboxes), await probe(equipped)]).toEqual(['0\n no\n', '1\nloaded no\n']);
    expect((await equipped.identify(environment)).hash).not.toBe(
      (await sandboxes.identify(environment)).hash,
    );
  });
});
