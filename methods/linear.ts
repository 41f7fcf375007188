import { defineMethod, type Method, Type } from '../harness/index.ts';
import { applyEdits } from './pieces/edits.ts';
import { metricOption } from './pieces/metric.ts';
import { rollOutAndPropose, updaterOptions } from './pieces/propose.ts';
import { EditSchedule } from './pieces/schedule.ts';

/** SkillVine's trunk alone. */
export const linear: Method = defineMethod({
  name: 'linear',
  revision: '0.4.0',
  summary: 'One chain of updates, each kept only if validation strictly improves',
  options: Type.Object({ ...updaterOptions, ...metricOption }),
  async *evolve(lab, options) {
    const schedule = new EditSchedule(options);
    let head = lab.root;
    for await (const batch of lab.batches(options)) {
      const { edits } = await rollOutAndPropose(lab, head, batch, {
        ...options,
        budget: schedule.budget(batch),
      });
      schedule.advanceIf(edits.length > 0);
      const child = applyEdits(lab, head, edits);
      if (await lab.beats(child, head, options.metric)) head = child;
      yield head;
    }
  },
});
