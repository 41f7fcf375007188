import { InfrastructureError, messageOf } from '../../../harness/errors.ts';
import { type FileTree, hashTree, isFile } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import { type Grader, PASS_THRESHOLD } from '../../../harness/task.ts';
import { clip } from '../../../harness/text.ts';
import { readReward, readTestReport } from './reward.ts';

const LOGS = '/logs/verifier';
const FEEDBACK_LENGTH = 6000;
const OUTPUT_LENGTH = 50_000;

export interface VerifierSettings {
  timeoutSec: number;
  user: string | undefined;
  env: Record<string, string>;
}

/** Downloads and Windows lose the executable bit, so it is set here and plays no part in a hash. */
export function allExecutable(tree: FileTree): FileTree {
  return new Map(
    [...tree].map(([path, entry]) => [path, isFile(entry) ? { ...entry, executable: true } : entry]),
  );
}

/** Harbor's convention: `tests/` goes to /tests once the agent has gone, and test.sh leaves a reward. */
export async function harborGrader(files: FileTree, settings: VerifierSettings): Promise<Grader> {
  const tests = allExecutable(files);
  const { timeoutSec, user, env } = settings;
  return {
    hash: hashValue(['harbor 1', await hashTree(tests), settings]),
    async grade({ sandbox, signal }) {
      await sandbox.place({ '/tests': tests, [LOGS]: new Map() });
      const run = await sandbox.exec('/tests/test.sh', { user, env, timeoutMs: timeoutSec * 1000, signal });
      const output = clip(run.output, OUTPUT_LENGTH);
      const noReward = (cause: string): Error =>
        new InfrastructureError(`the verifier gave no reward: ${cause}`, { output });
      if (run.ending === 'killed') throw noReward(`it ran for more than ${timeoutSec} s`);
      if (run.ending === 'flooded') throw noReward('it printed too much');
      const logs = await sandbox.download(LOGS, ['reward.txt', 'reward.json', '*ctrf*.json']);
      const reward = await readReward(logs).catch((error: unknown) => {
        throw noReward(messageOf(error));
      });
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
