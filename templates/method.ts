import { applyEdits, defineMethod, propose, Type } from 'skillarena';

export default defineMethod({
  name: 'NAME',
  summary: 'Learns from failures only, and keeps an update if validation improves',
  options: Type.Object({
    epochs: Type.Integer({ minimum: 1, default: 2 }),
    batchSize: Type.Integer({ minimum: 1, default: 8 }),
    edits: Type.Integer({ minimum: 1, default: 3 }),
  }),
  async *evolve(lab, options) {
    let head = lab.root;
    for await (const batch of lab.batches(options)) {
      const trials = await lab.rollout(head, batch);
      const failures = trials.filter((trial) => !trial.passed);
      const { edits } = await propose(lab, head, failures, { budget: options.edits });
      const child = applyEdits(lab, head, edits);
      if (await lab.beats(child, head)) head = child;
      yield head;
    }
  },
});
