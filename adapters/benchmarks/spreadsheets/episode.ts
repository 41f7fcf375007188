import { InfrastructureError } from '../../../harness/errors.ts';
import { treeOf } from '../../../harness/files/tree.ts';
import type { Episode, Work } from '../../../harness/task.ts';
import { truncate } from '../../../harness/text.ts';
import { stopAll } from '../stop-all.ts';
import { showValue } from './compare.ts';
import { type Answer, caseFile, describeWrong, judgeCases, OUTPUTS } from './grader.ts';
import { cellName } from './position.ts';
import type { Workbook } from './workbook.ts';

export const INPUTS = '/task/input';
const PREVIEW = { rows: 5, columns: 20, characters: 40 };
const USER = 'nobody';
const SCRIPT_MS = 120_000;
const ERROR_LENGTH = 3000;

const SYSTEM = `You change Excel workbooks by writing Python. Reply with one complete script in a fenced code block. It must read the workbook at INPUT_PATH and save the result to OUTPUT_PATH; both names are already defined. You may use the standard library, openpyxl and pandas. If the script fails you will be shown the error, and may try again.`;

export function previewOf(workbook: Workbook): string {
  return workbook.sheetNames
    .map((name) => {
      const sheet = workbook.sheet(name) ?? new Map();
      let [rows, columns] = [0, 0];
      for (const { row, column } of sheet.values())
        [rows, columns] = [Math.max(rows, row), Math.max(columns, column)];
      const lines = Array.from({ length: Math.min(rows, PREVIEW.rows) }, (_, row) =>
        Array.from({ length: Math.min(columns, PREVIEW.columns) }, (_, column) => {
          const cell = sheet.get(`${row + 1}:${column + 1}`);
          const text = cell?.formula ? `=${cell.formula}` : showValue(cell?.value);
          return `${cellName(row + 1, column + 1)}=${[...text].slice(0, PREVIEW.characters).join('')}`;
        }).join(' | '),
      );
      return [`Sheet "${name}": ${rows} rows, ${columns} columns`, ...lines].join('\n');
    })
    .join('\n\n');
}

/** The first fenced block, less its own values for the two paths. */
function scriptIn(reply: string): string | undefined {
  const script = /```[\w+]*[ \t]*\r?\n(.*?)```/s.exec(reply)?.[1];
  return script?.replace(/^([ \t]*)(?:INPUT|OUTPUT)_PATH[ \t]*=(?!=).*$/gm, '$1pass');
}

/** Runs the script on every case. Returns the error of the first, which is the one that the model was shown. */
async function runScript(
  script: string,
  cases: number,
  { sandbox, signal }: Work,
): Promise<string | undefined> {
  await sandbox.place({ '/task/script': treeOf({ 'solution.py': script }), [OUTPUTS]: new Map() });
  for (let index = 0; index < Math.max(1, cases); index++) {
    const [input, output] = [`${INPUTS}/${caseFile(index)}`, `${OUTPUTS}/${caseFile(index)}`];
    const launch = `import runpy; runpy.run_path('/task/script/solution.py', {'INPUT_PATH': '${input}', 'OUTPUT_PATH': '${output}'}, '__main__')`;
    const command = `cd /tmp && python3 -c "${launch}" >/dev/null && { [ -f ${output} ] || ! echo 'Nothing was saved to OUTPUT_PATH.'; }`;
    const run = await sandbox.exec(command, { user: USER, timeoutMs: SCRIPT_MS, signal });
    await stopAll(sandbox, USER);
    if (index === 0 && run.exitCode !== 0)
      return run.ending === 'killed' ? 'It ran out of time.' : truncate(run.output, ERROR_LENGTH);
  }
  return undefined;
}

/** Work that stops LibreOffice, or outlasts the agent's time, ends the episode and is left to the grader. */
async function hintFor(answer: Answer, work: Work): Promise<string> {
  try {
    return describeWrong(await judgeCases(answer, work), false);
  } catch (error) {
    if (work.signal.aborted || (error instanceof InfrastructureError && error.output !== undefined))
      return '';
    throw error;
  }
}

export function spreadsheetEpisode(answer: Answer): Episode {
  return {
    system: SYSTEM,
    maxTurns: 30,
    maxOutputTokens: 16_384,
    async review(work, mode) {
      const script = scriptIn(work.reply);
      if (!script) return 'There is no fenced code block in that reply. Send the whole script in one.';
      const error = await runScript(script, answer.golds.length, work);
      if (error !== undefined) return `The script failed:\n${error}\nSend the whole script again.`;
      const wrong = mode === 'training' && (await hintFor(answer, work));
      return wrong
        ? `The script ran, but the result is not right:\n${wrong}\nSend the whole script again.`
        : undefined;
    },
  };
}
