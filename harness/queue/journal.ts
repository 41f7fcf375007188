import type { Journal } from '../store/journal.ts';
import { type Blobs, blobNames } from './queue.ts';
import { unlessAborted } from './waits.ts';

/** In the queue, so that another worker can go on with the trial. */
export function queueJournal(
  blobs: Blobs,
  job: string,
  abandoned: AbortSignal,
): Pick<Journal, 'read' | 'add'> {
  const name = blobNames.journal(job);
  return {
    read: async () => (await unlessAborted(blobs.get(name), abandoned))?.toString() ?? '',
    add: (kept, line) => unlessAborted(blobs.put(name, kept + line), abandoned),
  };
}
