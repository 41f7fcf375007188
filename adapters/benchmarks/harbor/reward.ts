import { type FileTree, textAt } from '../../../harness/files/tree.ts';
import { clip } from '../../../harness/text.ts';

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MESSAGE_LENGTH = 3000;

/** The reward that a verifier left in its folder. Throws if there is not exactly one. */
export async function readReward(logs: FileTree): Promise<number> {
  const rewards: number[] = [];
  for (const [name, read] of [
    ['reward.json', fromJson],
    ['reward.txt', fromText],
  ] as const) {
    if (logs.get(name)?.kind === 'link') throw new Error(`${name} is a link`);
    const text = (await textAt(logs, name))?.trim();
    if (text === '') throw new Error(`${name} is empty`);
    if (text === undefined) continue;
    const reward = read(text);
    if (!Number.isFinite(reward)) throw new Error(`${name} does not hold a reward: ${clip(text, 100)}`);
    rewards.push(reward as number);
  }
  const [reward, other = reward] = rewards;
  if (reward === undefined) throw new Error('it wrote neither reward.txt nor reward.json');
  if (other !== reward) throw new Error(`reward.json says ${reward} and reward.txt says ${other}`);
  return reward;
}

function fromText(text: string): unknown {
  return NUMBER.test(text) ? Number(text) : undefined;
}

/** The key `reward`, or the only key. */
function fromJson(text: string): unknown {
  const rewards = parseOrNothing(text) as Record<string, unknown> | undefined;
  const values = Object.values(rewards ?? {});
  return rewards?.reward ?? (values.length === 1 ? values[0] : undefined);
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export interface TestReport {
  failedTests: string[];
  messages: string[];
  /** The share of tests that passed. */
  soft: number;
}

interface CtrfTest {
  name?: unknown;
  status?: unknown;
  message?: unknown;
  trace?: unknown;
}

/** The optional CTRF report. It explains a reward and never sets one, so a broken one is passed over. */
export async function readTestReport(logs: FileTree): Promise<TestReport | undefined> {
  for (const name of [...logs.keys()].filter((path) => path.includes('ctrf')).sort()) {
    const report = parseOrNothing((await textAt(logs, name).catch(() => '')) ?? '');
    const tests: unknown = (report as { results?: { tests?: unknown } } | undefined)?.results?.tests;
    if (!Array.isArray(tests) || tests.length === 0) continue;
    const having = (status: string): CtrfTest[] => tests.filter((test) => test?.status === status);
    return {
      failedTests: having('failed').map((test) => String(test.name)),
      messages: having('failed').map((test) => `${test.name}: ${clip(failureOf(test), MESSAGE_LENGTH)}`),
      soft: having('passed').length / tests.length,
    };
  }
  return undefined;
}

/** Of a pytest trace, the lines that say what went wrong. The rest is the test's source, answers included. */
function failureOf({ message, trace }: CtrfTest): string {
  const text = String(trace || message || '');
  const errors = text.match(/^E( .*)?$/gm)?.map((line) => line.replace(/^E {0,11}/, ''));
  if (!errors) return text;
  // A test that runs pytest itself quotes that run's trace.
  const inner = [...new Set(errors)].join('\n');
  return /^E {3}/m.test(inner) ? failureOf({ trace: inner }) : inner;
}
