// Evolution trials executed, with sharing and early stopping and without. Simulated.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../../index.ts';
import { finalVersion, RunResults } from '../../reports/results.ts';
import { folderSource } from '../../reports/sources/folder.ts';

// Those of SkillVine's Tables 1 and 2 that evolve.
const METHODS = [
  ...['gepa', 'skillopt', 'skillopt-lite', 'linear', 'best-of-n', 'random', 'skillvine'],
  ...['skillvine-no-selector', 'skillvine-no-agbu', 'skillvine-no-selector-agbu', 'skillvine-no-comp'],
];
const totals = { alone: 0, sharing: 0, stopping: 0, both: 0, sameLibraries: 0 };

for (const seed of [1, 2, 3, 4, 5]) {
  const out = mkdtempSync(join(tmpdir(), 'skillarena-bench-'));
  const { problems } = await run({
    'benchmark-option': { tasks: 31 },
    protocol: 'holdout',
    split: '80,39,5',
    sandbox: 'embedded',
    method: METHODS.flatMap((name) => [name, `${name}:fullValidation=true`]),
    seeds: [seed],
    out,
  });
  if (problems.length > 0) throw new Error(problems[0]);
  const results = new RunResults(folderSource(out));
  const records = results.methods.map((method) => results.lineages(method)[0].record);
  const [stopped, full] = [0, 1].map((side) => records.filter((_, index) => index % 2 === side));
  const trialsOf = (side) => side.flatMap(({ evolution }) => evolution.trials);
  totals.alone += trialsOf(full).length;
  totals.sharing += new Set(trialsOf(full)).size;
  totals.stopping += trialsOf(stopped).length;
  totals.both += new Set(trialsOf(stopped)).size;
  totals.sameLibraries += stopped.filter(
    (record, index) => finalVersion(record).library === finalVersion(full[index]).library,
  ).length;
  const [{ training, validation }] = results.run.conditions.groups;
  console.error(`Seed ${seed}, ${training.length} train, ${validation.length} val:`, totals);
  rmSync(out, { recursive: true });
}

console.table(
  ['alone', 'stopping', 'sharing', 'both'].map((name) => ({
    name,
    trials: totals[name],
    share: (totals[name] / totals.alone).toFixed(3),
  })),
);
console.log(`The same final library in ${totals.sameLibraries} of ${METHODS.length * 5} evolutions.`);
