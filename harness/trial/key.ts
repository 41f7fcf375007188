import type { Agent } from '../agent.ts';
import { hashTree } from '../files/tree.ts';
import { hashBytes, hashValue } from '../hash.ts';
import type { Library } from '../library/library.ts';
import type { ModelIdentity } from '../models/model.ts';
import type { ImageSource } from '../sandbox.ts';
import type { TrialInputs } from '../store/records.ts';
import type { Mode, Task } from '../task.ts';

/** What a method would put in an agent's hands. */
export interface Deployment {
  library: Library;
  /** Text put before the task's instruction. */
  prefix?: string | undefined;
}

export interface TrialRequest extends Deployment {
  task: Task;
  mode: Mode;
  seed: number;
  /** Asks for an independent sample: equal requests with different draws are different trials. */
  draw: string;
}

/** What all trials of one task in one run have in common. */
export interface TrialSetting {
  sandbox: string;
  image: string;
  agent: Pick<Agent, 'name' | 'version' | 'settings'>;
  /** `null` for an agent that calls no model. */
  model: ModelIdentity | null;
}

/** Everything that can change a trial's outcome, and nothing else: no method, protocol or price. */
export function trialInputs(request: TrialRequest, setting: TrialSetting): TrialInputs {
  const { task, library, prefix, mode, seed, draw } = request;
  const { name, version, settings } = setting.agent;
  return {
    task: task.id,
    content: task.hash,
    grader: task.grader.hash,
    limits: hashLimits(task),
    mode,
    sandbox: setting.sandbox,
    image: setting.image,
    library: library.hash,
    delivery: task.episode ? 'prompt' : 'files',
    prefix: prefix ? hashBytes(prefix) : null,
    agent: hashValue({ name, version, settings }),
    model: setting.model && hashValue(setting.model),
    seed,
    draw,
  };
}

/** Names an image in the same way on every machine. */
export async function recipeOf(image: ImageSource): Promise<string> {
  return 'name' in image ? image.name : hashValue([image.dockerfile, await hashTree(image.context)]);
}

export function hashLimits({
  agent,
  environment,
}: Pick<Task, 'environment'> & Partial<Pick<Task, 'agent'>>): string {
  const { workdir, env, network, cpus, memoryMb, healthcheck } = environment;
  return hashValue({ agent, workdir, env, network, cpus, memoryMb, healthcheck });
}

export function trialKey(inputs: TrialInputs): string {
  return hashValue(inputs);
}
