// What SkillOpt does between epochs: the slow update for the agent, and the meta skill for the optimiser.
import { diffLibraries, type Lab, type Library, type Trial, Type } from '../../harness/index.ts';
import { block, renderLibrary, renderTrial, type TrialView } from '../pieces/render.ts';

const reasoning = Type.String({ default: '' });
const SlowUpdate = Type.Object({ reasoning, slow_update_content: Type.String() });
const MetaSkill = Type.Object({ reasoning, meta_skill_content: Type.String() });

const SETTING =
  'An agent is guided by a library of skills, which was edited over the last epoch. The same tasks were run with the library from before that epoch and with the one from after it.';
const SLOW = `${SETTING} Write lasting guidance for the agent, addressed to it. It replaces the earlier guidance whole, so keep what still holds. Deal first with the tasks that regressed, then with those that keep failing, and protect what improved. Be brief, and name no task.`;
const META = `${SETTING} Write a short memo to yourself for the next epoch's editing: which kinds of edit helped, which did harm, and what to try or avoid. It replaces the earlier memo. The agent will never see it.`;

const ORDER = ['regressed', 'persistent_fail', 'improved', 'stable_success'] as const;

function labelOf(before: Trial, after: Trial): (typeof ORDER)[number] {
  if (before.passed === after.passed) return after.passed ? 'stable_success' : 'persistent_fail';
  return after.passed ? 'improved' : 'regressed';
}

/** Prompts, longest first, that set two epochs' libraries against each other on a sample of training tasks. */
export async function compareEpochs(
  lab: Lab,
  previous: Library,
  current: Library,
  samples: number,
): Promise<string[]> {
  const tasks = lab.random.sample(lab.trainingTasks(), samples);
  const [before, after] = await Promise.all([lab.rollout(previous, tasks), lab.rollout(current, tasks)]);
  const pairs = after
    .map((trial, index) => ({
      trial,
      earlier: before[index] as Trial,
      label: labelOf(before[index] as Trial, trial),
    }))
    .sort((a, b) => ORDER.indexOf(a.label) - ORDER.indexOf(b.label));
  const views: TrialView[] = [
    { steps: 12, outputLength: 600, messageLength: 1500, instructionLength: 4000 },
    { steps: 2, outputLength: 100, messageLength: 300, instructionLength: 400 },
  ];
  return views.map((view) => {
    const shown = pairs.map(({ trial, earlier, label }) => {
      const attempts =
        label === 'stable_success'
          ? []
          : [block('before', renderTrial(earlier, view)), block('after', renderTrial(trial, view))];
      return block('task', attempts.join('\n'), { id: trial.task.id, change: label });
    });
    return [
      renderLibrary(current),
      block('changes-in-this-epoch', diffLibraries(previous, current)),
      ...shown,
    ].join('\n\n');
  });
}

/** The new guidance, or the old if the reply cannot be used. */
export async function slowUpdate(lab: Lab, comparison: readonly string[], guidance: string): Promise<string> {
  const prompt = comparison.map((text) => `${text}\n\n${block('earlier-guidance', guidance)}`);
  return (await lab.ask({ system: SLOW, prompt, reply: SlowUpdate }))?.slow_update_content || guidance;
}

export async function metaSkill(lab: Lab, comparison: readonly string[], memo: string): Promise<string> {
  const prompt = comparison.map((text) => `${text}\n\n${block('earlier-memo', memo)}`);
  return (await lab.ask({ system: META, prompt, reply: MetaSkill }))?.meta_skill_content || memo;
}
