import { calcPrice } from '@pydantic/genai-prices';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { costOf } from '../../harness/models/usage.ts';
import { renderTable } from '../../reports/tables/table.ts';
import { makeTask, makeTasks, run } from '../support/experiment.ts';
import { allTextIn } from '../support/files.ts';
import { ask, choose, compatible, HELLO, hi, KEY, open, refusal, TOOLS } from '../support/open-model.ts';
import { chat, serve } from '../support/server.ts';

afterEach(() => vi.useRealTimers());

describe("a user's setting", () => {
  test.each([
    ['openai/gpt-5.4', { temperature: 0 }, '--temperature 0: temperature is not supported'],
    ['anthropic/claude-opus-4-7', { temperature: 0 }, '--temperature 0'],
    ['anthropic/claude-sonnet-4-5', { temperature: 1.5 }, '--temperature 1.5'],
    [
      'anthropic/claude-sonnet-4-5',
      { temperature: 0, 'reasoning-effort': 'low' },
      'when thinking is enabled',
    ],
    [
      'anthropic/claude-opus-4-6',
      { 'reasoning-effort': 'typo' },
      '--reasoning-effort typo: give none, low, medium',
    ],
    [
      'anthropic/claude-opus-4-6',
      { 'optimizer-reasoning-effort': 'typo' },
      '--optimizer-reasoning-effort typo',
    ],
    ['anthropic/claude-fable-5', { 'reasoning-effort': 'none' }, 'thinking cannot be disabled'],
    [
      'bedrock/us.anthropic.claude-opus-4-6-v1',
      { temperature: 0, 'reasoning-effort': 'low' },
      '--temperature 0',
    ],
    ['deepseek/deepseek-v4-flash', { temperature: 0 }, 'no effect when DeepSeek thinking is enabled'],
    ['deepseek/deepseek-v4-flash', { 'reasoning-effort': 'medium' }, '--reasoning-effort medium'],
    ['moonshot/kimi-k2.5', { temperature: 0 }, 'temperature is fixed'],
    ['moonshot/kimi-k2.5', { 'reasoning-effort': 'high' }, '--reasoning-effort high'],
    ['dashscope/qwen-max', { 'reasoning-effort': 'typo' }, '--reasoning-effort typo'],
    ['groq/x', { 'request-field': 'messages=[]' }, '--request-field messages'],
    ['groq/x', { temperature: 0, 'request-field': 'temperature=1' }, 'another flag sets that field'],
    [
      'google/x',
      { temperature: 0, 'request-field': 'generationConfig.temperature=1' },
      'generationConfig.temperature',
    ],
    ['groq/x', { 'request-field': 'a={b:1}' }, 'not valid JSON'],
    ['groq/x', { 'request-header': 'x-a=é' }, 'not ASCII'],
  ])('that %s would not get, %j, is refused before any call', async (model, flags, words) => {
    await expect(
      choose({ model, 'base-url': 'http://127.0.0.1:1', 'dry-run': true, ...flags }),
    ).rejects.toThrow(words);
  });

  test.each([
    [{ temperature: 0 }, 'invalid temperature: only 1 is allowed', '--temperature 0'],
    [{ 'max-output-tokens': 9000 }, 'max_tokens must be at most 8192', '--max-output-tokens 9000'],
    [
      { 'reasoning-effort': 'high' },
      'Function tools with reasoning_effort are not supported',
      '--reasoning-effort high',
    ],
    [{ 'request-field': 'top_k=20' }, "property 'top_k' is unsupported", '--request-field top_k'],
  ])('%j that the server refuses stops the run by name', async (flags, words, flag) => {
    const server = await serve(() => refusal(words));
    const { problems } = await run({
      tasks: await makeTasks(3),
      model: (await compatible(server, flags)).agent,
      concurrency: 1,
    });
    expect([problems[0], server.requests.length]).toEqual([
      expect.stringContaining(`refuses ${flag}: HTTP 400: ${words}`),
      1,
    ]);
  });

  test("may be any field or header; the optimiser has them at the same server, and a header's value is not stored", async () => {
    const server = await serve(({ headers }) => chat({ content: `You sent ${headers['x-gate']}` }));
    const flags = {
      'request-field': [
        'chat_template_kwargs.enable_thinking=true',
        'chat_template_kwargs.n=2',
        'user=me',
        'stop=["a"]',
      ],
      'request-header': ['X-Gate=env:GATE', 'X-Team=blue-team-1'],
    };
    const { agent, optimizer } = await compatible(server, flags, { GATE: KEY });
    const { folder } = await run({ tasks: [await makeTask()], model: agent });
    await ask(optimizer);
    const sent = {
      body: { chat_template_kwargs: { enable_thinking: true, n: 2 }, user: 'me', stop: ['a'] },
      headers: { 'x-gate': KEY, 'x-team': 'blue-team-1' },
    };
    expect(server.requests).toMatchObject([sent, sent]);
    expect(allTextIn(folder)).toContain('enable_thinking');
    expect(allTextIn(folder)).not.toMatch(/made-up-key|blue-team/);

    const other = await serve(hi);
    await ask(
      (await compatible(server, { ...flags, 'optimizer-base-url': other.url }, { GATE: KEY })).optimizer,
    );
    expect(JSON.stringify(other.requests)).not.toMatch(/made-up-key|blue-team|enable_thinking/);
  });

  test("leaves a model's identity as release 0.2.0 had it, unless the model now thinks", async () => {
    const settings = async (model, flags) => {
      const models = await choose({
        model,
        'dry-run': true,
        'context-tokens': 9000,
        stream: false,
        ...flags,
      });
      return [models.agent.identity.settings, models.optimizer.identity.settings];
    };
    const high = { 'reasoning-effort': 'high' };
    expect(await settings('anthropic/claude-opus-4-6')).toEqual([{}, {}]);
    expect(await settings('openai/gpt-5.4', high)).toEqual(Array(2).fill({ reasoningEffort: 'high' }));
    for (const model of ['anthropic/claude-opus-4-6', 'openai/our-deployment'])
      expect(await settings(model, high)).toEqual(Array(2).fill({ reasoningEffort: 'high', thinking: true }));
  });
});

