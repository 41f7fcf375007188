// Studies with a known truth, to see how often the intervals and the test are right.
import { Random } from '../../harness/random.ts';
import { pairedDifference, shareInterval } from '../../reports/statistics/inference.ts';

/** The papers' sample sizes, and the starter suite's. `size` tasks share each library. */
export const DESIGNS = {
  'SkillFlow: 20 families of 8': { clusters: 20, size: 8, repeats: 1 },
  'SpreadsheetBench: 281 tasks': { clusters: 281, size: 1, repeats: 1 },
  'LiveMath: 106 tasks': { clusters: 106, size: 1, repeats: 1 },
  'SWE-Skills-Bench: 49 skills of 10, 3 runs': { clusters: 49, size: 10, repeats: 3 },
  'CannBot: 15 tasks, 3 runs': { clusters: 15, size: 1, repeats: 3 },
  'starter: 4 families of 24': { clusters: 4, size: 24, repeats: 1 },
};
const SHARES = [0.3, 0.6, 0.85];
const SEEDS = [1, 3, 5];
/** Standard deviations on the probit scale, where a single trial's is 1. */
const LIBRARY_SPREADS = [0.1, 0.4];
const [FAMILY_SPREAD, TASK_SPREAD] = [0.6, 1];
const PROBITS = { 0.3: -0.5244005, 0.6: 0.2533471, 0.85: 1.0364334 };

function study({ clusters, size, repeats }, share, seeds, librarySpread, random) {
  const normal = () => Math.sqrt(-2 * Math.log(1 - random.float())) * Math.cos(2 * Math.PI * random.float());
  const familySpread = size > 1 ? FAMILY_SPREAD : 0;
  // With one seed under holdout the claim is about that library, so the truth includes its luck.
  const fixedLibrary = seeds === 1 && size === 1;
  const spread = fixedLibrary ? 0 : librarySpread;
  const level = PROBITS[share] * Math.hypot(1, familySpread, TASK_SPREAD, spread);
  const tasks = Array.from({ length: clusters }, () => familySpread * normal()).flatMap((family, cluster) =>
    Array.from({ length: size }, (_, index) => ({
      task: `${cluster}/${index}`,
      cluster: String(cluster),
      ease: level + family + TASK_SPREAD * normal(),
    })),
  );
  return (firstSeed) =>
    Array.from({ length: seeds }, (_, index) => {
      const shared = spread * normal();
      const luck = Array.from({ length: clusters }, () => (size > 1 ? spread * normal() : shared));
      return tasks.map(({ task, cluster, ease }) => {
        let passes = 0;
        for (let run = 0; run < repeats; run++) passes += Number(ease + luck[cluster] + normal() > 0);
        return { seed: firstSeed + index, task, cluster, value: passes / repeats };
      });
    }).flat();
}

/** For one design, in percent: how often the interval holds the truth, and a method differs from itself. */
export function calibrate(design, studies) {
  const random = new Random('calibration', design);
  const [covered, differed] = [[], []];
  for (const share of SHARES) {
    for (const seeds of SEEDS) {
      for (const librarySpread of LIBRARY_SPREADS) {
        for (let count = 0; count < studies; count++) {
          const evolve = study(design, share, seeds, librarySpread, random);
          const first = evolve(0);
          const [low, high] = shareInterval(first, design.repeats);
          covered.push(low <= share && share <= high);
          // Half of the comparisons reuse the seeds' numbers, and so are taken as paired by seed.
          if (seeds > 1) differed.push(pairedDifference(first, evolve(count % 2 ? 0 : 100)).p < 0.05);
        }
      }
    }
  }
  const percent = (events) => (100 * events.filter(Boolean).length) / events.length;
  return { coverage: percent(covered), falseAlarms: percent(differed) };
}
