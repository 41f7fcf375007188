import { cellName, type Range } from './position.ts';
import type { Cell, Value, Workbook } from './workbook.ts';

const PYTHON_FLOAT =
  /^[-+]?(?:(?:\d(?:_?\d)*(?:\.(?:\d(?:_?\d)*)?)?|\.\d(?:_?\d)*)(?:e[-+]?\d(?:_?\d)*)?|inf(?:inity)?|nan)$/i;

/** As Python's `round`: on the exact binary value, with a true tie going to the even digit. */
export function roundLikePython(value: number, digits: 0 | 2): number {
  // The ties that a double can hold exactly: odd halves for whole numbers, odd eighths for hundredths.
  const isTie = Math.abs(value * (digits === 0 ? 2 : 8)) % 2 === 1;
  if (isTie) return (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits;
  return Math.abs(value) < 1e15 ? Number(value.toFixed(digits)) : value;
}

/** Two cells match if these are `===`, so NaN matches nothing. */
export function comparable(value: Value | undefined): number | string {
  switch (value?.type) {
    case undefined:
      return '';
    case 'number':
      return roundLikePython(value.number, 2);
    case 'date':
      return roundLikePython(value.days, 0);
    case 'duration':
      return `\0duration ${value.days}`;
    case 'time': {
      const time = new Date(Math.round(value.days * 86_400_000)).toISOString().slice(11, 23);
      return time.endsWith('.000') ? time.slice(0, 5) : time;
    }
    case 'text': {
      const text = value.text.trim();
      return PYTHON_FLOAT.test(text)
        ? roundLikePython(Number(text.replaceAll('_', '').replace(/inf(inity)?/i, 'Infinity')), 2)
        : value.text;
    }
  }
}

export function showValue(value: Value | undefined): string {
  if (value?.type === 'date')
    return new Date(Math.round((value.days - 25_569) * 86_400_000))
      .toISOString()
      .slice(0, 19)
      .replace('T00:00:00', '');
  if (value?.type === 'duration') return `${+(value.days * 24).toFixed(4)} hours`;
  return value?.type === 'text'
    ? value.text
    : String(value?.type === 'number' ? value.number : comparable(value));
}

export interface Mismatch {
  place: string;
  /** Left out where a whole sheet is missing. */
  values?: { expected: Value | undefined; found: Value | undefined };
}

export interface Comparison {
  mismatches: Mismatch[];
  /** The output has formulas on a compared sheet, so a recalculation could change the result. */
  hasFormulas: boolean;
}

/** Visits only cells that hold something, so a range of whole columns costs no more than its content. */
export function compare(gold: Workbook, output: Workbook, ranges: readonly Range[]): Comparison {
  const comparison: Comparison = { mismatches: [], hasFormulas: false };
  for (const { sheet: named, top, left, bottom, right } of ranges) {
    const name = named ?? (gold.sheetNames[0] as string);
    const [expected, found] = [gold.sheet(name), output.sheet(name)];
    if (!expected || !found) {
      comparison.mismatches.push({ place: `the sheet "${name}"` });
      continue;
    }
    const inRange = ([, { row, column }]: [string, Cell]): boolean =>
      row >= top && row <= bottom && column >= left && column <= right;
    comparison.hasFormulas ||= [...found.values()].some((cell) => cell.formula !== undefined);
    const cells = [...new Map([...expected, ...found].filter(inRange))].sort(
      ([, a], [, b]) => a.row - b.row || a.column - b.column,
    );
    for (const [key, { row, column }] of cells) {
      const values = { expected: expected.get(key)?.value, found: found.get(key)?.value };
      if (comparable(values.expected) !== comparable(values.found))
        comparison.mismatches.push({ place: `${name}!${cellName(row, column)}`, values });
    }
  }
  return comparison;
}

/** Whether two workbooks have the same formulas and constants everywhere and, if asked, the same highlighting. */
export function sameCells(a: Workbook, b: Workbook, alsoLooks: boolean): boolean {
  const describe = (cell: Cell | undefined): string =>
    `${cell?.formula ?? `${cell?.value?.type} ${comparable(cell?.value)}`} ${alsoLooks && cell?.look}`;
  return [...new Set([...a.sheetNames, ...b.sheetNames])].every((name) => {
    const [first, second] = [a.sheet(name) ?? new Map(), b.sheet(name) ?? new Map()];
    return [...first.keys(), ...second.keys()].every(
      (key) => describe(first.get(key)) === describe(second.get(key)),
    );
  });
}
