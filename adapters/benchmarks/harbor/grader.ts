import { setTimeout as sleep } from 'node:timers/promises';
import { InfrastructureError, messageOf, SandboxWrecked } from '../../../harness/errors.ts';
import { type FileTree, hashTree, textAt, treeOf } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import type { Environment, Sandbox } from '../../../harness/sandbox.ts';
import { type Grader, PASS_THRESHOLD } from '../../../harness/task.ts';
import { clip } from '../../../harness/text.ts';
import { hashLimits, recipeOf } from '../../../harness/trial/key.ts';
import { type HandOver, handOver } from './hand-over.ts';
import { readReward, readTestReport } from './reward.ts';

const LOGS = '/logs/verifier';
const FEEDBACK_LENGTH = 6000;
const OUTPUT_LENGTH = 50_000;
const REWARD_FILES = ['reward.txt', 'reward.json'];
const BAIT_MS = 1200;

export interface VerifierSettings {
  timeoutSec: number;
  user: string | undefined;
  env: Record<string, string>;
}

/** A verifier in a container of its own. */
export interface Separation {
  environment: Environment;
  plan: HandOver;
  /** Its image holds /tests already. */
  bundled: boolean;
}

/** A service runs on during grading. One that rewrites rewards is caught by offering it a zero. */
async function requireRewardLeftAlone(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  await sandbox.place({ [LOGS]: treeOf({ 'reward.txt': '0' }) });
  await sleep(BAIT_MS, undefined, { signal });
  const found = await sandbox.download(LOGS, REWARD_FILES);
  if (found.size !== 1 || (await textAt(found, 'reward.txt')) !== '0')
    throw new SandboxWrecked('a process that was left running rewrote the reward');
}

/** Harbor's convention: `tests/` goes to /tests once the agent has gone, and test.sh leaves a reward. */
export async function harborGrader(
  tests: FileTree,
  settings: VerifierSettings,
  apart?: Separation,
): Promise<Grader> {
  const { timeoutSec, user, env } = settings;
  const separation = apart ? [apart.plan, hashLimits(apart), await recipeOf(apart.environment.image)] : [];
  return {
    hash: hashValue(['harbor 1', await hashTree(tests), settings, ...separation]),
    separate: apart && {
      environment: apart.environment,
      handOver: (work, to) => handOver(apart.plan, work, to),
    },
    baitsServices: true,
    async grade({ sandbox, signal, hasServices }) {
      if (hasServices) await requireRewardLeftAlone(sandbox, signal);
      await sandbox.place({ ...(!apart?.bundled && { '/tests': tests }), [LOGS]: new Map() });
      if (apart?.bundled) await sandbox.exec('chmod +x /tests/test.sh', { user: 'root' });
      const run = await sandbox.exec('/tests/test.sh', { user, env, timeoutMs: timeoutSec * 1000, signal });
      const output = clip(run.output, OUTPUT_LENGTH);
      const noReward = (cause: string): Error =>
        new InfrastructureError(`the verifier gave no reward: ${cause}`, { output });
      if (run.ending === 'killed') throw noReward(`it ran for more than ${timeoutSec} s`);
      if (run.ending === 'flooded') throw noReward('it printed too much');
      const logs = await sandbox.download(LOGS, [...REWARD_FILES, '*ctrf*.json']);
      const reward = await readReward(logs).catch((error: unknown) => {
        throw noReward(messageOf(error));
      });
      if (hasServices && reward > 0) await requireRewardLeftAlone(sandbox, signal);
      const report = await readTestReport(logs);
      const explanation = report?.messages.join('\n') || output.trim();
      return {
        reward,
        soft: report?.soft,
        feedback: reward >= PASS_THRESHOLD ? '' : clip(explanation, FEEDBACK_LENGTH),
        failedTests: report?.failedTests ?? [],
        output,
      };
    },
  };
}
