import {
  defineMethod,
  type Lab,
  type Library,
  type Method,
  type Metric,
  scoreOf,
  Type,
} from '../../harness/index.ts';
import { bestOf } from '../pieces/best.ts';
import { renderEdits } from '../pieces/edits.ts';
import { type Proposal, rollOutAndPropose, updaterOptions } from '../pieces/propose.ts';
import { block } from '../pieces/render.ts';
import { EditSchedule } from '../pieces/schedule.ts';
import { compareEpochs, metaSkill, slowUpdate } from './epoch-review.ts';
import { applyOutsideGuidance, guidanceIn, withGuidance } from './guidance.ts';

const Options = Type.Object({
  ...updaterOptions,
  metric: Type.Enum(['hard', 'soft', 'mixed'], { default: 'hard', description: 'What the gate compares' }),
  slowUpdate: Type.Enum(['ungated', 'gated', 'off'], {
    default: 'ungated',
    description: "The repository's way, the paper's, or none",
  }),
  samples: Type.Integer({ minimum: 1, default: 20, description: 'Tasks on which two epochs are compared' }),
  metaSkill: Type.Boolean({ default: true, description: 'Keep a memo for the optimiser' }),
});

/** SkillOpt (arXiv 2605.23904): Linear, with a memory of rejected edits and a review after each epoch. */
export const skillopt: Method = defineMethod({
  name: 'skillopt',
  revision: '0.4.0',
  summary: 'SkillOpt: Linear with a rejected-edit buffer, a slow update and a meta skill',
  options: Options,
  async *evolve(lab, options) {
    const { metric } = options;
    const schedule = new EditSchedule(options);
    // An ungated slow update changes `current` without a validation, so the gate goes on using the score of `scored`.
    let current = lab.root;
    let scored = lab.root;
    let best = lab.root;
    let previousEpochs = lab.root;
    let buffer: string[] = [];
    let memo = '';
    const tryOut = async (fork: Lab, child: Library): Promise<boolean> => {
      if (child === current || !(await fork.beats(child, scored, metric))) return false;
      current = scored = child;
      best = await bestOf(lab, [best, child], metric);
      return true;
    };

    for await (const batch of lab.batches(options)) {
      const settings = {
        ...options,
        budget: schedule.budget(batch),
        history: buffer.join('\n'),
        advice: memo,
      };
      const proposal = await rollOutAndPropose(lab, current, batch, settings);
      schedule.advanceIf(proposal.edits.length > 0);
      const child = applyOutsideGuidance(lab, current, proposal.edits);
      const action = child === current ? 'skipped' : (await tryOut(lab, child)) ? 'accepted' : 'rejected';
      const rejection =
        action === 'rejected' ? await describeRejection(lab, proposal, [scored, child], metric) : '';
      buffer.push(
        block('step', `${describeFailures(proposal)}\n${rejection}`, { number: batch.step, action }),
      );

      if (batch.endsEpoch && batch.epoch > 1 && (options.slowUpdate !== 'off' || options.metaSkill)) {
        const review = lab.fork('slow-update');
        const comparison = await compareEpochs(review, previousEpochs, current, options.samples);
        // After the last epoch nothing would read a memo.
        if (options.metaSkill && batch.step < batch.steps) memo = await metaSkill(review, comparison, memo);
        const guidance =
          options.slowUpdate === 'off' ? '' : await slowUpdate(review, comparison, guidanceIn(current));
        const updated = withGuidance(current, guidance);
        if (options.slowUpdate === 'gated') await tryOut(review, updated);
        else if (updated !== current) {
          review.record(updated, { accepted: true, note: 'Not gated.' });
          current = updated;
        }
      }
      if (batch.endsEpoch) [buffer, previousEpochs] = [[], current];
      yield best;
    }
    yield await bestOf(lab, [best, current], metric);
  },
});

function describeFailures({ trials, patterns }: Proposal): string {
  const failed = trials.filter((trial) => !trial.passed).length;
  return [`${failed} of ${trials.length} tasks failed.`, ...patterns.map((pattern) => `- ${pattern}`)].join(
    '\n',
  );
}

async function describeRejection(
  lab: Lab,
  { edits }: Proposal,
  [parent, child]: [Library, Library],
  metric: Metric,
): Promise<string> {
  const result = await lab.contest(child, parent, { readsResults: true, metric });
  const before = scoreOf(await lab.validate(parent), metric).toFixed(3);
  const after = result ? scoreOf(result, metric).toFixed(3) : 'dropped early as hopeless';
  return block('rejected', `These edits did not help, so do not propose them again:\n${renderEdits(edits)}`, {
    before,
    after,
  });
}
