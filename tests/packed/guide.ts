// Installs the package in an empty folder, and does there exactly what the guide to adding a method shows.
// With the argument `git` it installs from a git URL of the last commit instead of from `npm pack`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = new URL('../..', import.meta.url);
const top = mkdtempSync(join(tmpdir(), 'skillarena-packed-'));
const [clone, cwd] = ['skillarena', 'mine'].map((name) => join(top, name));
for (const folder of [clone, cwd]) mkdirSync(folder);

// What npm needs to reach its registry, and no model's key or endpoint.
const NEEDED =
  /^(PATH|HOME|NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_(registry|cafile|cache|userconfig))$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => NEEDED.test(name)));
const shell = (command, where = cwd) =>
  execFileSync('bash', ['-exc', command], {
    cwd: where,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });

try {
  let guide = readFileSync(new URL('docs/guides/add-a-method.md', ROOT), 'utf8');
  if (process.argv[2] === 'git') guide = guide.replace('../skillarena/skillarena-*.tgz', `git+${ROOT}`);
  else shell(`npm pack --silent --pack-destination '${clone}'`, fileURLToPath(ROOT));

  for (const [, language, code] of guide.matchAll(/^```(sh|ts)\n(.*?)^```$/gms)) {
    if (language === 'sh') console.log(shell(code));
    else {
      assert.ok(code.trim().split('\n').length <= 30, "the guide's method is too long");
      shell(
        'npx tsc --noEmit --strict --skipLibCheck --module nodenext mine.ts && npx skillarena check --method mine.ts',
      );
      writeFileSync(join(cwd, 'mine.ts'), code);
    }
  }
  shell(
    'npx skillarena new benchmark sums && npx tsc --noEmit --strict --skipLibCheck --module nodenext sums.ts',
  );

  const rows = JSON.parse(shell('npx skillarena table runs/first --format json'));
  assert.deepEqual(
    rows.map(({ method, complete, evolve_trials: trials }) => [method, complete, trials > 0]),
    ['mine', 'linear', 'skillvine'].map((method) => [method, true, true]),
  );
  assert.match(readFileSync(join(cwd, 'site/index.html'), 'utf8'), />mine</);
  assert.ok(!existsSync(join(cwd, 'node_modules/vitest')));
  console.log(`The guide works on Node ${process.version}.`);
} finally {
  rmSync(top, { recursive: true });
}
