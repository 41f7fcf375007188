import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { spreadsheetEpisode } from '../../adapters/benchmarks/spreadsheets/episode.ts';
import { gradeSpreadsheet, OUTPUTS } from '../../adapters/benchmarks/spreadsheets/grader.ts';
import { zipParts } from '../../adapters/benchmarks/spreadsheets/zip.ts';
import { treeOf } from '../../harness/files/tree.ts';
import { scratch } from '../support/files.ts';

const cell = (value, attributes = '') => `<row r="1"><c r="A1" ${attributes}><v>${value}</v></c></row>`;
const FORMULA = '<row r="1"><c r="A1"><f>6*7</f></c></row>';

/** A workbook whose sheets S1, S2, … hold the given XML. With `copies`, that many sheets share the last part. */
function book(sheets, { strings = '', styles = '', copies = 0 } = {}) {
  const parts = [sheets].flat();
  const ids = [...parts.keys(), ...Array(copies).fill(parts.length - 1)];
  const links = [...parts.keys(), 'sharedStrings', 'styles'].map(
    (id) => `<Relationship Id="r${id}" Type="${id}" Target="${id}.xml"/>`,
  );
  const files = {
    '_rels/workbook.xml.rels': links.join(''),
    'workbook.xml': ids.map((id, index) => `<sheet name="S${index + 1}" r:id="r${id}"/>`).join(''),
    'sharedStrings.xml': strings,
    'styles.xml': styles,
    ...Object.fromEntries(parts.map((xml, id) => [`${id}.xml`, xml])),
  };
  const entries = Object.entries(files).map(([name, xml]) => [`xl/${name}`, strToU8(`<x>${xml}</x>`)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1 }));
}

/** `converts` stands for LibreOffice: it gives the recalculated workbook, or nothing. */
function workOn(output, { gold = book(cell(42)), input = book(cell(1)), converts } = {}) {
  const folder = scratch({ gold, input });
  let placed = Buffer.alloc(0);
  const sandbox = {
    place: async (folders) => {
      placed = Object.values(folders)[0].get('in/book.xlsx')?.bytes;
    },
    exec: async () => ({ ending: 'exited', exitCode: 0, output: 'It printed this.' }),
    stopProcesses: async () => [],
    async download(path) {
      const converted = path !== OUTPUTS && converts(placed.equals(input));
      return treeOf(path === OUTPUTS ? { '1.xlsx': output } : converted ? { 'book.xlsx': converted } : {});
    },
  };
  const answer = {
    golds: [join(folder, 'gold')],
    inputs: [join(folder, 'input')],
    position: 'A1',
    scoring: 'default',
  };
  return [answer, { sandbox, signal: new AbortController().signal, reply: '```\npass\n```' }];
}
const grade = (...setting) => gradeSpreadsheet(...workOn(...setting));

describe('an output', () => {
  const cells = (count, body) => `<row r="2">${body.repeat(count)}</row>`;
  const longString = (length) => ({ strings: `<si><t>${'x'.repeat(length)}</t></si>` });

  test('that is right passes', async () => expect((await grade(book(cell(42)))).reward).toBe(1));

  test.each([
    ['is no zip file', () => Buffer.from('text'), 'invalid zip'],
    ['is cut short at its start', () => book(cell(42)).subarray(300), 'cannot be read'],
    ['nests without end', () => book('<a>'.repeat(100_000)), 'nested more than 256'],
    ['has an endless text', () => book(cell('&amp;'.repeat(500_000))), 'a tag or a text of more than'],
    [
      'has too many styles',
      () => book('', { styles: `<cellXfs>${'<xf/>'.repeat(100_001)}</cellXfs>` }),
      'styles',
    ],
    [
      'repeats one long string',
      () => book(cells(600, '<c t="s"><v>0</v></c>'), longString(500_000)),
      '256 MiB',
    ],
    [
      'merges the same cells again and again',
      () => book(cells(5000, '<c><v>1</v></c>') + '<mergeCell ref="A9:Z9999"/>'.repeat(1000)),
      '4 million',
    ],
    ['has a date that is none', () => book(cell('soon', 't="d"')), 'holds "soon"'],
    [
      'has a date that is no number',
      () => book(cell('x', 's="0"'), { styles: '<cellXfs><xf numFmtId="14"/></cellXfs>' }),
      'holds "#VALUE!"',
    ],
    // Each of these would hold the harness up for minutes, or for ever.
    [
      'has a text that is almost a number',
      () => book(cell(`${'1'.repeat(900_000)}x`, 't="str"')),
      'is wrong',
    ],
    [
      'merges rows past the last',
      () => book(`${cell(1)}<mergeCell ref="A${'9'.repeat(20)}:A${'9'.repeat(20)}"/>`),
      'is wrong',
    ],
    [
      'has a format of only brackets',
      () =>
        book(cell(1), {
          styles: `<numFmts><numFmt formatCode="${'['.repeat(900_000)}"/></numFmts><cellXfs><xf/></cellXfs>`,
        }),
      'is wrong',
    ],
  ])('that %s fails, and is no error', async (_, make, cause) => {
    expect(await grade(make())).toMatchObject({ reward: 0, feedback: expect.stringContaining(cause) });
  });

  test('whose other sheet is broken fails too, where all sheets are read', async () => {
    const output = book([cell(42), '<unclosed>']);
    expect((await grade(output, { input: book(cell(42)) })).feedback).toContain('cannot be read');
  });

  test('whose many sheets share one part draws on one allowance', async () => {
    const output = book(
      [cell(42), cells(100, '<c t="s"><v>0</v></c>').replaceAll('</row>', '</row><mergeCell ref="A1:CZ2"/>')],
      {
        ...longString(500_000),
        copies: 10,
      },
    );
    expect((await grade(output, { input: book(cell(42)) })).feedback).toContain('256 MiB');
  });
});

