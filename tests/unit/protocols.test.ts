import { describe, expect, test } from 'vitest';
import { defineMethod, Library } from '../../harness/index.ts';
import { crossfold } from '../../harness/protocols/crossfold.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { apportion, listedSplit, publishedSplit, seededSplit } from '../../harness/protocols/split.ts';
import { linear } from '../../methods/linear.ts';
import { skillvine } from '../../methods/skillvine/index.ts';
import { frozen } from '../../methods/static.ts';
import { timeless } from '../support/cli.ts';
import { commandsModel, makeTasks, run, scriptedModel, starterTasks } from '../support/experiment.ts';
import { add, runOn } from '../support/landscape.ts';

const refs = (family, names) =>
  [...names].map((name) => ({ id: `${family}/${name}`, family, name: String(name) }));
const ids = (tasks) => tasks.map(({ id }) => id);

describe('splits', () => {
  const tasks = [...refs('a', Array(30).keys()), ...refs('b', Array(10).keys())];

  test('sizes are exact where they can be, by largest remainder otherwise, and never 0', () => {
    expect([apportion(400, [80, 39, 281]), apportion(177, [2, 1, 7]), apportion(3, [80, 39, 281])]).toEqual([
      [80, 39, 281],
      [35, 18, 124],
      [1, 1, 1],
    ]);
    expect(() => apportion(2, [1, 1, 1])).toThrow('at least 3 tasks');
  });

  test('a seeded split is a partition, stratified by family, and decided by its seed alone', () => {
    const { name, training, validation, scored } = seededSplit([2, 1, 2], 42)(tasks);
    expect([name, ids([...training, ...validation, ...scored]).sort()]).toEqual([
      'seed-42 (16/8/16)',
      ids(tasks).sort(),
    ]);
    expect(
      [training, validation, scored].map((part) => part.filter(({ family }) => family === 'b').length),
    ).toEqual([4, 2, 4]);
    expect(ids(seededSplit([2, 1, 2], 42)(tasks.toReversed()).scored).sort()).toEqual(ids(scored).sort());
    expect(ids(seededSplit([2, 1, 2], 43)(tasks).scored)).not.toEqual(ids(scored));
  });

  test('listed ids must be known, unambiguous and in one part only', () => {
    const split = (train) => () => listedSplit('mine', { train, val: ['20'], test: ['b/1'] })(tasks);
    expect(split(['a/1'])().name).toBe('mine (1/1/1)');
    expect(split(['99'])).toThrow('not among the tasks');
    expect(split(['1'])).toThrow('two families');
    expect(split(['a/20'])).toThrow('twice');
  });

  test('a partial copy of a data set gets a seeded split in the published proportions, under another name', () => {
    const splitter = publishedSplit(
      'paper',
      { train: ['0', '1'], val: ['2', '3'], test: ['4', '5', '6', '7'] },
      1,
    );
    expect([splitter(refs('a', '01234567')).name, splitter(refs('a', '0123')).name]).toEqual([
      'paper (2/2/4)',
      'seed-1 (1/1/2)',
    ]);
  });
});

test('holdout reshuffles each epoch, ends an epoch on a short batch, and scores only the last yield', async () => {
  const seen = [];
  const probe = defineMethod({
    name: 'probe',
    async *evolve(lab) {
      for await (const { tasks, step, steps, epoch, endsEpoch } of lab.batches({ epochs: 2, batchSize: 4 })) {
        seen.push({ shape: [step, steps, epoch, endsEpoch, tasks.length].join(), names: ids(tasks) });
        yield lab.root.apply([add(step === steps ? 'B' : 'A')]);
      }
    },
  });
  const { rows, model } = await runOn({ A: 9, B: 3 }, { methods: [probe], train: 7 });
  expect(seen.map(({ shape }) => shape)).toEqual([
    '1,4,1,false,4',
    '2,4,1,true,3',
    '3,4,2,false,4',
    '4,4,2,true,3',
  ]);
  const [first, second] = [seen.slice(0, 2), seen.slice(2)].map((epoch) =>
    epoch.flatMap(({ names }) => names),
  );
  expect([new Set(first).size, second.toSorted()]).toEqual([7, first.toSorted()]);
  expect(second).not.toEqual(first);
  expect([rows.probe.comp, rows.probe.split, model.requests.length]).toEqual([30, 'scripted (7/10/10)', 10]);
});

