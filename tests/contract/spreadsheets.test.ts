import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import writeXlsx from 'write-excel-file/node';
import { comparable, roundLikePython } from '../../adapters/benchmarks/spreadsheets/compare.ts';
import { cellName, LAST_ROW, parsePosition } from '../../adapters/benchmarks/spreadsheets/position.ts';
import { packTree } from '../../harness/files/tar.ts';
import { treeOf } from '../../harness/files/tree.ts';
import { defineMethod } from '../../harness/index.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { listedSplit } from '../../harness/protocols/split.ts';
import { open } from '../support/benchmark.ts';
import { cli, succeed } from '../support/cli.ts';
import { BASE_IMAGE, dockerSandboxes, hasDocker, IN_DOCKER } from '../support/docker.ts';
import { run, scriptedModel } from '../support/experiment.ts';
import { scratch, under } from '../support/files.ts';
import { serveHub } from '../support/hub.ts';
import { DATA, hasData } from '../support/shared-data.ts';

describe('an answer position', () => {
  const read = (...args) =>
    parsePosition(...args).map(
      ({ sheet = '', top, left, bottom, right }) =>
        `${sheet}!${cellName(top, left)}:${cellName(bottom, right)}`,
    );

  test.each([
    ["Sheet1'!A1:F14", ['Sheet1!A1:F14']],
    ["'Main!'A2:M70", ['Main!A2:M70']],
    ["'99250!A1:F9','99251!A1:F9'", ['99250!A1:F9', '99251!A1:F9']],
    ["'Sheet1'!'A2:A85", ['Sheet1!A2:A85']],
    ['\u00a0C2', ['!C2:C2']],
    ['G4:G6, G11:G13', ['!G4:G6', '!G11:G13']],
  ])('%j is read alike under both scorings', (position, ranges) => {
    expect([read(position, undefined, 'default'), read(position, undefined, 'reference')]).toEqual([
      ranges,
      ranges,
    ]);
  });

  test.each([
    ["Sheet3'!A:G,'Sheet4'!A:G", undefined, [`Sheet3!A1:G${LAST_ROW}`, `Sheet4!A1:G${LAST_ROW}`]],
    ["'b2b, sez, de'!A5:V10", undefined, ['b2b, sez, de!A5:V10']],
    ['A3:E11', 'One,Two', ['One!A3:E11', 'Two!A3:E11']],
    ["'Sheet1'!BD2:308", undefined, ['Sheet1!BD2:BD308']],
  ])('%j is repaired by default', (position, sheets, ranges) =>
    expect(read(position, sheets, 'default')).toEqual(ranges),
  );

  test('whatever is written in the usual way is read back, and other text is refused or gives real cells', () => {
    const corner = fc.tuple(fc.integer({ min: 1, max: LAST_ROW }), fc.integer({ min: 1, max: 16_384 }));
    const range = fc.tuple(fc.stringMatching(/^\w([\w ,-]{0,8}\w)?$/), corner, corner);
    const roundTrip = (ranges) => {
      const written = ranges
        .map(([sheet, a, b]) => `'${sheet}'!${cellName(...a)}:${cellName(...b)}`)
        .join(', ');
      const box = ([sheet, a, b]) => ({
        sheet,
        top: Math.min(a[0], b[0]),
        bottom: Math.max(a[0], b[0]),
        left: Math.min(a[1], b[1]),
        right: Math.max(a[1], b[1]),
      });
      expect(parsePosition(written, undefined, 'default')).toEqual(ranges.map(box));
    };
    fc.assert(fc.property(fc.array(range, { minLength: 1, maxLength: 4 }), roundTrip), {
      seed: 1,
      numRuns: 500,
    });
    const neverEmpty = (text) => {
      let ranges = [];
      try {
        ranges = parsePosition(text, undefined, 'default');
      } catch (error) {
        return error.message.includes('cannot be read');
      }
      return (
        ranges.length > 0 &&
        ranges.every(
          ({ top, bottom, left, right }) => top >= 1 && left >= 1 && top <= bottom && left <= right,
        )
      );
    };
    fc.assert(fc.property(fc.string({ unit: fc.constantFrom(..."AB019:!,' $") }), neverEmpty), {
      seed: 1,
      numRuns: 2000,
    });
  });
});

test('cells are compared as Python would', () => {
  expect([2.675, 0.125, 0.375, -0.125, 1.005, 2.5].map((value) => roundLikePython(value, 2))).toEqual([
    2.67, 0.12, 0.38, -0.12, 1, 2.5,
  ]);
  const texts = [' 1e3 ', '1_000', 'inf', 'nan', '1,000', '5%', '0x1', '', 'a '];
  expect(texts.map((text) => comparable({ type: 'text', text }))).toEqual([
    1000,
    1000,
    Infinity,
    NaN,
    '1,000',
    '5%',
    '0x1',
    '',
    'a ',
  ]);
  const others = [
    { type: 'date', days: 45_000.5 },
    { type: 'date', days: 45_001.5 },
    { type: 'time', days: 0.5 + 30 / 86_400 },
    undefined,
  ];
  expect(others.map(comparable)).toEqual([45_000, 45_002, '12:00', '']);
});

async function dataset() {
  const book = (...values) => writeXlsx([values.map((value) => ({ value }))]).toBuffer();
  const items = ['a', 'b', 'c'].map((id) => ({
    id,
    instruction: 'Add them.',
    instruction_type: 'Cell-Level Manipulation',
    answer_position: 'C1',
  }));
  const files = { 'dataset.json': JSON.stringify(items) };
  for (const { id } of items)
    Object.assign(
      files,
      under(`spreadsheet/${id}`, {
        [`1_${id}_init.xlsx`]: await book(20, 22),
        [`1_${id}_golden.xlsx`]: await book(20, 22, 42),
      }),
    );
  return files;
}

