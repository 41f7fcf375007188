import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import type { RandomGenerator } from 'pure-rand/types/RandomGenerator';
import { hashValue } from './hash.ts';

/** A seed that every provider accepts: a non-negative 31-bit integer. */
export function seedFrom(...labels: unknown[]): number {
  return Number.parseInt(hashValue(labels).slice(0, 8), 16) >>> 1;
}

/** A random source that is fully decided by its labels. */
export class Random {
  readonly #generator: RandomGenerator;

  constructor(...labels: unknown[]) {
    this.#generator = mersenne(seedFrom(...labels));
  }

  /** From 0 up to, but not including, 1. */
  float(): number {
    return uniformFloat64(this.#generator);
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return uniformInt(this.#generator, low, high);
  }

  chance(probability: number): boolean {
    return this.float() < probability;
  }

  pick<T>(items: readonly T[]): T {
    if (items.length === 0) throw new RangeError('cannot pick from an empty list');
    return items[this.integer(0, items.length - 1)] as T;
  }

  shuffle<T>(items: readonly T[]): T[] {
    const shuffled = [...items];
    for (let last = shuffled.length - 1; last > 0; last--) {
      const other = this.integer(0, last);
      [shuffled[last], shuffled[other]] = [shuffled[other] as T, shuffled[last] as T];
    }
    return shuffled;
  }

  /** Up to `count` items, without replacement. */
  sample<T>(items: readonly T[], count: number): T[] {
    return this.shuffle(items).slice(0, count);
  }
}
