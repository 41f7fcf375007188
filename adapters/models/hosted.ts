import { Agent, fetch as undiciFetch } from 'undici';
import { InputError } from '../../harness/errors.ts';
import {
  type Model,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type ModelSettings,
} from '../../harness/models/model.ts';
import { lookUp } from '../../harness/suggest.ts';
import { toModelError } from './faults.ts';
import { listedPrice } from './prices.ts';
import { PROVIDERS, type Provider } from './providers.ts';
import { toPrompt, toReply } from './wire.ts';

export interface HostedOptions {
  baseUrl?: string | undefined;
  /** The variable that holds the key, in place of the provider's usual ones. */
  keyVariable?: string | undefined;
  /** Used where a request does not set its own. */
  settings: ModelSettings;
  timeoutSec: number;
  env: Readonly<Record<string, string | undefined>>;
  /** For a dry run, which calls nothing. */
  keyOptional?: boolean | undefined;
}

// Node's own fetch gives up on a reply after five minutes, which long reasoning and local models exceed.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
const patientFetch = ((url: string, init: object) =>
  undiciFetch(url, { ...init, dispatcher })) as typeof fetch;

export function splitModelId(id: string): { provider: Provider; modelId: string } {
  const [, name, modelId] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  if (!name || !modelId) {
    throw new InputError(
      `the model "${id}" must be sim or PROVIDER/ID; the providers are ${Object.keys(PROVIDERS).join(', ')}`,
    );
  }
  return { provider: lookUp('provider', name, PROVIDERS), modelId };
}

/** A model behind one of the providers' HTTP APIs. */
export async function hostedModel(id: string, options: HostedOptions): Promise<Model> {
  const { provider, modelId } = splitModelId(id);
  const { settings, timeoutSec, env } = options;
  const endpoint = endpointOf(id, provider, options);
  const variables = options.keyVariable ? [options.keyVariable] : provider.keyVariables;
  const apiKey = variables.map((name) => env[name]?.trim()).find(Boolean);
  if (!apiKey && (provider.keyRequired || options.keyVariable) && !options.keyOptional) {
    throw new InputError(`${id} needs a key in the environment variable ${variables[0]}`);
  }
  const url = provider.versioned?.(endpoint) ?? endpoint;
  const client = await provider.connect(modelId, { baseURL: url, apiKey, fetch: patientFetch });

  async function generate(request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
    const deadline = AbortSignal.timeout(timeoutSec * 1000);
    const limits = [request.maxOutputTokens, settings.maxOutputTokens].filter((limit) => limit !== undefined);
    const result = await Promise.resolve(
      client.doGenerate({
        prompt: toPrompt(request),
        tools: request.tools?.map(({ parameters, ...tool }) => ({
          type: 'function',
          ...tool,
          inputSchema: parameters,
        })),
        temperature: request.temperature ?? settings.temperature,
        maxOutputTokens: limits.length > 0 ? Math.min(...limits) : undefined,
        responseFormat:
          settings.structuredOutput && request.replySchema
            ? { type: 'json', schema: request.replySchema }
            : undefined,
        seed: request.seed,
        providerOptions: provider.options(settings.reasoningEffort),
        abortSignal: AbortSignal.any([signal, deadline]),
      }),
    ).catch((error: unknown) => {
      if (deadline.aborted)
        throw new ModelError('unreachable', `${endpoint} gave no reply in ${timeoutSec} s`);
      throw toModelError(error, endpoint);
    });
    const reply = toReply(result);
    const { unified, raw } = result.finishReason;
    const empty = unified === 'other' && result.content.length === 0;
    if (unified === 'error' || raw === 'error' || empty) {
      throw new ModelError('server', `the reply ended with ${raw ?? 'no content'}`, { usage: reply.usage });
    }
    return reply;
  }

  const priceList = provider.priceList ? { providerId: provider.priceList } : { providerApiUrl: endpoint };
  return {
    identity: { id, endpoint, simulated: false, settings: JSON.parse(JSON.stringify(settings)) },
    price: listedPrice(modelId, priceList),
    secrets: apiKey ? [apiKey] : [],
    upstream: {
      modelId,
      url,
      apis: provider.apis,
      settings,
      timeoutSec,
      post: (path, headers, body, signal) =>
        patientFetch(url + path, {
          method: 'POST',
          headers: {
            ...headers,
            'content-type': 'application/json',
            ...(apiKey && provider.keyHeader(apiKey)),
          },
          body,
          signal,
          // A redirect would take the key somewhere else.
          redirect: 'manual',
        }),
    },
    generate,
  };
}

function endpointOf(id: string, provider: Provider, { baseUrl, env }: HostedOptions): string {
  const address = baseUrl ?? (env[provider.urlVariable ?? ''] || provider.defaultUrl);
  if (!address) throw new InputError(`${id} needs --base-url, such as http://localhost:8080/v1`);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.protocol.startsWith('http'))
    throw new InputError('the base URL must start with http:// or https://');
  if (url.username || url.password || url.search) {
    throw new InputError('the base URL is stored with the results, so it cannot hold a password or a query');
  }
  return url.href.replace(/\/+$/, '');
}
