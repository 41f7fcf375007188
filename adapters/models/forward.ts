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

/** Whoever the provider's reply is passed on to. */
export interface Listener {
  write(contentType: string, text: string): void;
  /** The provider's own words for a fault. The meter may yet try again, so they are not passed on at once. */
  refused(status: number, body: string): void;
}

/** Events that come before any content. A fault that follows only these can be retried unseen. */
const PREAMBLE = /^(message_start|ping|keepalive|response\.(created|queued|in_progress))$/;

interface Event {
  type?: string;
  error?: unknown;
  response?: { error?: unknown };
}

function errorIn(event: Event): unknown {
  return event.error ?? event.response?.error ?? (event.type === 'error' ? event : undefined);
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
  const events: Event[] = [];
  let answered = false;
  let passedOn = false;
  const refusal = (status: number, text: string, response: Response): ModelError => {
    listener.refused(status, text);
    return httpError(status, Object.fromEntries(response.headers), text);
  };
  try {
    const response = await upstream.post(path, headers, body, AbortSignal.any([signal, deadline]));
    answered = true;
    if (!response.ok) throw refusal(response.status, await response.text(), response);
    const contentType = response.headers.get('content-type') ?? 'application/json';
    const take = (data: string): void => {
      if (data === '[DONE]' || data === '') return;
      const event: Event = JSON.parse(data);
      events.push(event);
      const error = errorIn(event);
      if (error) throw refusal(statusOfEvent(JSON.stringify(error)), JSON.stringify({ error }), response);
    };
    let held = '';
    if (contentType.includes('event-stream') && response.body) {
      const parser = createParser({ onEvent: ({ data }) => take(data) });
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
        parser.feed(text);
        held += text;
        passedOn ||= events.some(({ type = '' }) => !PREAMBLE.test(type));
        if (!passedOn) continue;
        listener.write(contentType, held);
        held = '';
      }
    } else {
      held = await response.text();
      take(held);
    }
    const { reply, complete } = api.read(events as never[]);
    if (!complete) throw new ModelError('server', 'the reply stopped before its end');
    listener.write(contentType, held);
    return reply;
  } catch (error) {
    const { fault, message, details } = deadline.aborted
      ? new ModelError('unreachable', `${upstream.url} gave no whole reply in ${upstream.timeoutSec} s`)
      : error instanceof ModelError
        ? error
        : answered
          ? new ModelError('server', `unreadable reply: ${messageOf(error)}`)
          : new ModelError(
              'unreachable',
              `${upstream.url} did not answer: ${messageOf((error as Error).cause ?? error)}`,
            );
    const { usage } = api.read(events as never[]).reply;
    const final = fault === 'denied' || fault === 'context_full';
    throw new ModelError(passedOn && !final ? 'interrupted' : fault, message, { ...details, usage });
  }
}
