import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { readResults } from '../../index.ts';
import { cli, NO_DOCKER, start, succeed, timeless } from '../support/cli.ts';
import { allTextIn, filesIn, scratch } from '../support/files.ts';
import { chat, isOptimiser, modelFlags, serve } from '../support/server.ts';

const words = (command) => command.split(' ');

test("the documented file and its two commands give a paper's tables and curves", async () => {
  const page = readFileSync(new URL('../../docs/studies.md', import.meta.url), 'utf8');
  const [file, commands] = ['yaml', 'sh'].map(
    (kind) => new RegExp(`\`\`\`${kind}\n(.*?)\n\`\`\``, 's').exec(page)[1],
  );
  const [run, table, figures] = commands
    .split('\n')
    .map((line) => words(line.replace(/^skillarena | > .*/g, '')));
  const options = { cwd: scratch({ 'paper.yaml': file }), env: NO_DOCKER };
  const small = words('--limit 3 --seeds 1,2 --method-trials 3 --checkpoints 1,3');
  expect(file.split('\n').length).toBeLessThan(40);
  await succeed([...run, ...small], options);

  const tables = (await succeed(table, options)).stdout.split('\\end{table}').slice(0, -1);
  const scoreRows = (text) => text.split('\n').filter((line) => /\d \$\\pm\$ \d.*\\\\$/.test(line));
  expect(tables.map((text) => [/\\label\{(.*)\}/.exec(text)[1], scoreRows(text).length])).toEqual([
    ['tab:main', 6],
    ['tab:ablations-skillvine', 3],
    ['tab:sweep-skillvine-branches', 3],
    ['tab:transfer', 12],
  ]);
  for (const line of scoreRows(tables[0])) expect(line.match(/\\pm/g)).toHaveLength(5);
  expect(tables[2]).toContain('skillvine has branches=2.');
  const drawn = (await succeed(figures, options)).stdout.trim().split('\n');
  expect(drawn).toHaveLength(8);
  expect(drawn).toContain('figures/stock-sim-completion-vs-budget-in-dollars.pdf');

  await succeed(words('publish runs/paper'), options);
  expect((await succeed(table.with(1, 'results'), options)).stdout).toBe(
    (await succeed(table, options)).stdout,
  );
  await succeed(words('site runs/paper --no-published'), options);
  expect(readdirSync(join(options.cwd, 'site')).filter((name) => name.startsWith('board-'))).toHaveLength(8);
});

describe('a study of two models on their own servers', () => {
  const questions = (name) =>
    `question,answer\n${Array.from({ length: 10 }, (_, index) => `${name} ${index}?,${index < 4 ? 'yes' : 'no'}`).join('\n')}`;
  const usage = { prompt_tokens: 1000, completion_tokens: 0 };

  /** A call costs $0.001 on the first server and $0.002 on the second, which answers as `second` says. */
  async function setUp(second = () => chat({ content: '<answer>no</answer>', usage })) {
    const servers = [
      await serve(() => chat({ content: '<answer>yes</answer>', usage })),
      await serve(second),
    ];
    const model = servers.map(({ url }, index) => ({
      name: `openai-compatible/m${index}`,
      'base-url': `${url}/v1`,
      'api-key-env': `KEY_${index}`,
      price: [index + 1, 0, 0],
    }));
    const study = {
      benchmark: ['qa:a.csv', 'qa:b.csv'],
      model,
      method: 'vanilla',
      protocol: 'lifelong',
      out: 'out',
      concurrency: 2,
    };
    const cwd = scratch({
      'a.csv': questions('a'),
      'b.csv': questions('b'),
      's.json': JSON.stringify(study),
    });
    const env = { KEY_0: 'first-secret-key', KEY_1: 'second-secret-key' };
    return {
      servers,
      options: { cwd, env },
      out: join(cwd, 'out'),
      calls: () => servers.map(({ requests }) => requests.length),
    };
  }

  test('keeps to one --max-cost over all its cells and commands, and gives each server its own key', async () => {
    const { servers, options, out, calls } = await setUp();
    const spent = () => calls()[0] * 0.001 + calls()[1] * 0.002;
    const first = await cli(words('run s.json --max-cost 0.03'), options);
    expect(first).toMatchObject({ code: 1, stderr: expect.stringContaining('The study is incomplete') });
    expect(spent()).toBeGreaterThan(0.02);
    expect(spent()).toBeLessThanOrEqual(0.032);
    const before = calls();
    // This cell alone has spent far less than the limit, and so have the others.
    expect(
      (
        await cli(
          words('run s.json --model openai-compatible/m1 --benchmark qa:b.csv --max-cost 0.021'),
          options,
        )
      ).code,
    ).toBe(1);
    expect(calls()).toEqual(before);

    expect((await succeed(words('run s.json --max-cost 1'), options)).stderr).toContain(
      'Spent $0.060 on 40 model calls',
    );
    expect(calls()).toEqual([20, 20]);
    expect(readResults(out).map((row) => [row.benchmark_label, row.model_label, row.comp])).toEqual([
      ['qa:a.csv', 'm0', 40],
      ['qa:b.csv', 'm0', 40],
      ['qa:a.csv', 'm1', 60],
      ['qa:b.csv', 'm1', 60],
    ]);
    expect(
      servers.map(({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))]),
    ).toEqual([['Bearer first-secret-key'], ['Bearer second-secret-key']]);
    expect(allTextIn(out)).not.toContain('secret-key');
  });

  test('may begin with one cell, which is not paid for again', async () => {
    const { options, out, calls } = await setUp();
    await succeed(words('run s.json --model openai-compatible/m1 --benchmark qa:b.csv'), options);
    expect(calls()).toEqual([0, 10]);
    await succeed(words('run s.json'), options);
    expect([calls(), readResults(out).length]).toEqual([[20, 20], 4]);
  });

  test('resumes after kill -9 with no finished trial paid twice', async () => {
    let hangs = true;
    let answered = 0;
    const { options, out, calls } = await setUp(() =>
      hangs && ++answered > 5 ? undefined : chat({ content: '<answer>no</answer>', usage }),
    );
    const { child, ended } = start(words('run s.json'), options);
    // Both of the study's slots are then held by calls that never end.
    await vi.waitFor(() => expect(calls()[1]).toBe(7), { timeout: 120_000 });
    child.kill('SIGKILL');
    await ended;
    expect(filesIn(out).filter((path) => /m1\/trials\//.test(path))).toHaveLength(5);
    hangs = false;
    await succeed(words('run s.json'), options);
    expect(calls()).toEqual([20, 22]);
  });

  test('goes on with one model when the other refuses its key', async () => {
    const { options, out } = await setUp(() => ({ status: 401, body: { error: { message: 'Wrong key.' } } }));
    expect(await cli(words('run s.json'), options)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Stopped: 2 cells: .*m1/),
    });
    expect(readResults(out).map(({ complete }) => complete)).toEqual([true, true, false, false]);
  });

  test('is refused before any call if one key would go to two servers, or one cell cannot run', async () => {
    const { servers, options, calls } = await setUp();
    const models = servers.flatMap(({ url }, index) => [
      '--model',
      `{name: openai-compatible/x${index}, base-url: "${url}"}`,
    ]);
    const env = { OPENAI_COMPATIBLE_API_KEY: 'the-default-key' };
    const refusal = (cause) => ({ code: 2, stderr: expect.stringContaining(cause) });
    expect(await cli(['run', 's.json', ...models], { ...options, env })).toMatchObject(
      refusal('one key to two servers'),
    );
    expect(await cli(words('run s.json --benchmark qa:a.csv --benchmark qa:c.csv'), options)).toMatchObject(
      refusal('c.csv'),
    );
    expect(await cli(words('run s.json --transfer models'), options)).toMatchObject(
      refusal('learned from 10 tasks'),
    );
    expect([calls(), readdirSync(options.cwd).includes('out')]).toEqual([[0, 0], false]);
  });
});

