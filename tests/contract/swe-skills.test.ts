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
      limits: { max_iterations: 1, total_timeout_sec: 3 }
      evaluation:
        - { level: L1, method: build_check, enabled: true, params: { build_command: "test ! -e broken" } }
        - { level: L2, method: unit_test, enabled: true, params: { min_pass_rate: 1.0, timeout: 60 } }
`;
const TESTS = `import os, pytest
def test_made(): assert os.path.exists('/workspace/demo/made')
def test_optional():
    if not os.path.exists('/workspace/demo/optional'): pytest.skip('absent')
`;
const checkout = () =>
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
    agent: { timeoutSec: 3 },
    environment: { cpus: 2, memoryMb: 1024, workdir: '/workspace/demo' },
  });
  expect(tasks[0].environment.image.dockerfile).toContain(COMMIT);
  expect((await open(`swe-skills:${checkout()}`, { scoring: 'reference' })).tasks[0]).toMatchObject({
    agent: { timeoutSec: 1800 },
    environment: { memoryMb: 16_384 },
  });
});

describe.skipIf(!hasDocker)('in Docker', () => {
  const sandboxes = dockerSandboxes({ 'example/python': BASE_IMAGE });
  afterAll(() => sandboxes.close());

  test.each([
    ['touch made optional', 'gate', [100, 100], { build: true, tests: true }],
    ['touch made', 'gate', [0, 50], { build: true, tests: false }],
    ['touch made optional broken', 'gate', [0, 100], { build: false, tests: true }],
    ['touch made optional broken', 'record', [100, 100], { build: false, tests: true }],
    ['touch made optional; sleep 600', 'skip', [0, 100], { tests: true }],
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
