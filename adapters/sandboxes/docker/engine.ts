import { createHash } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import Docker from 'dockerode';
import { messageOf } from '../../../harness/errors.ts';

const PING_MS = 5000;
const FORGOTTEN_MS = 600_000;
/** Every container of ours carries it, and cleanup touches no other. */
export const OWNER_LABEL = 'skillarena.owner';

export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

async function ping(docker: Docker): Promise<void> {
  await (docker.ping as (options: object) => Promise<unknown>)({ abortSignal: AbortSignal.timeout(PING_MS) });
}

export function answers(docker: Docker): Promise<boolean> {
  return ping(docker).then(
    () => true,
    () => false,
  );
}

/** The engine that DOCKER_HOST names, or the default one. Otherwise, why there is none. */
export async function connect(): Promise<Docker | string> {
  try {
    const docker = new Docker();
    await ping(docker);
    return docker;
  } catch (error) {
    return `no Docker engine answers (${messageOf(error)})`;
  }
}

/** Process ids mean the same only to processes on one machine that share a namespace. */
function machine(): string {
  const namespace = process.platform === 'linux' ? readlinkSync('/proc/self/ns/pid') : '';
  return createHash('sha256').update(`${hostname()} ${namespace}`).digest('hex').slice(0, 16);
}

export function owner(): string {
  return `${machine()}:${process.pid}`;
}

function ownerIsDead(label: string): boolean {
  const [place, pid] = label.split(':');
  if (place !== machine()) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** A run on another machine cannot be asked whether it is alive, but none needs this long to look at a dead container. */
async function isLongStopped(docker: Docker, id: string): Promise<boolean> {
  const { Created, State } = await docker.getContainer(id).inspect();
  return Date.now() - Math.max(Date.parse(Created), Date.parse(State.FinishedAt)) > FORGOTTEN_MS;
}

/** Containers of ours whose run was killed. Those of live runs are spared, also if they have just stopped. */
export async function leftovers(docker: Docker): Promise<string[]> {
  const containers = await docker.listContainers({ all: true, filters: { label: [OWNER_LABEL] } });
  const left: string[] = [];
  for (const { Id, State, Labels } of containers) {
    const stopped = ['created', 'exited', 'dead'].includes(State);
    if (
      ownerIsDead(Labels[OWNER_LABEL] ?? '') ||
      (stopped && (await isLongStopped(docker, Id).catch(() => false)))
    )
      left.push(Id);
  }
  return left;
}
