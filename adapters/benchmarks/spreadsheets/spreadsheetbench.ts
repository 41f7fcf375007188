import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Type, { type Static } from 'typebox';
import { InputError, located } from '../../../harness/errors.ts';
import { writeTree } from '../../../harness/files/disk.ts';
import { readJson } from '../../../harness/files/read.ts';
import { unpackTree } from '../../../harness/files/tar.ts';
import { type FileTree, hashTree, isFile, nested, treeOf } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import type { ImageSource } from '../../../harness/sandbox.ts';
import type { BenchmarkSource, Scoring, Task, TaskRef } from '../../../harness/task.ts';
import { familyName, folderWith, initialSkill, locate, revisionOption, skilloptSplit } from '../dataset.ts';
import { fileName, innerPath } from '../paths.ts';
import { INPUTS, previewOf, spreadsheetEpisode } from './episode.ts';
import { caseFile, gradeSpreadsheet, OUTPUTS } from './grader.ts';
import { parsePosition } from './position.ts';
import { readWorkbook } from './workbook.ts';
import { inflatedWithin } from './zip.ts';

const NAME = 'spreadsheetbench_verified_400';
const ARCHIVE_MIB = 256;

const Options = Type.Object({ revision: revisionOption('ab0b742b0fc95b946f212d80ac7771b5531272e4') });
const Item = Type.Object({
  id: Type.Union([Type.String(), Type.Integer()]),
  instruction: Type.String(),
  instruction_type: Type.String(),
  answer_position: Type.String(),
  answer_sheet: Type.Optional(Type.String()),
});

const TOOLS: ImageSource = {
  dockerfile: `FROM debian:bookworm-slim
RUN apt-get update \\
 && apt-get install -y --no-install-recommends python3-openpyxl python3-pandas libreoffice-calc-nogui \\
 && rm -rf /var/lib/apt/lists/*
`,
  context: new Map(),
};
/** Under a name of its own, so that --image-override can replace it whole. */
const IMAGE: ImageSource = {
  dockerfile: 'FROM skillarena/spreadsheet-tools\nWORKDIR /task\n',
  context: new Map(),
  bases: { 'skillarena/spreadsheet-tools:latest': TOOLS },
};

const SKILL = `- The preview shows only the first rows. Find the real extent of the data in the script.
- Load the workbook with openpyxl, change only what is asked, and keep every other cell and sheet.
- Fill every cell of the answer position.`;

export const spreadsheetbench: BenchmarkSource<Static<typeof Options>> = {
  summary: 'SpreadsheetBench Verified: 400 workbook tasks, solved in Python; needs Docker',
  options: Options,
  async open(request) {
    const { folder, revision } = await locate(request, 'KAKA22/SpreadsheetBench', [`${NAME}.tar.gz`]);
    if (!request.path) await unpackOnce(folder);
    const root = folderWith('dataset.json', folder, [NAME, `unpacked/${NAME}`, 'unpacked']);
    const items = await readJson(join(root, 'dataset.json'), Type.Array(Item));
    return {
      name: 'spreadsheetbench',
      revision,
      protocol: 'holdout',
      splitSizes: [80, 39, 281],
      splits: skilloptSplit('spreadsheetbench'),
      library: initialSkill('workbook-scripts', 'How to change an Excel workbook with Python.', SKILL),
      entries: items.map((item) => ({
        family: familyName(item.instruction_type),
        name: String(item.id),
        load: () => taskOf(item, join(root, 'spreadsheet', fileName(String(item.id))), request.scoring),
      })),
    };
  },
};

async function unpackOnce(folder: string): Promise<void> {
  if (existsSync(join(folder, 'unpacked'))) return;
  const archive = join(folder, `${NAME}.tar.gz`);
  await located(archive, async () => {
    const tar = inflatedWithin(ARCHIVE_MIB * 2 ** 20, gunzipSync, readFileSync(archive));
    if (!tar) throw new InputError(`it unpacks to more than ${ARCHIVE_MIB} MiB`);
    const files = [...(await unpackTree(tar))].filter(([, entry]) => isFile(entry));
    const partial = await mkdtemp(join(folder, '.unpacking-'));
    await writeTree(partial, new Map(files.map(([path, file]) => [innerPath(path), file])));
    await rename(partial, join(folder, 'unpacked'));
  });
}

/** Each input with its gold. One gold is misnamed, which the reference does not get past. */
function casesIn(folder: string, scoring: Scoring): { input: string; gold: string | undefined }[] {
  const names = readdirSync(folder)
    .filter((name) => !/^(\.|~\$)/.test(name))
    .sort();
  const golds = names.filter((name) => /(golden|answer)\.xlsx$/.test(name));
  return names
    .filter((name) => /(init|initial|input)\.xlsx$/.test(name))
    .map((input) => {
      const twin = input.replace(/init(ial)?\.xlsx$/, 'golden.xlsx').replace(/input\.xlsx$/, 'answer.xlsx');
      const gold = golds.includes(twin)
        ? twin
        : scoring === 'default'
          ? golds.find((name) => Number.parseInt(name, 10) === Number.parseInt(input, 10))
          : undefined;
      return { input: join(folder, input), gold: gold && join(folder, gold) };
    });
}

const asCases = (paths: readonly string[]): FileTree =>
  treeOf(Object.fromEntries(paths.map((path, index) => [caseFile(index), readFileSync(path)])));

async function taskOf(
  item: Static<typeof Item>,
  folder: string,
  scoring: Scoring,
): Promise<Omit<Task, keyof TaskRef>> {
  const cases = casesIn(folder, scoring);
  const golds = cases.flatMap(({ gold }) => gold ?? []);
  const [first] = cases;
  if (!first || (scoring === 'default' && golds.length < cases.length))
    throw new InputError('an input or gold workbook is missing');
  const inputs = cases.map(({ input }) => input);
  const answer = { golds, inputs, position: item.answer_position, sheets: item.answer_sheet, scoring };
  if (scoring === 'default') parsePosition(answer.position, answer.sheets, scoring);
  const [inputFiles, goldFiles] = [asCases(inputs), asCases(golds)];
  const instruction = [
    item.instruction.trim(),
    `Kind of task: ${item.instruction_type}\nAnswer position: ${item.answer_position.trim()}${item.answer_sheet ? `\nAnswer sheet: ${item.answer_sheet}` : ''}`,
    await located(first.input, () => previewOf(readWorkbook(readFileSync(first.input)))),
  ].join('\n\n');
  const episode = spreadsheetEpisode(answer);
  const handIn = (files: FileTree): Task['solution'] => ({
    files,
    command: `mkdir -p ${OUTPUTS} && cp -r /solution/. ${OUTPUTS}`,
  });
  return {
    hash: hashValue([instruction, episode, await hashTree(inputFiles)]),
    instruction,
    environment: {
      needs: 'container',
      image: IMAGE,
      files: nested(INPUTS.slice(1), inputFiles),
      env: {},
      network: false,
      memoryMb: 4096,
      buildTimeoutSec: 1800,
    },
    agent: { timeoutSec: 600, keepProcesses: [] },
    episode,
    grader: {
      hash: hashValue([{ ...answer, inputs: undefined, golds: await hashTree(goldFiles) }, 'spreadsheet 1']),
      grade: (work) => gradeSpreadsheet(answer, work),
    },
    solution: handIn(goldFiles),
    untouched: handIn(inputFiles),
  };
}
