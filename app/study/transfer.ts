// Scores the final versions of one run under another's model, agent and benchmark.
import type { Deployment } from '../../harness/deployment.ts';
import { InputError, Suspended } from '../../harness/errors.ts';
import { hashValue } from '../../harness/hash.ts';
import { Library } from '../../harness/library/library.ts';
import type { TaskGroup } from '../../harness/protocols/protocol.ts';
import { labelAmong } from '../../harness/run/conditions.ts';
import type { ConfiguredMethod, Experiment } from '../../harness/run/experiment.ts';
import type { Cell } from '../../harness/run/study.ts';
import { finalDeployment } from '../../harness/store/deployments.ts';
import { lineageKey, RunReader } from '../../harness/store/reader.ts';
import type { LineageRecord, MethodRecord } from '../../harness/store/records.ts';
import { plural, slug } from '../../harness/text.ts';
import { callsBehind } from '../../reports/metrics.ts';
import { finalVersion } from '../../reports/results.ts';
import type { LibrarySource } from './library-sources.ts';

const describe = ({ benchmark, model }: Cell['labels']): string => `${benchmark} with ${model}`;

/** A family or fold gets the library of its namesake. Without one it gets all of the source's together. */
function groupsFor(source: LibrarySource, group: string): string[] {
  return source.groups.has(group) ? [group] : [...source.groups.keys()];
}

/** A task is the same if its content is, or its id within one benchmark: another rendering still gives it away. */
function requireUnseen(source: LibrarySource, target: Cell, groups: readonly TaskGroup[]): void {
  const sameBenchmark = source.benchmark === target.experiment.benchmark.name;
  const seen = groups.flatMap(({ name, scored }) => {
    const learned = groupsFor(source, name).flatMap((group) => source.groups.get(group) ?? []);
    const [ids, contents] = [
      new Set(learned.map(({ id }) => id)),
      new Set(learned.map(({ content }) => content)),
    ];
    return scored.filter(({ id, hash }) => contents.has(hash) || (sameBenchmark && ids.has(id)));
  });
  if (seen[0])
    throw new InputError(
      `the libraries of ${describe(source.record)} learned from ${plural(seen.length, 'task')} that ${describe(target.labels)} would score them on, such as ${seen[0].id}. Evolve and score under one held-out split, or score on other tasks`,
    );
}

function joined(deployments: readonly Deployment[], what: string): Deployment {
  const [first, ...others] = deployments as [Deployment, ...Deployment[]];
  if (others.length === 0) return first;
  const files = new Map(first.library.files);
  const besides = ({ prefix, select }: Deployment): string => hashValue([prefix, select]);
  const refuse = (part: string): InputError =>
    new InputError(
      `${what} has a library for each family or fold, and they differ in ${part}, so no one library can be scored on other families`,
    );
  for (const other of others) {
    if (besides(other) !== besides(first)) throw refuse('their prefixes or retrieval');
    for (const [path, file] of other.library.files) {
      if ((files.get(path) ?? file).hash !== file.hash) throw refuse(path);
      files.set(path, file);
    }
  }
  return {
    ...first,
    library: Library.of(Object.fromEntries([...files].map(([path, { bytes }]) => [path, bytes]))),
  };
}

const nameOf = (source: LibrarySource, { label }: MethodRecord): string =>
  `${label} on ${describe(source.record)}`;

function sourceLineages(
  source: LibrarySource,
  method: MethodRecord,
  seed: number,
  group: string,
): LineageRecord[] {
  const reader = new RunReader(source.folder);
  const stored = { ...method, label: labelAmong(reader.run()?.methods ?? [], method) };
  return groupsFor(source, group).map((name) => {
    const record = reader.find('lineages', lineageKey(stored, seed, name));
    if (record?.status !== 'complete')
      throw new Suspended(`${nameOf(source, method)} has not finished under seed ${seed}`);
    return record;
  });
}

function deploymentOf(
  source: LibrarySource,
  { models }: Experiment,
  method: MethodRecord,
  seed: number,
  group: string,
): Deployment {
  const reader = new RunReader(source.folder);
  const what = nameOf(source, method);
  const deployments = sourceLineages(source, method, seed, group).map((record) => {
    const embedding = finalVersion(record).retrieves && reader.run()?.conditions.embedding;
    // Without one, retrieval would silently compare words instead.
    if (embedding && !models.embedding)
      throw new InputError(`${what} retrieves by embeddings; give --embedding-model ${embedding.id}`);
    return finalDeployment(reader, record);
  });
  return joined(deployments, what);
}

/** It keeps the source's label, name, options and revision, so that its rows are that method's. */
function redeploying(source: LibrarySource, target: Experiment, record: MethodRecord): ConfiguredMethod {
  const { label, name, options, revision } = record;
  const methodFor: ConfiguredMethod['methodFor'] = ({ seed, group }) => ({
    name,
    async *evolve() {
      yield deploymentOf(source, target, record, seed, group);
    },
  });
  const sourceOptimizer: ConfiguredMethod['sourceOptimizer'] = ({ seed, group }) => {
    const calls = callsBehind(sourceLineages(source, record, seed, group));
    return calls.asked > 0 ? calls : undefined;
  };
  return { label, options, revision, method: methodFor({ seed: 0, group: '' }), methodFor, sourceOptimizer };
}

/** `target` with the source's rows in place of its own methods. */
export function transferCell(
  source: LibrarySource,
  target: Cell,
  methods: readonly MethodRecord[],
  seeds: readonly number[],
): Cell {
  const { experiment } = target;
  requireUnseen(source, target, experiment.protocol.plan(experiment.tasks).groups);
  return {
    name: `${target.name}--from--${slug(source.record.benchmark)}--${slug(source.record.model)}`,
    labels: target.labels,
    waits: true,
    experiment: {
      ...experiment,
      methods: methods.map((method) => redeploying(source, experiment, method)),
      seeds,
      budget: source.budget,
      checkpoints: undefined,
      libraryFrom: { record: source.record, folder: source.folder },
    },
  };
}

/** Reads every version that a stored source is to give, so that a refusal comes before anything is spent. */
export function requireDeployable(
  source: LibrarySource,
  { experiment }: Cell,
  methods: readonly MethodRecord[],
): void {
  const { groups } = experiment.protocol.plan(experiment.tasks);
  for (const method of methods)
    for (const seed of experiment.seeds)
      for (const { name } of groups) deploymentOf(source, experiment, method, seed, name);
}
