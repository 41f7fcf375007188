// What a trial and a tool call cost, beside the bare engine. Needs Docker and the test image.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import Docker from 'dockerode';
import { Bench } from 'tinybench';
import { runBashCall } from '../../adapters/agents/bash-tool.ts';
import { oracle } from '../../adapters/agents/scripted.ts';
import { readHarborTask } from '../../adapters/benchmarks/harbor/task.ts';
import { sim } from '../../adapters/models/sim/sim.ts';
import { DockerSandboxes } from '../../adapters/sandboxes/docker/provider.ts';
import { embedded } from '../../adapters/sandboxes/embedded.ts';
import { treeOf } from '../../harness/files/tree.ts';
import { Library } from '../../harness/library/library.ts';
import { lifelong } from '../../harness/protocols/lifelong.ts';
import { configureMethod } from '../../harness/run/experiment.ts';
import { runExperiment } from '../../harness/run/run.ts';
import { vanilla } from '../../methods/vanilla.ts';

const IMAGE = 'skillarena-test-base';
const TRIALS = 10;
const docker = new Docker();
const containers = new DockerSandboxes(docker, { overrides: {}, notify() {} });
const files = treeOf({
  'task.toml': '[metadata]\nshell_only = true\n[environment]\nallow_internet = false',
  'instruction.md': 'Make the file.',
  'environment/Dockerfile': `FROM ${IMAGE}\nWORKDIR /app`,
  'solution/solve.sh': '#!/bin/bash\ntouch done',
  'tests/test.sh': '#!/bin/bash\n[ -e done ] && echo 1 > /logs/verifier/reward.txt',
});
const task = {
  ...(await readHarborTask(files, { hostEnv: {} })),
  id: 'bench/task',
  family: 'bench',
  name: 'task',
};

async function bareContainer() {
  const container = await docker.createContainer({
    Image: IMAGE,
    Cmd: ['sleep', 'infinity'],
    HostConfig: { NetworkMode: 'none' },
  });
  await container.start();
  return container;
}

/** A whole run, one trial at a time: the store's writes and the containers' removal are in the figure. */
async function wholeTrials(sandboxes) {
  const out = mkdtempSync(join(tmpdir(), 'skillarena-bench-'));
  const { problems } = await runExperiment({
    ...{
      benchmark: { name: 'bench' },
      tasks: [task],
      protocol: lifelong,
      methods: [await configureMethod(vanilla)],
    },
    ...{ agent: oracle, models: { agent: sim, optimizer: sim }, prices: {}, sandboxes, imageOverrides: {} },
    ...{
      library: Library.empty,
      feedback: 'full',
      scoring: 'default',
      budget: {},
      seeds: [1],
      repeats: TRIALS,
      concurrency: 1,
      secrets: [],
      out,
    },
  });
  await sandboxes.close();
  rmSync(out, { recursive: true });
  if (problems.length > 0) throw new Error(problems[0]);
}

async function measure(iterations, per, cases) {
  const bench = new Bench({ time: 0, iterations, warmupTime: 0, warmupIterations: 2, throws: true });
  for (const [name, work] of Object.entries(cases)) bench.add(name, work, { async: true });
  await bench.run();
  const medians = bench.tasks.map(({ name, result }) => [name, result.latency.p50 / per]);
  console.table(
    medians.map(([name, ms]) => ({
      name,
      'median ms': +ms.toFixed(2),
      'of the first': +(ms / medians[0][1]).toFixed(3),
    })),
  );
}

await measure(7, TRIALS, {
  async 'bare engine: create, start, remove'() {
    for (let trial = 0; trial < TRIALS; trial++) await (await bareContainer()).remove({ force: true });
  },
  'trial in Docker': () => wholeTrials(containers),
  'trial embedded': () => wholeTrials(embedded),
});

const bare = await bareContainer();
const [inDocker, inProcess] = [
  await containers.start(task.environment),
  await embedded.start(task.environment),
];
const toolCall = (sandbox) => () =>
  runBashCall({ id: '1', name: 'bash', input: '{"command":"true"}' }, { sandbox, task }, 60);
await measure(200, 1, {
  async 'bare engine: one exec'() {
    const exec = await bare.exec({ Cmd: ['bash', '-c', 'true'], AttachStdout: true, AttachStderr: true });
    await text(await exec.start({}));
    await exec.inspect();
  },
  'tool call in Docker': toolCall(inDocker),
  'tool call embedded': toolCall(inProcess),
});
await Promise.all([bare.remove({ force: true }), inDocker.destroy()]);
await containers.close();
