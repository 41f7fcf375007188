// One reflection: from a library and some attempts to a few edits.
import { type Lab, type Library, type TextEdit, type Trial, Type } from '../../harness/index.ts';
import { isOneText, reason, smallEdits } from './edits.ts';
import { fit, type Part } from './fit.ts';
import { generalised } from './generalise.ts';
import { askForRules, whatToLearn } from './prompts.ts';
import { block } from './render.ts';

export interface Reflection {
  system: string;
  /** What has been written so far: the library, and any notes on earlier edits. */
  known: readonly Part[];
  /** The attempts as the model sees them. */
  evidence: readonly Part[];
  trials: readonly Trial[];
  passed: boolean;
  /** The most edits to make. */
  most: number;
  sampling: { temperature: number; maxOutputTokens?: number };
}

/**
 * A small model that is shown rules often writes them out again, and passes over the failures that they do not
 * cover. If it does, it is asked once more with the evidence alone.
 */
export async function reflect(
  lab: Lab,
  library: Library,
  { system, known, evidence, trials, passed, most, sampling }: Reflection,
): Promise<{ edits: TextEdit[]; reason: string }> {
  const request = `${whatToLearn(passed)} ${askForRules(Math.min(most, trials.length + 1))}`;
  const reply = Type.Object({ ...smallEdits(lab, library, most), reason });
  const question = { system, reply, ...sampling };
  const first = await lab.askForEdits(library, { ...question, prompt: fit(...known, ...evidence, request) });
  const second =
    !passed && first && mostlyCopies(first.reply.rules, library)
      ? await lab.askForEdits(library, {
          ...question,
          prompt: fit(!isOneText(lab, library) && skillNames(library), ...evidence, request),
        })
      : undefined;
  const edits = [...(second?.edits ?? []), ...(first?.edits ?? [])] as TextEdit[];
  return {
    edits: (await generalised(lab, trials, edits)).slice(0, most),
    reason: (second ?? first)?.reply.reason ?? '',
  };
}

function mostlyCopies(rules: readonly string[], library: Library): boolean {
  const texts = [...library.files.values()].map(({ text }) => text ?? '');
  const copies = rules.filter((rule) => rule.trim() && texts.some((text) => text.includes(rule.trim())));
  return copies.length > 0 && 2 * copies.length >= rules.length;
}

/** Enough to say which file a rule belongs in. */
function skillNames({ skills }: Library): string {
  return block(
    'skills',
    skills.map(({ name, description }) => `${name}/SKILL.md: ${description}`).join('\n'),
  );
}