describe('a default', () => {
  test('that is refused is withdrawn once, and stays in the record and the notes when the run is resumed', async () => {
    const server = await serve(({ body }) => ('seed' in body ? refusal("Unknown parameter: 'seed'") : hi()));
    const tasks = await makeTasks(3);
    const { folder } = await run({ tasks, model: await open(server.url), concurrency: 1 });
    const { results } = await run({ tasks, model: await open(server.url), out: folder });
    expect(server.requests.map(({ body }) => 'seed' in body)).toEqual([true, false, false, false]);
    expect(results.run.concessions).toEqual({ agent: ['the seed'], optimizer: [] });
    expect(renderTable([results], 'method', 'text')).toMatch(/agent's model[^.]*without\s+the\s+seed/);
  });

  test('is kept if going without it did not help', async () => {
    const answers = [refusal('The word "seed" is flagged'), refusal('The word "seed" is flagged'), hi()];
    const server = await serve(() => answers.shift());
    const model = await open(server.url);
    await expect(ask(model)).rejects.toMatchObject({ fault: 'rejected' });
    expect([(await ask(model)).concessions, server.requests[2].body.seed]).toEqual([undefined, 7]);
  });

  test.each([
    ['stream', refusal('Your organization must be verified to stream this model.'), 'streaming'],
    ['stream', refusal("This model doesn't support tool use in streaming mode."), 'streaming'],
    ['stream', refusal('Cannot use tools with stream', 500), 'streaming'],
    ['stream_options', refusal("Unknown parameter: 'stream_options'"), 'stream_options'],
    ['max_tokens', refusal("Unknown parameter: 'max_tokens'"), 'an output limit of 4096 (it had its own)'],
    [
      'max_tokens',
      refusal('max_tokens is deprecated for max_completion_tokens'),
      'max_tokens (it had max_completion_tokens)',
    ],
    ['response_format', refusal('JSON schema conversion failed', 500), "the reply's schema"],
  ])('such as %s gives way to %j', async (field, answer, name) => {
    const server = await serve(({ body }) => (body[field] ? answer : hi()));
    const reply = await ask(await open(server.url), {
      tools: TOOLS,
      maxOutputTokens: 4096,
      replySchema: { type: 'object' },
    });
    expect(reply).toMatchObject({ text: 'Hi', concessions: expect.arrayContaining([name]) });
  });

  test('gives a turn without reasoning a blank where the server insists on some', async () => {
    const missing = refusal('The reasoning_content in the thinking mode must be passed back to the API.');
    const lacks = ({ role, reasoning_content }) => role === 'assistant' && !reasoning_content;
    const server = await serve(({ body }) => (body.messages.some(lacks) ? missing : hi()));
    const model = await open(server.url);
    const messages = [...HELLO.messages, { role: 'assistant', reply: await ask(model) }, ...HELLO.messages];
    expect((await ask(model, { messages })).text).toBe('Hi');
  });
});

test('tool arguments may come as an object in a whole reply', async () => {
  const { body } = chat({ command: 'ls' });
  body.choices[0].message.tool_calls[0].function.arguments = { command: 'ls' };
  const { toolCalls } = await ask(await open((await serve(() => ({ body }))).url));
  expect(toolCalls).toEqual([{ id: 'call-1', name: 'bash', input: '{"command":"ls"}' }]);
});

test("each call is priced at its own time of day, as the price list's own sums are", async () => {
  const server = await serve(hi);
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2027-01-04T00:30:00Z') });
  const model = await open(server.url, {}, 'deepseek/deepseek-v4-flash');
  const costs = [];
  for (const time of ['00:59', '01:00', '03:59', '04:00', '06:00', '23:59']) {
    const timestamp = new Date(`2027-01-05T${time}:30Z`);
    vi.setSystemTime(timestamp);
    const { usage } = await ask(model);
    const counts = { input_tokens: 1000, cache_read_tokens: 400, output_tokens: 50 };
    const listed = calcPrice(counts, 'deepseek-v4-flash', { providerId: 'deepseek', timestamp }).total_price;
    expect(costOf([usage], model.price)).toBeCloseTo(listed, 12);
    costs.push(listed);
  }
  expect(costs[1]).toBeCloseTo(2 * costs[0], 12);
  vi.setSystemTime(new Date('2027-01-05T12:00:00Z'));
  const { spend, rows } = await run({ tasks: [await makeTask()], model });
  expect([spend.costUsd, rows.vanilla.cost_usd]).toEqual(Array(2).fill(expect.closeTo(costs[0], 6)));
});
