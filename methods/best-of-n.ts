import { defineMethod, type Method, Type } from '../harness/index.ts';
import { bestOf } from './pieces/best.ts';
import { applyEdits } from './pieces/edits.ts';
import { metricOption } from './pieces/metric.ts';
import { rollOutAndPropose, updaterOptions } from './pieces/propose.ts';
import { EditSchedule } from './pieces/schedule.ts';

export const bestOfN: Method = defineMethod({
  name: 'best-of-n',
  revision: '0.4.0',
  summary: 'One chain; each step takes the best of n independent candidates',
  options: Type.Object({
    n: Type.Integer({ minimum: 1, default: 3, description: 'Candidates in a step' }),
    ...updaterOptions,
    ...metricOption,
  }),
  async *evolve(lab, options) {
    const schedule = new EditSchedule(options);
    // The first candidate is Linear's own, so the two methods share it for as long as their heads agree.
    const labs = Array.from({ length: options.n }, (_, index) =>
      index === 0 ? lab : lab.fork(`candidate-${index + 1}`),
    );
    let head = lab.root;
    for await (const batch of lab.batches(options)) {
      const settings = { ...options, budget: schedule.budget(batch) };
      const candidates = await Promise.all(
        labs.map(async (fork) => {
          const { edits } = await rollOutAndPropose(fork, head, batch, settings);
          const child = applyEdits(fork, head, edits);
          if (child !== head)
            fork.record(child, { accepted: false, role: fork === lab ? 'trunk' : 'candidate' });
          return { child, edits };
        }),
      );
      schedule.advanceIf(candidates.some(({ edits }) => edits.length > 0));
      head = await bestOf(lab, [head, ...candidates.map(({ child }) => child)], options.metric);
      yield head;
    }
  },
});
