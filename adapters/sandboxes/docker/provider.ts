import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { InfrastructureError, InputError, messageOf } from '../../../harness/errors.ts';
import { hashValue } from '../../../harness/hash.ts';
import { once } from '../../../harness/memo.ts';
import type {
  Environment,
  Healthcheck,
  ImageIdentity,
  Sandbox,
  SandboxProvider,
} from '../../../harness/sandbox.ts';
import { shellQuote } from '../../../harness/text.ts';
import { untilHealthy } from '../../../harness/trial/prepare.ts';
import { CONTROL_SHELL } from './channel.ts';
import { ContainerSandbox } from './container.ts';
import { buildKitFeature } from './dockerfile.ts';
import { answers, leftovers, OWNER_LABEL, owner, statusOf } from './engine.ts';
import { type ImageOptions, Images } from './images.ts';
import { Toolkits } from './toolkits.ts';

const MAX_PROCESSES = 4096;
const CPU_PERIOD = 100_000;
const RESTART_MS = 120_000;
const POLL_MS = 500;
/** Removal runs behind the trials, but not so far behind that containers pile up. */
const MAX_PENDING_REMOVALS = 8;

/** What an accelerator needs of the engine's machine. Each is `PATH`, or `PATH:PATH_INSIDE`. */
export interface Hardware {
  devices?: readonly string[] | undefined;
  /** Mounted read-only. */
  mounts?: readonly string[] | undefined;
}

/** A fresh container for each trial. Unless the user asks, no host folder is mounted, so the engine may be anywhere. */
export class DockerSandboxes implements SandboxProvider {
  readonly kind = 'docker';
  readonly slowToStart = true;
  readonly #images: Images;
  readonly #toolkits: Toolkits;
  readonly #removals = new Set<Promise<unknown>>();
  /** Containers that the engine was not there to remove. */
  readonly #unremoved = new Set<string>();
  readonly #sweepOnce = once(() => this.#sweep());
  #silentSince: number | undefined;

  constructor(
    private readonly docker: Docker,
    private readonly options: ImageOptions & Hardware,
  ) {
    this.#images = new Images(docker, options);
    this.#toolkits = new Toolkits(docker, this.#images, options.notify);
  }

  check({ image }: Environment): void {
    const feature = 'dockerfile' in image ? buildKitFeature(image.dockerfile) : undefined;
    if (!feature) return;
    throw new InputError(
      `its Dockerfile uses ${feature}, which needs BuildKit; build it yourself and set docker_image`,
    );
  }

  async identify({ image, toolkit }: Environment): Promise<ImageIdentity> {
    let { hash, bases } = await this.#images.plan(image);
    if (toolkit) {
      const added = await this.#images.plan(toolkit);
      [hash, bases] = [hashValue([hash, added.hash]), { ...bases, ...added.bases }];
    }
    const { devices, mounts } = this.options;
    return { hash: devices || mounts ? hashValue([hash, devices, mounts]) : hash, bases };
  }

  /** An engine that is restarting is waited for, so that it does not use up the tries of every trial. */
  async start(environment: Environment, signal?: AbortSignal): Promise<Sandbox> {
    for (;;) {
      try {
        const sandbox = await this.#start(environment, signal);
        this.#silentSince = undefined;
        return sandbox;
      } catch (error) {
        if (signal?.aborted || (await answers(this.docker))) throw error;
        await this.#untilBack(signal);
      }
    }
  }

