import type { ToolCall } from '../../../harness/models/model.ts';
import { type ChatUsage, disjointUsage } from '../counts.ts';
import { type Api, after, type Content, capped, GARBLED_FINISH, textOf } from './api.ts';

interface Message {
  role?: string;
  content?: Content;
  reasoning_content?: string | null;
  reasoning?: string | null;
  tool_call_id?: string;
  tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: string } }[] | null;
}

interface Request {
  messages: Message[];
  tools?: { type: string }[];
  stream?: boolean;
  stream_options?: object;
  temperature?: number;
  max_tokens?: number;
  max_completion_tokens?: number;
  reasoning_effort?: string;
  web_search_options?: object;
  enable_search?: boolean;
}

type Counts = ChatUsage & { prompt_tokens?: number; completion_tokens?: number };

interface Event {
  /** Moonshot puts a stream's counts in its last choice. */
  choices?: {
    delta?: Message;
    message?: Message;
    finish_reason?: string | null;
    native_finish_reason?: string | null;
    usage?: Counts;
  }[];
  usage?: Counts | null;
}

/** The server gave up: OpenRouter's `error`, vLLM's `abort`, DeepSeek's `insufficient_system_resource`. */
const BROKEN = /error|abort|insufficient/;

function callsOf(messages: readonly Message[]): ToolCall[] {
  const calls = new Map<number, ToolCall>();
  for (const { index, id, function: part } of messages.flatMap(({ tool_calls }) => tool_calls ?? [])) {
    const place = index ?? calls.size;
    const call = calls.get(place);
    const input = (call?.input ?? '') + (part?.arguments ?? '');
    calls.set(place, { id: call?.id || id || '', name: call?.name || part?.name || '', input });
  }
  return [...calls.values()];
}

export const openaiChat: Api<Request, Event> = {
  route: (path) => (path === '/v1/chat/completions' ? { path: '/chat/completions' } : undefined),

  tune(request, tuning) {
    const limit = 'max_completion_tokens' in request ? 'max_completion_tokens' : 'max_tokens';
    return {
      ...request,
      model: tuning.modelId,
      seed: tuning.seed,
      temperature: tuning.temperature ?? request.temperature,
      reasoning_effort: tuning.reasoningEffort ?? request.reasoning_effort,
      [limit]: capped(request[limit], tuning),
      // Without this, a stream has no counts.
      ...(request.stream && { stream_options: { ...request.stream_options, include_usage: true } }),
      service_tier: undefined,
    };
  },

  hostedTools: (request) => [
    ...(request.tools ?? [])
      .map(({ type }) => type)
      .filter((type) => type !== 'function' && type !== 'custom'),
    ...(['web_search_options', 'enable_search'] as const).filter((option) => request[option]),
  ],

  results: ({ messages }) =>
    after(messages, ({ role }) => role === 'assistant')
      .filter(({ role }) => role === 'tool')
      .map(({ tool_call_id: id, content }) => ({ id, text: textOf(content) })),

  read(events) {
    const choices = events.flatMap(({ choices }) => choices?.[0] ?? []);
    const messages = choices.flatMap(({ delta, message }) => delta ?? message ?? []);
    const last = choices.findLast((choice) => choice.finish_reason);
    const finish = last?.finish_reason ?? undefined;
    const usage = events.flatMap((event) => event.usage ?? event.choices?.[0]?.usage ?? []).at(-1);
    const counts = {
      prompt: usage?.prompt_tokens,
      cacheRead: usage?.prompt_tokens_details?.cached_tokens,
      output: usage?.completion_tokens,
    };
    const reply = {
      text: messages.map(({ content }) => textOf(content)).join(''),
      reasoning: messages.map((message) => message.reasoning_content ?? message.reasoning ?? '').join(''),
      toolCalls: callsOf(messages),
      truncated: /length|context_window/.test(finish ?? ''),
      garbled: GARBLED_FINISH.test(`${finish} ${last?.native_finish_reason}`),
      usage: disjointUsage(counts, usage),
    };
    return { reply, finish, complete: finish !== undefined && (reply.garbled || !BROKEN.test(finish)) };
  },
};
