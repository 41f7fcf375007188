import { APICallError } from '@ai-sdk/provider';
import { messageOf } from '../../harness/errors.ts';
import { ModelError, type ModelFault } from '../../harness/models/model.ts';
import { truncate } from '../../harness/text.ts';

const CONTEXT_FULL =
  /context[ _](length|window|size|limit)|prompt is too long|maximum number of tokens|input token count|request_too_large|too many tokens|maximum model length/i;
const NO_TOOLS =
  /(not support|unsupported|n't support)\b.{0,40}\b(tool|function)|\b(tool|function).{0,60}(not supported|unsupported|--jinja|--enable-auto-tool-choice)|support tool use/i;
/** Providers send these as 400 or 429, but no retry cures them. */
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|credit balance|API_KEY_INVALID|PerDay|usage limits/i;

/** What kind of trouble a provider's error is, with its status and its own words kept. */
export function toModelError(error: unknown, endpoint: string): ModelError {
  if (!APICallError.isInstance(error))
    return new ModelError('server', `unreadable reply: ${messageOf(error)}`);
  const { statusCode: status, responseBody: body = '', responseHeaders: headers = {} } = error;
  if (status === undefined)
    return new ModelError('unreachable', `${endpoint} did not answer: ${error.message}`);
  return httpError(status, headers, body, error.message);
}

export function httpError(
  status: number,
  headers: Record<string, string>,
  body: string,
  summary = '',
): ModelError {
  const message = truncate(`HTTP ${status}: ${summary || body}`.replace(/\s+/g, ' '), 400);
  return new ModelError(faultOf(status, `${summary} ${body}`), message, {
    retryAfterMs: retryAfterMs(headers, body),
  });
}

/** The status that an error inside a stream would have had, had it come before the stream began. */
export function statusOfEvent(event: string): number {
  if (/rate_limit|RESOURCE_EXHAUSTED/i.test(event) || NO_CREDIT.test(event)) return 429;
  return CONTEXT_FULL.test(event) || /invalid_(request|prompt)/.test(event) ? 400 : 502;
}

function faultOf(status: number, text: string): ModelFault {
  if (status < 400 || status >= 500 || status === 408 || status === 409) {
    return status === 500 && NO_TOOLS.test(text) ? 'no_tools' : 'server';
  }
  if (NO_CREDIT.test(text)) return 'denied';
  if (status === 429) return 'rate_limited';
  if (NO_TOOLS.test(text)) return 'no_tools';
  if ([401, 402, 403, 404].includes(status)) return 'denied';
  return CONTEXT_FULL.test(text) ? 'context_full' : 'rejected';
}

function retryAfterMs(headers: Record<string, string>, body: string): number | undefined {
  const header = headers['retry-after'] ?? '';
  // Google says it in the body.
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  const candidates = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now(),
    Number(inBody) * 1000,
  ];
  return candidates.find((milliseconds) => milliseconds >= 0);
}
