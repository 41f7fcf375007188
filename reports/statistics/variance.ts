// How much a mean would vary with other tasks and other seeds: a jackknife over each, and their overlap.
import { groupBy } from '../../harness/order.ts';

/** One task under one seed; repeats are averaged first. Tasks in a cluster are not independent. */
export interface Observation {
  seed: number;
  task: string;
  cluster: string;
  value: number;
}

export interface Component {
  variance: number;
  degrees: number;
}

export interface Components {
  clusters: Component;
  /** One for each independent set of seeds; none where there is only one seed. */
  seeds: Component[];
  /** Noise of single cells, which both of the others include. */
  overlap: number;
}

export const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);
export const meanOf = (observations: readonly Observation[]): number =>
  total(observations.map(({ value }) => value)) / observations.length;

function jackknife(
  observations: readonly Observation[],
  unitOf: (observation: Observation) => unknown,
): Component {
  const units = [...groupBy(observations, unitOf).values()];
  if (units.length < 2) return { variance: 0, degrees: 0 };
  const mean = meanOf(observations);
  const shifts = units.map(
    (unit) => ((meanOf(unit) - mean) * unit.length) / (observations.length - unit.length),
  );
  const degrees = units.length - 1;
  return { variance: (degrees / units.length) * total(shifts.map((shift) => shift ** 2)), degrees };
}

export function componentsOf(observations: readonly Observation[]): Components {
  // A lone family says nothing about other families, so its tasks stand for themselves.
  const lone = observations.every(({ cluster }) => cluster === observations[0]?.cluster);
  const clusterOf = ({ cluster, task }: Observation): string => (lone ? task : cluster);
  const [clusters, seeds] = [jackknife(observations, clusterOf), jackknife(observations, ({ seed }) => seed)];
  if (seeds.degrees === 0) return { clusters, seeds: [], overlap: 0 };
  const mean = meanOf(observations);
  const meansBy = (unitOf: (observation: Observation) => unknown): Map<unknown, number> =>
    new Map([...groupBy(observations, unitOf)].map(([unit, members]) => [unit, meanOf(members)]));
  const [ofCluster, ofSeed] = [meansBy(clusterOf), meansBy(({ seed }) => seed)];
  const cells = [
    ...groupBy(observations, (observation) => `${observation.seed} ${clusterOf(observation)}`).values(),
  ];
  const residuals = cells.map((cell) => {
    const first = cell[0] as Observation;
    const expected = (ofCluster.get(clusterOf(first)) as number) + (ofSeed.get(first.seed) as number) - mean;
    return ((meanOf(cell) - expected) * cell.length) / observations.length;
  });
  const overlap =
    (total(residuals.map((residual) => residual ** 2)) * cells.length) /
    Math.max(1, clusters.degrees * seeds.degrees);
  return { clusters, seeds: [seeds], overlap };
}

/** The variance of the mean, with Satterthwaite's degrees of freedom. */
export function combine({ clusters, seeds, overlap }: Components): Component {
  const ofSeeds = total(seeds.map(({ variance }) => variance));
  // Taking the overlap off can leave less than either source alone, which no real mean has.
  const variance = Math.max(clusters.variance + ofSeeds - overlap, clusters.variance, ofSeeds);
  const spread = total(
    [clusters, ...seeds].map((part) => (part.degrees > 0 ? part.variance ** 2 / part.degrees : 0)),
  );
  return { variance, degrees: Math.max(1, spread > 0 ? variance ** 2 / spread : clusters.degrees) };
}
