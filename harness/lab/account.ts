import { Halted } from '../errors.ts';
import type { TaskGroup } from '../protocols/protocol.ts';
import type { LineageRecord } from '../store/records.ts';

export interface Budget {
  trials?: number | undefined;
  costUsd?: number | undefined;
}

/** A budget is divided among the groups by their numbers of training tasks. */
export function shareOf({ trials, costUsd }: Budget, group: TaskGroup, groups: readonly TaskGroup[]): Budget {
  if (trials === undefined && costUsd === undefined) return {};
  const share = group.training.length / groups.reduce((sum, { training }) => sum + training.length, 0);
  return { trials: trials && Math.floor(trials * share + 1e-9), costUsd: costUsd && costUsd * share };
}

export class OverBudget extends Error {
  override readonly name = 'OverBudget';
}

/** What a method would have paid for its evolution alone: each trial and call once, shared or not. */
export class Account {
  readonly #asked = new Set<string>();
  readonly #charged = { trials: new Set<string>(), calls: new Set<string>() };
  /** In whole billionths, so that the total does not depend on the order in which trials end. */
  #nanoUsd = 0;

  constructor(private readonly budget: Budget) {}

  get isCapped(): boolean {
    return (this.budget.trials ?? this.budget.costUsd) !== undefined;
  }

  /** Throws if the trials asked for are too many. It waits for the rest of their batch, so that none of it starts. */
  async admit(key: string): Promise<void> {
    this.#asked.add(key);
    await Promise.resolve();
    if (this.#asked.size > (this.budget.trials ?? Infinity)) throw new OverBudget('out of trials');
  }

  charge(kind: 'trials' | 'calls', key: string, costUsd: number | null): void {
    if (this.#charged[kind].has(key)) return;
    this.#charged[kind].add(key);
    if (this.budget.costUsd === undefined) return;
    if (costUsd === null)
      throw new Halted('the provider reports no token counts, so --method-cost cannot hold');
    this.#nanoUsd += Math.round(costUsd * 1e9);
    if (this.#nanoUsd > Math.round(this.budget.costUsd * 1e9)) throw new OverBudget('out of money');
  }

  toRecord(): LineageRecord['evolution'] {
    return { trials: [...this.#charged.trials].sort(), calls: [...this.#charged.calls].sort() };
  }
}
