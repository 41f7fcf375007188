import { stringify } from 'csv-stringify/sync';
import stringWidth from 'string-width';
import { truncate } from '../../harness/text.ts';
import type { Column } from './columns.ts';
import { sectionLatex } from './latex.ts';

/** Every row is padded to the widest cell. */
const LONGEST_CELL = 500;

/** A table with its cells already written out. */
export interface Grid {
  headings: string[];
  numeric: boolean[];
  rows: string[][];
  /** Which cells hold their column's best value. */
  bold?: boolean[][];
  underlined?: boolean[][];
  /** Significance marks, set after the cells. */
  marks?: string[][];
  /** Rows of headings above `headings`. Neighbours with the same text are one. */
  groups?: string[][];
  /** Columns of running text. */
  wrapped?: boolean[];
  /** The rows that have a rule above them. */
  rules?: number[];
}

/** What one run shows to a person. */
export interface Section {
  title: string;
  grids: Grid[];
  notes: string[];
  /** For LaTeX's `\ref`. */
  label?: string | undefined;
  /** What bold and underlining mean, for the formats that have them. */
  legend?: string;
}

/** Names and errors come from tasks and models, and must not move a terminal's cursor, or break or reverse a row. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, ' ');
}

function shownColumns<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Column<Row>[] {
  return columns.filter((column) => rows.some((row) => column.cell(row) !== undefined));
}

/** Ties as printed are all best. A lone row is not best at anything, nor is a value that every row has. */
export function isBest<Row>(column: Column<Row>, row: Row, rivals: readonly Row[]): boolean {
  const known = column.best ? rivals.filter((rival) => column.value?.(rival) != null) : [];
  const sign = column.best === 'highest' ? -1 : 1;
  const [leader] = known.toSorted((a, b) => sign * ((column.value?.(a) ?? 0) - (column.value?.(b) ?? 0)));
  const leads = (rival: Row): boolean => column.cell(rival) === column.cell(leader as Row);
  return known.includes(row) && leads(row) && !known.every(leads);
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
    headings: shown.map((column) => oneLine(column.heading)),
    numeric: shown.map((column) => column.numeric ?? false),
    wrapped: shown.map((column) => column.wrapped ?? false),
    rows: rows.map((row) => shown.map((column) => oneLine(truncate(column.cell(row) ?? '', LONGEST_CELL)))),
  };
}

/** Each group's name over the first of its columns. */
const groupLine = (groups: readonly string[]): string[] =>
  groups.map((name, at) => (name === groups[at - 1] ? '' : name));

export function gridText({ headings, groups = [], numeric, marks, ...grid }: Grid): string {
  const marked = headings.map((_, column) =>
    Math.max(0, ...(marks ?? []).map((row) => row[column]?.length ?? 0)),
  );
  const rows = marks
    ? grid.rows.map((row, at) =>
        row.map((cell, column) => cell + (marks[at]?.[column] ?? '').padEnd(marked[column] ?? 0)),
      )
    : grid.rows;
  const above = groups.map(groupLine);
  const widths = headings.map((heading, column) =>
    [...above, ...rows].reduce(
      (widest, row) => Math.max(widest, stringWidth(row[column] ?? '')),
      stringWidth(heading),
    ),
  );
  const line = (cells: readonly string[], right: readonly boolean[]): string =>
    cells
      .map((cell, column) => {
        const gap = ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
        return right[column] ? gap + cell : cell + gap;
      })
      .join('  ')
      .trimEnd();
  const rule = widths.map((width) => '─'.repeat(width));
  return [
    ...above.map((cells) => line(cells, [])),
    ...[headings, rule, ...rows].map((cells) => line(cells, numeric)),
  ].join('\n');
}

function markdownText(text: string): string {
  return text.replace(/[\\`*_[\]<>|~$&]|^ *#+(?= |$)/g, (markup) => `\\${markup.trim()}`);
}

function gridMarkdown({ headings, groups = [], numeric, rows, bold, underlined, marks }: Grid): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const inFull = (heading: string, column: number): string =>
    markdownText([...groups.map((names) => names[column]), heading].filter(Boolean).join(' · '));
  const cell = (text: string, row: number, column: number): string => {
    const plain = markdownText(text);
    const set = bold?.[row]?.[column]
      ? `**${plain}**`
      : underlined?.[row]?.[column]
        ? `<ins>${plain}</ins>`
        : plain;
    return set + markdownText(marks?.[row]?.[column] ?? '');
  };
  return [
    line(headings.map(inFull)),
    line(numeric.map((right) => (right ? '--:' : ':--'))),
    ...rows.map((row, at) => line(row.map((text, column) => cell(text, at, column)))),
  ].join('\n');
}

const withLegend = ({ notes, legend }: Section): string[] =>
  [...notes, legend ?? ''].filter(Boolean).map(oneLine);
const paragraphs = (parts: string[]): string => parts.filter(Boolean).join('\n\n');

export const FOR_PEOPLE = {
  text: ({ title, grids, notes }: Section): string =>
    paragraphs([oneLine(title), ...grids.map(gridText), notes.map(oneLine).join('\n')]),
  md: (section: Section): string =>
    paragraphs([
      `**${markdownText(oneLine(section.title))}**`,
      ...section.grids.map(gridMarkdown),
      ...withLegend(section).map(markdownText),
    ]),
  latex: (section: Section): string =>
    sectionLatex({ ...section, title: oneLine(section.title), notes: withLegend(section) }),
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
