// Turns, cost and skill use as SkillFlow's own code counts them, so that our columns compare with its table.
import { type Price, promptTokens } from '../../harness/models/usage.ts';
import type { Step } from '../../harness/trial/trajectory.ts';
import type { Source } from '../sources/source.ts';

const SKILL_PATH = /(^|\/)skills\/[^/\s]+(\/|$)/i;
const READS = /\b(cat|sed|awk|grep|head|tail|less|more)\b/i;

/** It never asks whether the library holds the skill, and does not see a script being run. */
function countsAsUse({
  function_name: tool,
  arguments: input,
}: NonNullable<Step['tool_calls']>[number]): boolean {
  const texts = Object.values(input).filter((value) => typeof value === 'string');
  if (/^skill$/i.test(tool)) return true;
  if (/^read(file)?$/i.test(tool))
    return (
      texts.some((text) => SKILL_PATH.test(text)) || Boolean(input.skill || input.skill_name || input.name)
    );
  return texts.some((text) => SKILL_PATH.test(text) && READS.test(text));
}

export function countedAsSkillFlow(source: Source, price: Price | undefined): Source {
  return {
    ...source,
    trial(key) {
      const facts = source.trial(key);
      const steps = source.trajectory(key)?.steps ?? [];
      const { tokens } = facts;
      // Its input count includes the cached tokens, which are then billed again.
      const millionths =
        tokens &&
        price &&
        promptTokens(tokens) * price.input +
          tokens.cacheRead * price.cacheRead +
          tokens.output * price.output;
      const usedSkill = steps.some((step) => step.tool_calls?.some(countsAsUse));
      return { ...facts, turns: steps.length, costUsd: price ? (millionths ?? 0) / 1e6 : null, usedSkill };
    },
  };
}
