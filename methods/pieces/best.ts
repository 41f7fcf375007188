import { type Lab, type Library, type Metric, outscores } from '../../harness/index.ts';

/** The library that scores highest on validation. The earliest wins a tie, so the holder goes first. */
export async function bestOf(
  lab: Lab,
  [holder, ...challengers]: readonly [Library, ...Library[]],
  metric?: Metric,
): Promise<Library> {
  const rivals = challengers.filter((library) => library !== holder);
  if (rivals.length === 0) return holder;
  const scored = await Promise.all(
    [holder, ...rivals].map(async (library) => ({ library, result: await lab.validate(library) })),
  );
  return scored.reduce((best, next) => (outscores(next.result, best.result, metric) ? next : best)).library;
}
