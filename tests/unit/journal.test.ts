import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { InfrastructureError } from '../../harness/errors.ts';
import { defineMethod } from '../../harness/index.ts';
import { ModelError } from '../../harness/models/model.ts';
import { commandsModel, makeTask, makeTasks, run, scriptedModel } from '../support/experiment.ts';

const COMMANDS = ['echo 4 >answer', 'cat answer', 'echo 42 >answer'];
const turnsOf = ({ requests }) => requests.map(({ turn }) => turn);

/** It answers `turns` times, and then its quota is gone. */
const runningOut = (turns, commands = COMMANDS) =>
  scriptedModel(async ({ turn }) => {
    if (turn >= turns) throw new ModelError('denied', 'no credit');
    await sleep(200);
    return { command: commands[turn] };
  });

test('a trial that was cut off goes on from the replies that it had paid for', async () => {
  const [tasks, model] = [await makeTasks(1), commandsModel(...COMMANDS)];
  const { folder: out } = await run({ tasks, model: runningOut(2) });
  const { trials, spend } = await run({ tasks, model, out });
  expect([turnsOf(model), spend.calls]).toEqual([[2, 3], 4]);
  expect(trials[0]).toMatchObject({ status: 'passed', turns: 4, output_tokens: 40 });
  expect(trials[0].duration_s).toBeGreaterThan(0.39);
  expect(readdirSync(join(out, 'unfinished'))).toEqual([]);
});

test('from the first command that prints something else, the model is asked afresh', async () => {
  const commands = ['true', 'echo $RANDOM $RANDOM $RANDOM', 'true', 'echo 42 >answer'];
  const [tasks, model] = [await makeTasks(1), commandsModel(...commands)];
  const { folder: out } = await run({ tasks, model: runningOut(3, commands) });
  await run({ tasks, model, out });
  expect(turnsOf(model)).toEqual([2, 3, 4]);
});

test('a fault during grading does not buy the agent another attempt', async () => {
  const [task, model] = [await makeTask(), commandsModel(...COMMANDS)];
  let faults = 1;
  const grade = (work) =>
    faults-- > 0 ? Promise.reject(new InfrastructureError('lost')) : task.grader.grade(work);
  const { trials } = await run({ tasks: [{ ...task, grader: { ...task.grader, grade } }], model });
  expect([trials[0].status, turnsOf(model)]).toEqual(['passed', [0, 1, 2, 3]]);
});

test('a kept reply that leads to an error does not hold the trial for ever', async () => {
  const model = scriptedModel(({ turn, messages }) => {
    if (messages.at(-1).text === 'poison') throw new ModelError('rejected', 'never');
    return { command: [model.requests.length === 1 ? 'echo poison' : 'echo 42 >answer'][turn] };
  });
  expect((await run({ tasks: await makeTasks(1), model })).trials[0].status).toBe('passed');
});

test("an editing agent's replies are kept too", async () => {
  const editing = defineMethod({
    name: 'editing',
    async *evolve(lab) {
      yield (await lab.edit(lab.root, { instruction: 'Edit.' })).library;
    },
  });
  const [tasks, optimizer] = [await makeTasks(1), commandsModel(...COMMANDS)];
  const { folder: out } = await run({ tasks, methods: [editing], optimizer: runningOut(2) });
  expect((await run({ tasks, methods: [editing], optimizer, out })).problems).toEqual([]);
  expect(turnsOf(optimizer)).toEqual([2, 3]);
});
