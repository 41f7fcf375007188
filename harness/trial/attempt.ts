import { type Agent, environmentFor } from '../agent.ts';
import { Halted, InfrastructureError, messageOf, SandboxWrecked } from '../errors.ts';
import type { MeteredReply } from '../models/meter.ts';
import type { ModelAttempt, ModelReply, ModelRequest } from '../models/model.ts';
import type { Usage } from '../models/usage.ts';
import { seedFrom } from '../random.ts';
import type { Sandbox, Starter } from '../sandbox.ts';
import type { Ending } from '../store/records.ts';
import type { Grade, Work } from '../task.ts';
import { AgentClock } from './clock.ts';
import type { TrialRequest } from './key.ts';
import { withSandbox } from './prepare.ts';
import { skillFilesRead } from './skill-use.ts';
import { readTestHooks, restoreTestHooks } from './test-hooks.ts';
import { TrajectoryLog } from './trajectory.ts';

export interface Rig {
  sandboxes: Starter;
  agent: Agent;
  call(request: ModelRequest | ModelAttempt): Promise<MeteredReply>;
  /** Fires when the run is abandoned. */
  signal: AbortSignal;
}

export type Outcome =
  { kind: 'graded'; grade: Grade } | { kind: 'error'; message: string; output: string; retryable: boolean };

export interface Attempt {
  outcome: Outcome;
  /** `null` if the infrastructure broke before the agent ended. */
  ending: Ending | null;
  calls: (Usage | null)[];
  services: string[];
  filesRead: string[];
  log: TrajectoryLog;
  /** From the agent's start to the grade. Image builds and start-up would depend on the order of trials. */
  durationSec: number;
}

type Progress = Omit<Attempt, 'outcome' | 'filesRead' | 'durationSec'>;

/** One try at a trial: fresh sandbox, agent, stop what it left running, grade. Throws only Halted. */
export async function attemptTrial(request: TrialRequest, rig: Rig): Promise<Attempt> {
  const progress: Progress = { ending: null, calls: [], services: [], log: new TrajectoryLog() };
  let outcome: Outcome;
  let started: number | undefined;
  try {
    const task = { ...request.task, environment: environmentFor(request.task, rig.agent) };
    const grade = await withSandbox(
      rig.sandboxes,
      { ...request, task, signal: rig.signal },
      async (sandbox) => {
        started = performance.now();
        const hooks = request.task.environment.needs === 'container' && (await readTestHooks(sandbox));
        progress.ending = await runAgent(request, rig, sandbox, progress);
        rig.signal.throwIfAborted();
        progress.services = await sandbox.stopProcesses(request.task.agent.keepProcesses);
        const undone = hooks ? await restoreTestHooks(sandbox, hooks, task.instruction) : [];
        const given = await gradeFairly(request, rig, {
          sandbox,
          hasServices: progress.services.length > 0,
          reply: progress.log.lastMessage,
          timedOut: progress.ending === 'timeout',
          signal: rig.signal,
        });
        const note = undone.length > 0 ? `Undone before grading: ${undone.join(' ')}\n` : '';
        return { ...given, output: note + given.output };
      },
    );
    outcome = { kind: 'graded', grade };
  } catch (error) {
    if (error instanceof Halted) throw error;
    if (error instanceof SandboxWrecked) progress.ending = 'wrecked';
    outcome = outcomeOf(error);
  }
  // A command that was killed to abandon the run says nothing about the agent.
  rig.signal.throwIfAborted();
  for (const step of progress.log.steps) {
    const files = skillFilesRead(step, request.library, progress.log.skillAccess);
    if (files.length > 0) step.extra = { skill_files_read: files };
  }
  const filesRead = [...new Set(progress.log.steps.flatMap((step) => step.extra?.skill_files_read ?? []))];
  const durationSec = started === undefined ? 0 : Math.round(performance.now() - started) / 1000;
  return { ...progress, outcome, filesRead, durationSec };
}

function outcomeOf(error: unknown): Outcome {
  if (error instanceof SandboxWrecked) {
    const feedback = `The work could not be graded: ${error.message}`;
    return { kind: 'graded', grade: { reward: 0, feedback, failedTests: [], output: '' } };
  }
  const { output = '', retryable = true } = error instanceof InfrastructureError ? error : {};
  return { kind: 'error', message: messageOf(error), output, retryable };
}

async function runAgent(
  request: TrialRequest,
  rig: Rig,
  sandbox: Sandbox,
  progress: Progress,
): Promise<Ending> {
  const { task, library, prefix, mode } = request;
  const seed = seedFrom(request.seed, request.draw, task.id);
  const clock = new AgentClock(task.agent.timeoutSec * 1000);
  const generate = async (unseeded: Omit<ModelRequest, 'seed'>): Promise<ModelReply> => {
    let chargeMs = 0;
    clock.pause();
    try {
      const { reply, elapsedMs } = await rig.call({ ...unseeded, seed });
      progress.calls.push(reply.usage);
      chargeMs = elapsedMs;
      return reply;
    } finally {
      clock.resume(chargeMs);
    }
  };
  const meter = async (attempt: ModelAttempt): Promise<ModelReply> => {
    let refundMs = 0;
    clock.pause();
    try {
      const { reply } = await rig.call(async (signal) => {
        clock.resume(-refundMs);
        refundMs = 0;
        const started = performance.now();
        try {
          return await attempt(signal);
        } catch (error) {
          refundMs = performance.now() - started;
          throw error;
        } finally {
          clock.pause();
        }
      });
      progress.calls.push(reply.usage);
      return reply;
    } finally {
      clock.resume(-refundMs);
    }
  };
  try {
    const prompt = prefix ? `${prefix}\n\n${task.instruction}` : task.instruction;
    const signal = AbortSignal.any([clock.signal, rig.signal]);
    const { log } = progress;
    return await rig.agent.run({ task, mode, prompt, library, sandbox, generate, meter, seed, signal, log });
  } finally {
    clock.pause();
  }
}

/**
 * A verifier that gives no reward may be broken, or may be hanging on what the agent wrote. Retrying
 * the second kind would hand the agent free attempts, so an untouched sandbox tells the two apart.
 */
async function gradeFairly(request: TrialRequest, rig: Rig, work: Work): Promise<Grade> {
  const { sandbox } = work;
  const grade = (where: Sandbox): Promise<Grade | InfrastructureError> =>
    request.task.grader.grade({ ...work, sandbox: where }).catch((error: unknown) => {
      rig.signal.throwIfAborted();
      // Only a verifier that ran has output; a lost engine is nobody's fault.
      if (error instanceof InfrastructureError && error.output !== undefined) return error;
      throw error;
    });
  const first = await grade(sandbox);
  if (!(first instanceof Error)) return first;
  const untouched = await withSandbox(rig.sandboxes, { ...request, signal: rig.signal }, grade).catch(
    () => first,
  );
  if (untouched instanceof Error) throw first;
  await sandbox.stopProcesses(request.task.agent.keepProcesses);
  const second = await grade(sandbox);
  if (!(second instanceof Error)) return second;
  const feedback = `The verifier works on the untouched task, but not on this work: ${second.message}`;
  return { reward: 0, feedback, failedTests: [], output: second.output ?? '' };
}
