import { expect, test } from 'vitest';
import { cli, NO_DOCKER, rows, succeed } from '../support/cli.ts';
import { scratch, skillFile, taskFiles, under } from '../support/files.ts';

const CLEAN = {
  'q.json': JSON.stringify(
    [1, 'thé', 3].map((id) => ({ id, question: `Café ${id}?`, answer: 'oui' })),
    null,
    2,
  ),
  'split.json': '{\n"train": ["1"],\n"val": ["3"],\n"test": ["thé"]\n}\n',
  'skills/café/SKILL.md': skillFile('cafe', 'Body.'),
};
const command = (folder) => [
  ...['run', '--method', 'static', '--out', 'run', '--benchmark', `qa:${folder}q.json`],
  ...['--split', `${folder}split.json`, '--library', `${folder}skills`],
];

test('questions, a split and a library as Windows and macOS save them give the very same trial', async () => {
  const saved = Object.entries(CLEAN).map(([path, text]) => [
    `R&D été/${path}`.normalize('NFD'),
    `\ufeff${text
      .replaceAll('\n', '\r\n')
      .replace(/"(\d)"/g, '$1')
      .normalize('NFD')}`,
  ]);
  const trialOf = async (files, folder) => {
    const cwd = scratch(files);
    await succeed(command(folder), { cwd, env: NO_DOCKER });
    return (await rows(`${cwd}/run`, 'trial')).map(({ task, trial, library }) => [task, trial, library]);
  };
  const folder = 'R&D été/'.normalize('NFD');
  const [clean, other] = await Promise.all([
    trialOf(CLEAN, ''),
    trialOf({ ...Object.fromEntries(saved), [`${folder}skills/.DS_Store`]: '\0' }, folder),
  ]);
  expect(clean).toEqual([['thé', expect.any(String), expect.any(String)]]);
  expect(other).toEqual(clean);
});

test.each([
  ['split.json', '{\n"train": ["1",\n],\n"val": []}', /split\.json: .*not valid JSON/],
  [
    'split.json',
    '{"train": [1], "val": [3],\n"val": ["thé"]}',
    /split\.json: line 2: the key "val" is given twice/,
  ],
  ['split.json', '{"train": [1], "val": [3], "test": ["the"]}', /split\.json: .*"the".*did you mean "thé"/],
  ['skills/tea/skill.md', 'Tea.', /skills: tea\/skill\.md must be named SKILL\.md/],
])('a mistake in %s gets one line and exit code 2: %j', async (path, text, cause) => {
  const { code, stderr } = await cli(command(''), {
    cwd: scratch({ ...CLEAN, [path]: text }),
    env: NO_DOCKER,
  });
  expect([code, ...stderr.trimEnd().split('\n')]).toEqual([2, expect.stringMatching(cause)]);
});

const FAMILY = under('tasks/a', taskFiles());
const HARBOR = ['--benchmark', 'harbor:tasks'];

test.each([
  ['tasks/ALL_TASK_DIFFICULTY_RANKING.json', '[\n  "a",\n]\n', HARBOR, /RANKING.json: .*not valid JSON/],
  ['tasks/a/instruction.md', 'x'.repeat(17 * 2 ** 20), HARBOR, /instruction.md: it is larger than 16 MiB/],
  ['tasks/a/task.toml', `a = ${'['.repeat(100_000)}`, HARBOR, /task.toml: /],
  ['big.yaml', '#'.repeat(5 * 2 ** 20), ['big.yaml'], /big.yaml: it is larger than 4 MiB/],
  ['deep.yaml', `seeds: ${'['.repeat(100_000)}`, ['deep.yaml'], /deep.yaml: /],
])('a wrong or outsize %s gets one line and exit code 2', async (path, text, args, cause) => {
  const { code, stderr } = await cli(['run', '--dry-run', ...args], {
    cwd: scratch({ ...FAMILY, [path]: text }),
  });
  expect([code, ...stderr.trimEnd().split('\n')]).toEqual([2, expect.stringMatching(cause)]);
});

test('a key in place of its variable is refused, and not shown', async () => {
  const args = [
    'reproduce',
    'skillflow-1',
    '--only',
    'GPT 5.4',
    '--dry-run',
    '--api-key-env',
    'AIzaSyMarked0123456789',
  ];
  const { code, stdout, stderr } = await cli(args);
  expect([code, (stdout + stderr).includes('Marked')]).toEqual([2, false]);
});
