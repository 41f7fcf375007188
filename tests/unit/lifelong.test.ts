import { describe, expect, test } from 'vitest';
import { defineMethod, Library, Type } from '../../harness/index.ts';
import { ModelError } from '../../harness/models/model.ts';
import { history } from '../../methods/history.ts';
import { skillflow } from '../../methods/skillflow.ts';
import { frozen } from '../../methods/static.ts';
import { vanilla } from '../../methods/vanilla.ts';
import { timeless } from '../support/cli.ts';
import { commandsModel, makeTasks, run, scriptedModel, starterTasks } from '../support/experiment.ts';
import { skillFile } from '../support/files.ts';

const method = (evolve) => defineMethod({ name: 'probe', evolve });
const withSkill = (library, name) =>
  library.apply([{ op: 'write', path: `${name}/SKILL.md`, content: skillFile(name, 'x') }]);
const skillsIn = ({ system }) => [...system.matchAll(/\/skills\/(\w+)\//g)].map(([, name]) => name).join(' ');

describe('the lifelong protocol', () => {
  test('scores each task with what was yielded before it; after an early return the last yield serves', async () => {
    const model = commandsModel();
    const probe = method(async function* (lab) {
      let head = lab.root;
      for await (const { step } of lab.batches()) {
        head = withSkill(head, `s${step}`);
        yield head;
        if (step === 2) return;
      }
    });
    const { rows } = await run({ tasks: await makeTasks(4), methods: [probe], model, concurrency: 1 });
    expect(model.requests.map((request) => `${request.prompt} ${skillsIn(request)}`)).toEqual([
      'Solve family/t1. ',
      'Solve family/t2. s1',
      'Solve family/t3. s1 s2',
      'Solve family/t4. s1 s2',
    ]);
    expect(rows.probe).toMatchObject({ scored: 4, n_skills: 2 });
  });

  test('the scored attempt is a free rollout; all else is charged, and changes no score', async () => {
    const seen = [];
    const probe = method(async function* (lab) {
      for await (const batch of lab.batches()) {
        await lab.rollout(lab.root, batch);
        await lab.fork('branch').rollout(lab.root, batch);
        const { trials } = await lab.validate(lab.root);
        seen.push([batch.step, batch.steps, batch.endsEpoch, lab.trainingTasks().length, trials.length]);
        yield lab.root;
      }
    });
    const model = commandsModel();
    const { rows, trials } = await run({ tasks: await makeTasks(3), methods: [vanilla, probe], model });
    expect(seen).toEqual([
      [1, 3, false, 1, 1],
      [2, 3, false, 2, 2],
      [3, 3, true, 3, 3],
    ]);
    expect(rows.probe).toMatchObject({
      scored: 3,
      evolve_trials: 6,
      evolve_cost_usd: expect.closeTo(6 * 0.0003, 9),
    });
    expect(trials.slice(3).map(({ trial }) => trial)).toEqual(trials.slice(0, 3).map(({ trial }) => trial));
    expect(new Set(model.requests.map(({ seed }) => seed)).size).toBe(9);
  });

  test('a method cannot reach a task that is still to come', async () => {
    const probe = method(async function* (lab) {
      for await (const batch of lab.batches()) {
        expect(Object.keys(batch.tasks[0])).toEqual(['id', 'family', 'name']);
        await lab.rollout(lab.root, [{ id: 'family/t2' }]);
        yield lab.root;
      }
    });
    const { problems } = await run({ tasks: await makeTasks(2), methods: [probe] });
    expect(problems).toEqual([expect.stringContaining('family/t2 is not one of lab.trainingTasks()')]);
  });

  test('families, methods and seeds share one concurrency limit, and a family stays in order', async () => {
    let [running, most] = [0, 0];
    const model = scriptedModel(async ({ replySchema }) => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 150));
      running--;
      return replySchema && { json: { upsert_files: { 'a/SKILL.md': skillFile('a', 'x') } } };
    });
    const tasks = [...(await makeTasks(3, 'a')), ...(await makeTasks(3, 'b'))];
    await run({ tasks, methods: [vanilla, skillflow], model, seeds: [1, 2], concurrency: 3 });
    expect(most).toBe(3);
    const alone = commandsModel();
    await run({ tasks, model: alone, concurrency: 1 });
    expect(
      alone.requests.map(({ prompt }) => prompt.slice(6, -1)).filter((id) => id.startsWith('b')),
    ).toEqual(['b/t1', 'b/t2', 'b/t3']);
  });

  test('results do not depend on concurrency, or on the other methods in the run', async () => {
    const tasks = await starterTasks(5);
    const together = await run({ tasks, methods: [vanilla, history, skillflow], concurrency: 16 });
    const alone = await run({ tasks, methods: [skillflow], concurrency: 1 });
    expect(timeless(alone.trials)).toEqual(
      timeless(together.trials.filter((row) => row.method === 'skillflow')),
    );
    expect(alone.rows.skillflow.evolve_cost_usd).toBe(together.rows.skillflow.evolve_cost_usd);
  });

  test('an error suspends what depends on it, even in a method that catches it; the rest finishes', async () => {
    const model = scriptedModel(({ prompt }) => {
      if (prompt.includes('a/t2')) throw new ModelError('server', 'HTTP 500');
    });
    const stubborn = method(async function* (lab) {
      try {
        for await (const _ of lab.batches()) yield lab.root;
      } catch {}
    });
    const optimizer = scriptedModel(() => ({ json: { summary: '' } }));
    const tasks = [...(await makeTasks(3, 'a')), ...(await makeTasks(3, 'b'))];
    const first = await run({ tasks, methods: [vanilla, skillflow, stubborn], model, optimizer });
    expect(
      Object.values(first.rows).map(({ scored, errors, complete }) => [scored, errors, complete]),
    ).toEqual([
      [5, 1, false],
      [4, 1, false],
      [4, 1, false],
    ]);
    expect(optimizer.requests.filter(({ prompt }) => prompt.includes('a/t2'))).toEqual([]);

    const healed = commandsModel();
    const second = await run({
      tasks,
      methods: [vanilla, skillflow],
      model: healed,
      optimizer,
      out: first.folder,
    });
    expect(second.problems).toEqual([]);
    expect(healed.requests.map(({ prompt }) => prompt)).toEqual(['Solve a/t2.']);
  });

  test('a method that throws is reported with its own line, and the others finish', async () => {
    const broken = method(async function* (lab) {
      yield lab.root;
      throw new Error('my bug');
    });
    const { problems, rows } = await run({ tasks: await makeTasks(2), methods: [broken, vanilla] });
    expect(problems).toEqual([expect.stringMatching(/^probe threw: my bug .*lifelong\.test\.ts:\d+/)]);
    expect(rows.vanilla.complete).toBe(true);
  });

  test("a fork's randomness and replies depend on the seed, its label and the step, and on nothing else", async () => {
    const draws = {};
    const probe = (name, busy) =>
      defineMethod({
        name,
        async *evolve(lab) {
          draws[name] = [];
          for await (const _ of lab.batches()) {
            if (busy) lab.fork('other').random.float();
            for (const fork of [lab, lab.fork('branch')]) {
              const reply = await fork.ask({
                system: '',
                prompt: 'same',
                reply: Type.Object({ seed: Type.Number() }),
              });
              draws[name].push(fork.random.float(), reply.seed);
            }
            yield lab.root;
          }
        },
      });
    const optimizer = scriptedModel(({ seed }) => ({ json: { seed } }));
    await run({ tasks: await makeTasks(2), methods: [probe('calm', false), probe('busy', true)], optimizer });
    expect(draws.busy).toEqual(draws.calm);
    expect(new Set(draws.calm).size).toBe(8);
    expect(optimizer.requests).toHaveLength(4);
  });
});

