import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { cli, NO_DOCKER, rows, start, succeed, timeless } from '../support/cli.ts';
import { containersOf, hasDocker, IN_DOCKER } from '../support/docker.ts';
import { allTextIn, filesIn, scratch, skillFile, taskFiles, under } from '../support/files.ts';
import { chat, isOptimiser, modelFlags, scriptedServer, serve, turnOf } from '../support/server.ts';

const EMBEDDED = ['--sandbox', 'embedded'];
const SANDBOXES = [['embedded', EMBEDDED], ...(hasDocker ? [['docker', IN_DOCKER]] : [])];
const twoTasks = () => `harbor:${scratch({ ...under('a', taskFiles()), ...under('b', taskFiles()) })}`;
const storedTrials = (out) => filesIn(join(out, 'trials')).filter((path) => path.endsWith('.json'));

test('with no flag, no Docker and whatever keys are set, it compares vanilla and skillflow in simulation', async () => {
  const server = await scriptedServer([]);
  const options = {
    cwd: scratch(),
    env: { ...NO_DOCKER, OPENAI_API_KEY: 'test-key', OPENAI_BASE_URL: server.url },
  };
  const { stdout, stderr } = await succeed(['run'], options);
  expect(stdout).toMatch(/^SIMULATED: starter · lifelong/);
  expect(stdout).toMatch(/%comp .* Turns .* Cost .* Out Tok\. .* #Skills .* %use .* Evo\. cost/);
  expect(stdout).toMatch(
    /vanilla +96\/96.*\nskillflow +96\/96[\s\S]*Change from vanilla[\s\S]*--model anthropic\//,
  );
  expect(stderr).toMatch(/192 done · 0 left · .* spent/);
  expect([stderr.includes('\x1b'), server.requests]).toEqual([false, []]);
  expect(await succeed(['run'], options)).toMatchObject({
    stdout,
    stderr: expect.stringContaining('0 left · 0 trials run'),
  });
  expect(readdirSync(join(options.cwd, 'runs'))).toHaveLength(1);
});

test.skipIf(!hasDocker)('the starter suite gives the same rewards in Docker and embedded', async () => {
  const outcomes = async (flags) => {
    const out = scratch();
    await succeed(['run', '--limit', '8', '--out', out, ...flags]);
    return (await rows(out, 'trial')).map(({ method, family, task, reward, turns, used_skill }) => [
      method,
      family,
      task,
      reward,
      turns,
      used_skill,
    ]);
  };
  const inDocker = await outcomes(IN_DOCKER);
  expect(await outcomes(EMBEDDED)).toEqual(inDocker);
  expect([inDocker.length, new Set(inDocker.map((row) => row[3]))]).toEqual([64, new Set([0, 1])]);
});

describe.each(SANDBOXES)('in the %s sandbox', (name, sandbox) => {
  test("our token totals are the server's, and the key is in neither the sandbox nor the run folder", async () => {
    const [key, out] = ['sk-marked-0123456789', scratch()];
    const search =
      "env; cat /proc/*/environ /proc/*/cmdline; grep -rs 'sk-marke[d]' /app /root /tmp /etc /skills /logs; echo searched";
    const server = await scriptedServer([search, 'echo 42 > answer'], {
      upsert_files: { 'a/SKILL.md': skillFile('a', 'x') },
    });
    const flags = [
      '--benchmark',
      twoTasks(),
      ...modelFlags(server),
      '--price',
      '2,0.5,10',
      '--out',
      out,
      ...sandbox,
    ];
    const { stdout, stderr } = await succeed(['run', ...flags], { env: { OPENAI_COMPATIBLE_API_KEY: key } });
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(
      Array(11).fill(`Bearer ${key}`),
    );
    const sent = server.requests.map(({ raw }) => raw).join();
    expect(sent).toMatch(/PATH=.*searched/);
    expect(sent + stdout + stderr + allTextIn(out)).not.toContain(key);
    // 600 × 2 + 400 × 0.5 + 50 × 10 = 1,900 millionths a call.
    expect(stderr).toContain(
      'Spent $0.021 on 11 model calls: 6600 input, 4400 cached, 0 cache-write and 550 output tokens',
    );
    expect((await rows(out))[1]).toMatchObject({
      comp: 100,
      cost_usd: 0.0057,
      evolve_cost_usd: 0.0038,
      simulated: false,
    });
  });

  test('after kill -9, the same command gives the same table, repeats no finished trial and leaves no container', async () => {
    const [out, undisturbed] = [scratch(), scratch()];
    const command = (folder) => [
      'run',
      '--limit',
      name === 'docker' ? '4' : '10',
      '--out',
      folder,
      ...sandbox,
    ];
    const { child, ended } = start(command(out));
    await vi.waitFor(() => expect(storedTrials(out).length).toBeGreaterThan(10), {
      timeout: 120_000,
      interval: 5,
    });
    child.kill('SIGKILL');
    expect((await ended).code).toBeNull();
    const finished = new Map(storedTrials(out).map((path) => [path, readFileSync(path, 'utf8')]));

    const resumed = await succeed(command(out));
    expect(resumed.stdout).toBe((await succeed(command(undisturbed))).stdout);
    expect(timeless(await rows(out, 'trial'))).toEqual(timeless(await rows(undisturbed, 'trial')));
    for (const [path, text] of finished) expect(readFileSync(path, 'utf8')).toBe(text);
    const left = storedTrials(undisturbed).length - finished.size;
    expect(left).toBeGreaterThan(0);
    expect(resumed.stderr).toContain(`0 left · ${left} trials run`);
    if (name === 'docker')
      expect([...(await containersOf(child.pid)), ...(await containersOf(resumed.pid))]).toEqual([]);
  });

  test('Ctrl-C lets the running trial finish; a second one drops it', async () => {
    for (const [presses, sleep, scored] of [
      [1, 2, 1],
      [2, 600, 0],
    ]) {
      const [out, server] = [scratch(), await scriptedServer([`sleep ${sleep}`])];
      const flags = [
        '--method',
        'vanilla',
        '--concurrency',
        '1',
        '--out',
        out,
        ...modelFlags(server),
        ...sandbox,
      ];
      const { child, ended } = start(['run', '--benchmark', twoTasks(), ...flags]);
      await vi.waitFor(() => expect(server.requests).toHaveLength(1), 60_000);
      for (let press = 0; press < presses; press++)
        await new Promise((resolve) => child.kill('SIGINT') && setTimeout(resolve, 500));
      expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Stopped: interrupted') });
      expect(await rows(out)).toMatchObject([{ scored, errors: 0 }]);
      if (name === 'docker') expect(await containersOf(child.pid)).toEqual([]);
    }
  });
});

test('a dead endpoint stops the run with exit code 1 and no score', async () => {
  const [server, out] = [await scriptedServer([]), scratch()];
  await server.close();
  const { code, stdout, stderr } = await cli(['run', ...EMBEDDED, ...modelFlags(server), '--out', out]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('did not answer')]);
  expect(stdout).toMatch(/vanilla \(incomplete\) +0\/96 +- /);
  expect(await rows(out)).toMatchObject([
    { scored: 0, comp: null },
    { scored: 0, comp: null },
  ]);
});