describe('crossfold', () => {
  test('divides by the number in a name, so a missing task moves no other; else by position', () => {
    const folds = (names) =>
      crossfold
        .plan(refs('f', names))
        .groups.map(({ name, training, scored }) => `${name}: ${ids(training)} > ${ids(scored)}`);
    expect(folds(['b1', 'b2', 'b4'])).toEqual(['f/odd: f/b1 > f/b2,f/b4', 'f/even: f/b2,f/b4 > f/b1']);
    expect(folds('xyz')[0]).toBe('f/odd: f/x,f/z > f/y');
    expect(() => folds(['b1', 'b3'])).toThrow('an odd and an even task');
  });

  test("scores every task k times, each family starting from its tasks' own skills", async () => {
    const owned = async (family) =>
      (await makeTasks(3, family)).map((task) => ({ ...task, skills: [family] }));
    const [library, model] = [Library.of({ 'a/SKILL.md': '', 'b/SKILL.md': '' }), commandsModel()];
    const { rows } = await run({
      tasks: [...(await owned('a')), ...(await owned('b'))],
      protocol: crossfold,
      methods: [frozen],
      library,
      model,
      repeats: 3,
    });
    expect(rows.static).toMatchObject({ scored: 18, n_skills: 1, skills_created: 0 });
    expect(
      new Set(model.requests.map(({ system, prompt }) => `${prompt[6]} ${system.match(/\/skills\/\w/g)}`)),
    ).toEqual(new Set(['a /skills/a', 'b /skills/b']));
  });
});

describe('equal budgets', () => {
  // Step 1 takes 1 rollout and 20 validations; each later step takes 11. A trial or a call costs 0.0003.
  async function climb(budget) {
    const offered = [...'ABCD'];
    const optimizer = scriptedModel(() => ({ json: { edits: [add(offered.shift())] } }));
    const { final, rows, model } = await runOn(
      { A: 2, AB: 3, ABC: 4, ABCD: 5 },
      { methods: [linear], optimizer, budget },
    );
    return [final('linear'), rows.linear.evolve_trials, rows.linear.complete, model.requests.length - 10];
  }

  test('the last yield within the cap is scored, and no trial past the cap is started', async () => {
    expect(await climb({ trials: 42 })).toEqual(['AB', 32, true, 42]);
    expect(await climb({ trials: 43 })).toEqual(['ABC', 43, true, 43]);
    expect(await climb({ trials: 0 })).toEqual(['', 0, true, 0]);
    expect((await climb({ costUsd: 34 * 0.0003 })).slice(0, 3)).toEqual(['AB', 32, true]);
    expect((await climb({ costUsd: 33.9 * 0.0003 })).slice(0, 3)).toEqual(['A', 21, true]);
  });

  test.each([{ trials: 60 }, { costUsd: 0.12 }])(
    '%j holds for every protocol, whatever the concurrency',
    async (budget) => {
      const tasks = await starterTasks(4);
      for (const changes of [{}, { protocol: crossfold }, { protocol: holdout(seededSplit([1, 1, 1], 1)) }]) {
        const [serial, parallel] = await Promise.all(
          [1, 16].map((concurrency) => run({ tasks, methods: [skillvine], budget, concurrency, ...changes })),
        );
        expect(timeless([parallel.rows.skillvine])).toEqual(timeless([serial.rows.skillvine]));
        const { evolve_trials: trials, evolve_cost_usd: cost, complete } = serial.rows.skillvine;
        expect([
          complete,
          trials <= (budget.trials ?? Infinity),
          cost <= (budget.costUsd ?? Infinity),
        ]).toEqual([true, true, true]);
        expect(
          serial.results.lineages(serial.results.methods[0]).some(({ record }) => record.outOfBudget),
        ).toBe(true);
      }
    },
  );
});
