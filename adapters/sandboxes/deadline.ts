import type { ExecOptions } from '../../harness/sandbox.ts';

/** Calls `expire` when a command's timeout or signal fires. Returns a function that stops the watch. */
export function onDeadline({ timeoutMs, signal }: ExecOptions, expire: () => void): () => void {
  const timer = timeoutMs === undefined ? undefined : setTimeout(expire, timeoutMs);
  signal?.addEventListener('abort', expire, { once: true });
  if (signal?.aborted) expire();
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', expire);
  };
}
