import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, messageOf } from '../errors.ts';
import { costOf, sumKnown, totalUsage, type Usage } from '../models/usage.ts';
import type { RunControl } from '../run/control.ts';
import { check } from '../schema.ts';
import { readIfPresent } from './reader.ts';
import { FORMAT, LedgerRecord, type Role, type RunRecord } from './records.ts';

/** What was really paid, errored and interrupted trials included. `null` is unknown. */
export interface Spend {
  calls: number;
  tokens: Usage | null;
  costUsd: number | null;
}

type Prices = RunRecord['prices'];

export function added(spend: Spend, { role, usage }: LedgerRecord, prices: Prices): Spend {
  return {
    calls: spend.calls + 1,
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
  let spend: Spend = { calls: 0, tokens: totalUsage([]), costUsd: 0 };
  let start = 0;
  for (let end = text.indexOf('\n'); end >= 0; start = end + 1, end = text.indexOf('\n', start)) {
    try {
      const record = check(LedgerRecord, JSON.parse(text.slice(start, end)));
      spend = added(spend, record, prices);
      if (record.id) ids?.add(record.id);
    } catch (error) {
      throw new InputError(`${pathIn(folder)}, line ${spend.calls + 1}: ${messageOf(error)}`);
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
    private readonly folder: string,
    private readonly prices: Prices,
    private readonly control: RunControl,
  ) {
    const { spend, tornAt } = readLedger(folder, prices, this.#ids);
    if (tornAt !== undefined) truncateSync(pathIn(folder), tornAt);
    this.spend = spend;
  }

  /** A call with an id is counted once, however often it is appended. */
  append(role: Role, key: string, usage: Usage | null, id?: string): void {
    if (id && this.#ids.has(id)) return;
    const record: LedgerRecord = { format: FORMAT, role, key, usage, ...(id && { id }) };
    this.spend = added(this.spend, record, this.prices);
    try {
      appendFileSync(pathIn(this.folder), `${JSON.stringify(record)}\n`);
      if (id) this.#ids.add(id);
    } catch (error) {
      throw this.control.halt(`cannot write to the run folder: ${messageOf(error)}`);
    }
  }
}
