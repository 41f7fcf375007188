/**
 * GEPA's weights for drawing a parent. `scores[c][t]` is candidate c's score on validation task t.
 * A candidate weighs as many tasks as it is tied for best on, or 0 if others cover all of those.
 */
export function paretoWeights(scores: readonly (readonly number[])[]): number[] {
  const candidates = [...scores.keys()];
  const at = (candidate: number, task: number): number => scores[candidate]?.[task] ?? 0;
  const fronts = [...(scores[0] ?? []).keys()].map((task) => {
    const top = Math.max(...candidates.map((candidate) => at(candidate, task)));
    return new Set(candidates.filter((candidate) => at(candidate, task) === top));
  });
  const total = (candidate: number): number => fronts.reduce((sum, _, task) => sum + at(candidate, task), 0);
  // One pass is enough: a candidate that is alone in a front stays alone in it.
  for (const candidate of candidates.toSorted((a, b) => total(a) - total(b))) {
    if (fronts.every((front) => !front.has(candidate) || front.size > 1))
      for (const front of fronts) front.delete(candidate);
  }
  return candidates.map((candidate) => fronts.filter((front) => front.has(candidate)).length);
}
