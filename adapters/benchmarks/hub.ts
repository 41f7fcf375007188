import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { downloadFile, HubApiError, listFiles } from '@huggingface/hub';
import PQueue from 'p-queue';
import { InputError, messageOf } from '../../harness/errors.ts';
import { hashValue } from '../../harness/hash.ts';
import { settleAll } from '../../harness/settle.ts';

const PARALLEL_DOWNLOADS = 8;
const PROGRESS_MS = 2000;

export interface HubDataset {
  repo: string;
  revision: string;
  /** Only paths that start with one of these are fetched. */
  prefixes: readonly string[];
}

export function cacheFolder(): string {
  return (
    process.env.SKILLARENA_CACHE ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'skillarena')
  );
}

/** Downloads what the cache lacks, and returns the data set's folder. A finished download needs no network. */
export async function downloadDataset(
  dataset: HubDataset,
  notify: (message: string) => void,
): Promise<string> {
  const { repo, revision, prefixes } = dataset;
  const folder = resolve(cacheFolder(), 'datasets', repo.replace('/', '--'), encodeURIComponent(revision));
  const finished = join(folder, `.finished-${hashValue(prefixes.toSorted())}`);
  if (existsSync(finished)) return folder;
  try {
    await fetchMissing(dataset, folder, notify);
  } catch (error) {
    const page = `https://huggingface.co/datasets/${repo}`;
    if (error instanceof HubApiError && [401, 403].includes(error.statusCode)) {
      throw new InputError(
        `the hub refused ${repo} (HTTP ${error.statusCode}); if it is gated, ask for access at ${page} and set HF_TOKEN`,
      );
    }
    throw new InputError(
      `${repo} could not be downloaded (${messageOf(error)}); try again, or fetch it from ${page} and give its folder`,
    );
  }
  await mkdir(folder, { recursive: true });
  await writeFile(finished, '');
  return folder;
}

async function fetchMissing(
  dataset: HubDataset,
  folder: string,
  notify: (message: string) => void,
): Promise<void> {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  const hub = {
    repo: { type: 'dataset', name: dataset.repo },
    revision: dataset.revision,
    hubUrl: HF_ENDPOINT?.replace(/\/$/, '') || undefined,
    accessToken: HF_TOKEN || undefined,
  } as const;
  const missing: { path: string; size: number; target: string }[] = [];
  for await (const { type, path, size } of listFiles({ ...hub, recursive: true })) {
    const target = resolve(folder, path);
    if (!target.startsWith(folder + sep)) throw new Error(`it lists a file outside itself: ${path}`);
    const wanted = type === 'file' && dataset.prefixes.some((prefix) => path.startsWith(prefix));
    if (wanted && !existsSync(target)) missing.push({ path, size, target });
  }
  const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);
  const total = missing.reduce((sum, file) => sum + file.size, 0);
  let done = 0;
  const report = (): void =>
    notify(`Downloading ${dataset.repo}: ${megabytes(done)} of ${megabytes(total)} MB`);
  report();
  const timer = setInterval(report, PROGRESS_MS);
  const queue = new PQueue({ concurrency: PARALLEL_DOWNLOADS });
  const fetchOne = async ({ path, size, target }: (typeof missing)[number]): Promise<void> => {
    const partial = join(folder, `.partial-${process.pid}-${hashValue(path)}`);
    await mkdir(dirname(target), { recursive: true });
    const blob = size === 0 ? new Blob([]) : await downloadFile({ ...hub, path });
    if (!blob) throw new Error(`${path} is listed but cannot be found`);
    const file = createWriteStream(partial);
    await pipeline(blob.stream(), file);
    if (file.bytesWritten !== size)
      throw new Error(`${path} arrived with ${file.bytesWritten} of ${size} bytes`);
    await rename(partial, target);
    done += size;
  };
  await settleAll(missing.map((file) => queue.add(() => fetchOne(file)))).finally(() => clearInterval(timer));
}
