import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { flawedLibrary } from '../../adapters/benchmarks/starter/flawed-library.ts';
import { checkMethods } from '../../app/conformance.ts';
import { InfrastructureError } from '../../harness/errors.ts';
import { Library } from '../../harness/index.ts';
import { crossfold } from '../../harness/protocols/crossfold.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { lifelong } from '../../harness/protocols/lifelong.ts';
import { seededSplit } from '../../harness/protocols/split.ts';
import { configureMethod } from '../../harness/run/experiment.ts';
import { methods as all } from '../../methods/index.ts';
import { BASE_IMAGE, dockerSandboxes, hasDocker } from '../support/docker.ts';
import { run, starterTasks, watchedSim } from '../support/experiment.ts';

const SHORT = { epochs: 2, rounds: 2, iterations: 2, loops: 2 };
const methods = all.map((method) => [
  method,
  Object.fromEntries(Object.entries(SHORT).filter(([key]) => key in (method.options?.properties ?? {}))),
]);
/** An ablation runs its method's code, so the longest tests leave those out. */
const originals = methods.filter(([{ name }]) => !/^skill(vine|morph)-/.test(name));
const CONTROLS = ['vanilla', 'static', 'history', 'placebo'];
const LEARNERS = all.map(({ name }) => name).filter((name) => !CONTROLS.includes(name));
const splitter = seededSplit([2, 1, 1], 1);
const family = async (count) => (await starterTasks(count)).filter((task) => task.family === 'sales-orders');

const docker = dockerSandboxes({ '*': BASE_IMAGE });
afterAll(() => docker.close());

describe.each([lifelong, holdout(splitter), crossfold])('every method, under $name,', (protocol) => {
  test.each([
    ['an empty', Library.empty, originals],
    ['a multi-file', flawedLibrary(), methods],
  ])('completes from %s library, and tries to change it', async (_, library, methods) => {
    const { problems, rows, versions, results } = await run({
      tasks: await family({ holdout: 16, crossfold: 8, lifelong: 6 }[protocol.name]),
      protocol,
      // It samples two tasks a step, and the first few may fail only on rules that the library has.
      methods: methods.map(([method, options]) => [method, method.name === 'evoskill' ? {} : options]),
      library,
    });
    expect(problems).toEqual([]);
    expect(Object.values(rows).filter((row) => row.scored !== row.planned)).toEqual([]);
    // sim writes null or a wrong anchor on purpose, and two of its edits may replace one line. Nothing else is refused.
    const refusals = results.methods.flatMap((method) =>
      results.lineages(method).flatMap(({ record }) => record.refusals),
    );
    expect(
      refusals.filter(({ reason }) => !/^the target .* is not in |is null, not text/.test(reason)),
    ).toEqual([]);
    const learners = Object.keys(rows).filter((name) => LEARNERS.includes(name));
    expect(learners).toHaveLength(methods.length - CONTROLS.length);
    expect(
      learners.filter((name) => !versions.some(({ method, parent }) => method === name && parent)),
    ).toEqual([]);
  });

  test.skipIf(!hasDocker || protocol === crossfold)(
    'completes in Docker, with the rewards that it gets embedded',
    async () => {
      const experiment = { tasks: await family(protocol === lifelong ? 2 : 4), protocol, methods: originals };
      const rewards = ({ problems, trials }) => [
        problems,
        trials.map(({ method, reward }) => [method, reward]),
      ];
      expect(rewards(await run({ ...experiment, sandboxes: docker }))).toEqual(
        rewards(await run(experiment)),
      );
    },
  );
});

