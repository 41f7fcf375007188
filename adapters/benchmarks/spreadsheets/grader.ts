import { readFile } from 'node:fs/promises';
import { InfrastructureError, messageOf } from '../../../harness/errors.ts';
import { bytesOf, isFile, treeOf } from '../../../harness/files/tree.ts';
import type { Grade, Scoring, Work } from '../../../harness/task.ts';
import { truncate } from '../../../harness/text.ts';
import { compare, type Mismatch, sameCells, showValue } from './compare.ts';
import { parsePosition, type Range } from './position.ts';
import { readWorkbook, type Value, type Workbook } from './workbook.ts';

export const OUTPUTS = '/task/output';
const RECALCULATED = '/tmp/recalculated';
const RECALCULATION_MS = 180_000;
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

/** What is wrong with each case: nothing, some cells, or the text of a larger trouble. */
export async function judgeCases(answer: Answer, work: Work): Promise<(Mismatch[] | string)[]> {
  const verdicts: (Mismatch[] | string)[] = [];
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
    const gold = readWorkbook(await readFile(path));
    const bytes = isFile(output) ? await bytesOf(output) : undefined;
    const verdict = bytes
      ? await judge(gold, bytes, ranges, answer.scoring, work)
      : 'no output workbook was written';
    const passes = bytes && verdict.length === 0 && answer.scoring === 'default';
    const idle =
      passes &&
      isUntouched(
        readWorkbook(bytes),
        readWorkbook(await readFile(answer.inputs[index] as string)),
        gold,
        ranges,
      );
    verdicts.push(idle ? 'the workbook was handed back unchanged' : verdict);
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

async function judge(
  gold: Workbook,
  output: Uint8Array,
  ranges: Range[],
  scoring: Scoring,
  work: Work,
): Promise<Mismatch[] | string> {
  const read = (bytes: Uint8Array): ReturnType<typeof compare> | string => {
    try {
      return compare(gold, readWorkbook(bytes), ranges);
    } catch (error) {
      return `the output cannot be read as a workbook: ${messageOf(error)}`;
    }
  };
  const cached = read(output);
  // openpyxl writes a formula without its value. The reference reads that as a blank.
  const worthRecalculating =
    typeof cached !== 'string' && cached.mismatches.length > 0 && cached.hasFormulas && scoring === 'default';
  const result = worthRecalculating ? read(await recalculate(output, work)) : cached;
  return typeof result === 'string' ? result : result.mismatches;
}

async function recalculate(workbook: Uint8Array, { sandbox, signal }: Work): Promise<Uint8Array> {
  await sandbox.place({ [RECALCULATED]: treeOf({ 'in/book.xlsx': workbook }) });
  const command = `cd ${RECALCULATED} && HOME=$PWD soffice --headless --norestore --convert-to 'xlsx:Calc MS Excel 2007 XML' --outdir . in/book.xlsx`;
  const { output } = await sandbox.exec(command, { timeoutMs: RECALCULATION_MS, signal });
  const result = (await sandbox.download(RECALCULATED, ['book.xlsx'])).get('book.xlsx');
  if (isFile(result)) return bytesOf(result);
  // Without LibreOffice nothing is the agent's fault, so that error carries no verifier output.
  if (/soffice: command not found/.test(output))
    throw new InfrastructureError('the image has no LibreOffice', { retryable: false });
  throw new InfrastructureError('LibreOffice could not recalculate the workbook', { output });
}

const quoted = (value: Value | undefined): string =>
  value ? JSON.stringify(truncate(showValue(value), 80)) : 'a blank';

/** With `reveal` off, it names the wrong cells and keeps the gold values back. */
export function describeWrong(verdicts: readonly (Mismatch[] | string)[], reveal: boolean): string {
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
