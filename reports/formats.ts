import { stringify } from 'csv-stringify/sync';
import stringWidth from 'string-width';
import type { Column } from './columns.ts';

/** A table with its cells already written out. */
export interface Grid {
  headings: string[];
  numeric: boolean[];
  rows: string[][];
}

/** What one run shows to a person. */
export interface Section {
  title: string;
  grids: Grid[];
  notes: string[];
}

/** Names and errors come from tasks and models, and must not move a terminal's cursor or break a row. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\s]+/gu, ' ');
}

export function gridOf<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Grid {
  const shown = columns.filter((column) => rows.some((row) => column.cell(row) !== undefined));
  return {
    headings: shown.map((column) => column.heading),
    numeric: shown.map((column) => column.numeric ?? false),
    rows: rows.map((row) => shown.map((column) => oneLine(column.cell(row) ?? ''))),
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
  return text.replace(/[\\`*_[\]<>|~$&]/g, '\\$&');
}

function gridMarkdown({ headings, numeric, rows }: Grid): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const rule = numeric.map((right) => (right ? '--:' : ':--'));
  return [
    line(headings.map(markdownText)),
    line(rule),
    ...rows.map((row) => line(row.map(markdownText))),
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
  '·': '\\textperiodcentered{}',
};

function latexText(text: string): string {
  return text.replace(/[\\~^<>|[*–·&%$#_{}]/g, (character) => LATEX_WORDS[character] ?? `\\${character}`);
}

function gridLatex({ headings, numeric, rows }: Grid): string {
  const line = (cells: string[]): string => `${cells.map(latexText).join(' & ')} \\\\`;
  const layout = numeric.map((right) => (right ? 'r' : 'l')).join('');
  return [
    `\\begin{tabular}{${layout}}`,
    '\\toprule',
    line(headings),
    '\\midrule',
    ...rows.map(line),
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
