/** The chance of `gained` or more heads in `gained + lost` tosses of a fair coin. */
export function chanceOfLuck(gained: number, lost: number): number {
  const tosses = gained + lost;
  // In logarithms, because one half to the power of a few thousand is zero.
  let logTerm = -tosses * Math.LN2;
  let chance = 0;
  for (let tails = 0; tails <= lost; tails++) {
    chance += Math.exp(logTerm);
    logTerm += Math.log((tosses - tails) / (tails + 1));
  }
  return Math.min(1, chance);
}
