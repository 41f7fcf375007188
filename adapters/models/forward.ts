import { createParser } from 'eventsource-parser';
import { messageOf } from '../../harness/errors.ts';
import { ModelError, type ModelReply, type Upstream } from '../../harness/models/model.ts';
import type { Api } from './apis/api.ts';
import { httpError, statusOfEvent } from './faults.ts';

export interface Outgoing {
  path: string;
  headers: Record<string, string>;
  body: string;
}

/** A reply, or the next piece of one. */
export interface Piece {
  status: number;
  contentType: string;
  text: string;
}

/** Whoever the provider's reply is passed on to. */
export interface Listener {
  hear(piece: Piece): void;
  /** The provider's own words for a fault. The meter may yet try again, so they are not to be passed on at once. */
  refused(piece: Piece): void;
}

/** Events that come before any content. A fault that follows only these can be retried unseen. */
const PREAMBLE = /^(message_start|ping|keepalive|response\.(created|queued|in_progress))$/;
/** A client acts on these without waiting for the connection to close, so the call must end with them. */
const LAST = /^(message_stop|response\.(completed|incomplete)|\[DONE\])$/;

interface Event {
  type?: string;
  error?: unknown;
  response?: { error?: unknown };
}

interface Progress {
  events: Event[];
  answered: boolean;
  passedOn: boolean;
}

/**
 * One try at a request that somebody else wrote. The reply is passed on as it arrives, and is read
 * to its end even if nobody listens any more: the provider bills for it, and gives the counts last.
 */
export async function forward(
  upstream: Upstream,
  api: Api,
  { path, headers, body }: Outgoing,
  listener: Listener,
  signal: AbortSignal,
): Promise<ModelReply> {
  const deadline = AbortSignal.timeout(upstream.timeoutSec * 1000);
  const progress: Progress = { events: [], answered: false, passedOn: false };
  const explain = (error: unknown): ModelError => {
    const { url, timeoutSec } = upstream;
    if (deadline.aborted)
      return new ModelError('unreachable', `${url} gave no whole reply in ${timeoutSec} s`);
    if (error instanceof ModelError) return error;
    if (progress.answered) return new ModelError('server', `unreadable reply: ${messageOf(error)}`);
    return new ModelError(
      'unreachable',
      `${url} did not answer: ${messageOf((error as Error).cause ?? error)}`,
    );
  };
  try {
    const response = await upstream.post(path, headers, body, AbortSignal.any([signal, deadline]));
    progress.answered = true;
    const rest = await follow(response, listener, progress);
    const { reply, complete } = api.read(progress.events as never[]);
    if (!complete) throw new ModelError('server', 'the reply stopped before its end');
    if (rest.text) listener.hear(rest);
    return reply;
  } catch (error) {
    const { fault, message, details } = explain(error);
    const { usage } = api.read(progress.events as never[]).reply;
    const wouldRetry = fault === 'server' || fault === 'unreachable' || fault === 'rate_limited';
    throw new ModelError(progress.passedOn && wouldRetry ? 'interrupted' : fault, message, {
      ...details,
      usage,
    });
  }
}

/** Collects a reply's events and passes its content on. Returns what it still holds. */
async function follow(response: Response, listener: Listener, progress: Progress): Promise<Piece> {
  const { status, headers, body } = response;
  const { events } = progress;
  const held = { status, contentType: headers.get('content-type') ?? 'application/json', text: '' };
  const refusal = (code: number, words: string): ModelError => {
    listener.refused(held);
    return httpError(code, Object.fromEntries(headers), words);
  };
  const take = (data: string): void => {
    const event: Event = data === '[DONE]' ? { type: data } : JSON.parse(data);
    events.push(event);
    const error = event.error ?? event.response?.error ?? (event.type === 'error' && event);
    if (error) throw refusal(statusOfEvent(JSON.stringify(error)), JSON.stringify(error));
  };
  if (!response.ok || !body || !held.contentType.includes('event-stream')) {
    held.text = await response.text();
    if (!response.ok) throw refusal(status, held.text);
    take(held.text);
    return held;
  }
  const parser = createParser({ onEvent: ({ data }) => data && take(data) });
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    held.text += text;
    parser.feed(text);
    if (LAST.test(events.at(-1)?.type ?? '')) break;
    progress.passedOn ||= events.some(({ type = '' }) => !PREAMBLE.test(type));
    if (!progress.passedOn) continue;
    listener.hear({ ...held });
    held.text = '';
  }
  return held;
}
