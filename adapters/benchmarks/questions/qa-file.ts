// A user's own questions and answers, as a spreadsheet or a script saves them.
import { extname } from 'node:path';
import { parse } from 'csv-parse/sync';
import { InputError, messageOf } from '../../../harness/errors.ts';
import { parseOwnJson } from '../../../harness/files/json.ts';

export interface QaRow {
  id: string;
  question: string;
  answers: string[];
  context: string;
  family: string;
}

/** A record, with where it stands in the file. */
type Placed = [place: string, fields: [name: string, value: unknown][]];

const COLUMNS: Readonly<Record<string, keyof QaRow>> = {
  id: 'id',
  question: 'question',
  questions: 'question',
  answer: 'answers',
  answers: 'answers',
  context: 'context',
  family: 'family',
};
/** "Answer 2" is another accepted answer. */
const columnOf = (heading: string): keyof QaRow | undefined => {
  const name = heading
    .trim()
    .toLowerCase()
    .replace(/(?<=^answer)[ _]?\d+$/, '');
  return Object.hasOwn(COLUMNS, name) ? COLUMNS[name] : undefined;
};

export function readQaFile(path: string, text: string): QaRow[] {
  const format = extname(path).toLowerCase();
  const read = { '.csv': fromTable, '.tsv': fromTable, '.json': fromJson, '.jsonl': fromJsonLines }[format];
  if (!read)
    throw new InputError('it must end in .csv, .tsv, .json or .jsonl; from a spreadsheet, save as CSV UTF-8');
  const rows = read(text).map(toRow);
  if (rows.length === 0) throw new InputError('it holds no question');
  const seen = new Set<string>();
  for (const { id } of rows)
    if (seen.size === seen.add(id).size) throw new InputError(`the id "${id}" is used twice`);
  return rows;
}

function toRow([place, fields]: Placed, index: number): QaRow {
  const valuesOf = (column: keyof QaRow): string[] =>
    fields
      .flatMap(([name, value]) => (columnOf(name) === column ? value : []))
      .map((value) => {
        if (value !== null && typeof value === 'object')
          throw new InputError(`${place}: its ${column} must be text or a number`);
        return String(value ?? '')
          .trim()
          .normalize('NFC');
      })
      .filter(Boolean);
  const [[question, second], answers] = [valuesOf('question'), valuesOf('answers')];
  if (!question || answers.length === 0)
    throw new InputError(`${place} has no ${question ? 'answer' : 'question'}`);
  if (second) throw new InputError(`${place} has two questions`);
  return {
    id: valuesOf('id')[0] ?? String(index + 1),
    question,
    answers,
    context: valuesOf('context').join('\n\n'),
    family: valuesOf('family')[0] ?? 'qa',
  };
}

function fromTable(text: string): Placed[] {
  const isHeader = (cells: string[]): boolean =>
    (['question', 'answers'] as const).every((column) => cells.some((cell) => columnOf(cell) === column));
  // The header line shows the separator, and whatever stands above it is a title.
  const lines = text.split(/\r|\n/, 50);
  const [found] = lines.flatMap((line, index) =>
    [',', ';', '\t', '|'].flatMap((delimiter) =>
      isHeader(line.replaceAll('"', '').split(delimiter)) ? { index, delimiter } : [],
    ),
  );
  if (!found) throw new InputError('no header line with the columns "question" and "answer" was found');
  const skipped = lines.slice(0, found.index).join('\n').length + Math.sign(found.index);
  const [header, ...records] = parse('\n'.repeat(found.index) + text.slice(skipped), {
    delimiter: found.delimiter,
    record_delimiter: ['\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    skip_records_with_empty_values: true,
    info: true,
  }) as unknown as { record: string[]; info: { lines: number } }[];
  const headings = header?.record ?? [];
  return records
    .filter(({ record }) => !isHeader(record))
    .map(({ record, info }) => {
      if (
        record.some(
          (cell, column) => cell.trim() && !headings[column]?.trim() && column >= headings.findIndex(Boolean),
        )
      ) {
        throw new InputError(
          `line ${info.lines} has a cell under no heading; put quotes around text that holds a "${found.delimiter}"`,
        );
      }
      return [`line ${info.lines}`, headings.map((heading, column) => [heading, record[column]])];
    });
}

function placed(place: string, value: unknown): Placed {
  if (value === null || typeof value !== 'object' || Array.isArray(value))
    throw new InputError(`${place} must be an object with a question and an answer`);
  return [place, Object.entries(value)];
}

function fromJson(text: string): Placed[] {
  const items: unknown = parseOwnJson(text);
  if (!Array.isArray(items)) throw new InputError('it must hold an array of objects');
  return items.map((item, index) => placed(`item ${index + 1}`, item));
}

function fromJsonLines(text: string): Placed[] {
  const parsed = (line: string, place: string): unknown => {
    try {
      return parseOwnJson(line);
    } catch (error) {
      throw new InputError(`${place}: ${messageOf(error)}`);
    }
  };
  return text.split('\n').flatMap((line, index) => {
    const place = `line ${index + 1}`;
    return line.trim() ? [placed(place, parsed(line, place))] : [];
  });
}
