import { expect, test } from 'vitest';
import { Library } from '../../harness/library/library.ts';
import { skillFilesRead } from '../../harness/trial/skill-use.ts';
import { skillFile } from '../support/files.ts';

const LINE = 'Always quote a field that holds a comma.';
const library = Library.of({
  'csv/SKILL.md': skillFile('csv', LINE),
  'csv/scripts/fix.py': 'pass',
  'pdf/SKILL.md': skillFile('pdf', 'x'),
});

function read(command, content = '') {
  const step = {
    tool_calls: [{ tool_call_id: '1', arguments: { command } }],
    observation: { results: [{ source_call_id: '1', content }] },
  };
  return skillFilesRead(step, library);
}

test.each([
  ['cat /skills/csv/SKILL.md', ['csv/SKILL.md']],
  ['sed -n 1,5p "/skills/pdf/../csv/SKILL.md" | head', ['csv/SKILL.md']],
  ['cd /skills/csv && python3 scripts/fix.py in.csv', ['csv/scripts/fix.py']],
  ['/skills/csv/scripts/fix.py', ['csv/scripts/fix.py']],
  ['cat /skills/*/SKILL.md', ['csv/SKILL.md', 'pdf/SKILL.md']],
  ['cat /skills/{csv,pdf}/SKILL.md', ['csv/SKILL.md', 'pdf/SKILL.md']],
  ['for s in pdf; do cat /skills/$s/SKILL.md; done', ['pdf/SKILL.md']],
  ['D=/skills/csv; x=$(tr a b < "$D/SKILL.md")', ['csv/SKILL.md']],
  [`python3 -c "print(open('/skills/csv/SKILL.md').read())"`, ['csv/SKILL.md']],
  ["python3 - <<'E'\nexec(open('/skills/csv/scripts/fix.py').read())\nE", ['csv/scripts/fix.py']],
  ['cp /skills/csv/scripts/fix.py . && python3 fix.py', ['csv/scripts/fix.py']],
])('%s is a use', (command, files) => expect(read(command)).toEqual(files));

test.each([
  'cat /skills/absent/SKILL.md',
  'cat /app/skills/csv/SKILL.md',
  'cat skills/csv/SKILL.md',
  'ls -l /skills/csv/SKILL.md',
  'echo "cat /skills/csv/SKILL.md"',
  'true # cat /skills/csv/SKILL.md',
  'echo x > /skills/csv/SKILL.md',
  "cat > notes <<'E'\nsee /skills/csv/SKILL.md\nE",
  '(cd /skills/csv); cat SKILL.md',
  'cat /skills/csv',
  'cat /skills/csv/SKILL.md "',
])('%s is not', (command) => expect(read(command)).toEqual([]));

const access = {
  home: '/home/me',
  folders: ['/home/me/.cli/skills'],
  tools: {
    load: { skill: 'name' },
    open: { file: 'path' },
    run: { command: 'line', folder: 'in' },
    js: { code: 'input' },
  },
};

test.each([
  ['load', { name: 'csv' }, ['csv/SKILL.md']],
  ['load', { name: 'bundled-with-the-cli' }, []],
  ['open', { path: '~/.cli/skills/pdf/SKILL.md' }, ['pdf/SKILL.md']],
  ['open', { path: ['/skills/csv/SKILL.md', '/home/you/.cli/skills/pdf/SKILL.md'] }, ['csv/SKILL.md']],
  ['write', { path: '/home/me/.cli/skills/pdf/SKILL.md' }, []],
  ['run', { line: 'python3 scripts/fix.py', in: '/home/me/.cli/skills/csv' }, ['csv/scripts/fix.py']],
  ['run', { line: ['bash', '-lc', 'cat "$HOME"/.cli/skills/pdf/*'] }, ['pdf/SKILL.md']],
  ['run', { line: ['ls', '/home/me/.cli/skills/pdf/SKILL.md'] }, []],
  [
    'js',
    { input: "await sh({ cmd: 'cat ~/.cli/skills/csv/SKILL.md' }); sh(`ls /skills/pdf/SKILL.md`)" },
    ['csv/SKILL.md'],
  ],
])("a CLI's %s with %j reads %j", (function_name, input, files) => {
  const step = { tool_calls: [{ tool_call_id: '1', function_name, arguments: input }] };
  expect(skillFilesRead(step, library, access)).toEqual(files);
});

test("a file's own text in the output shows a read that the command does not name", () => {
  expect(read('grep -rn comma /skills', `/skills/csv/SKILL.md:6:${LINE}`)).toEqual(['csv/SKILL.md']);
  expect(read('find /skills -name "*.md" | xargs cat', `---\n${LINE}`)).toEqual(['csv/SKILL.md']);
  expect(read('find /skills -type f', '/skills/csv/SKILL.md')).toEqual([]);
});
