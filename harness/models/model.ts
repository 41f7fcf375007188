import type { Price, Usage } from './usage.ts';

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, valid or not. */
  input: string;
}

export type Message =
  | { role: 'user'; text: string }
  | { role: 'assistant'; reply: ModelReply }
  | { role: 'tool'; call: ToolCall; text: string };

export interface Tool {
  name: string;
  description: string;
  parameters: object;
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools?: readonly Tool[] | undefined;
  /** The JSON Schema that the prompt asks the reply to follow. */
  replySchema?: object | undefined;
  temperature?: number | undefined;
  maxOutputTokens?: number | undefined;
  seed: number;
}

export interface ModelReply {
  text: string;
  reasoning?: string | undefined;
  toolCalls: ToolCall[];
  /** The reply hit the output limit. */
  truncated: boolean;
  /** `null` if the provider did not say. */
  usage: Usage | null;
  /** The provider's own form of the reply, such as signed reasoning, to be sent back on later turns. */
  native?: unknown;
}

/** The model's part of a key. It holds no secret. */
export interface ModelIdentity {
  /** `provider/id` */
  id: string;
  endpoint: string | null;
  simulated: boolean;
  settings: Record<string, unknown>;
}

export interface Model {
  readonly identity: ModelIdentity;
  readonly price: Price | null;
  /** Values that must never be written anywhere. */
  readonly secrets: readonly string[];
  /** One attempt. The meter does the retrying. */
  generate(request: ModelRequest, signal: AbortSignal): Promise<ModelReply>;
}

export type ModelFault =
  /** The prompt does not fit. That is the caller's own doing. */
  | 'context_full'
  | 'no_tools'
  /** This request will never be accepted, though others may be. */
  | 'rejected'
  | 'rate_limited'
  /** A 5xx, or a reply that cannot be read. */
  | 'server'
  | 'unreachable'
  /** A bad key, an unknown model or an empty account: no call can succeed until the user acts. */
  | 'denied';

export class ModelError extends Error {
  override readonly name = 'ModelError';

  constructor(
    readonly fault: ModelFault,
    message: string,
    /** `usage` is set if the provider billed for the failed attempt. */
    readonly details: { retryAfterMs?: number | undefined; usage?: Usage | null } = {},
  ) {
    super(message);
  }
}

export function isFault(error: unknown, fault: ModelFault): boolean {
  return error instanceof ModelError && error.fault === fault;
}
