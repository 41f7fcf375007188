import { describe, expect, test } from 'vitest';
import { ask, choose, compatible, HELLO, hi, open, signal } from '../support/open-model.ts';
import { serve } from '../support/server.ts';

describe('the context window', () => {
  test.each([
    [
      [
        { id: 'other', max_model_len: 1 },
        { id: 'x', max_model_len: 8192 },
      ],
      8192,
    ],
    [[{ id: 'x', context_length: 4096 }], 4096],
    [[{ id: 'file.gguf', owned_by: 'llamacpp', meta: { n_ctx: 2048, n_ctx_train: 65_536 } }], 2048],
    [[{ id: 'file.gguf', owned_by: 'llamacpp', meta: { n_ctx_train: 65_536 } }], 1024],
    [[{ id: 'x', max_model_len: 'many' }, null], undefined],
    [undefined, undefined],
  ])('of a server that lists %j is %s', async (models, tokens) => {
    const props = { default_generation_settings: { n_ctx: 1024 } };
    const server = await serve(({ url }) => ({ body: url === '/props' ? props : {} }), { models });
    const { agent, optimizer } = await compatible(server);
    expect([agent.contextTokens, optimizer.contextTokens]).toEqual([tokens, tokens]);
  });

  test('is the listed one, unless a flag gives it', async () => {
    const windows = async (flags) =>
      Object.values(await choose({ model: 'anthropic/claude-haiku-4-5', 'dry-run': true, ...flags })).map(
        (model) => model.contextTokens,
      );
    expect(await windows({})).toEqual([200_000, 200_000]);
    expect(await windows({ 'context-tokens': 9000 })).toEqual([9000, 9000]);
    expect(await windows({ 'context-tokens': 9000, 'optimizer-model': 'moonshot/kimi-k2.5' })).toEqual([
      9000, 262_144,
    ]);
    expect(await windows({ 'optimizer-context-tokens': 7000 })).toEqual([200_000, 7000]);
  });
});

describe('Ollama, with a window of 100 tokens', () => {
  /** As the real one, it answers a prompt that is too long unless it is told not to. */
  async function ollama() {
    let loaded = [];
    const handle = ({ url, body, raw }) => {
      if (url === '/api/generate') loaded = [{ name: 'x:latest', context_length: 100 }];
      if (url !== '/api/chat') return url.startsWith('/api/') ? { body: { models: loaded } } : hi();
      if (raw.length > 1000 && body.truncate === false)
        return { status: 400, body: { error: 'the input length exceeds the context length' } };
      return {
        body: {
          message: { content: 'Hi' },
          done: true,
          done_reason: 'stop',
          prompt_eval_count: 9,
          eval_count: 1,
        },
      };
    };
    return serve(handle, { models: [{ id: 'x:latest', owned_by: 'library' }] });
  }
  const long = { messages: [{ role: 'user', text: 'word '.repeat(300) }] };

  test.each(['ollama', 'openai-compatible'])('never cuts a prompt of %s/ unseen', async (provider) => {
    const server = await ollama();
    const { agent } = await compatible(server, {
      model: `${provider}/x`,
      temperature: 0.5,
      'max-output-tokens': 50,
    });
    expect([agent.contextTokens, (await ask(agent)).text]).toEqual([100, 'Hi']);
    expect(server.requests.at(-1).body.options).toMatchObject({ temperature: 0.5, num_predict: 50, seed: 7 });
    await expect(ask(agent, long)).rejects.toMatchObject({ fault: 'context_full' });
  });

  test('is told the window of --context-tokens, and takes its own options', async () => {
    const server = await ollama();
    const flags = {
      model: 'ollama/x',
      'context-tokens': 8192,
      stream: false,
      'request-field': ['options.top_k=5', 'mirostat=1'],
    };
    expect((await ask((await compatible(server, flags)).agent)).text).toBe('Hi');
    expect(server.requests.at(-1).body).toMatchObject({ mirostat: 1, options: { num_ctx: 8192, top_k: 5 } });
  });

  test('is refused if it is too old to be told', async () => {
    const server = await serve(() => ({ body: { version: '0.9.6' } }));
    await expect(compatible(server, { model: 'ollama/x' })).rejects.toThrow('upgrade to 0.12.6');
  });

  test.each([
    ['breaks', (response) => response.destroy(), 'server'],
    ['ends early', (response) => response.end(), 'server'],
    ['fails', (response) => response.end('{"error":"the runner has stopped"}'), 'server'],
    ['stalls', () => {}, 'unreachable'],
  ])('gives no reply if its stream %s', async (_, then, fault) => {
    const server = await serve(
      (_, response) => void response.write('{"message":{"content":"Ha"}}\n', () => then(response)),
    );
    const model = await open(server.url, { timeoutSec: fault === 'server' ? 60 : 0.1 }, 'ollama/x');
    await expect(ask(model)).rejects.toMatchObject({ fault, details: { uncounted: true } });
  });

  test('is not sent a prompt that may not fit through an API that always cuts', async () => {
    const { upstream } = (await compatible(await ollama(), { model: 'ollama/x', 'context-tokens': 9000 }))
      .agent;
    const status = async (body) =>
      (await upstream.post('/messages', {}, JSON.stringify(body), signal)).status;
    expect([await status(HELLO), await status(long)]).toEqual([200, 400]);
  });
});
