import { BlockList, isIP } from 'node:net';
import type { Agent, Dispatcher } from 'undici';
import { InputError } from '../harness/errors.ts';
import { once } from '../harness/memo.ts';

type Env = Readonly<Record<string, string | undefined>>;
type Timeouts = Pick<Agent.Options, 'headersTimeout' | 'bodyTimeout'>;

/** Loopback, and the address ranges of NO_PROXY, which undici does not read. */
function directHosts(noProxy: string): (host: string) => boolean {
  const ranges = new BlockList();
  for (const range of ['127.0.0.0/8', '::1/128', ...noProxy.split(/[\s,]+/)]) {
    const [address = '', bits] = range.split('/');
    const family = isIP(address);
    if (family && Number(bits) <= (family === 4 ? 32 : 128))
      ranges.addSubnet(address, Number(bits), familyOf(address));
  }
  return (host) => host === 'localhost' || ranges.check(host, familyOf(host));
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function proxyIn(env: Env, variable: string): string {
  const given = env[variable.toLowerCase()] || env[variable];
  if (!given) return '';
  const address = given.includes('://') ? given : `http://${given}`;
  // The address may hold a password, so it is not quoted.
  if (!URL.canParse(address) || !/^https?:/i.test(address))
    throw new InputError(`${variable} must be the address of an HTTP proxy, such as http://proxy:3128`);
  return address;
}

/** A `fetch` that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY. This machine is always reached directly. */
export function proxiedFetch(env: Env, timeouts: Timeouts = {}): typeof fetch {
  const opened = once(() => openFetch(env, timeouts));
  return async (url, init) => (await opened())(url, init);
}

async function openFetch(env: Env, timeouts: Timeouts): Promise<typeof fetch> {
  // Slow to load, and many commands fetch nothing.
  const { Agent, EnvHttpProxyAgent, fetch: undiciFetch } = await import('undici');
  const noProxy = env.no_proxy || env.NO_PROXY || '';
  const isDirect = directHosts(noProxy);
  const direct = new Agent(timeouts);
  let proxied: Dispatcher | undefined;
  const throughProxy = (): Dispatcher =>
    new EnvHttpProxyAgent({
      ...timeouts,
      httpProxy: proxyIn(env, 'HTTP_PROXY'),
      httpsProxy: proxyIn(env, 'HTTPS_PROXY'),
      noProxy,
      // Most proxies refuse to tunnel plain HTTP.
      proxyTunnel: false,
    });
  // Each redirect is dispatched anew, and may lead to or from this machine.
  const dispatcher = direct.compose((dispatch) => (options, handler) => {
    if (isDirect(new URL(String(options.origin)).hostname.replace(/^\[|\]$/g, '')))
      return dispatch(options, handler);
    proxied ??= throughProxy();
    return proxied.dispatch(options, handler);
  });
  return (url, init) => undiciFetch(String(url), { ...(init as object), dispatcher }) as Promise<never>;
}
