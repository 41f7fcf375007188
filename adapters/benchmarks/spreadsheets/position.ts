// SpreadsheetBench's `answer_position`: which cells are compared.
import type { Scoring } from '../../../harness/task.ts';

/** Rows and columns count from 1. With no sheet, it is the gold workbook's first. */
export interface Range {
  sheet: string | undefined;
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export const [LAST_ROW, LAST_COLUMN] = [1_048_576, 16_384];

export function columnNumber(letters: string): number {
  return [...letters.toUpperCase()].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);
}

export function cellName(row: number, column: number): string {
  const letters = (number: number): string =>
    number === 0
      ? ''
      : letters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + ((number - 1) % 26));
  return letters(column) + row;
}

const unquoted = (text: string): string => text.trim().replace(/^['"]+|['"]+$/g, '');
const AREA = /^(?=.*\w)\$?([A-Z]{1,3})?\$?([1-9]\d*)?(?::\$?([A-Z]{1,3})?\$?([1-9]\d*)?)?$/i;

/** Throws if the position cannot be read. `sheets` is the task's `answer_sheet`. */
export function parsePosition(position: string, sheets: string | undefined, scoring: Scoring): Range[] {
  return scoring === 'reference' ? asReferenceReads(position, sheets) : asMeant(position, sheets);
}

function splitSheet(part: string): [sheet: string | undefined, area: string] {
  const mark = part.indexOf('!');
  return mark < 0
    ? [undefined, unquoted(part)]
    : [unquoted(part.slice(0, mark)), unquoted(part.slice(mark + 1))];
}

/** Reads whole columns and rows, a missing second column, commas in a sheet's name, and several sheets for one area. */
function asMeant(position: string, sheets: string | undefined): Range[] {
  const isRange = (part: string): boolean =>
    part.includes('!') ? AREA.test(splitSheet(part)[1]) : /\d|:/.test(part) && AREA.test(unquoted(part));
  const parts: string[] = [];
  let pending = '';
  for (const piece of position.split(',')) {
    pending += piece;
    const inQuotes = /^\s*'[^'!]*$/.test(pending);
    if (!inQuotes && isRange(pending)) parts.push(pending);
    pending = !inQuotes && isRange(pending) ? '' : `${pending},`;
  }
  if (pending.replace(/[\s,]/g, '') || parts.length === 0)
    throw new Error(`the answer position "${position}" cannot be read`);
  const defaults = sheets && !position.includes('!') ? sheets.split(',').map(unquoted) : [undefined];
  return parts.flatMap((part) => {
    const [sheet, area] = splitSheet(part);
    const [, left, top, right = left, bottom = area.includes(':') ? undefined : top] = AREA.exec(area) ?? [];
    const rows = [Number(top ?? 1), Number(bottom ?? LAST_ROW)];
    const columns = [left ? columnNumber(left) : 1, right ? columnNumber(right) : LAST_COLUMN];
    const box = {
      top: Math.min(...rows),
      bottom: Math.max(...rows),
      left: Math.min(...columns),
      right: Math.max(...columns),
    };
    return (sheet === undefined ? defaults : [sheet]).map((name) => ({ sheet: name, ...box }));
  });
}

/** SkillOpt's reading. A missing second column gives a range with no cells, which always passes. */
function asReferenceReads(position: string, sheets: string | undefined): Range[] {
  const field = sheets && !position.includes('!') ? `${sheets}!${position}` : position;
  return field
    .split(',')
    .filter((part) => part.trim())
    .map((part) => {
      const [sheet, area] = splitSheet(part);
      const [
        ,
        left,
        top,
        right = area.includes(':') ? '' : left,
        bottom = area.includes(':') ? undefined : top,
      ] = AREA.exec(area) ?? [];
      if (!left || !top || !bottom)
        throw new Error(`the reference scorer cannot read the answer position "${position}"`);
      return {
        sheet,
        top: Number(top),
        bottom: Number(bottom),
        left: columnNumber(left),
        right: columnNumber(right ?? ''),
      };
    });
}
