import { createParser } from 'eventsource-parser';
import { messageOf } from '../../harness/errors.ts';
import { isFault, ModelError, type ModelReply, type Upstream } from '../../harness/models/model.ts';
import type { Api, Reading } from './apis/api.ts';
import { countsOutput, errorInReply, excerpt, httpError } from './faults.ts';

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
  refused?(piece: Piece): void;
}

/** Events that come before any content. A fault that follows only these can be retried unseen. */
const PREAMBLE = /^(message_start|ping|keepalive|response\.(created|queued|in_progress))$/;
/** A client acts on these without waiting for the connection to close, so the call must end with them. */
const LAST = /^(message_stop|response\.(completed|incomplete)|\[DONE\])$/;
const WHOLE_EVENTS = /^.*(\n\r?\n|\r\r)/s;
/** The connection broke, so the request may have arrived. */
const HUNG_UP = ['UND_ERR_SOCKET', 'ECONNRESET'];
const OUTPUT_LIMITS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];
const LEAST_OUTPUT = 256;

interface Event {
  type?: string;
  object?: string;
  error?: unknown;
  response?: { error?: unknown };
  choices?: { error?: unknown }[];
}

interface Progress {
  events: Event[];
  /** How the provider began to answer. */
  form?: 'refusal' | 'whole' | 'stream';
  passedOn: boolean;
  refusal?: Piece;
}

/**
 * One try at a request that an agent CLI or a provider's library wrote. The reply is passed on as it arrives,
 * and is read to its end even if nobody listens any more: the provider bills for it, and gives the counts last.
 */
export async function forward(
  upstream: Upstream,
  api: Api,
  outgoing: Outgoing,
  listener: Listener,
  signal: AbortSignal,
): Promise<ModelReply> {
  const { path, headers, body } = outgoing;
  const deadline = AbortSignal.timeout(upstream.timeoutMs);
  const progress: Progress = { events: [], passedOn: false };
  let fault: ModelError;
  try {
    const response = await upstream.post(path, headers, body, AbortSignal.any([signal, deadline]));
    const rest = await follow(response, listener, progress, upstream);
    const reply = wholeReply(api.read(progress.events as never[]), progress);
    if (rest.text) listener.hear(rest);
    return reply;
  } catch (error) {
    fault = settled(explained(error, { deadline, signal }, progress, upstream), progress, api, upstream);
  }
  const { refusal, passedOn } = progress;
  const fail = (): never => {
    if (refusal) listener.refused?.(refusal);
    throw fault;
  };
  const mayFit = fault.fault === 'context_full' && !passedOn && countsOutput(refusal?.text ?? '');
  const smaller = mayFit && withLessOutput(body, api);
  if (!smaller) return fail();
  // If the server objects to the change, its first answer stands.
  return forward(upstream, api, { ...outgoing, body: smaller }, listener, signal).catch((error: unknown) =>
    isFault(error, 'rejected') ? fail() : Promise.reject(error),
  );
}

/** Collects a reply's events and passes its content on. Returns what it still holds. */
async function follow(
  response: Response,
  listener: Listener,
  progress: Progress,
  { redact }: Upstream,
): Promise<Piece> {
  const { status, headers, body } = response;
  const { events } = progress;
  const held = { status, contentType: headers.get('content-type') ?? 'application/json', text: '' };
  const take = (data: string): void => {
    const event = eventOf(data);
    if (!event) throw new ModelError('server', `unreadable reply: ${excerpt(redact(data)) || 'it is empty'}`);
    events.push(event);
    const error = errorIn(event);
    if (!error) return;
    progress.refusal = { ...held, text: redact(held.text) };
    throw errorInReply(headers, redact(JSON.stringify(error)));
  };
  if (!response.ok) {
    progress.form = 'refusal';
    // The status says enough if the rest is lost.
    progress.refusal = { ...held, text: redact(await response.text().catch(() => '')) };
    throw httpError(status, headers, progress.refusal.text);
  }
  if (!body || !held.contentType.includes('event-stream')) {
    progress.form = 'whole';
    held.text = await response.text();
    take(held.text);
    return held;
  }
  progress.form = 'stream';
  const parser = createParser({ onEvent: ({ data }) => data && take(data) });
  for await (const text of body.pipeThrough(new TextDecoderStream())) {
    held.text += text;
    parser.feed(text);
    if (LAST.test(events.at(-1)?.type ?? '')) break;
    progress.passedOn ||= events.some(({ type = '' }) => !PREAMBLE.test(type));
    // An unfinished event may turn out to be an error that quotes the key.
    const whole = progress.passedOn && WHOLE_EVENTS.exec(held.text)?.[0];
    if (!whole) continue;
    listener.hear({ ...held, text: whole });
    held.text = held.text.slice(whole.length);
  }
  return held;
}

