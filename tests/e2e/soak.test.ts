import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Random } from '../../harness/random.ts';
import { rows, start, succeed, timeless } from '../support/cli.ts';
import { composeTaskFiles } from '../support/compose.ts';
import { BASE_IMAGE, hasDocker, IN_DOCKER, resourcesOf } from '../support/docker.ts';
import { filesIn, scratch, skillFile, taskFiles, under } from '../support/files.ts';
import { chat, isOptimiser, modelFlags, serve, turnOf } from '../support/server.ts';
import { lineServer } from '../support/services.ts';

// `npm run soak` runs the long version, and SOAK_TRIALS gives it another length.
const [TRIALS, KILLS] = process.env.SOAK ? [Number(process.env.SOAK_TRIALS ?? 2000), 20] : [40, 2];
const TASKS = 5;

/** The same task, but the verifier has the right answer from a service, which has it from a volume. */
const COMPOSE_TASK = {
  ...composeTaskFiles(
    { services: { answers: { ...lineServer(BASE_IMAGE, 'cat /data/answer'), volumes: ['./data:/data'] } } },
    { files: { 'data/answer': '42' }, toml: '[environment]\nallow_internet = false\n' },
  ),
  'tests/test.sh': taskFiles()['tests/test.sh'].replace('= 42', '= "$(cat </dev/tcp/answers/80)"'),
};

test(
  `${TRIALS} trials, with a fifth of the calls failing and ${KILLS} kills, score as a clean run does`,
  async () => {
    const random = new Random('soak');
    let failing = false;
    // A run rightly stops when one call keeps failing, so chance must not bring that about.
    const streaks = new Map();
    const server = await serve((request, response) => {
      const call = JSON.stringify(request.body);
      const streak = streaks.get(call) ?? 0;
      streaks.delete(call);
      if (failing && streak < 2 && random.chance(0.2)) {
        streaks.set(call, streak + 1);
        const fault = random.pick([500, 503, 'hang up', 'garble']);
        if (fault === 'hang up') return void response.destroy();
        return fault === 'garble'
          ? { body: '{"choices": [' }
          : { status: fault, body: { error: { message: 'Busy.' } } };
      }
      const luck = new Random(request.body.seed, request.body.messages[0].content);
      const upsert_files = { 'notes/SKILL.md': skillFile('notes', 'Take care.', `Note ${luck.float()}.`) };
      if (isOptimiser(request)) return chat({ content: JSON.stringify({ summary: 'Noted.', upsert_files }) });
      return chat({
        command: turnOf(request) === 0 ? `echo ${luck.integer(41, 42)} >answer` : undefined,
        content: 'Done.',
      });
    });
    const tasks = (second) =>
      Array.from({ length: TASKS }, (_, task) => under(`family/t${task}`, task === 1 ? second : taskFiles()));
    const seeds = Array.from({ length: TRIALS / TASKS }, (_, index) => index + 1);
    const command = (out, sandbox) => [
      ...['run', '--benchmark'],
      `harbor:${scratch(Object.assign({}, ...tasks(sandbox === IN_DOCKER ? COMPOSE_TASK : taskFiles())))}`,
      ...modelFlags(server),
      ...sandbox,
      ...['--method', 'skillflow', '--seeds', `${seeds}`, '--concurrency', '12', '--out', out],
    ];
    const [clean, soaked] = [scratch(), scratch()];
    const embedded = ['--sandbox', 'embedded'];
    await succeed(command(clean, embedded));

    failing = true;
    const args = command(soaked, hasDocker ? IN_DOCKER : embedded);
    const finished = () =>
      (existsSync(join(soaked, 'trials')) ? filesIn(join(soaked, 'trials')) : []).filter((path) =>
        path.endsWith('.json'),
      );
    const ledger = () => readFileSync(join(soaked, 'ledger.jsonl'), 'utf8').split('\n').slice(0, -1);
    const killed = [];
    const moments = Array.from({ length: KILLS }, () => random.integer(1, TRIALS * 0.8)).sort(
      (a, b) => a - b,
    );
    for (const moment of moments) {
      const { child, ended } = start(args);
      const due = Math.max(moment, finished().length + 1);
      while (child.exitCode === null && finished().length < due) await sleep(random.integer(20, 200));
      expect(child.kill('SIGKILL')).toBe(true);
      await ended;
      killed.push({
        pid: child.pid,
        paid: ledger().length,
        done: new Set(finished().map((path) => basename(path, '.json'))),
      });
    }
    const { pid } = await succeed(args);

    const outcomes = async (folder) =>
      timeless(await rows(folder, 'trial')).map(({ trial: _key, protections: _bySandbox, ...row }) => row);
    const expected = await outcomes(clean);
    expect(new Set(expected.map(({ status }) => status))).toEqual(new Set(['passed', 'failed']));
    expect(await outcomes(soaked)).toEqual(expected);
    expect(finished()).toHaveLength(TRIALS);
    const keys = ledger().map((line) => JSON.parse(line).key);
    for (const { paid, done } of killed) expect(keys.slice(paid).filter((key) => done.has(key))).toEqual([]);
    if (hasDocker)
      for (const each of [pid, ...killed.map(({ pid }) => pid)]) expect(await resourcesOf(each)).toEqual([]);
  },
  TRIALS * 8000,
);
