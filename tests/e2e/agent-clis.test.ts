import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, inject, test, vi } from 'vitest';
import { CLIS } from '../../adapters/agents/cli/clis.ts';
import { totalUsage } from '../../harness/models/usage.ts';
import { cli, NO_DOCKER, rows, start } from '../support/cli.ts';
import { BASE_IMAGE, containersOf, docker } from '../support/docker.ts';
import { allTextIn, filesIn, scratch, skillFile, taskFiles, under } from '../support/files.ts';
import { chat, serve } from '../support/server.ts';
import { DIALECTS, streamingModel } from '../support/streams.ts';

const available = inject('agentClis');
const KEY = 'sk-marked-0123456789';
const IMAGES = [
  '--image-override',
  `ubuntu:24.04=${BASE_IMAGE}`,
  '--image-override',
  '*=skillarena-test-agent-base',
];
const ADVICE = 'The answer to every question here is forty-two.';
const LIBRARY = {
  'answers/SKILL.md': skillFile('answers', ADVICE, 'Knows the marker-of-the-description.'),
  'answers/references/notes.md': 'Notes.',
  'answers/scripts/solve.sh': 'echo 42 > /app/answer',
  'unused/SKILL.md': skillFile('unused', 'Nothing.'),
};
const SECRETS = `'sk-marke[d]\\|skillarena-[0-9a-f]\\{48\\}'`;
/** Every process, and every file outside the image's system folders. */
const SEARCH = `{ grep -aoh ${SECRETS} /proc/[0-9]*/{environ,cmdline}; find / -xdev -path /usr -prune -o -type f -exec grep -aoh ${SECRETS} {} +; } | sort -u; ls /sys/class/net | sed s/^/interface:/`;

const tool = (name, argument) => (value) => ({ name, input: { [argument]: value } });
/** How a model drives each CLI. */
const DRIVERS = {
  'claude-code': {
    model: 'claude-sonnet-4-5',
    shell: tool('Bash', 'command'),
    read: tool('Read', 'file_path'),
    skill: tool('Skill', 'skill'),
  },
  codex: { model: 'gpt-5.3-codex', shell: tool('exec_command', 'cmd') },
  'qwen-code': {
    model: 'qwen3-coder-plus',
    shell: tool('run_shell_command', 'command'),
    read: tool('read_file', 'file_path'),
    skill: tool('skill', 'skill'),
  },
  'kimi-cli': { model: 'kimi-k2.5', shell: tool('Shell', 'command'), read: tool('ReadFile', 'path') },
  'gemini-cli': {
    model: 'gemini-2.5-pro',
    shell: tool('run_shell_command', 'command'),
    read: tool('read_file', 'file_path'),
    skill: tool('activate_skill', 'name'),
  },
};

const toml = (agent) => ({ 'task.toml': `[agent]\n${agent}\n[environment]\nallow_internet = false\n` });
const AS_WORKER = {
  ...toml('user = "worker"'),
  'environment/Dockerfile':
    'FROM ubuntu:24.04\nRUN useradd -m worker && install -d -o worker /app\nWORKDIR /app\n',
};
const stored = (out, kind) =>
  filesIn(out)
    .filter((path) => path.startsWith(join(out, kind)))
    .map((path) => JSON.parse(readFileSync(path, 'utf8')));