test("a transfer keeps its source's rows, and refuses tasks that the source learned from", async () => {
  const options = { cwd: scratch(), env: NO_DOCKER };
  const run = (flags) =>
    cli(words(`run --family sales-orders --limit 6 --protocol crossfold ${flags}`), options);
  const trials = (name) => timeless(readResults(join(options.cwd, name), 'trial'));
  await run('--method history --method skillflow --seeds 1,2 --out source');

  expect(await run('--library-from source --out same')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('on 0 model calls'),
  });
  expect(trials('same')).toEqual(trials('source'));
  expect(trials('source')).toHaveLength(24);

  await run('--library-from source --method skillflow --seeds 2 --benchmark-option seed=5 --out other');
  const libraries = (rows) => rows.map(({ method, seed, task, library }) => [method, seed, task, library]);
  expect(libraries(trials('other'))).toEqual(libraries(trials('source').slice(18)));
  expect(readResults(join(options.cwd, 'other'))).toMatchObject([
    {
      method: 'skillflow',
      source_benchmark: 'starter',
      source_model: 'sim',
      simulated: true,
      evolve_trials: null,
    },
  ]);

  await succeed(words('new starter copy'), options);
  const refusals = {
    '--protocol holdout': 'learned from',
    '--protocol holdout --benchmark harbor:copy/tasks': 'learned from',
    '--protocol crossfold --seeds 3': 'only under the seeds 1, 2',
  };
  for (const [flags, cause] of Object.entries(refusals))
    expect(
      await cli(words(`run --family sales-orders --limit 6 --library-from source ${flags}`), options),
    ).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
});

test('a transfer of a library whose optimiser calls were mostly lost is not ranked either', async () => {
  let asked = 0;
  const server = await serve((request) =>
    chat({ content: isOptimiser(request) && ++asked === 1 ? '{"rules":["If a, then yes."]}' : 'yes' }),
  );
  const questions = Array.from({ length: 8 }, (_, index) => `Question ${index}?,yes`);
  const options = { cwd: scratch({ 'a.csv': ['question,answer', ...questions].join('\n') }) };
  const run = ['run', ...words('--benchmark qa:a.csv --split 4,1,3'), ...modelFlags(server)];
  await succeed([...run, ...words('--method skillflow --method static --out source')], options);
  const { stdout } = await succeed([...run, ...words('--library-from source --out moved')], options);
  expect(stdout).toMatch(/Not ranked.*skillflow \(75% in the run that evolved it\)/s);
  await succeed(words('publish moved'), options);
  for (const folder of ['moved', 'results'])
    expect(readResults(join(options.cwd, folder))).toMatchObject([
      { method: 'skillflow', rank: null, optimizer_calls: 0, lost_call_share: 75 },
      { method: 'static', rank: 1, lost_call_share: null },
    ]);
});
