import type { ModelReply, ModelSettings } from '../../../harness/models/model.ts';

export interface ToolResult {
  /** The call's id, or where the API has none, the tool's name. */
  id?: string | undefined;
  name?: string | undefined;
  text: string;
}

export interface Route {
  /** Where the request goes, after the provider's address. */
  path: string;
  /** It only counts tokens, which costs nothing. */
  free?: boolean;
}

export interface Tuning extends ModelSettings {
  modelId: string;
  seed: number;
}

export interface Reading {
  reply: ModelReply;
  /** The provider's word for why the reply ended. */
  finish: string | undefined;
  /** False if it stopped before its last event, or the provider gave up on it. */
  complete: boolean;
}

/** One provider API, as it is on the wire. A reply that is not streamed is a single event. */
export interface Api<Request = never, Event = never> {
  /** It refuses a request that sets no limit on the output. */
  needsOutputLimit?: true;
  /** `undefined` for a path that is not a model call. */
  route(path: string, modelId: string): Route | undefined;
  /** The request for the run's model, with the run's settings. */
  tune(request: Request, tuning: Tuning): object;
  /** The tools of a request that the provider would run itself, outside the sandbox and the meter. */
  hostedTools(request: Request): string[];
  /** What tools have answered, at least since the model last spoke. */
  results(request: Request): ToolResult[];
  read(events: readonly Event[]): Reading;
}

/** Gemini's reasons for a tool call that it could not read, which Chat Completions servers pass on. */
export const GARBLED_FINISH = /MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL/;

export type Content = string | { type?: string; text?: string }[] | null | undefined;

export function textOf(content: Content): string {
  if (typeof content === 'string') return content;
  return (content ?? []).map((part) => part.text ?? `[${part.type}]`).join('\n');
}

export function after<T>(items: readonly T[], isBoundary: (item: T) => boolean): T[] {
  return items.slice(items.findLastIndex(isBoundary) + 1);
}

/** The lower of what a request asks for and what the run allows. */
export function capped(asked: number | undefined, { maxOutputTokens }: Tuning): number | undefined {
  return asked && maxOutputTokens ? Math.min(asked, maxOutputTokens) : (asked ?? maxOutputTokens);
}
