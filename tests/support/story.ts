// A small run in which everything that the viewer shows happens once.
import { defineMethod, ProposedEdits, Type } from '../../harness/index.ts';
import { vanilla } from '../../methods/vanilla.ts';
import { makeTask, makeTasks, run, scriptedModel } from './experiment.ts';
import { skillFile } from './files.ts';

export const SKILL = 'answers/SKILL.md';
export const NOTES = 'answers/notes.txt';
const FILLER = Array.from({ length: 12 }, (_, index) => `- Filler ${index + 1}.`).join('\n');
const FIRST_SKILL = skillFile('answers', `# Answers\n\n${FILLER}\n- Always write **42** to the file.`);
export const FINAL_SKILL = FIRST_SKILL.replace('Always', 'Mostly');

const REWORDING = { op: 'replace', path: SKILL, target: 'Always write', content: 'Mostly write' };
const MISPLACED = { op: 'replace', path: SKILL, target: 'No such line.', content: 'Never applied.' };
const REPLIES = {
  'Step 1.': { json: { edits: [MISPLACED] }, reasoning: 'The first thought.' },
  'Step 2.': { text: 'I would rather not.' },
  'Step 3.': { json: { edits: [REWORDING, MISPLACED] }, reasoning: 'The last thought.' },
};

const chosen = (name, edit) => ({
  ...{ action: { name, score: 0.5 }, tasks: ['family/t2'], filesRead: [], locations: [] },
  ...{ edits: [edit], rationale: '', selected: true, rejection: null },
});

/** It writes a skill in step 1, gets no usable reply in step 2, and rewords the skill in step 3. */
export const editor = defineMethod({
  name: 'editor',
  async *evolve(lab) {
    let head = lab.root;
    for await (const { step } of lab.batches()) {
      const written = Object.entries({ [SKILL]: FIRST_SKILL, [NOTES]: 'Notes.\n' });
      if (step === 1)
        head = lab.apply(
          head,
          written.map(([path, content]) => ({ op: 'write', path, content })),
        );
      const answer = await lab.askForEdits(head, {
        ...{ system: 'Revise the skill.', prompt: `Step ${step}.`, attempts: 1 },
        reply: Type.Object({ edits: ProposedEdits }),
      });
      head = lab.apply(head, answer?.edits ?? []);
      if (step > 1) lab.note('localization', [chosen('reword', REWORDING), chosen('misplace', MISPLACED)]);
      yield head;
    }
  },
});

/** With the skill it passes only t2, and without it only t3. */
export const storyModel = (changes) =>
  scriptedModel(({ system, prompt, turn }) => {
    if (REPLIES[prompt]) return REPLIES[prompt];
    const hasSkill = system.includes('About answers');
    const answer = prompt.includes(hasSkill ? 't2' : 't3') ? 42 : 0;
    const commands = [
      hasSkill ? `cat /skills/${SKILL}` : 'ls',
      "printf '\\033[31mred alert\\033[0m\\n'; seq 1000 1199",
      `echo ${answer} > /app/answer`,
    ];
    return { command: commands[turn], text: `Reply ${turn + 1}.`, reasoning: `Thought ${turn + 1}.` };
  }, changes);

export const runStory = async (changes) =>
  run({ tasks: await makeTasks(3), methods: [vanilla, editor], model: storyModel(), ...changes });

const verifier = (lines) => `#!/bin/bash\n${lines}\n`;

/** One task whose verifier crashes, and one of three steps that stops after the second. */
export async function runTrouble(changes) {
  const crashing = await makeTask(
    'crash',
    { 'tests/test.sh': verifier('echo "ImportError: no pandas"; exit 3') },
    'broken',
  );
  const step = (name, rewards) => ({
    [`steps/${name}/instruction.md`]: `Make ${name}.`,
    [`steps/${name}/tests/test.sh`]: verifier(
      `echo '${JSON.stringify(rewards)}' > /logs/verifier/reward.json`,
    ),
  });
  const staged = await makeTask('staged', {
    'task.toml': `[metadata]\nshell_only = true\n[environment]\nallow_internet = false\n[[steps]]\nname = "draft"\n[[steps]]\nname = "polish"\nmin_reward = 1\n[[steps]]\nname = "ship"\n`,
    ...{ 'instruction.md': undefined, 'tests/test.sh': undefined, 'solution/solve.sh': undefined },
    ...step('draft', { reward: 1, style: 0.5 }),
    ...step('polish', { reward: 0, style: 0.25 }),
    ...step('ship', { reward: 1, style: 1 }),
  });
  return run({ tasks: [staged, crashing], model: scriptedModel(() => ({ text: 'Done.' })), ...changes });
}
