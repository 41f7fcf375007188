import { clip, type Deployment, defineMethod, Library, type Method, Type } from '../harness/index.ts';
import { block, renderTrial } from './pieces/render.ts';

const Options = Type.Object({
  length: Type.Integer({ minimum: 1000, default: 200_000, description: 'Characters of history to keep' }),
  verdicts: Type.Boolean({ default: true, description: "Include the verifier's verdict on each attempt" }),
});

const INTRODUCTION =
  'Your earlier attempts at related tasks follow, oldest first. The new task comes after them.';

/** SkillFlow's control: does raw experience in the prompt do as well as skills distilled from it? */
export const history: Method = defineMethod({
  name: 'history',
  summary: "SkillFlow's control: earlier attempts go in the prompt, and there is no library",
  options: Options,
  async *evolve(lab, { length, verdicts }) {
    const attempts: string[] = [];
    let deployment: Deployment = { library: Library.empty };
    yield deployment;
    for await (const batch of lab.batches({ epochs: 1, batchSize: 1 })) {
      for (const trial of await lab.rollout(deployment, batch)) {
        attempts.push(clip(renderTrial(trial, { verdict: verdicts }), length));
      }
      while (attempts.length > 1 && attempts.join('').length > length) attempts.shift();
      deployment = {
        library: Library.empty,
        prefix: `${INTRODUCTION}\n${block('history', attempts.join('\n'))}`,
      };
      yield deployment;
    }
  },
});
