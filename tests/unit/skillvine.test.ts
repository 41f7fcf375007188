import { describe, expect, test } from 'vitest';
import { defineMethod } from '../../harness/index.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { lifelong } from '../../harness/protocols/lifelong.ts';
import { seededSplit } from '../../harness/protocols/split.ts';
import { bestOfN } from '../../methods/best-of-n.ts';
import { linear } from '../../methods/linear.ts';
import { random, skillvine, skillvineAblations } from '../../methods/skillvine/index.ts';
import { branchingSearch, SearchOptions } from '../../methods/skillvine/search.ts';
import { complementarity, selectorScore } from '../../methods/skillvine/selector.ts';
import { run, scriptedModel, starterTasks, watchedSim } from '../support/experiment.ts';
import { add, runOn, shownLibrary } from '../support/landscape.ts';

describe('the selector', () => {
  const node = (solved, size = 39, expansions = 0) => ({
    score: solved.length / size,
    solved: new Set(solved),
    failed: new Set([...Array(size).keys()].filter((task) => !solved.includes(task))),
    expansions,
  });
  const first = (count) => [...Array(count).keys()];

  test("gives the paper's figure for node 7 at step 4", () => {
    const weights = { exploration: 0.08, complementarity: 0.5, beta: 1.6 };
    expect(selectorScore(node(first(28), 39, 5), node(first(21)), 20, weights)).toBeCloseTo(0.96938, 5);
  });

  test('weighs lost tasks by β, and an empty denominator is 0', () => {
    expect(complementarity(node([0, 2], 4), node([0, 1], 4), 1.6)).toBeCloseTo(0.5 - 0.8, 12);
    expect(complementarity(node([0], 2), node([], 2), 1.6)).toBe(0.5);
    expect(complementarity(node([0], 2), node([0, 1], 2), 1.6)).toBe(-0.8);
  });
});

/** `steps[i]` gives the edits of the trunk, then of the refinement slots, then of the discovery slots. */
async function search(scores, steps, options = {}) {
  const method = defineMethod({
    name: 'search',
    options: SearchOptions,
    evolve(lab, settings) {
      const left = steps.map((step) => step.split(' '));
      const propose = async (_fork, _parent, { step }) =>
        [...left[step - 1].shift().replace('-', '')].map(add);
      return branchingSearch(lab, lab.batches({ steps: steps.length }), propose, settings);
    },
  });
  const result = await runOn(scores, { methods: [[method, options]] });
  return { graph: result.graph('search'), final: result.final('search') };
}

describe('the search', () => {
  test('rejects a tie, and makes no node of an empty update', async () => {
    expect(await search({ '': 3, A: 3, B: 3 }, ['A B -'])).toEqual({
      graph: ['1 trunk >A x', '1 refinement >B x'],
      final: '',
    });
  });

  test('a branch is gated against its own parent; an accepted slot carries on, and the other takes the best', async () => {
    const { graph } = await search({ '': 1, A: 8, B: 2, C: 1, BD: 3 }, ['A B C', '- D E', '- F -', '- G -']);
    expect(graph).toEqual([
      // The trunk's new child is not yet a parent.
      ...['1 trunk >A', '1 discovery >C x', '1 refinement >B'],
      ...['2 discovery A>AE x', '2 refinement B>BD'],
      ...['3 refinement BD>BDF x', '4 refinement A>AG x'],
    ]);
  });

  test('edits go in one at a time only after a rejected trunk update', async () => {
    const scores = { '': 2, A: 3, B: 4, BC: 1, BD: 5, BCD: 1 };
    expect((await search(scores, ['X BCD -'])).graph).toEqual([
      '1 trunk >X x',
      '1 refinement >B',
      '1 refinement B>BC x',
      '1 refinement B>BD',
    ]);
    expect((await search(scores, ['A BCD -'])).graph).toEqual(['1 trunk >A', '1 refinement >BCD x']);
    expect((await search(scores, ['- BCD -'])).graph).toEqual(['1 refinement >BCD x']);
    expect((await search(scores, ['X BCD -'], { agbu: false })).graph).toEqual([
      '1 trunk >X x',
      '1 refinement >BCD x',
    ]);
  });

  test('the best node wins though it is off the trunk, and is never merged into it', async () => {
    const { graph, final } = await search({ '': 1, A: 2, B: 9, AC: 3 }, ['A B -', 'C - -']);
    expect([graph.at(-1), final]).toEqual(['2 trunk A>AC', 'B']);
  });

  test('discovery prefers a parent that solves what the trunk fails, and never a rejected one', async () => {
    const scores = {
      '': [1],
      A: [1, 2, 3, 4, 5],
      B: [1, 2, 3, 4, 5, 6],
      C: [1, 2, 3, 4, 5, 7],
      AX: [1, 2, 3, 4, 5],
    };
    const steps = ['A B C', 'X Y -', '- P Q'];
    // B and C tie, but B has been expanded more.
    expect((await search(scores, steps)).graph.slice(-2)).toEqual([
      '3 discovery C>CQ x',
      '3 refinement B>BP x',
    ]);
    const complementary = { '': [1], A: [1, 2, 3, 4, 5, 6, 7, 8], B: [1, 2, 3, 4, 5, 9, 10] };
    const parentOf = async (options) =>
      (await search(complementary, ['A B -', '- - -', '- - Q'], { exploration: 0, ...options })).graph.at(-1);
    expect([await parentOf({}), await parentOf({ complementarity: 0 })]).toEqual([
      '3 discovery B>BQ x',
      '3 discovery A>AQ x',
    ]);
  });

  test('slots of one role walk down the ranking', async () => {
    const { graph } = await search({ '': 1, A: 5, AB: 6 }, ['A - - - -', 'B - - - -', '- P Q - -'], {
      branches: 4,
    });
    expect(graph.slice(-2)).toEqual(['3 refinement AB>ABP x', '3 refinement A>AQ x']);
  });
});