test('a part is unpacked only up to the limit, whatever size it claims', () => {
  const zip = Buffer.from(zipSync({ bomb: new Uint8Array(100_000), plain: [strToU8('text'), { level: 0 }] }));
  zip.writeUInt32LE(10, zip.indexOf('PK\x01\x02') + 24);
  const parts = zipParts(zip);
  expect([99_999, 100_000].map((limit) => parts.get('bomb').unpack(limit)?.length)).toEqual([
    undefined,
    100_000,
  ]);
  expect([3, 4].map((limit) => parts.get('plain').unpack(limit)?.toString())).toEqual([undefined, 'text']);
});

test('a zip64 file is read', () => {
  // From Python's zipfile, with its limit for plain sizes set to 0: the parts a and b.
  const zip = Buffer.from(
    'UEsDBC0AAAAIALRMIl5X7nGS//////////8BABQAYQEAEAAFAAAAAAAAAAcAAAAAAAAAS8ssKi4BAFBLAwQtAAAACAC0TCJeaREftv//////////AQAUAGIBABAABgAAAAAAAAAIAAAAAAAAACtOTc7PSwEAUEsBAi0DLQAAAAgAtEwiXlfucZL//////////wEAFAAAAAAAAAAAAIABAAAAAGEBABAABQAAAAAAAAAHAAAAAAAAAFBLAQItAy0AAAAIALRMIl5pER+2//////////8BABwAAAAAAAAAAACAAf////9iAQAYAAYAAAAAAAAACAAAAAAAAAA6AAAAAAAAAFBLBgYsAAAAAAAAAC0ALQAAAAAAAAAAAAIAAAAAAAAAAgAAAAAAAACOAAAAAAAAAHUAAAAAAAAAUEsGBwAAAAADAQAAAAAAAAEAAABQSwUGAAAAAAIAAgCOAAAAdQAAAAAA',
    'base64',
  );
  expect([...zipParts(zip)].map(([name, part]) => `${name} ${part.unpack(99)}`)).toEqual([
    'a first',
    'b second',
  ]);
});

test("a gold that cannot be read is an error, and not the agent's failure", async () => {
  await expect(grade(book(cell(42)), { gold: book('<unclosed>') })).rejects.toThrow('close tag');
});

describe('a formula that LibreOffice does not recalculate', () => {
  const onlyTheInput = { converts: (isInput) => isInput && book(cell(1)) };
  const review = ([answer, work]) => spreadsheetEpisode(answer).review(work, 'training');

  test("is the agent's doing if the input can be done, and ends a training episode without an error", async () => {
    await expect(grade(book(FORMULA), onlyTheInput)).rejects.toMatchObject({ output: 'It printed this.' });
    expect(await review(workOn(book(FORMULA), onlyTheInput))).toBeUndefined();
  });

  test('is a fault of the infrastructure if not even the input can', async () => {
    const broken = { converts: () => undefined };
    const fault = { name: 'InfrastructureError', output: undefined };
    await expect(grade(book(FORMULA), broken)).rejects.toMatchObject(fault);
    await expect(review(workOn(book(FORMULA), broken))).rejects.toMatchObject(fault);
  });

  test('is no error if the agent ran out of time meanwhile', async () => {
    const [answer, work] = workOn(book(FORMULA), { converts: () => undefined });
    expect(await review([answer, { ...work, signal: AbortSignal.abort() }])).toBeUndefined();
  });
});
