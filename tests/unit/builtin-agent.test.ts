import { describe, expect, test } from 'vitest';
import { builtin } from '../../adapters/agents/builtin.ts';
import { embedded } from '../../adapters/sandboxes/embedded.ts';
import { ModelError } from '../../harness/models/model.ts';
import { attempt, SOLVE, toml } from '../support/attempt.ts';
import { AGENT_SETTINGS, observations, scriptedModel } from '../support/experiment.ts';

describe('the built-in agent', () => {
  const fenced = `I will do it.\n\`\`\`bash\n${SOLVE}\n\`\`\``;

  test('stops at its turn limit or a full context, and is graded', async () => {
    const endless = scriptedModel(() => ({ command: SOLVE }));
    expect(await attempt(embedded, endless)).toMatchObject({
      status: 'passed',
      ending: 'turn_limit',
      turns: 20,
    });
    const full = scriptedModel(({ turn }) => {
      if (turn === 1) throw new ModelError('context_full', 'too long');
      return { command: SOLVE };
    });
    expect(await attempt(embedded, full)).toMatchObject({
      status: 'passed',
      ending: 'context_full',
      turns: 1,
    });
  });

  test('answers a malformed call, and goes on', async () => {
    const calls = [
      { id: '1', name: 'python', input: '{}' },
      { id: '2', name: 'bash', input: '{"command": ' },
      { id: '3', name: 'bash', input: `{"command": ${'['.repeat(50_000)}${']'.repeat(50_000)}}` },
    ];
    const { status, trajectory } = await attempt(
      embedded,
      scriptedModel(({ turn }) => [{ toolCalls: calls }, { command: SOLVE }][turn]),
    );
    expect([status, ...observations(trajectory)]).toEqual([
      'passed',
      expect.stringContaining('no tool called'),
      expect.stringContaining('JSON object'),
      expect.stringContaining('JSON object'),
      '[no output]',
    ]);
  });

  test('goes over to text when the server refuses tools, or the model ignores them', async () => {
    const refusing = scriptedModel(({ tools, turn }) => {
      if (tools) throw new ModelError('no_tools', 'no tools');
      return { text: [fenced, 'Done.'][turn] };
    });
    const ignoring = scriptedModel(({ turn }) => ({ text: [fenced, 'Done.'][turn] }));
    for (const model of [refusing, ignoring]) {
      expect(await attempt(embedded, model)).toMatchObject({ status: 'passed', turns: 2 });
      expect(model.requests.at(-1)).toMatchObject({
        tools: undefined,
        messages: [{}, {}, { role: 'user', text: '[no output]' }],
      });
    }
    const native = { agent: builtin({ ...AGENT_SETTINGS, toolMode: 'native' }) };
    expect((await attempt(embedded, ignoring, {}, native)).status).toBe('failed');
  });

  test('does not run a command that a closing summary only quotes', async () => {
    const model = scriptedModel(({ turn }) => [{ command: 'true' }, { text: fenced }][turn]);
    expect(await attempt(embedded, model)).toMatchObject({ status: 'failed', turns: 2 });
  });

  test("waiting on a rate limit is not the agent's time, but a slow reply is, and is still counted", async () => {
    const limit = toml('[agent]\ntimeout_sec = 2');
    let limited = false;
    const held = scriptedModel(({ turn }) => {
      if (limited) return { command: [SOLVE][turn] };
      limited = true;
      throw new ModelError('rate_limited', 'HTTP 429', { retryAfterMs: 2500 });
    });
    expect(await attempt(embedded, held, limit)).toMatchObject({ status: 'passed', ending: 'finished' });
    const slow = scriptedModel(() => new Promise((resolve) => setTimeout(resolve, 2500, { command: SOLVE })));
    expect(await attempt(embedded, slow, limit)).toMatchObject({
      status: 'failed',
      ending: 'timeout',
      output_tokens: 10,
    });
  });

  test('its trajectory is ATIF, whose prompt tokens include the cached ones', async () => {
    const usage = { input: 1, cacheRead: 20, cacheWrite: 300, output: 4 };
    const { trajectory } = await attempt(
      embedded,
      scriptedModel(({ turn }) => ({ command: ['echo hi'][turn], usage })),
    );
    expect(trajectory).toMatchObject({
      schema_version: 'ATIF-v1.8',
      agent: { name: 'builtin', model_name: 'test/scripted' },
      steps: [
        { step_id: 1, source: 'system' },
        { step_id: 2, source: 'user', message: 'Write 42 to /app/answer.' },
        {
          tool_calls: [{ tool_call_id: 'call', function_name: 'bash', arguments: { command: 'echo hi' } }],
          observation: { results: [{ source_call_id: 'call', content: 'hi' }] },
          metrics: {
            prompt_tokens: 321,
            cached_tokens: 20,
            completion_tokens: 4,
            extra: { cache_write_tokens: 300 },
          },
        },
        { step_id: 4, source: 'agent' },
      ],
      final_metrics: {
        total_prompt_tokens: 642,
        total_cached_tokens: 40,
        total_completion_tokens: 8,
        total_steps: 4,
      },
    });
  });
});
