import { type Library, type Step, type Trial, truncate } from '../../harness/index.ts';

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
    instruction && block('instruction', instruction),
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
