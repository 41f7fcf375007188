import type { ToolCall } from '../../../harness/models/model.ts';
import { disjointUsage } from '../counts.ts';
import { type Api, type Content, capped, textOf } from './api.ts';

interface Item {
  type?: string;
  content?: Content;
  summary?: Content;
  call_id?: string;
  name?: string;
  arguments?: unknown;
  input?: string;
  action?: unknown;
  output?: Content;
  /** Tools can be offered in the input too, and inside namespaces. */
  tools?: Item[];
}

interface Request {
  input: string | Item[];
  tools?: Item[];
  temperature?: number;
  max_output_tokens?: number;
  reasoning?: object;
}

interface Event {
  type?: string;
  item?: Item;
  response?: Event;
  status?: string;
  incomplete_details?: { reason?: string } | null;
  output?: Item[];
  usage?: {
    input_tokens: number;
    output_tokens: number;
    total_tokens?: number;
    input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  } | null;
}

const HOSTED = /^(web_search|file_search|code_interpreter|image_generation|mcp)/;
const isCall = ({ type = '' }: Item): boolean => type.endsWith('_call');
const itemsOf = (input: Request['input']): Item[] => (typeof input === 'string' ? [] : input);
const typesOf = ({ type = '', tools = [] }: Item): string[] => [type, ...tools.flatMap(typesOf)];

function callOf({
  call_id: id = '',
  type = '',
  name = type,
  arguments: given,
  input,
  action,
}: Item): ToolCall {
  // A custom tool takes free text.
  return {
    id,
    name,
    input: typeof given === 'string' ? given : JSON.stringify(given ?? action ?? { input }),
  };
}

export const openaiResponses: Api<Request, Event> = {
  route: (path) => (path === '/v1/responses' ? { path: '/responses' } : undefined),

  tune: (request, tuning) => ({
    ...request,
    model: tuning.modelId,
    temperature: tuning.temperature ?? request.temperature,
    max_output_tokens: capped(request.max_output_tokens, tuning),
    ...(tuning.reasoningEffort && { reasoning: { ...request.reasoning, effort: tuning.reasoningEffort } }),
    // Other tiers have other prices, and a background reply's counts would never pass here.
    service_tier: undefined,
    background: undefined,
  }),

  hostedTools: ({ tools = [], input }) =>
    [...tools, ...itemsOf(input).flatMap((item) => item.tools ?? [])]
      .flatMap(typesOf)
      .filter((type) => HOSTED.test(type)),

  // Calls and results may alternate within one turn. Their ids are unique, so old ones do no harm.
  results: ({ input }) =>
    itemsOf(input)
      .filter(({ type }) => type?.endsWith('_output'))
      .map(({ call_id: id, output }) => ({ id, text: textOf(output) })),

  read(events) {
    const last = events.findLast(({ type = '' }) =>
      /^$|^response\.(completed|incomplete|failed)$/.test(type),
    );
    const { status, incomplete_details: why, output = [], usage } = last?.response ?? last ?? {};
    // Some servers leave the status out of a whole reply.
    const finish = status ?? last?.type?.replace('response.', '') ?? (last?.output && 'completed');
    const streamed = events.flatMap(({ type, item }) =>
      type === 'response.output_item.done' && item ? item : [],
    );
    const items = streamed.length > 0 ? streamed : output;
    const said = (kind: string): string =>
      items
        .filter(({ type }) => type === kind)
        .map(({ summary, content }) => textOf(summary) || textOf(content))
        .join('\n');
    const reply = {
      text: said('message'),
      reasoning: said('reasoning'),
      toolCalls: items.filter(isCall).map(callOf),
      truncated: finish === 'incomplete' && why?.reason !== 'content_filter',
      usage: disjointUsage(
        {
          prompt: usage?.input_tokens,
          cacheRead: usage?.input_tokens_details?.cached_tokens,
          cacheWrite: usage?.input_tokens_details?.cache_write_tokens,
          output: usage?.output_tokens,
        },
        usage ?? undefined,
      ),
    };
    return { reply, finish, complete: finish === 'completed' || finish === 'incomplete' };
  },
};
