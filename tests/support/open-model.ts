import { hostedModel } from '../../adapters/models/hosted.ts';
import { chooseModels } from '../../app/models.ts';
import { settingsOf } from '../../app/settings/read.ts';
import { chat } from './server.ts';

export const KEY = 'made-up-key-0123456789';
export const { signal } = new AbortController();
export const HELLO = { system: 'Be brief.', messages: [{ role: 'user', text: 'Hello' }], seed: 7 };
export const TOOLS = [{ name: 'bash', description: 'Runs.', parameters: { type: 'object' } }];
export const ask = (model, changes) => model.generate({ ...HELLO, ...changes }, signal);
export const refusal = (message, status = 400) => ({ status, body: { error: { message } } });
export const hi = () => chat({ content: 'Hi' });
export const open = (url, more, id = 'openai-compatible/x') =>
  hostedModel(id, {
    baseUrl: `${url}/v1`,
    settings: {},
    timeoutSec: 60,
    env: {},
    keyOptional: true,
    ...more,
  });

/** As the command line opens them, with these variables and none of the machine's. */
export async function choose(flags, env = {}) {
  const own = process.env;
  process.env = env;
  try {
    return (await chooseModels(settingsOf(flags))).models;
  } finally {
    process.env = own;
  }
}
export const compatible = ({ url }, flags, env) =>
  choose({ model: 'openai-compatible/x', 'base-url': `${url}/v1`, ...flags }, env);
