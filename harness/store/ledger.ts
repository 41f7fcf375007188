import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, messageOf } from '../errors.ts';
import { costOf, sumKnown, totalUsage, type Usage } from '../models/usage.ts';
import { check } from '../schema.ts';
import { readIfPresent } from './reader.ts';
import { FORMAT, LedgerRecord, type RunRecord } from './records.ts';
import type { FolderWriter } from './writer.ts';

/** What was really paid, errored and interrupted trials included. `null` is unknown. */
export interface Spend {
  calls: number;
  tokens: Usage | null;
  costUsd: number | null;
  /** Further calls that broke off before they gave counts. The provider may have charged for them. */
  uncounted: number;
}

export type LedgerEntry = Omit<LedgerRecord, 'format'>;

type Prices = RunRecord['prices'];

export function added(spend: Spend, { role, usage, uncounted = false }: LedgerEntry, prices: Prices): Spend {
  return {
    calls: spend.calls + Number(!uncounted),
    uncounted: spend.uncounted + Number(uncounted),
    tokens: totalUsage([spend.tokens, usage]),
    costUsd: sumKnown([spend.costUsd, costOf([usage], prices[role])]),
  };
}

const pathIn = (folder: string): string => join(folder, 'ledger.jsonl');

/** A last line without its newline was torn by a crash, and is left out. */
function readLedger(
  folder: string,
  prices: Prices,
  ids?: Set<string>,
): { spend: Spend; tornAt: number | undefined } {
  const text = readIfPresent(pathIn(folder)) ?? '';
  let spend: Spend = { calls: 0, tokens: totalUsage([]), costUsd: 0, uncounted: 0 };
  let start = 0;
  for (let end = text.indexOf('\n'); end >= 0; start = end + 1, end = text.indexOf('\n', start)) {
    try {
      const record = check(LedgerRecord, JSON.parse(text.slice(start, end)));
      spend = added(spend, record, prices);
      if (record.id) ids?.add(record.id);
    } catch (error) {
      throw new InputError(
        `${pathIn(folder)}, line ${spend.calls + spend.uncounted + 1}: ${messageOf(error)}`,
      );
    }
  }
  return { spend, tornAt: start < text.length ? start : undefined };
}

export function readSpend(folder: string, prices: Prices): Spend {
  return readLedger(folder, prices).spend;
}

/** Appends each call as it ends, so that spend survives a kill and the budget holds across resumes. */
export class Ledger {
  spend: Spend;
  readonly #ids = new Set<string>();

  constructor(
    private readonly writer: FolderWriter,
    private readonly prices: Prices,
  ) {
    const { spend, tornAt } = readLedger(writer.folder, prices, this.#ids);
    if (tornAt !== undefined) truncateSync(pathIn(writer.folder), tornAt);
    this.spend = spend;
  }

  /** A call with an id is counted once, however often it is appended. */
  append(entry: LedgerEntry): void {
    if (entry.id && this.#ids.has(entry.id)) return;
    this.spend = added(this.spend, entry, this.prices);
    this.writer.append(pathIn(this.writer.folder), `${JSON.stringify({ format: FORMAT, ...entry })}\n`);
    if (entry.id) this.#ids.add(entry.id);
  }
}