  async #untilBack(signal?: AbortSignal): Promise<void> {
    if (this.#silentSince === undefined)
      this.options.notify('The Docker engine does not answer; waiting for it.');
    this.#silentSince ??= Date.now();
    while (!(await answers(this.docker))) {
      if (Date.now() - (this.#silentSince ?? Date.now()) > RESTART_MS)
        throw new InfrastructureError('the Docker engine does not answer', { retryable: false });
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  async #start(environment: Environment, signal?: AbortSignal): Promise<Sandbox> {
    await this.#sweepOnce();
    const image = await this.#images.ready(
      await this.#images.plan(environment.image),
      environment.buildTimeoutSec,
      signal,
    );
    const { Devices, Mounts = [] } = hardwareOf(this.options);
    if (environment.toolkit) Mounts.push(await this.#toolkits.mount(environment.toolkit, signal));
    signal?.throwIfAborted();
    const { User: user = '', WorkingDir, Entrypoint, Healthcheck } = image.Config ?? {};
    const hasEntrypoint = [Entrypoint ?? []].flat().some(Boolean);
    const workdir = environment.workdir ?? (WorkingDir || '/');
    const container = await this.docker.createContainer({
      Image: image.Id,
      ...(hasEntrypoint
        ? { Cmd: ['sh', '-c', 'sleep infinity'] }
        : { Cmd: CONTROL_SHELL, User: '0', OpenStdin: true, StdinOnce: true, AttachStdin: true }),
      WorkingDir: workdir,
      Hostname: 'sandbox',
      Env: Object.entries(environment.env).map(([name, value]) => `${name}=${value}`),
      Labels: { [OWNER_LABEL]: owner() },
      Healthcheck: { Test: ['NONE'] },
      HostConfig: { ...limitsOf(environment), Devices, Mounts },
    });
    const remove = (): Promise<void> => this.#remove(container.id);
    const sandbox = new ContainerSandbox(this.docker, container, { workdir, user, hasEntrypoint, remove });
    try {
      await sandbox.start(environment.files);
      const healthcheck = healthcheckOf(Healthcheck);
      if (healthcheck) await untilHealthy(sandbox, healthcheck, signal);
      return sandbox;
    } catch (error) {
      await sandbox.destroy();
      if (!/"bash": executable file not found/.test(messageOf(error))) throw error;
      throw new InfrastructureError('the image has no bash', { retryable: false });
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#removals);
    for (const id of [...this.#unremoved]) await this.#remove(id);
    // Also catches a container that a killed run had asked for, and the engine made only later.
    await this.#sweep();
    await Promise.all(this.#removals);
  }

  async #sweep(): Promise<void> {
    for (const id of await leftovers(this.docker).catch(() => [])) await this.#remove(id);
  }

  async #remove(id: string): Promise<void> {
    const removal: Promise<unknown> = this.docker
      .getContainer(id)
      .remove({ force: true, v: true })
      .catch((error: unknown) => statusOf(error) === 404 || this.#unremoved.add(id))
      .finally(() => this.#removals.delete(removal));
    this.#removals.add(removal);
    while (this.#removals.size > MAX_PENDING_REMOVALS) await Promise.race(this.#removals);
  }
}

function limitsOf({ network, cpus, memoryMb }: Environment): Docker.HostConfig {
  const memory = memoryMb && Math.round(memoryMb * 2 ** 20);
  return {
    NetworkMode: network ? 'default' : 'none',
    // A quota, because NanoCpus is refused when a task asks for more cores than the machine has.
    ...(cpus && { CpuPeriod: CPU_PERIOD, CpuQuota: Math.round(cpus * CPU_PERIOD) }),
    ...(memory && { Memory: memory, MemorySwap: memory }),
    PidsLimit: MAX_PROCESSES,
    LogConfig: { Type: 'none', Config: {} },
  };
}

function hardwareOf({ devices = [], mounts = [] }: Hardware): Docker.HostConfig {
  const paths = (written: string): [outside: string, inside: string] => {
    const [outside = '', inside = outside] = written.split(':');
    return [outside, inside];
  };
  return {
    Devices: devices
      .map(paths)
      .map(([PathOnHost, PathInContainer]) => ({ PathOnHost, PathInContainer, CgroupPermissions: 'rw' })),
    // Unlike a bind, a mount whose source is missing is an error and not a new empty folder.
    Mounts: mounts.map(paths).map(([Source, Target]) => ({ Type: 'bind', Source, Target, ReadOnly: true })),
  };
}

/** The image's own HEALTHCHECK, which is waited for as `compose up --wait` would, but polled sooner. */
function healthcheckOf(config: Docker.HealthConfig | undefined): Healthcheck | undefined {
  const [kind, ...words] = config?.Test ?? [];
  if (!config || words.length === 0) return undefined;
  const seconds = (nanoseconds: number | undefined, fallback: number): number =>
    (nanoseconds ?? 0) / 1e9 || fallback;
  return {
    command: kind === 'CMD' ? words.map(shellQuote).join(' ') : words.join(' '),
    timeoutSec: seconds(config.Timeout, 30),
    startPeriodSec: seconds(config.StartPeriod, 0) + seconds(config.Interval, 30) * (config.Retries || 3),
    startIntervalSec: 0.5,
    intervalSec: 0,
    retries: 1,
  };
}
