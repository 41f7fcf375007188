import { expect, test } from 'vitest';
import { nop } from '../../adapters/agents/scripted.ts';
import { embedded } from '../../adapters/sandboxes/embedded.ts';
import { RunControl } from '../../harness/run/control.ts';
import { makeTask, run, scriptedModel } from '../support/experiment.ts';

test.each([
  ['runs to its end', Infinity, [2, 3, 3]],
  ['is stopped', 1, [2]],
])(
  'the next sandbox starts while the model thinks, and none is left when the run %s',
  async (_, last, expected) => {
    const [control, seen] = [new RunControl(), []];
    let [started, destroyed] = [0, 0];
    const start = async (environment) => {
      started++;
      const sandbox = await embedded.start(environment);
      return Object.assign(sandbox, { destroy: async () => void destroyed++ });
    };
    const model = scriptedModel(() => {
      if (seen.push(started) === last) control.drain('enough');
      return { text: 'Done.' };
    });
    const tasks = await Promise.all(['a', 'b', 'c'].map((family) => makeTask('one', {}, family)));
    await run({
      tasks,
      model,
      concurrency: 1,
      sandboxes: { ...embedded, slowToStart: true, start },
      hooks: { control },
    });
    expect(seen).toEqual(expected);
    expect([started, destroyed]).toEqual([expected.at(-1), expected.at(-1)]);
  },
);

test('for an agent with no model, the next sandbox starts while it works', async () => {
  const seen = [];
  let started = 0;
  const start = (environment) => {
    started++;
    return embedded.start(environment);
  };
  const noting = (context) => {
    seen.push(started);
    return nop.run(context);
  };
  await run({
    tasks: await Promise.all(['a', 'b', 'c'].map((family) => makeTask('one', {}, family))),
    agent: { ...nop, run: noting },
    concurrency: 1,
    sandboxes: { ...embedded, slowToStart: true, start },
  });
  expect([seen, started]).toEqual([[2, 3, 3], 3]);
});
