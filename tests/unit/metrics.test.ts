import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { defineMethod } from '../../harness/index.ts';
import { ModelError } from '../../harness/models/model.ts';
import { skillflow } from '../../methods/skillflow.ts';
import { frozen } from '../../methods/static.ts';
import { vanilla } from '../../methods/vanilla.ts';
import { summaryRows } from '../../reports/summary.ts';
import { renderTable } from '../../reports/tables/table.ts';
import { commandsModel, makeTask, makeTasks, run, scriptedModel } from '../support/experiment.ts';
import { skillFile } from '../support/files.ts';
import { runOn } from '../support/landscape.ts';

const SOLVE = 'echo 42 > answer';
// At 2, 0.5, 4 and 10 USD per million: 0.002 + 0.001 + 0.002 + 0.002 = 0.007 a call.
const AGENT_CALL = { input: 1000, cacheRead: 2000, cacheWrite: 500, output: 200 };
// At the optimiser's 1, 0, 0 and 20: 0.003 + 0.002 = 0.005 a call.
const PATCH_CALL = { input: 3000, cacheRead: 0, cacheWrite: 0, output: 100 };
const close = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expect.closeTo(value, 6)]));

/**
 * Family a has 3 tasks and b has 2. With no skill, only a/t1 is solved (2 calls); the rest give up (1 call).
 * With a skill, a task is read and solved (3 calls), but b/t2 reads a skill that is not there and gives up (2 calls).
 */
async function compare() {
  const model = scriptedModel(({ system, prompt, turn }) => {
    const path = /\/skills\/\w+\/SKILL\.md/.exec(system)?.[0];
    const withSkill = prompt.includes('b/t2') ? ['cat /skills/absent/SKILL.md'] : [`cat ${path}`, SOLVE];
    return { command: (path ? withSkill : prompt.includes('a/t1') ? [SOLVE] : [])[turn], usage: AGENT_CALL };
  });
  const write = (name) => ({ [`${name}/SKILL.md`]: skillFile(name, 'Write 42.') });
  const patches = {
    'a/t1': { upsert_files: write('first') },
    'a/t2': { upsert_files: { ...write('second'), ...write('third') }, delete_paths: ['first'] },
    'a/t3': { upsert_files: { '../outside': 'x' } },
    'b/t1': { upsert_files: write('only') },
    'b/t2': { summary: 'Nothing.' },
  };
  const optimizer = scriptedModel(
    ({ prompt }) => ({ json: patches[/Solve (\w\/t\d)/.exec(prompt)[1]], usage: PATCH_CALL }),
    {
      price: { input: 1, cacheRead: 0, cacheWrite: 0, output: 20 },
    },
  );
  const tasks = [...(await makeTasks(3, 'a')), ...(await makeTasks(2, 'b'))];
  return run({ tasks, methods: [vanilla, [skillflow, { attempts: 1 }]], model, optimizer });
}