test('linear stays in a local optimum that skillvine leaves', async () => {
  // The first sample from the root is A, after which every edit is worse. Any other is B, which leads on.
  const scores = { '': 1, A: 5, AC: 4, B: 3, BC: 9 };
  let trunkSeed = -1;
  const optimizer = scriptedModel(({ prompt, seed }) => {
    if (trunkSeed < 0) trunkSeed = seed;
    return { json: { edits: [add(shownLibrary(prompt) ? 'C' : seed === trunkSeed ? 'A' : 'B')] } };
  });
  const { final, rows } = await runOn(scores, { methods: [linear, skillvine], optimizer });
  expect([final('linear'), rows.linear.comp, final('skillvine'), rows.skillvine.comp]).toEqual([
    'A',
    50,
    'BC',
    90,
  ]);
});

describe('on the starter suite', () => {
  const protocol = holdout(seededSplit([2, 2, 1], 1));
  const options = { epochs: 2, batchSize: 4 };

  test.each([protocol, lifelong])(
    'under $name, skillvine with no branch slots makes exactly the versions of linear',
    async (chosen) => {
      const { versions, rows } = await run({
        tasks: await starterTasks(8),
        protocol: chosen,
        methods: [
          [linear, options],
          [skillvine, { ...options, branches: 0 }],
        ],
      });
      const of = (name) =>
        versions.filter(({ method }) => method === name).map(({ method: _, ...version }) => version);
      expect(of('skillvine')).toEqual(of('linear'));
      expect(new Set(of('linear').map(({ verdict }) => verdict)).size).toBe(3);
      expect(rows.skillvine.evolve_cost_usd).toBe(rows.linear.evolve_cost_usd);
    },
  );

  test('linear, random and skillvine pay for their common trunk once, and each is charged as if alone', async () => {
    const tasks = (await starterTasks(8)).filter(({ family }) => family === 'sales-orders');
    const runAll = (...methods) =>
      run({ tasks, protocol, methods: methods.map((method) => [method, options]) });
    const together = await runAll(linear, random, skillvine);
    for (const method of [linear, random, skillvine]) {
      const { rows, spend } = await runAll(method);
      const { evolve_trials, evolve_cost_usd, cost_usd, scored } = rows[method.name];
      expect(together.rows[method.name]).toMatchObject({ evolve_trials, evolve_cost_usd });
      expect(spend.costUsd).toBeCloseTo(evolve_cost_usd + cost_usd * scored, 9);
    }
    const [trunk, ...branching] = together.results.methods.map(
      (method) => together.results.lineages(method)[0].record.evolution,
    );
    for (const { trials, calls } of branching)
      expect([...trials, ...calls]).toEqual(expect.arrayContaining([...trunk.trials, ...trunk.calls]));
    const { cost_usd, scored } = together.rows.linear;
    expect(together.spend.costUsd - (await runAll(random, skillvine)).spend.costUsd).toBeLessThanOrEqual(
      cost_usd * scored + 1e-9,
    );
  });

  test("best-of-3's candidates are independent samples", async () => {
    const model = watchedSim();
    await run({
      tasks: await starterTasks(5),
      protocol,
      model,
      methods: [[bestOfN, { epochs: 1, maxEdits: 40, minibatch: 40 }]],
    });
    const reflections = model.requests.filter(
      ({ messages }) => messages.length === 1 && messages[0].text.includes('outcome="failed"'),
    );
    expect(new Set(reflections.map(({ seed }) => seed)).size).toBe(3);
    // Each reflects on its own rollouts of the 8 training tasks.
    const firstTurns = model.requests
      .slice(0, model.requests.indexOf(reflections[0]))
      .filter(({ messages }) => messages.length === 1);
    expect(new Set(firstTurns.map(({ seed }) => seed)).size).toBe(24);
  });
});

test('best-of-n takes the best candidate, which must still beat its parent', async () => {
  const offered = [...'ABCDEF'];
  const optimizer = scriptedModel(() => ({ json: { edits: [add(offered.shift())] } }));
  const { graph, final } = await runOn(
    { '': 1, A: 2, B: 5, C: 3, BD: 5, BE: 4 },
    { methods: [[bestOfN, { epochs: 2 }]], optimizer, concurrency: 1 },
  );
  expect([final('best-of-n'), graph('best-of-n').filter((line) => !line.endsWith('x'))]).toEqual([
    'B',
    ['1 candidate >B'],
  ]);
  expect(graph('best-of-n')).toHaveLength(6);
});

test('the ablations are skillvine with one default changed', () => {
  const changed = ({ options }) =>
    Object.entries(options.properties).flatMap(([key, schema]) =>
      schema.default === skillvine.options.properties[key].default ? [] : `${key}=${schema.default}`,
    );
  expect(
    [random, ...skillvineAblations].map((method) => [method.name, ...changed(method)].join(' ')),
  ).toEqual([
    'random selector=false agbu=false',
    'skillvine-no-selector selector=false',
    'skillvine-no-agbu agbu=false',
    'skillvine-no-selector-agbu selector=false agbu=false',
    'skillvine-no-comp complementarity=0',
  ]);
});
