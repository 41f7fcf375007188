// Stage 2: a trajectory becomes a chain of (state, action, state) transitions.
import { type Fitted, type Lab, type Trial, Type } from '../../harness/index.ts';
import { fitTrial } from '../pieces/render.ts';

export interface Transition {
  before: string;
  action: string;
  after: string;
  /** The first and last raw step that it covers, from 1. */
  from: number;
  to: number;
}

const ProposedTransition = Type.Object({
  state_before: Type.String({ default: '' }),
  action: Type.String(),
  state_after: Type.String({ default: '' }),
  source_steps: Type.Array(Type.Integer(), { description: 'The numbers of its steps, from 1' }),
});

const SYSTEM = `Below are a task and the numbered steps that an agent took; a lone reply is step 1. Divide the steps, in order and leaving none out, into transitions. A transition is one purposeful action, with the state of the work before and after it.
- An action names an operation, its object, and the choice that matters in it, in words that would fit the same action in another task: "parse the dates with a fixed format", not "run a script" and not "fix line 12 of a.py".
- A state says in a few words where the work stands, and mentions any error that is still open.`;

/** The transitions of each run. Runs that did just the same share one call. */
export function abstractRuns(lab: Lab, trials: readonly Trial[]): Promise<Transition[][]> {
  const known = new Map<string, Promise<Transition[]>>();
  return Promise.all(
    trials.map((trial) => {
      // The verdict is left out of the prompt, so that it cannot colour the description.
      const prompt = fitTrial(trial, { outputLength: 2000, verdict: false });
      const text = prompt(Infinity);
      const transitions = known.get(text) ?? abstractRun(lab, trial, prompt);
      known.set(text, transitions);
      return transitions;
    }),
  );
}

async function abstractRun(lab: Lab, trial: Trial, prompt: Fitted): Promise<Transition[]> {
  const { steps } = trial.evidence();
  if (steps.length === 0) return [];
  const transitions = Type.Array(ProposedTransition, { minItems: 1, maxItems: steps.length });
  const reply = await lab.ask({
    system: SYSTEM,
    prompt,
    reply: Type.Object({ transitions }),
    temperature: 0,
  });
  const starts = (reply?.transitions ?? [])
    .map(({ state_before: before, action, state_after: after, source_steps: covered }) => {
      const first = Math.min(steps.length, ...covered.filter((step) => step >= 1));
      return { before, action: action.trim(), after, from: first };
    })
    .filter(({ action }) => action)
    .sort((a, b) => a.from - b.from);
  // Whatever the model listed, each transition runs up to the next, so that together they cover the steps.
  return starts.map((start, index) => ({
    ...start,
    to: Math.max(start.from, (starts[index + 1]?.from ?? steps.length + 1) - 1),
  }));
}
