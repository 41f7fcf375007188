// Libraries and attempts as text for a model.
import {
  clip,
  type Fitted,
  type Lab,
  type Library,
  type Step,
  skillBody,
  skillOf,
  type Trial,
} from '../../harness/index.ts';
import { fit, fullest } from './fit.ts';

/** Tagged text, so that a model can tell the parts of a prompt apart. */
export function block(tag: string, body: string, attributes: Record<string, string | number> = {}): string {
  const spelled = Object.entries(attributes).map(
    ([name, value]) => ` ${name}=${JSON.stringify(String(value))}`,
  );
  return `<${tag}${spelled.join('')}>\n${body.trimEnd()}\n</${tag}>`;
}

export interface LibraryView {
  /** Files after this many are only named. */
  files?: number;
  fileLength?: number;
}

export function renderLibrary(
  library: Library,
  { files = Infinity, fileLength = Infinity }: LibraryView = {},
): string {
  const shown = [...library.files].map(([path, { text, bytes }], index) => {
    if (text === undefined) return block('file', `[binary, ${bytes.length} bytes]`, { path });
    return block('file', index < files ? clip(text, fileLength) : '[not shown]', { path });
  });
  return block('library', shown.join('\n') || '[empty]');
}

/** Files are shown whole or only named, never cut, and those in `first` have the first claim to the room. */
export function fitLibrary(
  { delivery }: Pick<Lab, 'delivery'>,
  library: Library,
  first: readonly string[] = [],
): Fitted {
  const blocks = new Map(
    [...library.files].map(([path, { text, bytes }]) => {
      // An agent that gets skills in its prompt never sees frontmatter, so nothing should be written there.
      const shown = text !== undefined && delivery === 'prompt' && skillOf(path) ? skillBody(text) : text;
      return [path, block('file', shown ?? `[binary, ${bytes.length} bytes]`, { path })];
    }),
  );
  const descriptions = new Map(
    library.skills.map(({ name, description }) => [`${name}/SKILL.md`, description]),
  );
  const byClaim = [
    ...new Set([...first.filter((path) => blocks.has(path)), ...descriptions.keys(), ...blocks.keys()]),
  ];
  const listing = (paths: readonly string[], room: number): string => {
    const lines = paths.map((path) => [path, descriptions.get(path)].filter(Boolean).join(': ')).join('\n');
    return block('files-not-shown', lines.length <= room ? lines : clip(paths.join('\n'), room));
  };
  return (room) => {
    const whole = block('library', [...blocks.values()].join('\n') || '[empty]');
    if (whole.length <= room) return whole;
    const forListing = Math.min(listing(byClaim, Infinity).length, room / 4);
    let left = room - forListing - TAGS;
    const shown = new Set<string>();
    for (const path of byClaim) {
      const length = (blocks.get(path) as string).length + 1;
      if (length > left) continue;
      shown.add(path);
      left -= length;
    }
    const files = [...blocks].flatMap(([path, text]) => (shown.has(path) ? text : []));
    const others = byClaim.filter((path) => !shown.has(path));
    // Of one huge file, its ends say more than its name.
    const [next = ''] = others;
    if (files.length === 0) files.push(block('file', clip(library.text(next) ?? '', left), { path: next }));
    return block('library', [...files, listing(others, forListing + (shown.size > 0 ? left : 0))].join('\n'));
  };
}

/** Room for the tags and marks around fitted text. */
const TAGS = 200;
/** A command's output that is cut to less than this says too little, so steps are left out instead. */
const SHORTEST_TEXT = 240;

export interface TrialView {
  /** Of a longer trajectory, the first step and the last ones are kept. */
  steps?: number;
  outputLength?: number;
  messageLength?: number;
  instructionLength?: number;
  /** Whether to say what the verifier made of the work. */
  verdict?: boolean;
  /** Whether to give the task's id. A model that sees ids tends to write rules about them. */
  named?: boolean;
  /** Only these steps, by their numbers from 1. */
  range?: { from: number; to: number };
}

export function renderTrial(trial: Trial, view: TrialView = {}): string {
  return renderAttempt(trial, trial.evidence(), view);
}