test('downloads and unpacks its archive', async () => {
  const archive = gzipSync(
    await buffer(
      packTree(treeOf({ ...under('spreadsheetbench_verified_400', await dataset()), '../escaped': 'x' })),
    ),
  );
  const hub = await serveHub('KAKA22/SpreadsheetBench', 'ab0b742b0fc95b946f212d80ac7771b5531272e4', {
    'spreadsheetbench_verified_400.tar.gz': archive,
  });
  const { stdout } = await succeed(['list', '--benchmark', 'spreadsheetbench'], {
    env: { HF_ENDPOINT: hub.url },
  });
  expect(stdout).toBe(['a', 'b', 'c'].map((id) => `cell-level-manipulation/${id}\n`).join(''));
});

describe.skipIf(!hasDocker)('in Docker', () => {
  const sandboxes = dockerSandboxes({ 'skillarena/spreadsheet-tools': BASE_IMAGE });
  afterAll(() => sandboxes.close());
  const script = (value) =>
    `\`\`\`python\nimport openpyxl\nINPUT_PATH = "elsewhere.xlsx"\nbook = openpyxl.load_workbook(INPUT_PATH)\nbook.active["C1"] = ${value}\nbook.save(OUTPUT_PATH)\n\`\`\``;
  const rollsOut = defineMethod({
    name: 'rolls-out',
    async *evolve(lab) {
      await lab.rollout(lab.root, lab.trainingTasks());
      yield lab.root;
    },
  });

  async function attempt(replies, flags, methods) {
    const { tasks } = await open(`spreadsheetbench:${scratch(await dataset())}`, flags);
    const model = scriptedModel(({ turn }) => ({ text: replies[turn] }));
    const protocol = holdout(listedSplit('fixed', { train: ['a'], val: ['b'], test: ['c'] }));
    return { ...(await run({ tasks, model, sandboxes, protocol, methods })), model };
  }

  test('a formula is recalculated, except under reference scoring', async () => {
    const status = async (formula, scoring) =>
      (await attempt([script(`"${formula}"`)], { scoring })).trials[0].status;
    expect([await status('=A1+B1'), await status('=A1*B1'), await status('=A1+B1', 'reference')]).toEqual([
      'passed',
      'failed',
      'failed',
    ]);
  });

  test('an error earns another turn; a wrong result does so only in training, and without the gold value', async () => {
    const { trials, model, trajectory } = await attempt(
      ['No code.', script('missing'), script(41), script(42)],
      {},
      [rollsOut],
    );
    expect(trials).toMatchObject([{ status: 'failed', turns: 3 }]);
    expect(trajectory().extra.verifier.feedback).toContain(
      'C1 holds "41", which is wrong; it should be "42"',
    );
    const told = model.requests[3].messages.filter(({ role }) => role === 'user').map(({ text }) => text);
    expect(told).toEqual([
      expect.stringContaining('A1=20 | B1=22'),
      expect.stringContaining('no fenced code'),
      expect.stringContaining('NameError'),
      expect.stringContaining('C1 holds "41", which is wrong\n'),
    ]);
  });

  test('a script finds no gold, and neither a link nor a process that it leaves behind counts as work', async () => {
    const python = (...lines) => `\`\`\`python\n${lines.join('\n')}\n\`\`\``;
    const service =
      "import socket, time; door = socket.create_server(('127.0.0.1', 0)); print(flush=True); time.sleep(600)";
    const { trials, model, results, trajectory } = await attempt([
      python(
        'import subprocess, sys',
        `subprocess.Popen([sys.executable, '-c', "${service}"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True).stdout.readline()`,
        "sys.exit(subprocess.getoutput('find /task /tmp /logs /skills /solution /tests -name *.xlsx 2>/dev/null'))",
      ),
      script(42).replace(
        'book.save(OUTPUT_PATH)',
        "book.save('/tmp/real.xlsx'); import os; os.symlink('/tmp/real.xlsx', OUTPUT_PATH)",
      ),
    ]);
    expect(model.requests[1].messages.at(-1).text.match(/\S+\.xlsx/g)).toEqual(['/task/input/1.xlsx']);
    expect(results.reader.get('trials', trials[0].trial)).toMatchObject({ status: 'failed', services: [] });
    expect(trajectory().extra.verifier.feedback).toBe('no output workbook was written');
  });

  test.skipIf(!hasData)(
    "on the real tasks, every gold passes and no input does; the reference's exceptions are exactly the known ones",
    async () => {
      // LibreOffice takes a second over each, so only `npm run test:data` checks them all.
      const chosen = process.env.ALL_DATA ? [] : ['130-9', '283-32', '42930', '60-7', '73-45'];
      const check = [
        'check',
        ...chosen.flatMap((id) => ['--task', id]),
        '--benchmark',
        `spreadsheetbench:${join(DATA, 'spreadsheetbench')}`,
        ...IN_DOCKER,
      ];
      expect((await succeed(check)).stdout).toContain(`tasks: ${chosen.length || 80} sound, 0 broken.`);
      const { stdout } = await cli([...check, '--scoring', 'reference']);
      const listed = (problem) =>
        [...stdout.matchAll(new RegExp(`^[\\w-]+/(\\S+) .*${problem}`, 'gm'))].map(([, id]) => id).sort();
      expect([listed('own solution fails'), listed('no work done')]).toEqual([
        ['130-9', '283-32', '42930', '60-7'],
        ['73-45'],
      ]);
    },
    600_000,
  );
});
