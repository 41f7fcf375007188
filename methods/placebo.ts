import { defineMethod, type Method, Type } from '../harness/index.ts';
import { metricOption } from './pieces/metric.ts';
import { batchOptions } from './pieces/propose.ts';

/** A control. No candidate differs from its parent in what the agent is shown, so only noise can open the gate. */
export const placebo: Method = defineMethod({
  name: 'placebo',
  summary: 'A control: gates copies of the given library, to show what noise alone does',
  options: Type.Object({ ...batchOptions, ...metricOption }),
  async *evolve(lab, options) {
    let head = lab.root;
    for await (const { step } of lab.batches(options)) {
      // Another hash gets trials of its own. An empty file is in no prompt, and a hidden one in no plain listing.
      const child = head.apply([{ op: 'write', path: `.placebo/${step}`, content: '' }]);
      if (await lab.beats(child, head, options.metric)) head = child;
      yield head;
    }
  },
});
