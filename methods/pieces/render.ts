import { clip, type Library, type Step, type Trial, truncate } from '../../harness/index.ts';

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
    return block('file', index < files ? truncate(text, fileLength) : '[not shown]', { path });
  });
  return block('library', shown.join('\n') || '[empty]');
}

export interface TrialView {
  /** Of a longer trajectory, the first step and the last ones are kept. */
  steps?: number;
  outputLength?: number;
  messageLength?: number;
  instructionLength?: number;
  /** Whether to say what the verifier made of the work. */
  verdict?: boolean;
}

export function renderTrial(trial: Trial, view: TrialView = {}): string {
  const { steps: limit = 60, verdict = true } = view;
  const { instruction, steps, feedback, failedTests, ending } = trial.evidence();
  const rendered = steps.map((step, index) => renderStep(step, index + 1, view));
  if (steps.length > limit)
    rendered.splice(1, steps.length - limit, `[${steps.length - limit} steps left out]`);
  const judgement = [failedTests.length > 0 && `Failed tests: ${failedTests.join(', ')}`, feedback].filter(
    Boolean,
  );
  const parts = [
    instruction && block('instruction', clip(instruction, view.instructionLength ?? Infinity)),
    ...rendered,
    ending !== 'finished' && `The agent was stopped: ${ending.replaceAll('_', ' ')}.`,
    verdict && judgement.length > 0 && block('verifier', judgement.join('\n')),
  ];
  const outcome = verdict && { outcome: trial.passed ? 'passed' : 'failed', reward: trial.reward };
  return block('attempt', parts.filter(Boolean).join('\n'), { task: trial.task.id, ...outcome });
}

export function renderStep(step: Step, number: number, view: TrialView = {}): string {
  const { outputLength = 3000, messageLength = Infinity } = view;
  const calls = (step.tool_calls ?? []).map(({ function_name: tool, arguments: input }) => {
    const text = typeof input.command === 'string' ? input.command : JSON.stringify(input);
    return block('call', truncate(text, messageLength), { tool });
  });
  const outputs = (step.observation?.results ?? []).map(({ content }) =>
    block('output', truncate(content, outputLength)),
  );
  return block(
    'step',
    [truncate(step.message, messageLength), ...calls, ...outputs].filter(Boolean).join('\n'),
    {
      number,
    },
  );
}

/** Attempts in full, then shorter and shorter: prompts to fall back on when one does not fit the optimiser. */
export function renderTrials(trials: readonly Trial[]): string[] {
  const views: TrialView[] = [
    { steps: Infinity, outputLength: Infinity },
    { steps: 30, outputLength: 1000, messageLength: 2000, instructionLength: 8000 },
    { steps: 6, outputLength: 300, messageLength: 500, instructionLength: 1500 },
  ];
  return [...new Set(views.map((view) => trials.map((trial) => renderTrial(trial, view)).join('\n\n')))];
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
