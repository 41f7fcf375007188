import { readFile } from 'node:fs/promises';
import { messageOf } from '../../../harness/errors.ts';
import { bytesOf, isFile } from '../../../harness/files/tree.ts';
import type { Grade, Scoring, Work } from '../../../harness/task.ts';
import { truncate } from '../../../harness/text.ts';
import { type Comparison, compare, type Mismatch, sameCells, showValue } from './compare.ts';
import { parsePosition, type Range } from './position.ts';
import { recalculate } from './recalculate.ts';
import { readWorkbook, type Value, type Workbook } from './workbook.ts';

export const OUTPUTS = '/task/output';
const CELLS_NAMED = 10;

export const caseFile = (index: number): string => `${index + 1}.xlsx`;

export interface Answer {
  /** The path of each case's gold workbook. */
  golds: readonly string[];
  inputs: readonly string[];
  position: string;
  sheets: string | undefined;
  scoring: Scoring;
}

interface Case {
  gold: Workbook;
  input: Uint8Array;
  ranges: readonly Range[];
}

/** What is wrong with a case: nothing, some cells, or the text of a larger trouble. */
type Verdict = Mismatch[] | string;

export async function judgeCases(answer: Answer, work: Work): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  let ranges: Range[];
  try {
    ranges = parsePosition(answer.position, answer.sheets, answer.scoring);
  } catch (error) {
    return [messageOf(error)];
  }
  if (answer.golds.length === 0) return ['the reference scorer finds no test case for this task'];
  const outputs = await work.sandbox.download(OUTPUTS, ['*.xlsx']);
  for (const [index, path] of answer.golds.entries()) {
    const output = outputs.get(caseFile(index));
    const known = {
      gold: readWorkbook(await readFile(path)),
      input: await readFile(answer.inputs[index] as string),
      ranges,
    };
    // Read here, so that a gold which cannot be read is an error, and is not held against the output.
    for (const { sheet } of ranges) known.gold.sheet(sheet ?? (known.gold.sheetNames[0] as string));
    verdicts.push(
      isFile(output)
        ? await judge(await bytesOf(output), known, answer.scoring, work)
        : 'no output workbook was written',
    );
  }
  return verdicts;
}

/**
 * Two inputs would pass as they are. LibreOffice forgives a formula that fails in Excel (54196), and one task
 * asks only for highlighting, so that its gold has the input's values (73-45).
 */
function isUntouched(output: Workbook, input: Workbook, gold: Workbook, ranges: readonly Range[]): boolean {
  const hasRightValues = (workbook: Workbook): boolean =>
    compare(gold, workbook, ranges).mismatches.length === 0;
  if (hasRightValues(input)) return sameCells(output, input, true);
  return !hasRightValues(output) && sameCells(output, input, false);
}

/** Whatever stops the reading of an output is the agent's doing, and must not earn it another try. */
function unlessUnreadable<T>(read: () => T): T | string {
  try {
    return read();
  } catch (error) {
    return `the output cannot be read as a workbook: ${truncate(messageOf(error), 300)}`;
  }
}

async function judge(
  output: Uint8Array,
  { gold, input, ranges }: Case,
  scoring: Scoring,
  work: Work,
): Promise<Verdict> {
  const read = (bytes: Uint8Array): Comparison | string =>
    unlessUnreadable(() => compare(gold, readWorkbook(bytes), ranges));
  const cached = read(output);
  // openpyxl writes a formula without its value. The reference reads that as a blank.
  const worthRecalculating =
    typeof cached !== 'string' && cached.mismatches.length > 0 && cached.hasFormulas && scoring === 'default';
  const result = worthRecalculating ? read(await recalculate(output, input, work)) : cached;
  if (typeof result === 'string') return result;
  if (result.mismatches.length > 0 || scoring === 'reference') return result.mismatches;
  return unlessUnreadable(() =>
    isUntouched(readWorkbook(output), readWorkbook(input), gold, ranges)
      ? 'the workbook was handed back unchanged'
      : [],
  );
}

const quoted = (value: Value | undefined): string =>
  value ? JSON.stringify(truncate(showValue(value), 80)) : 'a blank';

/** With `reveal` off, it names the wrong cells and keeps the gold values back. */
export function describeWrong(verdicts: readonly Verdict[], reveal: boolean): string {
  const wrong = verdicts.find((verdict) => verdict.length > 0) ?? '';
  if (typeof wrong === 'string') return wrong;
  const lines = wrong.slice(0, CELLS_NAMED).map(({ place, values }) => {
    if (!values) return `${place} is missing`;
    return `${place} holds ${quoted(values.found)}, which is wrong${reveal ? `; it should be ${quoted(values.expected)}` : ''}`;
  });
  return [
    ...lines,
    ...(wrong.length > CELLS_NAMED ? [`and ${wrong.length - CELLS_NAMED} more cells are wrong`] : []),
  ].join('\n');
}

export async function gradeSpreadsheet(answer: Answer, work: Work): Promise<Grade> {
  const verdicts = await judgeCases(answer, work);
  const soft = verdicts.filter((verdict) => verdict.length === 0).length / verdicts.length;
  return {
    reward: Number(soft === 1),
    soft,
    feedback: describeWrong(verdicts, true),
    failedTests: [],
    output: '',
  };
}
