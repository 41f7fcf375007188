// Each archive holds a simulated run, its published file, and the tables that its own release printed.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { FORMAT } from '../../harness/store/records.ts';
import { readResults } from '../../index.ts';
import { succeed } from '../support/cli.ts';
import { allTextIn, scratch } from '../support/files.ts';

const COMMAND =
  'run --out run --sandbox embedded --protocol holdout --family sales-orders --limit 8 --split 2,1,1';

test.each(Array.from({ length: FORMAT }, (_, index) => index + 1))(
  'format %i opens whole, and resumes with no call',
  async (format) => {
    const cwd = scratch();
    const archive = fileURLToPath(new URL(`../fixtures/format-${format}.tar.gz`, import.meta.url));
    execFileSync('tar', ['-xzf', archive], { cwd });
    for (const source of ['run', 'published.json']) {
      for (const by of ['method', 'family', 'trial', 'version'])
        expect(readResults(join(cwd, source), by)).toMatchObject(
          JSON.parse(readFileSync(join(cwd, `${by}.json`), 'utf8')),
        );
      await succeed(['site', source, '--out', `site-${source}`], { cwd });
      expect(allTextIn(join(cwd, `site-${source}`, 'details'))).toContain('System prompt');
    }
    const ledger = readFileSync(join(cwd, 'run', 'ledger.jsonl'), 'utf8');
    const { methods } = JSON.parse(readFileSync(join(cwd, 'run', 'run.json'), 'utf8'));
    await succeed([...COMMAND.split(' '), ...methods.flatMap(({ label }) => ['--method', label])], { cwd });
    expect(readFileSync(join(cwd, 'run', 'ledger.jsonl'), 'utf8')).toBe(ledger);
    await succeed(['export', 'run', '--method', 'skillmorph:loops=1,runs=1'], { cwd });
  },
);
