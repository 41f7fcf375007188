import { stringify } from 'csv-stringify/sync';
import stringWidth from 'string-width';
import { truncate } from '../../harness/text.ts';
import type { Column } from './columns.ts';

/** Every row is padded to the widest cell. */
const LONGEST_CELL = 500;

/** A table with its cells already written out. */
export interface Grid {
  headings: string[];
  numeric: boolean[];
  rows: string[][];
  /** Which cells hold their column's best value. */
  bold?: boolean[][];
}

/** What one run shows to a person. */
export interface Section {
  title: string;
  grids: Grid[];
  notes: string[];
}

/** Names and errors come from tasks and models, and must not move a terminal's cursor, or break or reverse a row. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ');
}

export function shownColumns<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Column<Row>[] {
  return columns.filter((column) => rows.some((row) => column.cell(row) !== undefined));
}

/** Ties as printed are all best. A lone row is not best at anything. */
export function isBest<Row>(column: Column<Row>, row: Row, rivals: readonly Row[]): boolean {
  const known = column.best ? rivals.filter((rival) => column.value?.(rival) != null) : [];
  const sign = column.best === 'highest' ? -1 : 1;
  const [leader] = known.toSorted((a, b) => sign * ((column.value?.(a) ?? 0) - (column.value?.(b) ?? 0)));
  return known.length > 1 && known.includes(row) && column.cell(row) === column.cell(leader as Row);
}

/** `rivalsOf` gives the rows among which one may be best; without it nothing is bold. */
export function gridOf<Row>(
  columns: readonly Column<Row>[],
  rows: readonly Row[],
  rivalsOf?: (row: Row) => readonly Row[],
): Grid {
  const shown = shownColumns(columns, rows);
  return {
    bold: rivalsOf && rows.map((row) => shown.map((column) => isBest(column, row, rivalsOf(row)))),
    headings: shown.map((column) => column.heading),
    numeric: shown.map((column) => column.numeric ?? false),
    rows: rows.map((row) => shown.map((column) => oneLine(truncate(column.cell(row) ?? '', LONGEST_CELL)))),
  };
}

export function gridText({ headings, numeric, rows }: Grid): string {
  const widths = headings.map((heading, column) =>
    rows.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), stringWidth(heading)),
  );
  const pad = (cell: string, column: number): string => {
    const gap = ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
    return numeric[column] ? gap + cell : cell + gap;
  };
  const rule = widths.map((width) => '─'.repeat(width));
  return [headings, rule, ...rows].map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

function markdownText(text: string): string {
  return text.replace(/[\\`*_[\]<>|~$&]|^ *#+(?= |$)/g, (markup) => `\\${markup.trim()}`);
}

function marked(
  { rows, bold }: Grid,
  plain: (cell: string) => string,
  strong: (text: string) => string,
): string[][] {
  return rows.map((row, at) =>
    row.map((cell, column) => (bold?.[at]?.[column] ? strong(plain(cell)) : plain(cell))),
  );
}

function gridMarkdown(grid: Grid): string {
  const { headings, numeric } = grid;
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const rule = numeric.map((right) => (right ? '--:' : ':--'));
  return [
    line(headings.map(markdownText)),
    line(rule),
    ...marked(grid, markdownText, (text) => `**${text}**`).map(line),
  ].join('\n');
}

const LATEX_WORDS: Readonly<Record<string, string>> = {
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  '[': '{[}',
  '*': '{*}',
  '–': '--',
  '†': '\\dag{}',
  '‡': '\\ddag{}',
  '≥': '$\\geq$',
  '≤': '$\\leq$',
  '·': '\\textperiodcentered{}',
};

function latexText(text: string): string {
  return text.replace(/[\\~^<>|[*–†‡≥≤·&%$#_{}]/g, (character) => LATEX_WORDS[character] ?? `\\${character}`);
}

function gridLatex(grid: Grid): string {
  const { headings, numeric } = grid;
  const line = (cells: string[]): string => `${cells.join(' & ')} \\\\`;
  const layout = numeric.map((right) => (right ? 'r' : 'l')).join('');
  return [
    `\\begin{tabular}{${layout}}`,
    '\\toprule',
    line(headings.map(latexText)),
    '\\midrule',
    ...marked(grid, latexText, (text) => `\\textbf{${text}}`).map(line),
    '\\bottomrule',
    '\\end{tabular}',
  ].join('\n');
}

const paragraphs = (parts: string[]): string => parts.filter(Boolean).join('\n\n');

export const FOR_PEOPLE = {
  text: ({ title, grids, notes }: Section): string =>
    paragraphs([oneLine(title), ...grids.map(gridText), notes.map(oneLine).join('\n')]),
  md: ({ title, grids, notes }: Section): string =>
    paragraphs([
      `**${markdownText(oneLine(title))}**`,
      ...grids.map(gridMarkdown),
      ...notes.map(oneLine).map(markdownText),
    ]),
  latex: ({ title, grids, notes }: Section): string =>
    [
      '\\begin{table}',
      '\\centering',
      `\\caption{${latexText(oneLine([`${title}.`, ...notes].join(' ')))}}`,
      grids.map(gridLatex).join('\n\\par\\medskip\n'),
      '\\end{table}',
    ].join('\n'),
};

export const FOR_PROGRAMS = {
  json: (rows: readonly object[]): string => JSON.stringify(rows, null, 2),
  csv: (rows: readonly object[]): string =>
    stringify([...rows], {
      header: true,
      columns: [
        ...rows.reduce(
          (names: Set<string>, row) => Object.keys(row).reduce((all, name) => all.add(name), names),
          new Set<string>(),
        ),
      ],
      escape_formulas: true,
      // The library would take a negative number for a formula.
      cast: { boolean: String, number: (value) => ({ value: String(value), escape_formulas: false }) },
    }).trimEnd(),
};
