import { InputError, located } from '../../../harness/errors.ts';
import { type FileTree, hashTree, isFile, subtree, textAt } from '../../../harness/files/tree.ts';
import { hashValue } from '../../../harness/hash.ts';
import type { Environment, ImageSource } from '../../../harness/sandbox.ts';
import type { Task, TaskRef } from '../../../harness/task.ts';
import { COMPOSE_FILES, type ComposeService, readCompose } from './compose.ts';
import {
  hasNetwork,
  hasSeparateVerifier,
  healthcheckOf,
  megabytes,
  readTaskToml,
  resolveEnv,
  type TaskToml,
} from './config.ts';
import { buildContext, hasBundledSkills, readPlainDockerfile } from './context.ts';
import { harborGrader, type Separation } from './grader.ts';
import { handOverOf } from './hand-over.ts';
import { runnable } from './scripts.ts';

export interface TaskOptions {
  hostEnv: Readonly<Record<string, string>>;
  /** `separate` gives every task a verifier in a container of its own. */
  verifier?: 'task' | 'separate' | undefined;
  /** Recipes for base images that no registry has. */
  bases?: Readonly<Record<string, ImageSource>> | undefined;
}

/** Leading lines that mark a text as not for training; they are not part of the task. */
const CANARY_LINES = /^(?:\s*(?:#[^\n]*canary[^\n]*|<!--[^\n]*canary[^\n]*-->)[ \t]*(?:\n|$))+/i;

/** A task folder in Harbor's format. */
export async function readHarborTask(
  files: FileTree,
  options: TaskOptions,
): Promise<Omit<Task, keyof TaskRef>> {
  const required = async (path: string): Promise<string> => {
    const text = await textAt(files, path);
    if (text === undefined)
      throw new InputError(`${path} is ${files.has(path) ? 'a link to outside the benchmark' : 'missing'}`);
    return text;
  };
  const tomlText = await required('task.toml');
  const toml = await located('task.toml', () => readTaskToml(tomlText));
  const instruction = (await required('instruction.md')).replace(CANARY_LINES, '').trim();
  if (!instruction) throw new InputError('instruction.md is empty');
  const hasOwnTests = toml.verifier.environment?.docker_image !== undefined;
  if (!hasOwnTests && !isFile(files.get('tests/test.sh'))) await required('tests/test.sh');
  const tests = await runnable(subtree(files, 'tests'), 'test.sh');

  const environment = await environmentOf(subtree(files, 'environment'), toml, options);
  const solutionFiles = await runnable(subtree(files, 'solution'), 'solve.sh');
  const solution = solutionFiles.has('solve.sh')
    ? {
        files: solutionFiles,
        command: '/solution/solve.sh',
        env: resolveEnv(toml.solution.env, options.hostEnv),
      }
    : undefined;
  return {
    hash: hashValue([
      instruction,
      await hashTree(environment.files),
      await hashTree(solutionFiles),
      solution?.env,
    ]),
    instruction,
    environment,
    agent: {
      timeoutSec: toml.agent.timeout_sec,
      user: toml.agent.user?.toString(),
      keepProcesses: toml.metadata.keep_processes,
      bundledSkills: toml.environment.skills_dir,
    },
    grader: await harborGrader(
      tests,
      {
        timeoutSec: toml.verifier.timeout_sec,
        user: toml.verifier.user?.toString(),
        env: resolveEnv(toml.verifier.env, options.hostEnv),
      },
      await separationOf(files, tests, toml, options),
    ),
    solution,
  };
}

/** The verifier's image is the one that it names, else the one that `tests/` builds, else the agent's. */
async function separationOf(
  files: FileTree,
  tests: FileTree,
  toml: TaskToml,
  options: TaskOptions,
): Promise<Separation | undefined> {
  const declared = hasSeparateVerifier(toml);
  if (!declared && options.verifier !== 'separate') return undefined;
  const { verifier, metadata } = toml;
  const image = verifier.environment?.docker_image;
  const bundled = declared && (image !== undefined || tests.has('Dockerfile'));
  const own = {
    ...toml,
    metadata: { ...metadata, shell_only: metadata.shell_only && !bundled },
    agent: { ...toml.agent, network_mode: verifier.network_mode },
    environment: {
      ...(verifier.environment ?? toml.environment),
      docker_image: bundled ? image : toml.environment.docker_image,
    },
  };
  return {
    environment: await located('its verifier', () =>
      environmentOf(bundled ? tests : subtree(files, 'environment'), own, options),
    ),
    plan: await located('task.toml', () => handOverOf(toml, !declared)),
    bundled,
  };
}

async function environmentOf(files: FileTree, toml: TaskToml, options: TaskOptions): Promise<Environment> {
  const composeFile = COMPOSE_FILES.find((name) => files.has(name));
  const compose: ComposeService = composeFile
    ? await located(composeFile, async () => readCompose((await textAt(files, composeFile)) ?? ''))
    : { env: {}, noNetwork: false };
  const dockerfile = await textAt(files, 'Dockerfile');
  const shellOnly = toml.metadata.shell_only;
  const prebuilt = toml.environment.docker_image ?? compose.image;
  // A `harbor-prebuilt:` tag exists only on its author's machine, and a prebuilt image would hold the bundled skills.
  const usePrebuilt =
    prebuilt && !prebuilt.startsWith('harbor-prebuilt:') && !shellOnly && !hasBundledSkills(files);

  let base: Pick<Environment, 'image' | 'files' | 'workdir' | 'env'>;
  if (dockerfile !== undefined && !usePrebuilt) {
    const context = await buildContext(files, dockerfile);
    base = shellOnly
      ? readPlainDockerfile(dockerfile, context)
      : {
          image: { dockerfile, context, ...(options.bases && { bases: options.bases }) },
          files: new Map(),
          env: {},
        };
  } else if (prebuilt) base = { image: { name: prebuilt }, files: new Map(), env: {} };
  else throw new InputError('it has neither environment/Dockerfile nor docker_image in task.toml');

  return {
    ...base,
    needs: shellOnly ? 'shell' : 'container',
    workdir: toml.environment.workdir ?? compose.workdir ?? base.workdir,
    env: { ...base.env, ...resolveEnv({ ...compose.env, ...toml.environment.env }, options.hostEnv) },
    network: hasNetwork(toml, toml.agent) && !compose.noNetwork,
    cpus: toml.environment.cpus,
    memoryMb: megabytes(toml, 'memory'),
    buildTimeoutSec: toml.environment.build_timeout_sec,
    healthcheck: healthcheckOf(toml),
  };
}
