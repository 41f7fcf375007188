import { defineMethod, type Library, type Method, type Trial, Type } from '../harness/index.ts';
import { HOW_TO_WRITE_SKILLS, patchOf, wholeFiles } from './pieces/edits.ts';
import { renderLibrary, renderTrial } from './pieces/render.ts';

const Options = Type.Object({
  temperature: Type.Number({
    minimum: 0,
    maximum: 2,
    default: 0.2,
    description: "The patcher's temperature",
  }),
  maxOutputTokens: Type.Integer({ minimum: 1, default: 16_384, description: 'The longest patch' }),
  attempts: Type.Integer({ minimum: 1, default: 4, description: 'How often to ask for a patch that parses' }),
  steps: Type.Integer({
    minimum: 2,
    default: 60,
    description: 'Steps of the trajectory that the patcher sees',
  }),
});

const Reply = Type.Object({
  summary: Type.String({ default: '', description: 'What changed and why, or why nothing did' }),
  ...wholeFiles,
});

const SYSTEM = `You look after a library of skills that an agent consults while it works through a series of related tasks. You get the library as it stands and the agent's latest attempt. Answer with the one patch that will help most on the tasks still to come.

What to keep
- Keep know-how that carries over. A task's ids, file names and answers do not carry over.
- If the attempt passed, record the route that worked and the detours that were not worth taking.
- If it failed, record what was missing and what to try next time.
- Where the agent's account and the verifier disagree, believe the verifier.
- If nothing here would help on another task, change nothing and say why in the summary.

How to write it
- One folder per capability. Improve a skill that exists before you add one that overlaps it, and keep the change small.
- ${HOW_TO_WRITE_SKILLS}
- The body gives orders, briefly and in well under 500 lines: the steps, how to decide between options, what to check, the traps, and what to do when something goes wrong.
- Code goes in scripts/, long material in references/ and templates in assets/. SKILL.md must name each of them itself.
- No readme, no changelog, no empty file.`;

/** SkillFlow (arXiv 2604.17308): after every task, one call patches the library. Nothing is gated. */
export const skillflow: Method = defineMethod({
  name: 'skillflow',
  summary: 'SkillFlow: one patch to the library after each task',
  options: Options,
  async *evolve(lab, { steps, ...settings }) {
    let head = lab.root;
    for await (const batch of lab.batches({ epochs: 1, batchSize: 1 })) {
      for (const trial of await lab.rollout(head, batch)) {
        const prompt = prompts(head, trial, steps);
        const reply = await lab.ask({ system: SYSTEM, prompt, reply: Reply, ...settings });
        const child = reply ? lab.apply(head, patchOf(reply)) : head;
        if (child !== head) lab.record(child, { accepted: true, note: reply?.summary });
        head = child;
      }
      yield head;
    }
  },
});

function prompts(library: Library, trial: Trial, steps: number): string[] {
  const full = [renderLibrary(library), renderTrial(trial, { steps })];
  const compact = [
    renderLibrary(library, { files: 8, fileLength: 4000 }),
    renderTrial(trial, { steps: 8, outputLength: 750, messageLength: 750, instructionLength: 4000 }),
  ];
  return [full, compact].map((parts) => parts.join('\n\n'));
}
