import { sumKnown } from '../harness/models/usage.ts';

const Z_95 = 1.959963984540054;

/** `null` if there is nothing to average, or any value is unknown. */
export function mean(values: readonly (number | null)[]): number | null {
  const sum = sumKnown(values);
  return sum === null || values.length === 0 ? null : sum / values.length;
}

/** Wilson's 95% interval for a share that was observed over `size` independent units. */
export function wilson(share: number, size: number): [low: number, high: number] {
  const pull = Z_95 ** 2 / size;
  const centre = (share + pull / 2) / (1 + pull);
  const half = (Z_95 * Math.sqrt((share * (1 - share)) / size + pull / (4 * size))) / (1 + pull);
  return [share === 0 ? 0 : centre - half, share === 1 ? 1 : centre + half];
}
