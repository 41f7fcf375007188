import type { Metric, Validation } from './lab.ts';

/** Sums of equal partial credits can differ in their last bits, and that must not open a gate. */
const TIE = 1e-9;

export function scoreOf(
  { score, soft }: Pick<Validation, 'score' | 'soft'>,
  metric: Metric = 'hard',
): number {
  return { hard: score, soft, mixed: (score + soft) / 2 }[metric];
}

export function outscores(challenger: Validation, holder: Validation, metric?: Metric): boolean {
  return scoreOf(challenger, metric) > scoreOf(holder, metric) + TIE;
}
