import type { Sandbox } from '../../harness/sandbox.ts';

/** For tasks that have no use for a service: listening on a port does not keep a process of `user` alive. */
export async function stopAll(sandbox: Sandbox, user: string): Promise<void> {
  const services = await sandbox.stopProcesses([]);
  if (services.length > 0) await sandbox.exec('kill -KILL -1', { user });
}