describe('the baselines', () => {
  test('vanilla and history get no skills whatever library is given; static gets it unchanged', async () => {
    const library = withSkill(Library.empty, 'given');
    const seenBy = async (chosen) => {
      const model = commandsModel('ls /skills; rm -r /skills/*');
      await run({ tasks: await makeTasks(2), methods: [chosen], library, model, concurrency: 1 });
      return model.requests
        .filter(({ turn }) => turn === 1)
        .map((request) => `${skillsIn(request)}|${request.messages.at(-1).text.includes('given')}`);
    };
    expect(await seenBy(vanilla)).toEqual(['|false', '|false']);
    expect(await seenBy(history)).toEqual(['|false', '|false']);
    expect(await seenBy(frozen)).toEqual(['given|true', 'given|true']);
  });

  test('history puts earlier attempts before the task, dropping the oldest when they grow too long', async () => {
    const lastPrompt = async (options) => {
      const model = commandsModel(`echo ${'x'.repeat(100)}`);
      const { rows } = await run({ tasks: await makeTasks(4), methods: [[history, options]], model });
      expect(rows.history).toMatchObject({ evolve_trials: 0, evolve_cost_usd: 0 });
      return model.requests.at(-1).prompt;
    };
    const full = await lastPrompt({});
    expect(full.match(/Solve family\/t\d/g).join()).toBe(
      'Solve family/t1,Solve family/t2,Solve family/t3,Solve family/t4',
    );
    expect(full).toContain('The answer is not right.');
    const short = await lastPrompt({ length: 1000, verdicts: false });
    expect(short).toContain('family/t3');
    expect(short).not.toMatch(/family\/t1|not right|outcome/);
  });
});
