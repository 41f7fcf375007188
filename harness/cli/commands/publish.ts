import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { RunResults } from '../../../reports/results.ts';
import { folderSource } from '../../../reports/sources/folder.ts';
import { readJob } from '../../../reports/sources/harbor-jobs.ts';
import { importJob } from '../../../reports/sources/import.ts';
import { openResults } from '../../../reports/sources/open.ts';
import { forThePublic, toSubmission } from '../../../reports/sources/publish.ts';
import { type Submission, serialise } from '../../../reports/sources/submission.ts';
import { renderTable } from '../../../reports/tables/table.ts';
import { InputError, located } from '../../errors.ts';
import { requireFolder } from '../../files/disk.ts';
import { plural } from '../../text.ts';
import { priceOf } from '../models.ts';
import { publicRedactor } from '../secrets.ts';
import { readSettings } from '../settings.ts';

interface Target {
  out: string | undefined;
  force: boolean | undefined;
}

/** Writes the file, reads it back as a reviewer's machine will, and prints its table. */
async function write(submission: Submission, name: string, { out, force }: Target): Promise<void> {
  const file = out?.endsWith('.json')
    ? out
    : join(out ?? 'results', 'runs', `${name.replace(/[^\w.-]+/g, '-')}.json`);
  if (existsSync(file) && !force) throw new InputError(`${file} exists already; --force replaces it`);
  const text = serialise(submission, publicRedactor());
  await located(file, async () => {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, text);
  });
  console.log(renderTable(openResults([file]), 'method', 'text'));
  console.error(`\nWrote ${file} (${Math.ceil(Buffer.byteLength(text) / 1000)} kB)`);
}

export async function publish(
  folder: string,
  options: Target & { trajectories: boolean | undefined; note: string[] | undefined },
): Promise<number> {
  const source = forThePublic(folderSource(folder));
  const { name, restricted } = source.run.conditions.benchmark;
  if (restricted && options.trajectories)
    throw new InputError(`the text of ${name} may not be published, and trajectories hold it`);
  await write(
    toSubmission(new RunResults(source), options.trajectories ?? false, options.note ?? []),
    source.name,
    options,
  );
  return 0;
}

interface ImportChoice extends Target {
  benchmark: string | undefined;
  method: string | undefined;
  price: string | undefined;
  nested: boolean | undefined;
}

export async function importResults(folder: string, options: ImportChoice): Promise<number> {
  requireFolder(folder);
  const name = basename(resolve(folder));
  const price = await priceOf({ id: '', price: (await readSettings({ price: options.price })).price });
  const job = await readJob(folder, options.nested ?? false);
  const submission = await located(folder, () => importJob(job, name, { ...options, price }));
  await write(submission, name, options);
  const trials = Object.values(submission.trials);
  const [read, empty] = [submission.run.conditions.groups.length, job.passedOver.length];
  const families = `${read + empty} ${read + empty === 1 ? 'family' : 'families'}${empty > 0 ? `, ${empty} of which gave none` : ''}`;
  console.log(
    `\nImported ${trials.filter(({ status }) => status === 'passed').length} passed of ${plural(trials.length, 'trial')} in ${families}.`,
  );
  return 0;
}
