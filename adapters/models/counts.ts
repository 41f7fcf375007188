import type { Usage } from '../../harness/models/usage.ts';

/** A provider's counts, of which `prompt` includes both cache counts. */
interface Counts {
  prompt: number | undefined;
  cacheRead?: number | undefined;
  cacheWrite?: number | undefined;
  output: number | undefined;
}

/** Counts that some OpenAI-compatible servers report in places of their own. */
export interface ChatUsage {
  total_tokens?: number;
  cached_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
}

/** `null` if the counts are missing or contradict each other. */
export function disjointUsage(counts: Counts, raw?: ChatUsage): Usage | null {
  // No prompt is empty, so zero means that the server does not count.
  if (!counts.prompt || counts.output === undefined) return null;
  const cacheRead = counts.cacheRead || raw?.prompt_cache_hit_tokens || raw?.cached_tokens || 0;
  const cacheWrite = counts.cacheWrite || raw?.prompt_tokens_details?.cache_write_tokens || 0;
  // Some leave billed reasoning out of the completion count, though not out of the total.
  const output = Math.max(counts.output, (raw?.total_tokens ?? 0) - counts.prompt);
  const usage = { input: counts.prompt - cacheRead - cacheWrite, cacheRead, cacheWrite, output };
  return Object.values(usage).every((count) => Number.isInteger(count) && count >= 0) ? usage : null;
}
