import { InfrastructureError, InputError } from '../../harness/errors.ts';
import { hashValue } from '../../harness/hash.ts';
import type { SandboxProvider } from '../../harness/sandbox.ts';

async function refuse(): Promise<never> {
  throw new InfrastructureError('this task has no sandbox', { retryable: false });
}

/** For questions that are answered without running anything. */
export const noSandbox: SandboxProvider = {
  kind: 'none',
  check({ needs }) {
    if (needs !== 'nothing') throw new InputError('it needs a sandbox');
  },
  identify: async () => ({ hash: hashValue('none'), bases: {} }),
  start: async () => ({
    exec: refuse,
    place: refuse,
    download: refuse,
    stopProcesses: async () => [],
    destroy: async () => {},
  }),
  close: async () => {},
};
