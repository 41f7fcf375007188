import { InfrastructureError } from '../../../harness/errors.ts';
import { bytesOf, isFile, treeOf } from '../../../harness/files/tree.ts';
import type { Work } from '../../../harness/task.ts';

const FOLDER = '/tmp/recalculated';
const TIMEOUT_MS = 180_000;

/** The workbook with its formulas' values, or else what LibreOffice printed. */
async function convert(workbook: Uint8Array, { sandbox, signal }: Work): Promise<Uint8Array | string> {
  await sandbox.place({ [FOLDER]: treeOf({ 'in/book.xlsx': workbook }) });
  const command = `cd ${FOLDER} && HOME=$PWD soffice --headless --norestore --convert-to 'xlsx:Calc MS Excel 2007 XML' --outdir . in/book.xlsx`;
  const { output } = await sandbox.exec(command, { timeoutMs: TIMEOUT_MS, signal });
  const result = (await sandbox.download(FOLDER, ['book.xlsx'])).get('book.xlsx');
  return isFile(result) ? bytesOf(result) : output;
}

/** An error with `output` counts against the agent, so it is given only if LibreOffice can do the task's `input`. */
export async function recalculate(workbook: Uint8Array, input: Uint8Array, work: Work): Promise<Uint8Array> {
  const result = await convert(workbook, work);
  if (typeof result !== 'string') return result;
  if (/soffice: command not found/.test(result))
    throw new InfrastructureError('the image has no LibreOffice', { retryable: false });
  if (typeof (await convert(input, work)) === 'string')
    throw new InfrastructureError("LibreOffice cannot recalculate even the task's input");
  throw new InfrastructureError('LibreOffice could not recalculate the workbook', { output: result });
}
