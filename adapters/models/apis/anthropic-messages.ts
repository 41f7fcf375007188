import { totalUsage, type Usage } from '../../../harness/models/usage.ts';
import { disjointUsage } from '../counts.ts';
import { type Api, after, type Content, capped, textOf } from './api.ts';

interface Block {
  type: string;
  text?: string;
  thinking?: string;
  id?: string;
  name?: string;
  input?: unknown;
  partial_json?: string;
  tool_use_id?: string;
  content?: Content;
}

interface Request {
  messages: { role: string; content: string | Block[] }[];
  tools?: { type?: string }[];
  mcp_servers?: unknown[];
  temperature?: number;
  max_tokens?: number;
  output_config?: object;
}

interface Counts {
  input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens?: number;
  iterations?: (Counts & { type: string })[] | null;
}

interface Event {
  type: string;
  index?: number;
  message?: Event;
  content?: Block[];
  content_block?: Block;
  delta?: Partial<Block> & { stop_reason?: string | null };
  stop_reason?: string | null;
  usage?: Counts;
}

const promptOf = (counts: Counts): number =>
  (counts.input_tokens ?? 0) +
  (counts.cache_read_input_tokens ?? 0) +
  (counts.cache_creation_input_tokens ?? 0);

/** Counts are running totals. Some servers fill the ones that they do not repeat with nulls or zeros. */
function updated(counts: Counts, { output_tokens = counts.output_tokens, ...input }: Counts): Counts {
  const stated = promptOf(input) > 0 ? Object.entries(input).filter(([, count]) => count !== null) : [];
  return { ...counts, ...Object.fromEntries(stated), output_tokens };
}

/** The totals leave out what the provider bills for compacting the conversation. */
function usageOf(totals: Counts, iterations: Counts['iterations']): Usage | null {
  const parts = [totals, ...(iterations ?? []).filter(({ type }) => type === 'compaction')];
  return totalUsage(
    parts.map((counts) =>
      disjointUsage({
        prompt: promptOf(counts),
        cacheRead: counts.cache_read_input_tokens,
        cacheWrite: counts.cache_creation_input_tokens,
        output: counts.output_tokens,
      }),
    ),
  );
}

export const anthropicMessages: Api<Request, Event> = {
  needsOutputLimit: true,

  route(path) {
    if (path === '/v1/messages/count_tokens') return { path: '/messages/count_tokens', free: true };
    return path === '/v1/messages' ? { path: '/messages' } : undefined;
  },

  tune: (request, tuning) => ({
    ...request,
    model: tuning.modelId,
    max_tokens: capped(request.max_tokens, tuning),
    temperature: tuning.temperature ?? request.temperature,
    ...(tuning.reasoningEffort && {
      output_config: { ...request.output_config, effort: tuning.reasoningEffort },
    }),
  }),

  hostedTools: ({ tools = [], mcp_servers: servers = [] }) => [
    ...tools.flatMap(({ type = '' }) => (/^(web_|code_execution|advisor|mcp_)/.test(type) ? type : [])),
    ...servers.map(() => 'mcp_servers'),
  ],

  results: ({ messages }) =>
    after(messages, ({ role }) => role === 'assistant')
      .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
      .filter(({ type }) => type === 'tool_result')
      .map((block) => ({ id: block.tool_use_id, text: textOf(block.content) })),

  read(events) {
    const blocks: Block[] = [];
    let counts: Counts = {};
    let stop: string | undefined;
    for (const event of events) {
      const {
        content = [],
        usage,
        content_block: begun,
        delta,
        index = 0,
        stop_reason,
      } = event.message ?? event;
      blocks.push(...content);
      if (usage) counts = updated(counts, usage);
      if (begun) blocks[index] = { ...begun };
      const block = blocks[index];
      for (const field of ['text', 'thinking', 'partial_json'] as const)
        if (block && delta?.[field]) block[field] = (block[field] ?? '') + delta[field];
      stop = delta?.stop_reason ?? stop_reason ?? stop;
    }
    const reply = {
      text: blocks.map(({ text }) => text ?? '').join(''),
      reasoning: blocks.map(({ thinking }) => thinking ?? '').join(''),
      toolCalls: blocks
        .filter(({ type }) => type === 'tool_use')
        .map(({ id = '', name = '', input, partial_json: json }) => ({
          id,
          name,
          input: json ?? JSON.stringify(input),
        })),
      truncated: stop === 'max_tokens' || stop === 'model_context_window_exceeded',
      usage: usageOf(counts, events.findLast(({ usage }) => usage?.iterations)?.usage?.iterations),
    };
    return { reply, finish: stop, complete: stop !== undefined };
  },
};