test.each(methods)(
  'nothing of the test split reaches the optimiser of $0.name, and it runs last',
  async (method, options) => {
    const plain = await family(8);
    const hidden = splitter(plain).scored;
    const marked = (task, mark) => ({
      ...task,
      instruction: `${mark}\n${task.instruction}`,
      grader: {
        ...task.grader,
        grade: async (work) =>
          ((grade) => ({ ...grade, feedback: `${grade.feedback}\n${mark}` }))(await task.grader.grade(work)),
      },
    });
    const tasks = plain.map((task) =>
      marked(task, hidden.includes(task) ? 'TEST-MARK' : 'House rule: OPEN-MARK'),
    );
    const model = watchedSim();
    const optimizer = { ...model, generate: (request) => model.generate({ ...request, optimising: true }) };
    await run({ tasks, protocol: holdout(splitter), methods: [[method, options]], model, optimizer });
    const seen = JSON.stringify(model.requests.filter(({ optimising }) => optimising));
    for (const mark of ['TEST-MARK', ...hidden.map(({ name }) => name)]) expect(seen).not.toContain(mark);
    expect(seen.includes('OPEN-MARK')).toBe(LEARNERS.includes(method.name));
    const isTest = model.requests.map(({ messages }) => messages[0].text.includes('TEST-MARK'));
    expect(isTest.slice(isTest.indexOf(true))).not.toContain(false);
  },
);

test.each(['training', 'validation'])(
  'no method learns from, or is scored past, a %s task whose grader is broken',
  async (part) => {
    const plain = await family(8);
    const [broken] = splitter(plain)[part];
    const grade = () => Promise.reject(new InfrastructureError('BROKEN-MARK'));
    const tasks = plain.map((task) =>
      task === broken
        ? { ...task, instruction: `BROKEN-MARK\n${task.instruction}`, grader: { ...task.grader, grade } }
        : task,
    );
    const optimizer = watchedSim();
    const { rows } = await run({ tasks, protocol: holdout(splitter), methods, optimizer });
    expect(JSON.stringify(optimizer.requests)).not.toContain('BROKEN-MARK');
    // Those that never ask for such a task.
    const spared = {
      training: /^(vanilla|static|placebo|cap-evolve)$/,
      validation: /^(vanilla|static|history|expel|skillflow|skillmorph.*)$/,
    }[part];
    const names = all.map(({ name }) => name);
    expect(names.filter((name) => rows[name].scored > 0)).toEqual(names.filter((name) => spared.test(name)));
  },
);

test('every method passes the conformance kit', async () => {
  const configured = await Promise.all(
    originals.map(([method, options]) => configureMethod(method, { options })),
  );
  const findings = await checkMethods(configured);
  expect(findings).toHaveLength(originals.length * 3 * 5);
  expect(findings.filter(({ problem }) => problem)).toEqual([]);
}, 240_000);

test('early stopping changes no decision and no optimiser request of any method', async () => {
  const tasks = await family(18);
  const full = originals.map(([method, options]) => [
    method,
    { ...options, fullValidation: true },
    `${method.name} full`,
  ]);
  let [stoppedTrials, fullTrials] = [0, 0];
  const property = fc.asyncProperty(
    fc.nat(),
    fc.boolean(),
    fc.boolean(),
    async (seed, flawed, isLifelong) => {
      const { problems, results } = await run({
        tasks: isLifelong ? tasks.slice(0, 6) : tasks,
        protocol: isLifelong ? lifelong : holdout(seededSplit([3, 5, 1], seed)),
        library: flawed ? flawedLibrary() : Library.empty,
        methods: [...originals, ...full],
        seeds: [seed],
      });
      expect(problems).toEqual([]);
      const records = results.methods.map((method) => results.lineages(method)[0].record);
      const decisions = ({ attempts, deployed, versions, evolution }) => [
        attempts,
        deployed,
        versions.map(({ library, parent, verdict }) => [library, parent, verdict]),
        evolution.calls,
      ];
      for (const [index, stopped] of records.slice(0, originals.length).entries()) {
        const whole = records[originals.length + index];
        expect(decisions(stopped), stopped.method).toEqual(decisions(whole));
        expect(whole.evolution.trials).toEqual(expect.arrayContaining(stopped.evolution.trials));
        stoppedTrials += stopped.evolution.trials.length;
        fullTrials += whole.evolution.trials.length;
      }
    },
  );
  await fc.assert(property, { numRuns: 4, seed: 7, endOnFailure: true, examples: [[1, false, true]] });
  expect(stoppedTrials).toBeLessThan(fullTrials);
}, 240_000);
