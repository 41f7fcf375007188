import { afterAll, describe, expect, test } from 'vitest';
import { Library } from '../../harness/index.ts';
import { crossfold } from '../../harness/protocols/crossfold.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { lifelong } from '../../harness/protocols/lifelong.ts';
import { seededSplit } from '../../harness/protocols/split.ts';
import { RunControl } from '../../harness/run/control.ts';
import { methods as all } from '../../methods/index.ts';
import { flawedLibrary } from '../../suites/starter/flawed-library.ts';
import { timeless } from '../support/cli.ts';
import { BASE_IMAGE, dockerSandboxes, hasDocker } from '../support/docker.ts';
import { run, starterTasks, watchedSim } from '../support/experiment.ts';

const SHORT = { epochs: 2, rounds: 2, iterations: 2, loops: 2 };
const methods = all.map((method) => [
  method,
  Object.fromEntries(Object.entries(SHORT).filter(([key]) => key in (method.options?.properties ?? {}))),
]);
const LEARNERS = all
  .map(({ name }) => name)
  .filter((name) => !['vanilla', 'static', 'history'].includes(name));
const splitter = seededSplit([2, 1, 1], 1);
const family = async (count) => (await starterTasks(count)).filter((task) => task.family === 'sales-orders');
const outcome = ({ rows, trials, versions }) => [timeless(Object.values(rows)), timeless(trials), versions];

const docker = dockerSandboxes({ '*': BASE_IMAGE });
afterAll(() => docker.close());

describe.each([lifelong, holdout(splitter), crossfold])('every method, under $name,', (protocol) => {
  test.each([
    ['an empty', Library.empty],
    ['a multi-file', flawedLibrary()],
  ])('completes from %s library, and tries to change it', async (_, library) => {
    const { problems, rows, versions } = await run({
      tasks: await family(protocol.name === 'holdout' ? 16 : 6),
      protocol,
      methods,
      library,
    });
    expect(problems).toEqual([]);
    expect(
      Object.values(rows).filter((row) => row.scored !== row.planned || row.refused_patches > 0),
    ).toEqual([]);
    expect(
      LEARNERS.filter((name) => !versions.some(({ method, parent }) => method === name && parent)),
    ).toEqual([]);
  });

  test('gives the same results at concurrency 1 and 16, and when it is interrupted and resumed', async () => {
    const experiment = { tasks: await family(4), protocol, methods };
    const serial = await run({ ...experiment, concurrency: 1 });
    const control = new RunControl();
    let executed = 0;
    const emit = ({ type }) => type === 'executed' && ++executed === 25 && control.abandon('interrupted');
    const stopped = await run({ ...experiment, concurrency: 16, hooks: { control, emit } });
    expect(stopped.problems).toEqual(['interrupted']);
    expect(outcome(await run({ ...experiment, concurrency: 16, out: stopped.folder }))).toEqual(
      outcome(serial),
    );
  });

  test.skipIf(!hasDocker || protocol === crossfold)(
    'completes in Docker, with the rewards that it gets embedded',
    async () => {
      const experiment = { tasks: await family(protocol === lifelong ? 2 : 4), protocol, methods };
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
