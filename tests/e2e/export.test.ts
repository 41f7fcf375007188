import { readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cli, NO_DOCKER, succeed } from '../support/cli.ts';
import { filesIn, scratch, skillFile } from '../support/files.ts';

const listing = (folder) =>
  filesIn(folder)
    .map((path) => relative(folder, path))
    .sort();

test("writes every family's skills, asks which method if there are several, and overwrites nothing", async () => {
  const cwd = scratch();
  await succeed(['run', '--limit', '4', '--out', 'run'], { cwd, env: NO_DOCKER });
  expect((await succeed(['export', 'run'], { cwd })).stdout).toContain(
    '4 skills of skillflow to skills (simulated)',
  );
  expect(listing(join(cwd, 'skills'))).toEqual(
    ['hours', 'sales', 'stock', 'traffic'].map((topic) => `${topic}-reports/SKILL.md`),
  );
  expect(await cli(['export', 'run'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists already'),
  });
  await succeed(['run', '--limit', '4', '--out', 'run', '--method', 'linear'], { cwd, env: NO_DOCKER });
  expect((await cli(['export', 'run', '--out', 'other'], { cwd })).stderr).toContain(
    'give --method, one of: skillflow, linear',
  );
  await succeed(['export', 'run', '--out', 'other', '--method', 'skillflow', '--group', 'time-sheets'], {
    cwd,
  });
  expect(listing(join(cwd, 'other'))).toEqual(['hours-reports/SKILL.md']);
});

test('puts right what other agents would reject, and leaves a valid skill as it is', async () => {
  const valid = skillFile('valid', 'Body.');
  const cwd = scratch({
    'library/valid/SKILL.md': valid,
    'library/valid/scripts/run.sh': 'true',
    'library/Café_Notes/SKILL.md': skillFile('other', 'Body.', 'Use when: needed'),
    'library/bare/SKILL.md': 'No frontmatter.',
  });
  await succeed(['run', '--limit', '1', '--method', 'static', '--library', 'library', '--out', 'run'], {
    cwd,
    env: NO_DOCKER,
  });
  await succeed(['export', 'run'], { cwd });
  const text = (name) => readFileSync(join(cwd, 'skills', name, 'SKILL.md'), 'utf8');
  expect([text('valid'), statSync(join(cwd, 'skills/valid/scripts/run.sh')).mode & 0o100]).toEqual([
    valid,
    0o100,
  ]);
  expect(parse(text('cafe-notes').split('---')[1])).toEqual({
    name: 'cafe-notes',
    description: 'Use when: needed',
  });
  expect(text('bare')).toMatch(/^---\nname: bare\ndescription: .+\n---\n\nNo frontmatter.\n$/);
});
