import PQueue from 'p-queue';
import { nop, oracle } from '../../../adapters/agents/scripted.ts';
import { gridOf, gridText } from '../../../reports/formats.ts';
import type { Agent } from '../../agent.ts';
import { Halted } from '../../errors.ts';
import { Library } from '../../library/library.ts';
import { RunControl } from '../../run/control.ts';
import { eachOrRefuse, loadTasks } from '../../run/experiment.ts';
import { settleAll } from '../../settle.ts';
import { redactor } from '../../store/redact.ts';
import { PASS_THRESHOLD, type Task } from '../../task.ts';
import { clip, plural } from '../../text.ts';
import { attemptTrial, type Outcome } from '../../trial/attempt.ts';
import { allowedSecrets, chooseSandboxes, openBenchmark } from '../assemble.ts';
import { Progress } from '../progress.ts';
import { readSettings } from '../settings.ts';
import { stopOnSignals } from '../signals.ts';

interface Checked {
  task: Task;
  /** `undefined` for a task that has no solution. */
  solved: Outcome | undefined;
  untouched: Outcome;
}

const passes = (outcome: Outcome): boolean =>
  outcome.kind === 'graded' && outcome.grade.reward >= PASS_THRESHOLD;

function describe(outcome: Outcome | undefined): string {
  if (!outcome) return 'no solution';
  return outcome.kind === 'error'
    ? 'error'
    : `${passes(outcome) ? 'passed' : 'failed'} (${outcome.grade.reward})`;
}

function problemOf({ solved, untouched }: Checked): { summary: string; detail: string } | undefined {
  const broken = [solved, untouched].find((outcome) => outcome?.kind === 'error');
  if (broken) return { summary: broken.message, detail: broken.output };
  if (passes(untouched)) return { summary: 'it passes with no work done', detail: '' };
  if (solved?.kind === 'graded' && !passes(solved))
    return { summary: 'its own solution fails', detail: solved.grade.feedback };
  return undefined;
}

/** A sound task is passed by its own solution and failed by an agent that does nothing. No model is called. */
export async function check(flags: Record<string, unknown>, file: string | undefined): Promise<number> {
  const settings = await readSettings(flags, file);
  const { notify } = new Progress();
  const tasks = await loadTasks((await openBenchmark(settings, notify)).entries);
  const sandboxes = await chooseSandboxes(settings, tasks, notify);
  await eachOrRefuse(tasks, ({ environment }) => sandboxes.check(environment));
  await eachOrRefuse(tasks, ({ environment }) => sandboxes.identify(environment));

  const control = new RunControl();
  stopOnSignals(control, notify);
  const queue = new PQueue({ concurrency: settings.concurrency });
  const attempt = (task: Task, agent: Agent): Promise<Outcome> =>
    queue.add(async () => {
      control.starts.throwIfAborted();
      const request = { task, library: Library.empty, mode: 'evaluation', seed: 0, draw: 'check' } as const;
      const call = (): never => {
        throw new Halted('check calls no model');
      };
      return (await attemptTrial(request, { sandboxes, agent, call, signal: control.abandoned })).outcome;
    });
  let [done, shownAt] = [0, performance.now()];
  const checkTask = async (task: Task): Promise<Checked> => {
    const [solved, untouched] = await Promise.all([
      task.solution && attempt(task, oracle),
      attempt(task, nop),
    ]);
    done++;
    if (performance.now() - shownAt > 5000) {
      shownAt = performance.now();
      notify(`${done} of ${tasks.length} tasks checked`);
    }
    return { task, solved, untouched };
  };
  const checked = await settleAll(tasks.map(checkTask)).finally(() => sandboxes.close());
  console.log(redactor(allowedSecrets(settings))(report(checked)));
  return checked.some(problemOf) ? 1 : 0;
}

function report(checked: readonly Checked[]): string {
  const grid = gridOf<Checked>(
    [
      { heading: 'Task', cell: ({ task }) => task.id },
      { heading: 'oracle', cell: ({ solved }) => describe(solved) },
      { heading: 'nop', cell: ({ untouched }) => describe(untouched) },
      { heading: 'Problem', cell: (row) => problemOf(row)?.summary },
    ],
    checked,
  );
  const details = checked.flatMap((row) => {
    const detail = problemOf(row)
      ?.detail.replace(/[^\P{Cc}\n]/gu, '')
      .trim();
    return detail ? `${row.task.id}:\n${clip(detail, 1500)}` : [];
  });
  const broken = checked.filter(problemOf).length;
  const unproven = checked.filter((row) => !row.solved && !problemOf(row)).length;
  const counts = [`${checked.length - broken - unproven} sound`, `${broken} broken`];
  if (unproven > 0) counts.push(`${unproven} with no solution to try`);
  return [gridText(grid), ...details, `${plural(checked.length, 'task')}: ${counts.join(', ')}.`].join(
    '\n\n',
  );
}