function renderAttempt(trial: Trial, evidence: ReturnType<Trial['evidence']>, view: TrialView): string {
  const { steps: limit = 60, verdict = true, named = true, instructionLength = Infinity, range } = view;
  const { instruction, steps, feedback, failedTests, ending, taskSteps } = evidence;
  const { from = 1, to = steps.length } = range ?? {};
  const rendered = steps.slice(from - 1, to).map((step, index) => {
    const begun = taskSteps?.findLast(({ start }) => start === from - 1 + index);
    const heading = begun ? `[A new conversation begins, for the task's step ${begun.name}]\n` : '';
    return heading + renderStep(step, from + index, view);
  });
  if (rendered.length > limit)
    rendered.splice(1, rendered.length - limit, `[${rendered.length - limit} steps left out]`);
  const judgement = [failedTests.length > 0 && `Failed tests: ${failedTests.join(', ')}`, feedback].filter(
    Boolean,
  );
  const task = clip(instruction, instructionLength);
  const said = verdict ? clip(judgement.join('\n'), instructionLength) : '';
  const [only] = steps;
  const parts =
    only && !taskSteps && steps.length === 1 && !only.tool_calls?.length
      ? oneReply(task, said, clip(only.message, view.messageLength ?? Infinity))
      : [task && block('instruction', task), ...rendered, said && block('verifier', said)];
  if (ending !== 'finished') parts.push(`The agent was stopped: ${ending.replaceAll('_', ' ')}.`);
  const partial = trial.reward !== Number(trial.passed) && { reward: trial.reward };
  const outcome = verdict && { outcome: trial.passed ? 'passed' : 'failed', ...partial };
  return block('attempt', parts.filter(Boolean).join('\n'), {
    ...(named && { task: trial.task.id }),
    ...outcome,
  });
}

/** The feedback stands next to the task, where a model connects the two. A reply that it quotes is not repeated. */
function oneReply(task: string, feedback: string, reply: string): string[] {
  const words = reply.replace(/<\/?\w+>/g, '').trim();
  const isQuoted = words !== '' && `${feedback}\n`.includes(`: ${words}\n`);
  return [
    task && `Task: ${task}`,
    feedback && `Feedback: ${feedback}`,
    isQuoted ? '' : `The agent's reply: ${reply}`,
  ];
}

function renderStep(step: Step, number: number, view: TrialView = {}): string {
  const { outputLength = 3000, messageLength = Infinity } = view;
  const calls = (step.tool_calls ?? []).map(({ function_name: tool, arguments: input }) => {
    const text = typeof input.command === 'string' ? input.command : JSON.stringify(input);
    return block('call', clip(text, messageLength), { tool });
  });
  const outputs = (step.observation?.results ?? []).map(({ content }) =>
    block('output', clip(content, outputLength)),
  );
  const parts = [clip(step.message, messageLength), ...calls, ...outputs];
  return block('step', parts.filter(Boolean).join('\n'), { number });
}

/** As much of an attempt as fits, and at most what `view` allows. Long texts lose their middles before steps go. */
export function fitTrial(trial: Trial, view: TrialView = {}): Fitted {
  const evidence = trial.evidence();
  const {
    steps = Infinity,
    outputLength = Infinity,
    messageLength = Infinity,
    instructionLength = Infinity,
  } = view;
  const render = (length: number, count: number, room: number): string =>
    renderAttempt(trial, evidence, {
      named: false,
      ...view,
      steps: count,
      outputLength: Math.min(length, outputLength),
      messageLength: Math.min(length, messageLength),
      // The task and the verdict on it are what the steps are read against.
      instructionLength: Math.min(Math.max(length, Math.floor(room / 4)), instructionLength),
    });
  return (room) => {
    const whole = render(Infinity, steps, Infinity);
    if (whole.length <= room) return whole;
    if (render(SHORTEST_TEXT, steps, room).length <= room)
      return fullest((length) => render(length, steps, room), SHORTEST_TEXT, room, room);
    const most = Math.min(steps, evidence.steps.length);
    return clip(
      fullest((count) => render(SHORTEST_TEXT, count, room), 2, most, room),
      room,
    );
  };
}

export function fitTrials(trials: readonly Trial[], view: TrialView = {}): Fitted {
  return fit(...trials.map((trial) => fitTrial(trial, view)));
}

/** The library's files that the agent read, which are the ones to show if not all fit. */
export function filesReadIn(trials: readonly Trial[]): string[] {
  return [...new Set(trials.flatMap((trial) => trial.skillFilesRead))];
}

/** Attempts in full, then in half the length each time: a list of prompts, of which `lab.ask` sends the first that fits. */
export function renderTrials(trials: readonly Trial[]): string[] {
  const render = fitTrials(trials);
  const texts = [render(Infinity)];
  for (let room = (texts[0] as string).length / 2; room >= 1000 * trials.length; room /= 2)
    texts.push(render(room));
  return texts;
}

/** One file for each attempt, under `failed/` or `passed/`, for an editing agent to read. */
export function trialFiles(trials: readonly Trial[]): Record<string, string> {
  return Object.fromEntries(
    trials.map((trial, index) => {
      const name = `${index + 1}-${trial.task.name.replace(/[^\w-]+/g, '-').slice(0, 60)}.md`;
      return [`${trial.passed ? 'passed' : 'failed'}/${name}`, `${renderTrial(trial)}\n`];
    }),
  );
}
