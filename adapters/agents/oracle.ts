import type { Agent } from '../../harness/agent.ts';
import { InputError } from '../../harness/errors.ts';
import type { Task } from '../../harness/task.ts';
import { describeResult } from './bash-tool.ts';

function solutionOf(task: Task): NonNullable<Task['solution']> {
  if (!task.solution) throw new InputError('the oracle needs solution/solve.sh, and the task has none');
  return task.solution;
}

/** Runs the task's own solution. A task that it fails is broken. */
export const oracle: Agent = {
  name: 'oracle',
  version: '1',
  settings: {},
  usesModel: false,
  check: solutionOf,
  async run({ task, sandbox, signal, log, prompt }) {
    const { files, command, env } = solutionOf(task);
    log.say('user', prompt);
    await sandbox.place({ '/solution': files });
    log.act({
      text: '',
      toolCalls: [{ id: 'solve', name: 'bash', input: JSON.stringify({ command }) }],
      usage: null,
    });
    log.observe('solve', describeResult(await sandbox.exec(command, { user: task.agent.user, env, signal })));
    return signal.aborted ? 'timeout' : 'finished';
  },
};
