// Reads the cached values of an .xlsx file, typed as openpyxl types them, since the scoring rules rest on that.
import { posix } from 'node:path';
import { memo } from '../../../harness/memo.ts';
import { Parts } from './parts.ts';
import { columnNumber, LAST_ROW } from './position.ts';
import { readStyles, type Style } from './styles.ts';

export type Value =
  | { type: 'number'; number: number }
  | { type: 'text'; text: string }
  /** Days since 1899-12-30; for a time of day or a duration, days. */
  | { type: 'date' | 'time' | 'duration'; days: number };

export interface Cell {
  row: number;
  column: number;
  value: Value | undefined;
  formula: string | undefined;
  look: string;
}

/** Only cells that hold something, by `row:column`. */
export type Sheet = Map<string, Cell>;

export interface Workbook {
  sheetNames: string[];
  sheet(name: string): Sheet | undefined;
}

export function readWorkbook(bytes: Uint8Array): Workbook {
  const parts = new Parts(bytes);
  const targets = new Map<string, string>();
  const hasTargets = parts.scan('xl/_rels/workbook.xml.rels', {
    open(name, { Id = '', Type = '', Target = '' }) {
      const path = posix.resolve('/xl', Target).slice(1);
      if (name === 'Relationship') targets.set(Id, path).set(posix.basename(Type), path);
    },
  });
  const sheets = new Map<string, string>();
  let epoch = 0;
  const hasSheets = parts.scan('xl/workbook.xml', {
    open(name, attributes) {
      const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1];
      if (name === 'sheet') sheets.set(attributes.name ?? '', targets.get(id ?? '') ?? '');
      if (name === 'workbookPr' && ['1', 'true'].includes(attributes.date1904 ?? '')) epoch = 1462;
    },
  });
  if (!hasTargets || !hasSheets) throw new Error('it is a zip file, but no workbook');
  const shared = {
    strings: readStrings(parts, targets.get('sharedStrings')),
    styles: readStyles(parts, targets.get('styles')),
    epoch,
  };
  const read = new Map<string, Sheet | undefined>();
  return {
    sheetNames: [...sheets.keys()],
    sheet: (name) => memo(read, name, () => readSheet(parts, sheets.get(name), shared)),
  };
}

/** Joins the runs of a rich text, without its phonetic hints. */
function richText(): { open(name: string): void; close(name: string, text: string): void; take(): string } {
  let [joined, phonetic] = ['', false];
  return {
    open(name) {
      phonetic ||= name === 'rPh';
    },
    close(name, text) {
      if (name === 't' && !phonetic) joined += text;
      phonetic &&= name !== 'rPh';
    },
    take() {
      const text = joined;
      joined = '';
      return text;
    },
  };
}

function readStrings(parts: Parts, path: string | undefined): string[] {
  const [strings, rich] = [[] as string[], richText()];
  const close = (name: string, text: string): unknown =>
    name === 'si' ? strings.push(rich.take().replaceAll('x005F_', '')) : rich.close(name, text);
  parts.scan(path, { open: rich.open, close });
  return strings;
}

interface Shared {
  strings: string[];
  styles: Style[];
  epoch: number;
}

function readSheet(parts: Parts, path: string | undefined, shared: Shared): Sheet | undefined {
  const sheet: Sheet = new Map();
  const rich = richText();
  let [row, column] = [0, 0];
  let cell: { type: string; style: number; raw: string; formula?: string; partlyStyled?: boolean } = {
    type: 'n',
    style: 0,
    raw: '',
  };
  const found = parts.scan(path, {
    open(name, { r, t = 'n', s, ref }) {
      rich.open(name);
      if (name === 'row') [row, column] = [Number(r ?? row + 1), 0];
      if (name === 'c')
        [column, cell] = [
          r ? columnNumber(r.replace(/\d+/, '')) : column + 1,
          { type: t, style: Number(s ?? 0), raw: '' },
        ];
      if (name === 'rPr') cell.partlyStyled = true;
      if (name === 'mergeCell' && ref) clearMerged(sheet, ref, parts);
    },
    close(name, text) {
      rich.close(name, text);
      if (name === 'v') cell.raw = text;
      if (name === 'is') cell.raw = rich.take();
      if (name === 'f') cell.formula = text;
      if (name !== 'c' || (cell.raw === '' && cell.formula === undefined)) return;
      // One long string can stand in every cell.
      if (cell.type === 's') parts.spendBytes(shared.strings[Number(cell.raw)]?.length ?? 0);
      sheet.set(`${row}:${column}`, {
        row,
        column,
        formula: cell.formula,
        look: `${shared.styles[cell.style]?.look}${cell.partlyStyled ? ' in parts' : ''}`,
        value: valueIn(cell.type, cell.raw, shared.styles[cell.style]?.kind, shared),
      });
    },
  });
  return found ? sheet : undefined;
}

/** A merged area shows only its first cell, whatever the others hold. */
function clearMerged(sheet: Sheet, area: string, parts: Parts): void {
  const [left = 0, top = 0, right = 0, bottom = 0] = (area.match(/[A-Z]+|\d+/g) ?? []).map((piece) =>
    Math.min(Number(piece) || columnNumber(piece), LAST_ROW),
  );
  const hidden = ({ row, column }: Pick<Cell, 'row' | 'column'>): boolean =>
    row >= top && row <= bottom && column >= left && column <= right && (row > top || column > left);
  if (bottom < top || right < left) return;
  const covered = (bottom - top + 1) * (right - left + 1);
  parts.spendElements(Math.min(covered, sheet.size));
  if (covered > sheet.size) {
    for (const [key, cell] of sheet) if (hidden(cell)) sheet.delete(key);
    return;
  }
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++)
      if (hidden({ row, column })) sheet.delete(`${row}:${column}`);
  }
}

const LAST_DAY = 2_958_466;
const FIRST_DAY = -693_593;

function valueIn(
  type: string,
  raw: string,
  kind: Style['kind'] = 'number',
  { strings, epoch }: Shared,
): Value | undefined {
  if (raw === '') return undefined;
  if (type === 's') return { type: 'text', text: strings[Number(raw)] ?? '' };
  if (type === 'd') {
    const days = Date.parse(raw.replace(/(T[\d:.]+)Z?$/, '$1Z')) / 86_400_000 + 25_569;
    return days >= FIRST_DAY && days < LAST_DAY ? { type: 'date', days } : { type: 'text', text: raw };
  }
  if (type !== 'n' && type !== 'b') return { type: 'text', text: raw };
  const number = Number(raw);
  if (type === 'b' || kind === 'number') return { type: 'number', number };
  const days = Math.round(number * 86_400_000) / 86_400_000;
  if (kind === 'duration') return { type: 'duration', days };
  if (days >= 0 && days < 1) return { type: 'time', days };
  if (!(days >= FIRST_DAY && days < LAST_DAY)) return { type: 'text', text: '#VALUE!' };
  // Excel counts a 29 February 1900 that never was.
  return { type: 'date', days: days + epoch + Number(epoch === 0 && days > 0 && days < 60) };
}
