import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { filesIn, writeFiles } from './disk.ts';

export { filesIn, writeFiles };

export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'skillarena-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function allTextIn(folder) {
  return filesIn(folder)
    .map((path) => readFileSync(path, 'utf8'))
    .join('\n');
}

export function under(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

/** A Harbor task that is passed by writing 42 to /app/answer. */
export function taskFiles(changes = {}) {
  return {
    'task.toml': '[metadata]\nshell_only = true\n[environment]\nallow_internet = false\n',
    'instruction.md': 'Write 42 to /app/answer.\n',
    'environment/Dockerfile': 'FROM ubuntu:24.04\nWORKDIR /app\n',
    'tests/test.sh': `#!/bin/bash
if [ "$(cat /app/answer)" = 42 ]; then echo 1; else echo 'The answer is not right.' >&2; echo 0; fi > /logs/verifier/reward.txt
`,
    'solution/solve.sh': '#!/bin/bash\necho 42 > /app/answer\n',
    ...changes,
  };
}

export function skillFile(name, body, description = `About ${name}.`) {
  return `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
}
