import { Agent, fetch } from 'undici';
import { InputError } from '../../harness/errors.ts';
import type { Model, ModelSettings, Upstream } from '../../harness/models/model.ts';
import { redactor } from '../../harness/store/redact.ts';
import { lookUp } from '../../harness/suggest.ts';
import { generate } from './generate.ts';
import { listedPrice } from './prices.ts';
import { PROVIDERS, type Provider } from './providers.ts';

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

function splitModelId(id: string): { provider: Provider; modelId: string } {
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
  const { settings, timeoutSec } = options;
  const endpoint = endpointOf(id, provider, options);
  const apiKey = keyOf(id, provider, options);
  const secrets = apiKey ? [apiKey] : [];
  const url = provider.versioned?.(endpoint) ?? endpoint;
  const upstream: Upstream = {
    modelId,
    url,
    apis: provider.apis,
    settings,
    timeoutMs: Math.ceil(timeoutSec * 1000),
    redact: redactor(secrets),
    post: (path, headers, body, signal) =>
      fetch(url + path, {
        method: 'POST',
        headers: {
          ...headers,
          'content-type': 'application/json',
          ...(apiKey && provider.keyHeader(apiKey)),
        },
        body,
        signal,
        dispatcher,
        // A redirect would take the key somewhere else.
        redirect: 'manual',
      }) as Promise<unknown> as Promise<Response>,
  };
  const priceList = provider.priceList ? { providerId: provider.priceList } : { providerApiUrl: endpoint };
  return {
    identity: { id, endpoint, simulated: false, settings: JSON.parse(JSON.stringify(settings)) },
    price: listedPrice(modelId, priceList),
    secrets,
    upstream,
    generate: (request, signal) => generate({ provider, upstream, apiKey }, request, signal),
  };
}

function keyOf(
  id: string,
  provider: Provider,
  { keyVariable, keyOptional, env }: HostedOptions,
): string | undefined {
  const variables = keyVariable ? [keyVariable] : provider.keyVariables;
  const variable = variables.find((name) => env[name]?.trim());
  const key = variable && env[variable]?.trim();
  if (!key && (provider.keyRequired || keyVariable) && !keyOptional)
    throw new InputError(`${id} needs a key in the environment variable ${variables[0]}`);
  // No header can carry it, and the HTTP client's complaint would quote it.
  if (key && /[^ -~]/.test(key))
    throw new InputError(
      `the key in ${variable} holds a line break or a character that is not ASCII; copy it again`,
    );
  return key;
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
