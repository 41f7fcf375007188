import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { available, ledger, runAgent, taskWith } from '../support/agent-clis.ts';
import { cli, NO_DOCKER, rows } from '../support/cli.ts';
import { scratch } from '../support/files.ts';

const ASK = `{toolkit}/node -e 'fetch(process.argv[1] + "/v1/chat/completions", { method: "POST", headers: { authorization: "Bearer " + process.argv[2] }, body: JSON.stringify({ stream: true, tools: [{ type: "function" }], messages: [] }) }).then((reply) => reply.text())' {url} {token}`;
const acting = () => ({ call: { name: 'any', input: {} } });

function described(command) {
  const api = 'openai-chat';
  const description = {
    name: 'own',
    version: '1.0.0',
    install: { run: ['true'] },
    api,
    skills: '.own/skills',
    command,
  };
  return { name: join(scratch({ 'own.json': JSON.stringify(description) }), 'own.json'), api };
}

describe.skipIf(available.length === 0)('a CLI from a file', () => {
  test('that crashes on start is an error, with its output kept', async () => {
    const agent = described(': {url} {token}; echo "no such option" >&2; exit 3');
    const { trials, trajectories } = await runAgent(agent, acting, { code: 1 });
    expect(trials).toMatchObject([
      { status: 'error', reward: null, error: 'own ended with exit code 3 before it called the model' },
    ]);
    expect(trajectories[0].extra.verifier.output).toBe('no such option\n');
  });

  test('that dies of what it did is graded, and gets no second try', async () => {
    const { server, trials, trajectories } = await runAgent(
      described(`pkill node; ${ASK}; cat; kill -KILL $$`),
      acting,
    );
    expect(trials).toMatchObject([{ status: 'failed', calls: server.served }]);
    expect(server.served).toHaveLength(1);
    expect(trajectories[0].steps.at(-1).message).toMatch(/exit code 137:\nWrite 42/);
  });

  test("that gives up on its model's garbled call is graded, and gets no second try", async () => {
    const garbled = () => ({ status: 400, body: { error: { code: 'tool_use_failed' } } });
    const { server, trials } = await runAgent(described(`${ASK}; exit 1`), garbled);
    expect([trials, server.requests.length]).toMatchObject([[{ status: 'failed' }], 1]);
  });

  test("that hides the provider's refusal behind exit code 0 is an error", async () => {
    const refusing = () => ({ status: 400, body: { error: 'unknown field' } });
    const { trials } = await runAgent(described(`${ASK}; true`), refusing, { code: 1 });
    expect(trials).toMatchObject([{ status: 'error', error: expect.stringContaining('unknown field') }]);
  });

  test('stops the run at the budget, with no score', async () => {
    const flags = ['--price', '1000,0,0', '--max-cost', '0.15'];
    const { server, stderr, out } = await runAgent(described(`while true; do ${ASK}; done`), acting, {
      flags,
      code: 1,
    });
    expect([stderr, ledger(out)]).toEqual([
      expect.stringContaining('budget of $0.15 is used up'),
      server.served,
    ]);
    expect([server.requests.length, (await rows(out))[0].scored]).toEqual([2, 0]);
  });

  test('gives a user without a home one, with valid frontmatter in its skills', async () => {
    const agent = described(
      `${ASK}; grep -q "^name: plain" ~/.own/skills/plain/SKILL.md && echo 42 > answer`,
    );
    const { trials } = await runAgent(agent, acting, {
      tasks: taskWith('user = 4321', 'install -d -o 4321 /app'),
      library: { 'plain/SKILL.md': '---\ndescription: Not: valid\n---\nText.' },
    });
    expect(trials).toMatchObject([{ status: 'passed' }]);
  });

  test('is not charged for the time that it waits on a rate limit', async () => {
    const faults = [{ status: 429, headers: { 'retry-after': '9' }, body: {} }];
    const agent = described(`${ASK}; echo 42 > answer`);
    const { server, trials } = await runAgent(agent, () => faults.shift() ?? acting(), {
      tasks: taskWith('timeout_sec = 8'),
    });
    expect(trials).toMatchObject([{ status: 'passed', ending: 'finished', calls: server.served }]);
  });
});

test.each([
  [['--agent', 'codex'], /codex speaks the openai-responses API, and sim does not; give --model openai\/ID/],
  [['--agent', 'claude-code', '--model', 'openai/x'], /give --model anthropic\/ID/],
  [['--agent', 'codex', '--model', 'openai/x', '--sandbox', 'embedded'], /needs Docker/],
  [['--agent', 'codex', '--model', 'openai/x', '--benchmark', 'qa:qa.jsonl'], /use --agent builtin/],
  [['--agent', 'typo.yaml'], /typo.yaml: unknown key "comand"; did you mean "command"/],
  [['--agent', 'latest.yaml'], /latest.yaml: "version" must match/],
  [['--agent', 'deaf.yaml'], /holds \{url\}/],
])('%j is refused before anything is spent', async (flags, message) => {
  const yaml = 'name: own\nversion: 1.0.0\ninstall: {npm: own}\napi: gemini\nskills: .own\ncommand: own\n';
  const cwd = scratch({
    'qa.jsonl': ['a', 'b', 'c', 'd'].map((id) => JSON.stringify({ id, question: id, answer: id })).join('\n'),
    'typo.yaml': `${yaml}comand: own`,
    'latest.yaml': yaml.replace('1.0.0', 'latest'),
    'deaf.yaml': yaml,
  });
  const { code, stderr } = await cli(['run', '--dry-run', ...flags], { cwd, env: NO_DOCKER });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