function eventOf(data: string): Event | undefined {
  if (data === '[DONE]') return { type: data };
  try {
    const event = JSON.parse(data);
    return event && typeof event === 'object' ? event : undefined;
  } catch {
    return undefined;
  }
}

function errorIn(event: Event): unknown {
  const { type, object, error, response, choices } = event;
  return error || response?.error || choices?.[0]?.error || ([type, object].includes('error') && event);
}

/** What is not the model's whole answer must not be graded as one. */
function wholeReply({ reply, finish, complete }: Reading, { form }: Progress): ModelReply {
  const { text, reasoning, toolCalls, truncated, garbled, usage } = reply;
  // Simple servers give no finish reason, and a reply in one piece cannot have been cut on the way.
  const plain = form === 'whole' && finish === undefined && (text !== '' || toolCalls.length > 0);
  if (!complete && !plain)
    throw new ModelError(
      'server',
      finish ? `the reply ended with ${finish}` : 'the reply stopped before its end',
    );
  if (!text && !reasoning && toolCalls.length === 0 && !truncated && !garbled && !usage)
    throw new ModelError('server', 'the reply holds neither content nor token counts');
  return reply;
}

function explained(
  error: unknown,
  { deadline, signal }: Record<'deadline' | 'signal', AbortSignal>,
  { form }: Progress,
  { url, timeoutMs }: Upstream,
): ModelError {
  if (error instanceof ModelError) return error;
  if (deadline.aborted) {
    const message = `${url} gave no whole reply in the ${timeoutMs / 1000} s of --model-timeout`;
    return new ModelError('unreachable', message, { uncounted: true });
  }
  const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
  if (form) return new ModelError('server', `unreadable reply: ${messageOf(cause)}`);
  return new ModelError('unreachable', `${url} did not answer: ${messageOf(cause) || cause.code}`, {
    uncounted: signal.aborted || HUNG_UP.includes(cause.code ?? ''),
  });
}

/** Adds what the attempt cost, and whether it can be repeated unseen. */
function settled(
  { fault, message, details }: ModelError,
  { events, form, passedOn }: Progress,
  api: Api,
  { redact }: Upstream,
): ModelError {
  let reading: Reading | undefined;
  try {
    reading = api.read(events as never[]);
  } catch {
    // The events' shape is the fault.
  }
  const usage = reading?.reply.usage ?? null;
  // A stream's counts are only final with its end.
  const counted = usage && (form === 'whole' || reading?.finish);
  const begun = passedOn || (form !== undefined && form !== 'refusal' && fault === 'server');
  const wouldRetry = fault === 'server' || fault === 'unreachable' || fault === 'rate_limited';
  return new ModelError(passedOn && wouldRetry ? 'interrupted' : fault, redact(message), {
    ...details,
    usage,
    uncounted: !counted && (details.uncounted || begun),
  });
}

/**
 * Some servers refuse a prompt that fits, if the output that is asked for would not fit after it.
 * With no limit they allow what room is left, which is less than the limit was.
 */
function withLessOutput(body: string, { needsOutputLimit }: Api): string | undefined {
  const request: Record<string, number | undefined> = JSON.parse(body);
  const field = OUTPUT_LIMITS.find((name) => request[name]);
  if (!field) return undefined;
  if (!needsOutputLimit) return JSON.stringify({ ...request, [field]: undefined });
  const half = Math.floor(Number(request[field]) / 2);
  return half < LEAST_OUTPUT ? undefined : JSON.stringify({ ...request, [field]: half });
}
