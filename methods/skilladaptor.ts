import {
  defineMethod,
  type Lab,
  type Library,
  type Method,
  type Static,
  type TextEdit,
  type Trial,
  Type,
} from '../harness/index.ts';
import { applyEdits, HOW_TO_EDIT, ProposedEdits, renderEdits, toEdits } from './pieces/edits.ts';
import { noRegressionGate } from './pieces/gates.ts';
import { block, renderLibrary, renderTrials } from './pieces/render.ts';

const Options = Type.Object({
  iterations: Type.Integer({ minimum: 1, default: 10, description: 'Passes over the training tasks' }),
  patience: Type.Integer({
    minimum: 1,
    default: 5,
    description: 'Stop after this many passes in a row with no adoption',
  }),
  blame: Type.Number({ default: 0.55, description: 'A skill with this much blame is revised' }),
  chain: Type.Integer({ minimum: 1, default: 3, description: 'Steps of a fault to try revising for' }),
  minGain: Type.Number({
    minimum: 0,
    default: 0.005,
    description: 'The rise in score that an adoption needs',
  }),
  maxRegressed: Type.Number({
    minimum: 0,
    default: 0.1,
    description: 'The share of validation tasks that may get worse',
  }),
  reasoningFaults: Type.Boolean({
    default: true,
    description: 'Revise for faults of reasoning too, as the code does; the paper does not',
  }),
});
const [SAME_FAULT, SAME_REVISION] = [0.85, 0.95];

const Fault = Type.Object({
  steps: Type.Array(Type.Integer(), {
    default: [],
    description: 'Step numbers: the earliest bad step, then other suspects',
  }),
  lesson: Type.String(),
  fault_type: Type.Enum(['skill_wrong', 'skill_missing', 'reasoning_wrong']),
});
const Blame = Type.Object({
  blame: Type.Record(Type.String(), Type.Number(), { description: 'From 0 to 1, by skill name' }),
});
const Revision = Type.Object({ kind: Type.String({ default: '' }), edits: ProposedEdits });
type Fault = Static<typeof Fault> & { evidence: string[] };

const LOCALISE = `An agent failed the task below. Find the earliest step at which it could have acted better, and then any other steps that may be to blame. State the lesson in one general sentence. Say whether a skill misled it (skill_wrong), no skill covered the case (skill_missing), or it had what it needed and reasoned badly (reasoning_wrong).`;
const LINK =
  'An agent made the mistake described below. Weigh how far each skill of its library is to blame for it.';
const REVISE = `Make one small change to the library that teaches the lesson below. Name its kind: add a precondition, a counter-example or a check; clarify, reorder, remove, consolidate, generalise or specialise. Do not propose anything like the rejected changes.\n\n${HOW_TO_EDIT}`;

/** SkillAdaptor (arXiv 2606.01311): find the bad step, blame a skill, and try one small revision at a time. */
export const skilladaptor: Method = defineMethod({
  name: 'skilladaptor',
  summary: 'SkillAdaptor: blames a skill for each bad step, and gates small revisions',
  options: Options,
  async *evolve(lab, options) {
    let head = lab.root;
    let idle = 0;
    const rejected: TextEdit[][] = [];
    for await (const batch of lab.batches({ steps: options.iterations })) {
      const failures = (await lab.rollout(head, batch)).filter((trial) => !trial.passed);
      if (failures.length === 0) continue;
      const start = head;
      for (const fault of await localise(lab, head, failures)) {
        if (fault.fault_type === 'reasoning_wrong' && !options.reasoningFaults) continue;
        const target = await chooseTarget(lab, head, fault, options.blame);
        for (const step of (fault.steps.length > 0 ? fault.steps : [1]).slice(0, options.chain)) {
          const opening = [renderLibrary(head), block('rejected', rejected.map(renderEdits).join('\n'))].join(
            '\n\n',
          );
          const closing = `${block('lesson', fault.lesson, { step })}\n${target}`;
          const reply = await lab.ask({
            system: REVISE,
            prompt: fault.evidence.map((text) => `${opening}\n\n${text}\n\n${closing}`),
            reply: Revision,
          });
          const edits = toEdits(reply?.edits ?? [], head);
          const child = applyEdits(lab, head, edits);
          if (child === head) break;
          if (
            rejected.some((earlier) => similarity(renderEdits(earlier), renderEdits(edits)) >= SAME_REVISION)
          )
            continue;
          const after = await lab.contest(child, head, { minGain: 0 });
          const accepted =
            after !== undefined &&
            noRegressionGate(after, await lab.validate(head), options.minGain, options.maxRegressed);
          lab.record(child, { accepted, note: fault.lesson });
          if (accepted) {
            head = child;
            yield head;
            break;
          }
          rejected.push(edits);
        }
      }
      yield head;
      idle = head === start ? idle + 1 : 0;
      if (idle >= options.patience) return;
    }
  },
});

/** One fault for each failure, less those that repeat an earlier one of the same type. */
async function localise(lab: Lab, library: Library, failures: readonly Trial[]): Promise<Fault[]> {
  const found = await Promise.all(
    failures.map(async (trial) => {
      const evidence = renderTrials([trial]);
      const fault = await lab.ask({
        system: LOCALISE,
        prompt: evidence.map((text) => `${renderLibrary(library)}\n\n${text}`),
        reply: Fault,
      });
      return fault?.lesson ? [{ ...fault, evidence }] : [];
    }),
  );
  const distinct: Fault[] = [];
  for (const fault of found.flat()) {
    if (
      !distinct.some(
        (kept) => kept.fault_type === fault.fault_type && similarity(kept.lesson, fault.lesson) >= SAME_FAULT,
      )
    )
      distinct.push(fault);
  }
  return distinct;
}

async function chooseTarget(lab: Lab, library: Library, fault: Fault, threshold: number): Promise<string> {
  const prompt = `${renderLibrary(library)}\n\n${block('lesson', fault.lesson)}`;
  const { blame = {} } =
    (library.skills.length > 0 && (await lab.ask({ system: LINK, prompt, reply: Blame }))) || {};
  const suspects = library.skills.map(({ name }) => name).sort((a, b) => (blame[b] ?? 0) - (blame[a] ?? 0));
  const blamed = suspects.filter((name) => (blame[name] ?? 0) >= threshold);
  const targets = blamed.length === 0 && fault.fault_type === 'skill_wrong' ? suspects.slice(0, 1) : blamed;
  return targets.length > 0 ? `Revise: ${targets.join(', ')}.` : 'No skill is to blame, so write a new one.';
}

/** The cosine of two texts' word counts. */
function similarity(first: string, second: string): number {
  const [a, b] = [first, second].map((text) => {
    const counts = new Map<string, number>();
    for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
      counts.set(word, (counts.get(word) ?? 0) + 1);
    return counts;
  }) as [Map<string, number>, Map<string, number>];
  const dot = (x: Map<string, number>, y: Map<string, number>): number =>
    [...x].reduce((sum, [word, count]) => sum + count * (y.get(word) ?? 0), 0);
  return dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);
}
