import { disjointUsage } from '../counts.ts';
import { type Api, after, capped, GARBLED_FINISH } from './api.ts';

interface Part {
  text?: string;
  thought?: boolean;
  functionCall?: { id?: string; name: string; args?: object };
  functionResponse?: { id?: string; name: string; response?: { output?: unknown } };
}

interface Request {
  contents?: { role?: string; parts?: Part[] }[];
  tools?: object[];
  generationConfig?: { temperature?: number; maxOutputTokens?: number; thinkingConfig?: object };
}

interface Event {
  candidates?: { content?: { parts?: Part[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: {
    promptTokenCount?: number;
    cachedContentTokenCount?: number;
    candidatesTokenCount?: number;
    thoughtsTokenCount?: number;
  };
}

/** The provider gave up, for a reason that is neither the model's nor a content filter's. */
const BROKEN = ['OTHER', 'FINISH_REASON_UNSPECIFIED', 'MISSING_THOUGHT_SIGNATURE', 'MALFORMED_RESPONSE'];

export const gemini: Api<Request, Event> = {
  route(path, modelId) {
    const [, method] =
      /^\/v1\w*\/models\/[^:]+:(generateContent|streamGenerateContent|countTokens)$/.exec(path) ?? [];
    const query = method === 'streamGenerateContent' ? '?alt=sse' : '';
    return method
      ? { path: `/models/${modelId}:${method}${query}`, free: method === 'countTokens' }
      : undefined;
  },

  tune(request, tuning) {
    const { generationConfig: config = {} } = request;
    const { reasoningEffort: thinkingLevel } = tuning;
    const generationConfig = {
      ...config,
      seed: tuning.seed,
      temperature: tuning.temperature ?? config.temperature,
      maxOutputTokens: capped(config.maxOutputTokens, tuning),
      ...(thinkingLevel && {
        thinkingConfig: { ...config.thinkingConfig, thinkingBudget: undefined, thinkingLevel },
      }),
    };
    return { ...request, generationConfig };
  },

  hostedTools: ({ tools = [] }) =>
    tools.flatMap(Object.keys).filter((kind) => kind !== 'functionDeclarations'),

  results: ({ contents = [] }) =>
    after(contents, ({ role }) => role === 'model')
      .flatMap(({ parts = [] }) => parts.flatMap(({ functionResponse }) => functionResponse ?? []))
      .map(({ id, name, response }) => ({
        id,
        name,
        text: typeof response?.output === 'string' ? response.output : JSON.stringify(response ?? {}),
      })),

  read(events) {
    const candidates = events.flatMap(({ candidates }) => candidates?.[0] ?? []);
    const parts = candidates.flatMap(({ content }) => content?.parts ?? []);
    const blocked = events.some(({ promptFeedback }) =>
      /^(?!BLOCK_REASON_UNSPECIFIED)./.test(promptFeedback?.blockReason ?? ''),
    );
    const finish = candidates.findLast(({ finishReason }) => finishReason)?.finishReason;
    const usage = events.findLast(({ usageMetadata }) => usageMetadata?.promptTokenCount)?.usageMetadata;
    const said = (thought: boolean): string =>
      parts.map((part) => (Boolean(part.thought) === thought ? (part.text ?? '') : '')).join('');
    const reply = {
      text: said(false),
      reasoning: said(true),
      toolCalls: parts
        .flatMap(({ functionCall }) => functionCall ?? [])
        .map(({ id = '', name, args = {} }) => ({ id, name, input: JSON.stringify(args) })),
      truncated: finish === 'MAX_TOKENS' || finish === 'CONTINUATION',
      garbled: GARBLED_FINISH.test(finish ?? ''),
      usage: disjointUsage({
        prompt: usage?.promptTokenCount,
        cacheRead: usage?.cachedContentTokenCount,
        output: (usage?.candidatesTokenCount ?? 0) + (usage?.thoughtsTokenCount ?? 0),
      }),
    };
    return { reply, finish, complete: finish ? !BROKEN.includes(finish) : blocked };
  },
};
