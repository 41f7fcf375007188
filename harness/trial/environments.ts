import { type Agent, environmentFor } from '../agent.ts';
import { hashValue } from '../hash.ts';
import type { Environment, ImageIdentity, SandboxProvider } from '../sandbox.ts';
import type { Task } from '../task.ts';

/** Every environment that a trial starts: the agent's, and the verifier's if it has its own. */
export function environmentsOf(task: Task, agent: Pick<Agent, 'toolkit'> = {}): Environment[] {
  const { separate } = task.grader;
  return [environmentFor(task, agent), ...(separate ? [separate.environment] : [])];
}

export async function identifyImages(
  sandboxes: SandboxProvider,
  task: Task,
  agent: Pick<Agent, 'toolkit'> = {},
): Promise<ImageIdentity> {
  const own = await sandboxes.identify(environmentFor(task, agent));
  if (!task.grader.separate) return own;
  const { hash, bases } = await sandboxes.identify(task.grader.separate.environment);
  return { hash: hashValue([own.hash, hash]), bases: { ...own.bases, ...bases } };
}
