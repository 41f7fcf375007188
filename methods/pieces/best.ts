import { type Lab, type Library, type Metric, outscores } from '../../harness/index.ts';

/** The library that scores highest on validation. The earliest wins a tie, so the holder goes first. */
export async function bestOf(
  lab: Lab,
  [holder, ...challengers]: readonly [Library, ...Library[]],
  metric: Metric = 'hard',
): Promise<Library> {
  let best = holder;
  // One after another, so that each can be stopped against the highest score so far.
  for (const rival of challengers) {
    if (rival === best) continue;
    const result = await lab.contest(rival, best, { metric });
    if (result && outscores(result, await lab.validate(best), metric)) best = rival;
  }
  return best;
}
