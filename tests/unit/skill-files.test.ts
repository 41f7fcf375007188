import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Library } from '../../harness/library/library.ts';
import { loadLibrary } from '../../harness/library/load.ts';
import { describeSkill, skillBody, withValidFrontmatter } from '../../harness/library/skill.ts';
import { portable } from '../../reports/portable.ts';
import { scratch, skillFile } from '../support/files.ts';

const skill = (yaml) => `---\n${yaml}\n---\nBody.\n`;
const fieldsOf = (text) => parse(text.split(/^---$/m)[1]);

describe('frontmatter', () => {
  test.each(['\n', '\r\n', '\r'])('is read with %j at the ends of lines', (end) => {
    const text = skill('name: a\ndescription: >\n  Fill in\n  forms.\nlicense: MIT').replaceAll('\n', end);
    expect([describeSkill(text), skillBody(text)]).toEqual(['Fill in forms.', 'Body.']);
  });

  test.each([
    ['>-\n  Fill in\n  forms.', 'Fill in forms.'],
    ['|\n  Fill in\n  forms.', 'Fill in forms.'],
    ['"Fill in: \\"forms\\"."', 'Fill in: "forms".'],
    ['Use when: a form\n  is long', 'Use when: a form is long'],
    ['Fill in\nforms', 'Fill in forms'],
    ['>-\nFill in\nforms', 'Fill in forms'],
    ['[beta] Forms', '[beta] Forms'],
    ['*.pdf', '*.pdf'],
    ['#1 for forms', '#1 for forms'],
    ['007', '007'],
  ])('keeps the description %j and every key, beside an entry that is not YAML', (written, description) => {
    const kept = '# A remark\nallowed-tools:\n- Read\n- Bash(git:*)\nmetadata:\n  version: 1.10';
    const text = skill(
      `name: a\ndescription: ${written}\nargument-hint: [a] [b]\n${kept}`.replace(
        '\n# A remark',
        '\nlicense: MIT\n# A remark',
      ),
    );
    const repaired = withValidFrontmatter('a', text);
    expect(describeSkill(text)).toBe(description);
    expect(fieldsOf(repaired)).toEqual({
      name: 'a',
      description,
      'argument-hint': '[a] [b]',
      license: 'MIT',
      'allowed-tools': ['Read', 'Bash(git:*)'],
      metadata: { version: 1.1 },
    });
    expect(repaired).toContain(kept);
  });

  test('moves to the body what the frontmatter cannot hold, and cuts no character in half', () => {
    const long = `${'x'.repeat(1023)}😀 end`;
    const repaired = withValidFrontmatter(
      'a',
      skill(`A stray line\ndescription: ${long}\ntag: one\ntag: two`),
    );
    expect(fieldsOf(repaired)).toEqual({ name: 'a', description: 'x'.repeat(1023), tag: 'one' });
    expect(skillBody(repaired)).toBe(`${long}\n\nA stray line\n\ntag: two\n\nBody.`);
  });

  test('is valid after any repair, which is then final and has lost no word', () => {
    const word = fc.stringMatching(/^w[a-z]{6}$/);
    const mark = fc.constantFrom(
      ...[
        '',
        ' ',
        ': ',
        '"',
        "'",
        '[',
        ']',
        '{',
        '}',
        '*',
        '&',
        '!',
        '>-\n  ',
        '|\n',
        '\n',
        '\n  ',
        '\n- ',
        '\t',
        '%',
        '@',
        '? ',
      ],
    );
    const value = fc.array(fc.tuple(mark, word), { maxLength: 3 }).map((parts) => parts.flat().join(''));
    const key = fc.constantFrom('description', 'license', 'metadata', '"quoted"', '  indented');
    const lines = fc.array(
      fc.tuple(key, value).map((entry) => entry.join(': ')),
      { minLength: 1, maxLength: 4 },
    );
    const holds = (entries) => {
      const text = skill(entries.join('\n'));
      const repaired = withValidFrontmatter('a', text);
      expect(parse(repaired.split(/^---$/m)[1], { logLevel: 'error' })).toMatchObject({
        name: 'a',
        description: expect.any(String),
      });
      expect(withValidFrontmatter('a', repaired)).toBe(repaired);
      // After "&" or "!" a word is an anchor or a tag, and no text.
      for (const each of text.match(/(?<![&!]\S*)w[a-z]{6}/g) ?? []) expect(repaired).toContain(each);
    };
    fc.assert(fc.property(lines, holds), { seed: 1, numRuns: Number(process.env.RUNS ?? 300) });
  });

  test('of two long names that clash stays valid', () => {
    const names = ['One', 'ONE'].map((end) => `${'x'.repeat(57)} ${end}`);
    const { skills } = portable(
      Library.of(Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, 'x']))).files,
    );
    expect(skills.map(({ name }) => name.slice(57))).toEqual(['-2', '-one']);
  });
});

describe('--library', () => {
  async function load(files) {
    const notices = [];
    const library = await loadLibrary(scratch(files), (notice) => notices.push(notice.replace(/^.*?: /, '')));
    return [[...library.files.keys()], notices];
  }
  const text = skillFile('a', 'Body.');

  test("takes a repository's skills, and none of its other files", async () => {
    const files = {
      'README.md': 'x',
      'src/main.py': 'x',
      'template/SKILL.md': text,
      'skills/pdf/SKILL.md': text,
      'skills/pdf/examples/inner/SKILL.md': text,
      'skills/writing/essays/SKILL.md': text,
      'skills/writing/essays/notes.md': 'x',
    };
    expect(await load(files)).toEqual([
      [
        'essays/SKILL.md',
        'essays/notes.md',
        'pdf/SKILL.md',
        'pdf/examples/inner/SKILL.md',
        'template/SKILL.md',
      ],
      [expect.stringContaining('the library is skills/, template;')],
    ]);
    expect((await load({ 'main.py': 'x', '.claude/skills/a/SKILL.md': text }))[0]).toEqual(['a/SKILL.md']);
    await expect(load({ 'a/SKILL.md': text, 'skills/a/SKILL.md': text })).rejects.toThrow('are called "a"');
  });

  test.each([
    [{ 'b/SKILL.md': ' \n' }, 'b/SKILL.md is empty'],
    [{ 'b/SKILL.md': skill('description: Fixes issue #12 and more') }, 'ends at " #"'],
    [{ 'b/SKILL.md': skill(`description: ${'x'.repeat(1025)}`) }, 'more than 1024 characters'],
    [{ 'old/b/SKILL.md': text }, 'too deep for an agent to find, such as old/b/SKILL.md'],
  ])('says what an agent would miss of %j', async (files, message) => {
    const sound = skill('description: "Fixes issue #12 in C#"\n# A remark');
    expect((await load({ 'a/SKILL.md': sound, ...files }))[1]).toEqual([expect.stringContaining(message)]);
  });
});
