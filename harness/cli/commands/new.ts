import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { StarterOptions, starterTasks } from '../../../adapters/benchmarks/starter.ts';
import { flawedLibrary } from '../../../suites/starter/flawed-library.ts';
import { InputError, located } from '../../errors.ts';
import { writeTree } from '../../files/disk.ts';
import { checkOptions } from '../../schema.ts';

/** Writes the starter suite as Harbor task folders, to read, to change, or to run in another harness. */
export async function newStarter(folder: string): Promise<number> {
  await located(folder, async () => {
    if (existsSync(folder) && readdirSync(folder).length > 0) throw new InputError('it is not empty');
    for (const { family, name, files } of starterTasks(checkOptions(StarterOptions, {}))) {
      await writeTree(join(folder, 'tasks', family, name), files());
    }
    await writeTree(join(folder, 'flawed-library'), flawedLibrary().toTree());
  });
  console.log(`Wrote ${join(folder, 'tasks')} and ${join(folder, 'flawed-library')}`);
  return 0;
}