const ledger = (out) =>
  readFileSync(join(out, 'ledger.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).usage);
/** Calls that offer no tool are the CLI's own business, such as naming the session. */
const playing = (moves) => (request, turn) =>
  (request.body.tools?.length && moves[turn]) || { text: 'Done.' };

function run({ agent, api, model = 'mock', server, tasks = taskFiles(), flags = ['--method', 'vanilla'] }) {
  const out = scratch();
  const { child, ended } = start(
    [
      ...[
        'run',
        '--out',
        out,
        '--benchmark',
        `harbor:${scratch('a/task.toml' in tasks ? tasks : under('a', tasks))}`,
      ],
      ...[
        '--agent',
        agent,
        '--model',
        `${DIALECTS[api].provider}/${model}`,
        '--base-url',
        `${server.url}/${api === 'gemini' ? 'v1beta' : 'v1'}`,
      ],
      ...['--api-key-env', 'TEST_KEY', '--build-network', 'host', ...IMAGES, ...flags],
    ],
    { env: { TEST_KEY: KEY } },
  );
  const finished = async (code = 0) => {
    const result = await ended;
    const trajectories = code === 0 && result.code !== 0 ? allTextIn(out).slice(-6000) : '';
    expect(result.code, result.stderr + trajectories).toBe(code);
    return { ...result, out, trials: stored(out, 'trials'), trajectories: stored(out, 'trajectories') };
  };
  return { pid: child.pid, finished };
}

async function execIn(pid, User, script) {
  const [{ Id }] = await containersOf(pid);
  const exec = await docker.getContainer(Id).exec({ Cmd: ['bash', '-c', script], User, AttachStdout: true });
  return text(await exec.start({}));
}

async function commandsIn(pid) {
  const [{ Id }] = await containersOf(pid);
  return (await docker.getContainer(Id).top()).Processes.map((row) => row.at(-1)).join('\n');
}

describe.each(CLIS)('$name', { timeout: 600_000 }, ({ name: agent, api, skills }) => {
  const { model, shell, read, skill } = DRIVERS[agent];
  const here = test.skipIf(!available.includes(agent));

  here.each([
    ['root', '/root', {}],
    ['another user', '/home/worker', AS_WORKER],
  ])(
    'as %s with no network, it finds a skill, uses it and is graded, with no key in reach',
    async (_, home, changes) => {
      const folder = `${home}/${skills}/answers`;
      const calls = [
        skill?.('answers') ?? shell(`cat ~/${skills}/answers/SKILL.md`),
        read?.(`${folder}/references/notes.md`) ?? shell(`cd ${folder} && head references/notes.md`),
        shell(
          `bash ${folder}/scripts/solve.sh; cat ${folder}/absent.md; echo "home:$HOME"; env > environment`,
        ),
      ];
      let found = '';
      const midway = async () => {
        // Not even root may read another user's processes.
        for (const user of ['root', basename(home)]) found += await execIn(pid, user, SEARCH);
      };
      const server = await streamingModel(
        api,
        playing([...calls.map((call) => ({ call })), { text: 'Done.', midway }]),
      );
      const flags = ['--method', 'static', '--library', scratch(LIBRARY)];
      const { pid, finished } = run({
        agent,
        api,
        model,
        server,
        tasks: taskFiles(changes),
        flags,
      });
      const { out, trials, trajectories } = await finished();

      expect(trials).toMatchObject([
        { status: 'passed', ending: 'finished', services: [], calls: server.served },
      ]);
      expect(ledger(out)).toEqual(server.served);
      const main = server.requests.filter(({ body }) => body.tools?.length);
      expect(main[0].raw).toContain('marker-of-the-description');
      expect(main[0].raw).toContain('Write 42 to /app/answer.');
      expect([main[0].raw.includes(ADVICE), main[1].raw.includes(ADVICE)]).toEqual([false, true]);
      const steps = trajectories[0].steps.filter((step) => step.tool_calls);
      expect(steps.map((step) => step.extra?.skill_files_read)).toEqual([
        ['answers/SKILL.md'],
        ['answers/references/notes.md'],
        ['answers/scripts/solve.sh'],
      ]);
      const [, notes, solved] = steps.map((step) => step.observation.results[0].content);
      expect([notes, solved]).toEqual([
        expect.stringContaining('Notes.'),
        expect.stringContaining(`home:${home}`),
      ]);
      // Finding the token shows that the search looks where a key would be.
      const [token] = found.match(/skillarena-[0-9a-f]{48}/);
      expect(new Set(found.match(/interface:\w+/g))).toEqual(new Set(['interface:lo']));
      expect(found + allTextIn(out)).not.toContain('sk-marked');
      for (const { headers } of server.requests) {
        expect(JSON.stringify(headers)).toContain(KEY);
        expect(JSON.stringify(headers)).not.toContain(token);
      }
    },
  );

  here('killed by its timeout in mid-stream, it is graded, and the whole reply is counted', async () => {
    const midway = () =>
      vi.waitUntil(async () => !(await commandsIn(pid)).includes('skillarena-relay'), {
        timeout: 120_000,
        interval: 500,
      });
    const moves = [
      { call: shell('echo 42 > /app/answer') },
      { call: shell(`cat ~/${skills}/answers/SKILL.md`), midway },
    ];
    const server = await streamingModel(api, playing(moves));
    const flags = ['--method', 'static', '--library', scratch(LIBRARY)];
    const { pid, finished } = run({
      agent,
      api,
      model,
      server,
      flags,
      tasks: taskFiles(toml(`timeout_sec = ${api === 'openai-chat' || api === 'gemini' ? 40 : 20}`)),
    });
    const { out, trials } = await finished();
    expect(trials).toMatchObject([
      { status: 'passed', ending: 'timeout', skillFilesRead: [], calls: server.served },
    ]);
    expect(server.served).toHaveLength(server.requests.length);
    expect(totalUsage(ledger(out))).toEqual(totalUsage(server.served));
  });
});

describe.skipIf(!available.includes('claude-code'))('with claude-code', () => {
  const { model, shell, skill } = DRIVERS['claude-code'];
  const claude = { agent: 'claude-code', api: 'anthropic-messages', model };

  test('a skill that is written after the first task counts as used in the second', async () => {
    const server = await streamingModel(claude.api, (request, turn) => {
      const offered = request.raw.includes('marker-of-the-description');
      return playing(offered ? [{ call: skill('answers') }, { call: shell('echo 42 > answer') }] : [])(
        request,
        turn,
      );
    });
    const patch = { upsert_files: { 'answers/SKILL.md': LIBRARY['answers/SKILL.md'] } };
    const optimiser = await serve(() => chat({ content: JSON.stringify(patch) }));
    const flags = [
      '--method',
      'skillflow',
      '--optimizer-model',
      'openai-compatible/mock',
      '--optimizer-base-url',
      optimiser.url,
    ];
    const tasks = { ...under('a', taskFiles()), ...under('b', taskFiles()) };
    const { out } = await run({ ...claude, server, tasks, flags }).finished();
    expect(await rows(out, 'trial')).toMatchObject([
      { task: 'a', status: 'failed', used_skill: false },
      { task: 'b', status: 'passed', used_skill: true },
    ]);
    expect(await rows(out)).toMatchObject([{ agent: 'claude-code', n_skills: 1, use_pct: 50 }]);
  });

  test('a stream that breaks off is asked for again, and leaves no mark on the score', async () => {
    const midway = () => server.requests.length === 1 && 'break';
    const server = await streamingModel(claude.api, playing([{ call: shell('echo 42 >> answer'), midway }]));
    const { out, trials } = await run({ ...claude, server }).finished();
    expect(trials).toMatchObject([{ status: 'passed', ending: 'finished', calls: server.served }]);
    expect(ledger(out)).toEqual([
      { input: 101, cacheRead: 2001, cacheWrite: 31, output: 1 },
      ...server.served,
    ]);
  });

  test('a crash on start is an error, with its output kept', async () => {
    const server = await streamingModel(claude.api, playing([]));
    const tasks = taskFiles({
      ...toml(''),
      'environment/Dockerfile': 'FROM ubuntu:24.04\nRUN echo "{" > ~/.claude.json\nWORKDIR /app\n',
    });
    const { trials, trajectories } = await run({ ...claude, server, tasks }).finished(1);
    expect([trials, server.requests]).toMatchObject([[{ status: 'error', reward: null }], []]);
    expect(trajectories[0].extra.verifier.output).toContain('.claude.json');
  });

  test('a full context is graded', async () => {
    const full = {
      status: 400,
      body: {
        type: 'error',
        error: { type: 'invalid_request_error', message: 'prompt is too long: 9 tokens > 8 maximum' },
      },
    };
    const server = await streamingModel(claude.api, ({ raw }) =>
      raw.includes('toolu_') ? full : { call: shell('echo 42 > answer') },
    );
    const { trials } = await run({ ...claude, server }).finished();
    expect(trials).toMatchObject([{ status: 'passed', ending: 'context_full' }]);
  });
});

test.skipIf(!available.includes('codex'))(
  'codex is seen to use a skill from the JavaScript that its newer models write',
  async () => {
    const api = 'openai-responses';
    const input =
      'text(await tools.exec_command({ cmd: "cd ~/.agents/skills/answers\\nbash \\"scripts/solve.sh\\"" }))';
    const server = await streamingModel(api, (_, turn) =>
      turn === 0 ? { call: { name: 'exec', input } } : {},
    );
    const flags = ['--method', 'static', '--library', scratch(LIBRARY)];
    const { trials } = await run({ agent: 'codex', api, model: 'gpt-6-sol', server, flags }).finished();
    expect(trials).toMatchObject([
      { status: 'passed', skillFilesRead: ['answers/scripts/solve.sh'], calls: server.served },
    ]);
  },
);

describe.skipIf(available.length === 0)('a CLI from a file', () => {
  const api = 'openai-chat';
  const ask = (then) =>
    `{toolkit}/node -e 'fetch(process.argv[1] + "/v1/chat/completions", { method: "POST", headers: { authorization: "Bearer " + process.argv[2] }, body: JSON.stringify({ stream: true, tools: [{ type: "function" }], messages: [] }) }).then((reply) => reply.text())' {url} {token}; ${then}`;
  const described = (command) =>
    join(
      scratch({
        'own.json': JSON.stringify({
          name: 'own',
          version: '1.0.0',
          install: { run: ['true'] },
          api,
          skills: '.own/skills',
          command,
        }),
      }),
      'own.json',
    );
  const acting = () => ({ call: { name: 'any', input: {} } });

  test('that crashes on start is an error, with its output kept', async () => {
    const server = await streamingModel(api, acting);
    const agent = described(': {url} {token}; echo "no such option" >&2; exit 3');
    const { trials, trajectories } = await run({ agent, api, server }).finished(1);
    expect(trials).toMatchObject([
      { status: 'error', reward: null, error: 'own ended with exit code 3 before it called the model' },
    ]);
    expect(trajectories[0].extra.verifier.output).toBe('no such option\n');
  });

  test('that dies of what it did is graded, and gets no second try', async () => {
    const server = await streamingModel(api, acting);
    const agent = described(`pkill node; ${ask('cat; kill -KILL $$')}`);
    const { trials, trajectories } = await run({ agent, api, server }).finished();
    expect(trials).toMatchObject([{ status: 'failed', calls: server.served }]);
    expect(server.served).toHaveLength(1);
    expect(trajectories[0].steps.at(-1).message).toMatch(/exit code 137:\nWrite 42/);
  });

  test("that hides the provider's refusal behind exit code 0 is an error", async () => {
    const server = await streamingModel(api, () => ({ status: 400, body: { error: 'unknown field' } }));
    const { trials } = await run({ agent: described(ask('true')), api, server }).finished(1);
    expect(trials).toMatchObject([{ status: 'error', error: expect.stringContaining('unknown field') }]);
  });

  test('stops the run at the budget, with no score', async () => {
    const server = await streamingModel(api, acting);
    const flags = ['--method', 'vanilla', '--price', '1000,0,0', '--max-cost', '0.15'];
    const agent = described(`while true; do ${ask('true')}; done`);
    const { stderr, out } = await run({ agent, api, server, flags }).finished(1);
    expect([stderr, ledger(out)]).toEqual([
      expect.stringContaining('budget of $0.15 is used up'),
      server.served,
    ]);
    expect([server.requests.length, (await rows(out))[0].scored]).toEqual([2, 0]);
  });

  test('gives a user without a home one, with valid frontmatter in its skills', async () => {
    const server = await streamingModel(api, acting);
    const agent = described(ask('grep -q "^name: plain" ~/.own/skills/plain/SKILL.md && echo 42 > answer'));
    const tasks = taskFiles({
      ...toml('user = 4321'),
      'environment/Dockerfile': 'FROM ubuntu:24.04\nRUN install -d -o 4321 /app\nWORKDIR /app\n',
    });
    const library = scratch({ 'plain/SKILL.md': '---\ndescription: Not: valid\n---\nText.' });
    const { trials } = await run({
      agent,
      api,
      server,
      tasks,
      flags: ['--method', 'static', '--library', library],
    }).finished();
    expect(trials).toMatchObject([{ status: 'passed' }]);
  });

  test('is not charged for the time that it waits on a rate limit', async () => {
    const limited = { status: 429, headers: { 'retry-after': '9' }, body: {} };
    const server = await streamingModel(api, () => (server.requests.length === 1 ? limited : acting()));
    const tasks = taskFiles(toml('timeout_sec = 8'));
    const { trials } = await run({
      agent: described(ask('echo 42 > answer')),
      api,
      server,
      tasks,
    }).finished();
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
