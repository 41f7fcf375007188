import Type, { type Static } from 'typebox';
import { InputError } from '../../../harness/errors.ts';
import { parseToml } from '../../../harness/files/toml.ts';
import type { Healthcheck } from '../../../harness/sandbox.ts';
import { check } from '../../../harness/schema.ts';

/** For a task that sets no limit on its agent. */
const DEFAULT_AGENT_SEC = 3600;
/** Timers overflow a little above this. */
const LONGEST_SEC = 2_000_000;

const optional = Type.Optional;
export const Seconds = (fallback: number) =>
  Type.Number({ exclusiveMinimum: 0, maximum: LONGEST_SEC, default: fallback });
const Positive = optional(Type.Number({ exclusiveMinimum: 0 }));
const Env = Type.Record(Type.String(), Type.Union([Type.String(), Type.Number(), Type.Boolean()]), {
  default: {},
});
export const User = optional(Type.Union([Type.String(), Type.Integer()]));
const NetworkMode = optional(Type.Enum(['public', 'no-network', 'allowlist']));
const network = { network_mode: NetworkMode, allowed_hosts: optional(Type.Array(Type.String())) };
const List = optional(Type.Array(Type.Unknown()));
const table = { default: {} };

const environmentFields = {
  build_timeout_sec: Seconds(600),
  docker_image: optional(Type.String()),
  os: Type.String({ default: 'linux' }),
  cpus: Positive,
  memory_mb: Positive,
  memory: optional(Type.String()),
  storage_mb: Positive,
  storage: optional(Type.String()),
  gpus: Type.Number({ default: 0 }),
  tpu: optional(Type.Unknown()),
  env: Env,
  workdir: optional(Type.String({ pattern: '^/' })),
  skills_dir: optional(Type.String({ pattern: '^/.*[^/]' })),
  allow_internet: optional(Type.Boolean()),
  mcp_servers: List,
  healthcheck: optional(
    Type.Object({
      command: Type.String(),
      interval_sec: Seconds(5),
      timeout_sec: Seconds(30),
      start_period_sec: Type.Number({ minimum: 0, default: 0 }),
      start_interval_sec: Seconds(5),
      retries: Type.Integer({ minimum: 0, default: 3 }),
    }),
  ),
  ...network,
};

/** Unknown keys are ignored, as Harbor ignores them. */
const TaskToml = Type.Object({
  steps: List,
  artifacts: optional(Type.Unknown()),
  metadata: Type.Object(
    {
      shell_only: Type.Boolean({ default: false }),
      keep_processes: Type.Array(Type.String({ minLength: 1 }), { default: [] }),
    },
    table,
  ),
  agent: Type.Object({ timeout_sec: Seconds(DEFAULT_AGENT_SEC), user: User, ...network }, table),
  verifier: Type.Object(
    {
      timeout_sec: Seconds(600),
      env: Env,
      user: User,
      environment_mode: optional(Type.Enum(['shared', 'separate'])),
      environment: optional(Type.Object(environmentFields)),
      collect: List,
      ...network,
    },
    table,
  ),
  solution: Type.Object({ env: Env }, table),
  environment: Type.Object(environmentFields, table),
});
export type TaskToml = Static<typeof TaskToml>;

export function unsupported(feature: string): InputError {
  return new InputError(`it uses ${feature}, which SkillArena does not support`);
}

/** Refuses what would otherwise run as a different task from the one that was written. */
export function readTaskToml(text: string): TaskToml {
  const toml = check(TaskToml, parseToml(text));
  const { agent, verifier, environment } = toml;
  const environments = [environment, verifier.environment ?? environment];
  const separate = hasSeparateVerifier(toml);
  const features: [unknown, string][] = [
    [toml.steps?.length, 'steps (a multi-step task)'],
    [
      [...environments, agent, verifier].some(
        (phase) => phase.network_mode === 'allowlist' || phase.allowed_hosts?.length,
      ),
      'a network allowlist',
    ],
    [verifier.environment && !separate, '[verifier.environment] with environment_mode = "shared"'],
    [!separate && verifier.collect?.length, 'verifier.collect without a separate verifier'],
    [environments.some((each) => each.mcp_servers?.length), 'mcp_servers'],
    [environments.some((each) => each.gpus > 0 || each.tpu), 'an accelerator (gpus or tpu)'],
    ...environments.map(({ os }): [unknown, string] => [os !== 'linux', `os = "${os}"`]),
    [
      !separate && hasNetwork(toml, agent) !== hasNetwork(toml, verifier),
      'a different network_mode for the agent and the verifier in one container',
    ],
  ];
  const feature = features.find(([used]) => used);
  if (feature) throw unsupported(feature[1]);
  megabytes(toml, 'storage');
  megabytes(toml, 'memory');
  return toml;
}

export function hasSeparateVerifier({ verifier }: TaskToml): boolean {
  return verifier.environment_mode
    ? verifier.environment_mode === 'separate'
    : verifier.environment !== undefined;
}

export function hasNetwork({ environment }: TaskToml, phase: { network_mode?: string }): boolean {
  const mode = phase.network_mode ?? environment.network_mode;
  return mode === undefined ? environment.allow_internet !== false : mode === 'public';
}

/** Reads the legacy spelling too: `memory = "1.5G"`. */
export function megabytes({ environment }: TaskToml, key: 'memory' | 'storage'): number | undefined {
  const [legacy, current] = [environment[key], environment[`${key}_mb`]];
  if (legacy === undefined) return current;
  const [, amount, unit = ''] = /^\s*(\d+(?:\.\d+)?)\s*([GMK])\s*$/i.exec(legacy) ?? [];
  const size = Math.trunc(Number(amount) * 1024 ** ('KMG'.indexOf(unit.toUpperCase()) - 1));
  if (!(size > 0)) throw new InputError(`environment.${key} is "${legacy}"; write it like "2G" or "512M"`);
  if (current !== undefined && current !== size) {
    throw new InputError(`environment.${key} is "${legacy}" but ${key}_mb is ${current}; keep one of them`);
  }
  return size;
}

export function healthcheckOf({ environment: { healthcheck } }: TaskToml): Healthcheck | undefined {
  return (
    healthcheck && {
      command: healthcheck.command,
      intervalSec: healthcheck.interval_sec,
      timeoutSec: healthcheck.timeout_sec,
      startPeriodSec: healthcheck.start_period_sec,
      startIntervalSec: healthcheck.start_interval_sec,
      retries: healthcheck.retries,
    }
  );
}

/** Fills in whole values of the form `${VAR}` or `${VAR:-default}`, from the variables that the user allows. */
export function resolveEnv(
  env: Readonly<Record<string, string | number | boolean>>,
  hostEnv: Readonly<Record<string, string>>,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).map(([name, written]) => {
      if (!/^[A-Za-z_]\w*$/.test(name))
        throw new InputError(`"${name}" cannot be the name of an environment variable`);
      const [, variable, fallback] = /^\$\{(\w+)(?::-(.*))?\}$/s.exec(String(written)) ?? [];
      if (variable === undefined) return [name, String(written)];
      const value = Object.hasOwn(hostEnv, variable) ? hostEnv[variable] : fallback;
      if (value !== undefined) return [name, value];
      throw new InputError(
        `it reads the host's ${variable}, which the agent could then see; --allow-env ${variable} permits that`,
      );
    }),
  );
}
