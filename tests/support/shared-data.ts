import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Public data sets that may not ship with the project. Tests that read them are skipped without them. */
export const DATA =
  process.env.SKILLARENA_TEST_DATA ?? fileURLToPath(new URL('../../../shared/data', import.meta.url));
export const hasData = ['spreadsheetbench', 'tabverse'].every((name) => existsSync(join(DATA, name)));
