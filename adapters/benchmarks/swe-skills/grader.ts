import { InfrastructureError, located, messageOf } from '../../../harness/errors.ts';
import { type FileTree, hashTree, textAt } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import type { Grader } from '../../../harness/task.ts';
import { clip, shellQuote } from '../../../harness/text.ts';
import { stopAll } from '../stop-all.ts';
import { scanXml } from '../xml.ts';
import type { Check } from './config.ts';

const TESTS = '/tmp/benchmark_tests';
const REPORTS = '/logs/verifier';
const REPORT_MIB = 32;
export const USER = 'dev';

interface TestCase {
  name: string;
  /** `undefined` if it passed. A skip is not a pass. */
  trouble: string | undefined;
}

function readJunit(xml: string): TestCase[] {
  const cases: TestCase[] = [];
  scanXml(xml, {
    open(element, { name = '', message = '' }) {
      if (element === 'testcase') cases.push({ name, trouble: undefined });
      const last = cases.at(-1);
      if (last && ['failure', 'error', 'skipped'].includes(element))
        last.trouble ??= `${element}: ${message}`;
    },
  });
  return cases;
}

/** No cases unless pytest ran them all: code under test can stop it early, and leave a report of only passes. */
async function casesIn(reports: FileTree, exitCode: number): Promise<TestCase[]> {
  const report = await textAt(reports, 'junit.xml', REPORT_MIB);
  if (report === undefined) throw new Error('pytest wrote no report');
  const cases = await located('junit.xml', () => readJunit(report));
  // The test that was interrupted is listed without a name.
  const interrupted = cases.some(({ name }) => name === '');
  // These two codes say that a test failed, or that the run was cut short.
  const contradicted = [1, 2].includes(exitCode) && cases.every(({ trouble }) => trouble === undefined);
  return interrupted || contradicted ? [] : cases;
}

export interface Checks {
  testFile: string;
  tests: Check['params'];
  build: Check['params'] | undefined;
  /** Whether a failed build fails the task, or is only recorded. */
  buildCounts: boolean;
}

/** A pass comes from the JUnit report, never from pytest's exit code, which is 0 when tests are skipped. */
export async function sweGrader(files: FileTree, checks: Checks): Promise<Grader> {
  const { testFile, tests, build, buildCounts } = checks;
  const pytest = `cd ${TESTS} && unset PYTHONPATH && "$(command -v python || command -v python3)" -m pytest ${shellQuote(testFile)} -v --tb=short -c /dev/null --rootdir=. --confcutdir=. -p no:cacheprovider --junitxml=${REPORTS}/junit.xml`;
  return {
    hash: hashValue(['swe-skills 1', await hashTree(files), checks]),
    async grade({ sandbox, signal, timedOut }) {
      const building =
        build?.build_command &&
        (await sandbox.exec(build.build_command, { user: USER, timeoutMs: build.timeout * 1000, signal }));
      const built = building
        ? building.ending === 'exited' && building.exitCode === build.expected_exit_code
        : undefined;
      // The build runs the agent's code, and whatever is left running could rewrite the tests or the report.
      await stopAll(sandbox, USER);
      await sandbox.place({ [TESTS]: files, [REPORTS]: new Map() });
      const run = await sandbox.exec(pytest, { user: USER, timeoutMs: tests.timeout * 1000, signal });
      const output = clip(run.output, 50_000);
      const reports = await sandbox.download(REPORTS, ['junit.xml']);
      const noReport = (error: unknown): never => {
        throw new InfrastructureError(messageOf(error), { output });
      };
      const cases = run.ending === 'exited' ? await casesIn(reports, run.exitCode).catch(noReport) : [];
      const failed = cases.filter(({ trouble }) => trouble !== undefined);
      const rate = cases.length > 0 ? 1 - failed.length / cases.length : 0;
      const testsPass = cases.length > 0 && rate >= tests.min_pass_rate - 1e-9;
      const passed = testsPass && !timedOut && !(buildCounts && built === false);
      const complaints = [
        timedOut && 'The agent ran out of time.',
        building && !built && `The build failed:\n${clip(building.output, 2000)}`,
        cases.length === 0 && 'No test ran to its end.',
        ...failed.map(({ name, trouble = '' }) => `${name}: ${clip(trouble, 500)}`),
      ];
      return {
        reward: Number(passed),
        soft: rate,
        checks: { ...(built !== undefined && { build: built }), tests: testsPass },
        feedback: passed ? '' : clip(complaints.filter(Boolean).join('\n'), 6000),
        failedTests: failed.map(({ name }) => name),
        output,
      };
    },
  };
}
