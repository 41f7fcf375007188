import { serve } from './server.ts';

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const promptOf = ({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite;

/**
 * Each API as its provider streams it. `events` spells a reply, `{ id, text, call, usage }`, with the
 * final counts last, and `turn` counts the tool results in a request.
 */
export const DIALECTS = {
  'anthropic-messages': {
    provider: 'anthropic',
    path: '/v1/messages',
    turn: ({ messages }) =>
      messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result').length,
    // Claude Code asks this way once a stream has broken.
    whole(reply) {
      const { message } = this.events(reply)[0];
      const { id, text, call, usage } = reply;
      return {
        ...message,
        content: [
          { type: 'text', text },
          ...(call ? [{ type: 'tool_use', id: `toolu_${id}`, ...call }] : []),
        ],
        stop_reason: call ? 'tool_use' : 'end_turn',
        usage: { ...message.usage, output_tokens: usage.output },
      };
    },
    events({ id, text, call, usage }) {
      const counts = {
        input_tokens: usage.input,
        cache_read_input_tokens: usage.cacheRead,
        cache_creation_input_tokens: usage.cacheWrite,
        output_tokens: 1,
      };
      const block = (index, content_block, deltas) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
      return [
        {
          type: 'message_start',
          message: {
            id,
            type: 'message',
            role: 'assistant',
            model: 'mock',
            content: [],
            stop_reason: null,
            usage: counts,
          },
        },
        ...block(
          0,
          { type: 'text', text: '' },
          halves(text).map((text) => ({ type: 'text_delta', text })),
        ),
        ...(call
          ? block(
              1,
              { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
              halves(JSON.stringify(call.input)).map((partial_json) => ({
                type: 'input_json_delta',
                partial_json,
              })),
            )
          : []),
        {
          type: 'message_delta',
          delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
          usage: { output_tokens: usage.output },
        },
        { type: 'message_stop' },
      ];
    },
  },
  'openai-responses': {
    provider: 'openai',
    path: '/v1/responses',
    turn: ({ input }) => input.filter(({ type }) => type?.endsWith('call_output')).length,
    events({ id, text, call, usage }) {
      const message = {
        type: 'message',
        id: `msg_${id}`,
        role: 'assistant',
        content: [{ type: 'output_text', text }],
      };
      const called =
        typeof call?.input === 'string'
          ? { type: 'custom_tool_call', input: call.input }
          : { type: 'function_call', arguments: JSON.stringify(call?.input) };
      const output = [message, ...(call ? [{ ...called, call_id: `call_${id}`, name: call.name }] : [])];
      const counts = {
        input_tokens: promptOf(usage),
        input_tokens_details: { cached_tokens: usage.cacheRead },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: 3 },
        total_tokens: promptOf(usage) + usage.output,
      };
      return [
        { type: 'response.created', response: { id, status: 'in_progress', error: null, usage: null } },
        ...output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item })),
        {
          type: 'response.completed',
          response: { id, status: 'completed', error: null, output, usage: counts },
        },
      ];
    },
  },
  'openai-chat': {
    provider: 'openai-compatible',
    path: '/v1/chat/completions',
    turn: ({ messages }) => messages.filter(({ role }) => role === 'tool').length,
    events({ id, text, call, usage }, request) {
      const base = { id, object: 'chat.completion.chunk', created: 1, model: 'mock' };
      const chunk = (delta, finish_reason = null) => ({
        ...base,
        choices: [{ index: 0, delta, finish_reason }],
      });
      const [start, rest] = halves(JSON.stringify(call?.input ?? {}));
      const parts = [
        { id: `call_${id}`, type: 'function', function: { name: call?.name, arguments: start } },
        { function: { arguments: rest } },
      ];
      const counts = {
        prompt_tokens: promptOf(usage),
        prompt_tokens_details: { cached_tokens: usage.cacheRead },
        completion_tokens: usage.output,
        total_tokens: promptOf(usage) + usage.output,
      };
      return [
        ...halves(text).map((content) => chunk({ role: 'assistant', content })),
        ...(call ? parts.map((part) => chunk({ tool_calls: [{ index: 0, ...part }] })) : []),
        chunk({}, call ? 'tool_calls' : 'stop'),
        ...(request.stream_options?.include_usage ? [{ ...base, choices: [], usage: counts }] : []),
        '[DONE]',
      ];
    },
  },
  gemini: {
    provider: 'google',
    path: '/v1beta/models/mock:streamGenerateContent',
    turn: ({ contents }) =>
      contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse).length,
    events({ text, call, usage }) {
      const chunk = (part, finishReason, counts) => ({
        candidates: [{ content: { role: 'model', parts: [part] }, finishReason }],
        usageMetadata: { promptTokenCount: promptOf(usage), ...counts },
      });
      const counts = {
        cachedContentTokenCount: usage.cacheRead,
        candidatesTokenCount: usage.output - 3,
        thoughtsTokenCount: 3,
      };
      return [
        ...halves(text).map((text) => chunk({ text })),
        chunk(call ? { functionCall: { name: call.name, args: call.input } } : { text: '' }, 'STOP', counts),
      ];
    },
  },
};

export function sse(events) {
  return events
    .map(
      (event) =>
        `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
    )
    .join('');
}

/**
 * A streaming model. `decide(request, turn)` gives `{ text, call }`, or `{ status, body }` for a refusal.
 * With `midway`, the stream waits for that function after two events, and breaks if it returns 'break'.
 * `served` holds the counts of each reply that was sent whole; no two are alike.
 */
export async function streamingModel(api, decide) {
  const dialect = DIALECTS[api];
  const served = [];
  const server = await serve(async (request, response) => {
    const n = server.requests.length;
    const { text = 'Working.', call, midway, ...refusal } = await decide(request, dialect.turn(request.body));
    if (refusal.status) return refusal;
    const usage = {
      input: 100 + n,
      cacheRead: 2000 + n,
      cacheWrite: api === 'anthropic-messages' ? 30 + n : 0,
      output: 10 + n,
    };
    if (dialect.whole && !request.body.stream) {
      served.push(usage);
      return { body: dialect.whole({ id: `r${n}`, text, call, usage }) };
    }
    const events = dialect.events({ id: `r${n}`, text, call, usage }, request.body);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await new Promise((resolve) => response.write(sse(events.slice(0, 2)), resolve));
    if ((await midway?.()) === 'break') return void response.destroy();
    served.push(usage);
    response.end(sse(events.slice(2)));
  });
  return { ...server, served };
}