test('a bad key that the provider echoes is shown nowhere', async () => {
  const [key, out] = ['sk-marked-0123456789', scratch()];
  const server = await serve(() => ({ status: 401, body: { error: { message: `Bad key ${key}` } } }));
  const env = { MY_KEY: key };
  for (const command of [['run', ...EMBEDDED, '--out', out], ['doctor']]) {
    const { code, stdout, stderr } = await cli(
      [...command, ...modelFlags(server), '--api-key-env', 'MY_KEY'],
      { env },
    );
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('HTTP 401: Bad key [redacted]')]);
    expect(stdout + stderr + allTextIn(out)).not.toContain(key);
  }
});

test("the optimiser may be another model on another server, which does not get the agent's key", async () => {
  const [agent, optimiser] = [await scriptedServer([]), await scriptedServer([])];
  const flags = [
    '--optimizer-model',
    'openai-compatible/big',
    '--optimizer-base-url',
    optimiser.url,
    '--api-key-env',
    'MY_KEY',
  ];
  await succeed(['run', '--benchmark', twoTasks(), ...EMBEDDED, ...modelFlags(agent), ...flags], {
    env: { MY_KEY: 'agent-key-1', OPENAI_COMPATIBLE_API_KEY: 'agent-key-1' },
  });
  expect(agent.requests.map(isOptimiser)).toEqual([false, false]);
  expect(optimiser.requests.map(({ body, headers }) => [body.model, headers.authorization])).toEqual([
    ['big', undefined],
    ['big', undefined],
  ]);
});

test('a server that refuses tools is driven by text', async () => {
  const server = await serve((request) => {
    if (request.body.tools)
      return { status: 400, body: { error: { message: 'mock does not support tools' } } };
    return chat({ content: ['```bash\necho 42 > answer\n```', 'Done.'][turnOf(request)] });
  });
  const { stdout } = await succeed([
    'run',
    '--benchmark',
    twoTasks(),
    '--method',
    'vanilla',
    ...EMBEDDED,
    ...modelFlags(server),
  ]);
  expect(stdout).toMatch(/vanilla +2\/2 +100\.00 .* \? [\s\S]*price of openai-compatible\/mock is unknown/);
});
