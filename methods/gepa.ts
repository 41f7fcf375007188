import { defineMethod, type Library, type Method, type Metric, type Trial, Type } from '../harness/index.ts';
import { bestOf } from './pieces/best.ts';
import { HOW_TO_WRITE_SKILLS, patchOf, wholeFiles } from './pieces/edits.ts';
import { SLACK } from './pieces/gates.ts';
import { metricOption } from './pieces/metric.ts';
import { paretoWeights } from './pieces/pareto.ts';
import { renderLibrary, renderTrials } from './pieces/render.ts';

const Options = Type.Object({
  epochs: Type.Integer({ minimum: 1, default: 1, description: 'Passes over the training tasks' }),
  batchSize: Type.Integer({ minimum: 1, default: 3, description: 'Tasks in one reflection' }),
  ...metricOption,
});

const Reply = Type.Object({ summary: Type.String({ default: '' }), ...wholeFiles });

const SYSTEM = `An agent did the tasks below with the library of skills that is shown. Study what it did and what the verifier said. Work out what the tasks have in common, including any facts about the domain that the agent had no way to know, and any strategy that worked. Then rewrite the skill that matters most, or write one if there is none, so that the agent would do better on such tasks.

${HOW_TO_WRITE_SKILLS}`;

/** GEPA compares single tasks by their rewards, so for one task `hard` is the reward. */
const creditOf = ({ reward, soft }: Trial, metric: Metric = 'hard'): number =>
  ({ hard: reward, soft, mixed: (reward + soft) / 2 })[metric];

/** GEPA (arXiv 2507.19457), which is what SkillVine's Hermes-SE baseline runs. */
export const gepa: Method = defineMethod({
  name: 'gepa',
  summary: 'GEPA: rewrites a parent drawn from the Pareto front over validation tasks',
  options: Options,
  async *evolve(lab, options) {
    const credits = (trials: readonly Trial[]): number[] =>
      trials.map((trial) => creditOf(trial, options.metric));
    const total = (trials: readonly Trial[]): number =>
      credits(trials).reduce((sum, credit) => sum + credit, 0);
    const pool: Library[] = [lab.root];
    let best = lab.root;
    for await (const batch of lab.batches(options)) {
      const validations = await Promise.all(pool.map((library) => lab.validate(library)));
      const weights = paretoWeights(validations.map(({ trials }) => credits(trials)));
      const parent = lab.random.pick(
        pool.flatMap((library, index) => Array<Library>(weights[index] ?? 0).fill(library)),
      );
      const before = await lab.rollout(parent, batch);
      if (before.every((trial) => trial.passed)) continue;

      const prompt = renderTrials(before).map((attempts) => `${renderLibrary(parent)}\n\n${attempts}`);
      const reply = await lab.ask({ system: SYSTEM, prompt, reply: Reply });
      const child = reply ? lab.apply(parent, patchOf(reply)) : parent;
      if (child === parent) continue;
      // Only a child that does better on its own minibatch is worth a full validation.
      const accepted = total(await lab.rollout(child, batch)) > total(before) + SLACK;
      lab.record(child, { accepted, role: 'candidate', note: reply?.summary });
      if (accepted) {
        pool.push(child);
        best = await bestOf(lab, [best, child], options.metric);
      }
      yield best;
    }
  },
});
