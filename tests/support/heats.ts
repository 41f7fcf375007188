import { runHeat } from '../../harness/lab/stopping.ts';

/** Runs a heat on known results, and counts the trials that it asked for. */
export async function heatOf(parent, child, settings) {
  let trials = 0;
  const run = async (start, end) => {
    trials += end - start;
    return child.slice(start, end);
  };
  const finished = await runHeat({ parent, needed: 1, exact: true, run, ...settings });
  return { finished, trials };
}

export const count = (results) => results.filter(Boolean).length;