describe('metrics, against values worked out by hand', () => {
  test('by method', async () => {
    const { rows, spend } = await compare();
    expect(rows.vanilla).toMatchObject({
      ...close({ planned: 5, scored: 5, comp: 20, turns: 6 / 5, cost_usd: 0.042 / 5, out_tok_k: 1.2 / 5 }),
      ...close({ n_skills: 0, skills_created: 0, use_pct: 0, evolve_trials: 0, evolve_cost_usd: 0 }),
      comp_change: null,
      simulated: false,
    });
    // Calls: 2 + 3 + 3 in a, and 1 + 2 in b. Final skills: 2 and 1. Ever created: 3 and 1.
    expect(rows.skillflow).toMatchObject({
      ...close({ comp: 60, turns: 11 / 5, cost_usd: 0.077 / 5, out_tok_k: 2.2 / 5, use_pct: 40 }),
      ...close({
        n_skills: 1.5,
        skills_created: 2,
        evolve_trials: 0,
        evolve_cost_usd: 0.025,
        refused_patches: 1,
      }),
      ...close({ comp_change: 40, turns_change: 1, cost_change_pct: 500 / 6, out_tok_change_pct: 500 / 6 }),
    });
    // Each family's first attempt is shared: 6 + 11 - 3 agent calls were really made, and 5 patches.
    expect(spend).toEqual({
      calls: 19,
      uncounted: 0,
      costUsd: expect.closeTo(14 * 0.007 + 0.025, 9),
      chargedUsd: spend.costUsd,
      estimatedUsd: 0,
      tokens: { input: 29_000, cacheRead: 28_000, cacheWrite: 7000, output: 3300 },
    });
  });

  test('by family and by trial', async () => {
    const { results, trials } = await compare();
    expect(summaryRows(results, 'family')).toMatchObject([
      { family: 'a', method: 'vanilla', ...close({ planned: 3, comp: 100 / 3 }) },
      {
        family: 'a',
        method: 'skillflow',
        ...close({ comp: 100, use_pct: 200 / 3, n_skills: 2, evolve_cost_usd: 0.015, comp_change: 200 / 3 }),
      },
      { family: 'b', method: 'vanilla', ...close({ planned: 2, comp: 0 }) },
      {
        family: 'b',
        method: 'skillflow',
        ...close({ comp: 0, use_pct: 0, n_skills: 1, evolve_cost_usd: 0.01, turns: 1.5 }),
      },
    ]);
    expect(trials[6]).toMatchObject({
      ...{
        method: 'skillflow',
        family: 'a',
        task: 't2',
        seed: 1,
        repeat: 1,
        status: 'passed',
        reward: 1,
        turns: 3,
      },
      ...{
        input_tokens: 3000,
        cached_tokens: 6000,
        cache_write_tokens: 1500,
        output_tokens: 600,
        used_skill: true,
      },
      cost_usd: expect.closeTo(0.021, 9),
      error: null,
    });
  });

  test('an errored trial is in no mean, though its calls are in the spend', async () => {
    const model = scriptedModel(({ prompt, turn }) => {
      if (prompt.includes('t3') && turn === 1) throw new ModelError('rejected', 'HTTP 400');
      return { command: prompt.includes('t2') ? undefined : [SOLVE][turn], usage: AGENT_CALL };
    });
    const { rows, trials, spend, problems } = await run({
      tasks: await makeTasks(3),
      model,
      methods: [vanilla, frozen],
    });
    expect(rows.vanilla).toMatchObject({
      complete: false,
      errors: 1,
      ...close({ planned: 3, scored: 2, comp: 50, turns: 1.5, cost_usd: 0.0105 }),
    });
    expect(rows.static.comp_change).toBeNull();
    expect(trials[2]).toMatchObject({
      status: 'error',
      reward: null,
      error: expect.stringContaining('HTTP 400'),
    });
    // 2 + 1 calls, and t3's first and last tries; the second replays the first.
    expect(spend.costUsd).toBeCloseTo(5 * 0.007, 9);
    expect(problems).toEqual([expect.stringContaining('family/t3')]);
  });

  test('a fractional reward is kept, and passes only from 1', async () => {
    const rewarding = (reward) =>
      makeTask(`r${reward}`, { 'tests/test.sh': `echo ${reward} > /logs/verifier/reward.txt` });
    const { rows, trials } = await run({
      tasks: await Promise.all([0.35, 0.999, 1, 2].map(rewarding)),
      model: commandsModel(),
    });
    expect(trials.map(({ reward, status }) => `${reward} ${status}`)).toEqual([
      '0.35 failed',
      '0.999 failed',
      '1 passed',
      '2 passed',
    ]);
    expect(rows.vanilla.comp).toBe(50);
  });

  test('repeats give pass@k and pass^k', async () => {
    const solvesLeft = { t1: 3, t2: 1, t3: 0, t4: 2 };
    const model = scriptedModel(({ prompt, turn }) =>
      turn === 0 && solvesLeft[/t\d/.exec(prompt)[0]]-- > 0 ? { command: SOLVE } : {},
    );
    const { rows } = await run({ tasks: await makeTasks(4), model, repeats: 3 });
    expect(rows.vanilla).toMatchObject({ planned: 12, comp: 50, pass_at_k: 75, pass_all_k: 25 });
  });

  test('what is unknown is null, and a price given later fills in costs without a new call', async () => {
    const tasks = await makeTasks(2);
    const model = scriptedModel(() => ({ usage: AGENT_CALL }), { price: null });
    const first = await run({ tasks, model });
    expect(first.rows.vanilla).toMatchObject({ cost_usd: null, out_tok_k: 0.2 });
    const prices = { agent: { input: 1, cacheRead: 0, cacheWrite: 0, output: 0 } };
    expect((await run({ tasks, model, prices, out: first.folder })).rows.vanilla.cost_usd).toBe(0.001);
    expect(model.requests).toHaveLength(2);
    const silent = scriptedModel(({ prompt }) => (prompt.includes('t1') ? { usage: null } : {}));
    expect((await run({ tasks, model: silent })).rows.vanilla).toMatchObject({
      cost_usd: null,
      out_tok_k: null,
      turns: 1,
    });
  });
});

describe('tables', () => {
  test('show the comparison, and count refused patches', async () => {
    const text = renderTable([(await compare()).results], 'method', 'text').replace(/ +/g, ' ');
    expect(text).toMatch(/skillflow 5\/5 60.00 \S+ 2.20 \$0.015 0.44K 1.50 40.00 1 \$0.025 20.0 1\n/);
    expect(text).toMatch(/skillflow \+40.00 .* \+1.00 \S+ \+83.33% \S+ \+83.33%/);
    expect(text).toContain('patches refused: 1. The first: "../outside" leaves the library');
    expect(text).not.toMatch(/simulated/i);
  });

  test('keep names as text in every format, and say when results are simulated', async () => {
    const { results } = await run({
      tasks: [
        await makeTask(
          'a_b & 5% <i>|\x1b[2J',
          { 'tests/test.sh': 'echo -1 > /logs/verifier/reward.txt' },
          '=1+1',
        ),
      ],
    });
    const table = (format) => renderTable([results], 'trial', format);
    const [row] = parse(table('csv'), { columns: true });
    expect(row).toMatchObject({
      family: "'=1+1",
      reward: '-1',
      simulated: 'true',
      used_skill: 'false',
      error: '',
    });
    expect(Object.keys(row)).toEqual(Object.keys(JSON.parse(table('json'))[0]));
    expect(table('latex')).toContain('a\\_b \\& 5\\% \\textless{}i\\textgreater{}');
    expect(table('md')).toContain('a\\_b \\& 5% \\<i\\>\\|');
    expect(table('text')).not.toContain('\x1b');
    for (const format of ['text', 'md', 'latex']) expect(table(format)).toContain('SIMULATED');
  });
});

test("the optimiser's share of evolution's cost is of what each seed was charged", async () => {
  // Every scripted call costs the same: one question and three trials make a quarter.
  const asking = defineMethod({
    name: 'asking',
    async *evolve(lab) {
      await lab.rollout(lab.root, lab.trainingTasks());
      await lab.ask({ system: '', prompt: 'Why?' });
      yield lab.root;
    },
  });
  const optimizer = scriptedModel(() => ({ text: 'Because.' }));
  const { rows } = await runOn({}, { methods: [asking, vanilla], optimizer, train: 3, seeds: [1, 2] });
  expect([rows.asking.optimizer_cost_share, rows.vanilla.optimizer_cost_share]).toEqual([
    expect.closeTo(25),
    null,
  ]);
});
