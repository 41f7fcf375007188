import { describe, expect, test } from 'vitest';
import {
  defineMethod,
  Library,
  ProposedEdits,
  patchOf,
  Type,
  toEdits,
  wholeFiles,
} from '../../harness/index.ts';
import { ModelError } from '../../harness/models/model.ts';
import { history } from '../../methods/history.ts';
import { linear } from '../../methods/linear.ts';
import { applyEdits } from '../../methods/pieces/edits.ts';
import { fitTrials, renderLibrary } from '../../methods/pieces/render.ts';
import { skillflow } from '../../methods/skillflow.ts';
import { skilloptLite } from '../../methods/skillopt-lite.ts';
import { commandsModel, makeTasks, run, scriptedModel } from '../support/experiment.ts';
import { skillFile } from '../support/files.ts';
import { add, PATH, runOn } from '../support/landscape.ts';

const recordOf = ({ results }) => results.lineages(results.methods[0])[0].record;
const sizeOf = ({ system, messages }) =>
  system.length + messages.reduce((sum, { text, reply }) => sum + (text ?? reply.text).length, 0);
const Reply = Type.Object({ edits: ProposedEdits });
const lost = { op: 'replace', path: PATH, target: 'No such line.', content: '[X]' };

/** Runs `use(lab)` as a method, with an optimiser that gives these replies in turn. */
async function consult(use, replies, { contextTokens, ...changes } = {}) {
  const respond = (request) =>
    Array.isArray(replies) ? (replies[optimizer.requests.length - 1] ?? replies.at(-1)) : replies(request);
  const optimizer = scriptedModel(respond, { contextTokens });
  let value = null;
  const method = defineMethod({
    name: 'probe',
    async *evolve(lab) {
      value = await use(lab);
      yield lab.root;
    },
  });
  const library = Library.of({ [PATH]: skillFile('skill', 'Old.') });
  const result = await runOn({}, { methods: [method], optimizer, library, test: 1, ...changes });
  return { ...result, value, requests: optimizer.requests, tally: recordOf(result).optimizer };
}

const askForEdits = (lab) => lab.askForEdits(lab.root, { system: '', prompt: 'Edit.', reply: Reply });

describe('asking again', () => {
  test.each([
    [{ text: 'I would rather not.' }, 'no JSON object'],
    [
      { text: '{"edits": [{"op": "append", "content": "Half a', truncated: true },
      'cut off at the output limit',
    ],
    [{ json: { edits: [], upsert_files: { [PATH]: 'New.' } } }, 'may have only edits'],
    [{ json: { edits: [lost] } }, 'the target "No such line." is not in skill/SKILL.md'],
  ])('says what was wrong with %j', async (bad, cause) => {
    const { value, requests, tally } = await consult(askForEdits, [bad, { json: { edits: [add('A')] } }]);
    expect(requests[1].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
    expect(requests[1].messages[2].text).toContain(cause);
    expect([value.edits, tally]).toMatchObject([
      [add('A')],
      { asked: 1, read: 1, lost: 0, retries: 1, edits: { lost: 0 } },
    ]);
  });

  test('keeps the edits that can be used, and counts the others', async () => {
    const { value, tally } = await consult(askForEdits, [
      { json: { edits: [lost, add('A')] } },
      { text: 'No.' },
    ]);
    expect([value.edits, tally]).toMatchObject([[add('A')], { lost: 0, retries: 2, edits: { lost: 1 } }]);
  });

  test('is not needed for a folder of files with no SKILL.md, which gets one', async () => {
    const use = async (lab) => {
      const { edits } = await lab.askForEdits(lab.root, {
        system: '',
        prompt: 'Edit.',
        reply: Type.Object(wholeFiles),
      });
      return lab.apply(lab.root, edits);
    };
    const { value, tally } = await consult(use, [
      { json: { upsert_files: { 'reports/scripts/sum.sh': 'echo' } } },
    ]);
    expect([value.text('reports/SKILL.md'), tally.retries]).toEqual([
      expect.stringMatching(/description: .+- scripts\/sum.sh/s),
      0,
    ]);
  });

  test('an empty second reply does not hide the loss', async () => {
    const { tally } = await consult(askForEdits, [{ json: { edits: [lost] } }, { json: { edits: [] } }]);
    expect(tally).toMatchObject({ read: 1, lost: 1, edits: { lost: 1 } });
  });
});

describe("a method's own use of the pieces", () => {
  test('has its lost edits counted against the call that made them', async () => {
    const use = async (lab) => {
      const { edits } = await lab.ask({ system: '', prompt: 'Edit.', reply: Reply });
      return applyEdits(lab, lab.root, toEdits(edits, lab.root)) === lab.root;
    };
    const { value, tally } = await consult(use, [{ json: { edits: [lost, { op: 'rewrite' }] } }]);
    expect([value, tally]).toMatchObject([true, { asked: 1, lost: 1, edits: { applied: 0, lost: 2 } }]);
  });

  test.each([
    [{}, 'New.', false],
    [{ files: 0 }, 'New.', true],
    [{}, null, true],
  ])('with the view %j and the text %j, leaves the old file: %j', async (view, content, kept) => {
    const use = async (lab) => {
      const reply = await lab.ask({
        system: '',
        prompt: renderLibrary(lab.root, view),
        reply: Type.Object(wholeFiles),
      });
      return lab.apply(lab.root, patchOf(reply)).text(PATH);
    };
    const { value, tally } = await consult(use, [
      { json: { delete_paths: ['skill'], upsert_files: { [PATH]: content } } },
    ]);
    expect([value.includes('Old.'), tally.lost]).toEqual([kept, Number(kept)]);
  });

  test('may ask for plain text, after a conversation of its own', async () => {
    const turns = [
      { role: 'user', text: 'One.' },
      { role: 'assistant', text: 'Two.' },
    ];
    const use = (lab) => lab.ask({ system: 'Be brief.', history: turns, prompt: 'Three.' });
    const { value, requests } = await consult(use, [{ text: '<think>Hm.</think>Four.' }]);
    expect([value, requests]).toMatchObject([
      'Four.',
      [
        {
          system: 'Be brief.',
          replySchema: undefined,
          messages: [turns[0], { reply: { text: 'Two.' } }, { text: 'Three.' }],
        },
      ],
    ]);
  });
});

describe('fitting a prompt', () => {
  const longTrial = (number) => ({
    task: { id: `f/${number}` },
    passed: false,
    reward: 0,
    evidence: () => ({
      instruction: `Task ${number}.`,
      steps: Array.from({ length: 40 }, () => ({
        message: '',
        tool_calls: [{ function_name: 'bash', arguments: { command: 'make' } }],
        observation: { results: [{ content: `START${'x'.repeat(20_000)}END` }] },
      })),
      feedback: `Verdict ${number}.`,
      failedTests: [],
      ending: 'finished',
    }),
  });
  const trials = Array.from({ length: 8 }, (_, index) => longTrial(index));
  const use = (lab) =>
    lab.ask({ system: '', prompt: fitTrials(trials), reply: Reply, maxOutputTokens: 16_384 });
  const empty = { json: { edits: [] } };

  test.each([8000, 32_000, 128_000])(
    'fills most of a window of %i, keeps both ends, and records the rest',
    async (contextTokens) => {
      const result = await consult(use, [empty], { contextTokens });
      const [request, ...others] = result.requests;
      expect([others, sizeOf(request) / 3 / contextTokens]).toEqual([[], expect.closeTo(0.66, 1)]);
      expect(sizeOf(request) / 3 + request.maxOutputTokens).toBeLessThanOrEqual(contextTokens);
      for (const number of trials.keys())
        expect(request.prompt).toMatch(new RegExp(`Task ${number}\\.[\\s\\S]*Verdict ${number}\\.`));
      expect(request.prompt.match(/END\n/g)).toHaveLength(request.prompt.match(/START/g).length);
      const { leftOut } = result.results.reader.get('calls', recordOf(result).evolution.calls[0]);
      expect([leftOut, result.tally]).toMatchObject([
        fitTrials(trials)(Infinity).length - request.prompt.length,
        { shortened: 1, leftOut },
      ]);
    },
  );

  test('shrinks by steps if the window is unknown, and a resumed run sends nothing again', async () => {
    const respond = (request) => {
      if (sizeOf(request) > 100_000) throw new ModelError('context_full', 'HTTP 413');
      return empty;
    };
    const { requests, folder, tally } = await consult(use, respond);
    expect([sizeOf(requests[0]) < 400_000, sizeOf(requests.at(-1)) > 55_000, tally.lost]).toEqual([
      true,
      true,
      0,
    ]);
    expect((await consult(use, respond, { out: folder })).requests).toEqual([]);
  });

  test.each([
    ['a plain text', `${'a'.repeat(50_000)}z`, /^a+\n\[\d+ characters left out\]\na+z$/],
    ['a text of wide letters', '語'.repeat(9000), /^語+\n\[/],
    ['a list', ['a'.repeat(50_000), 'b'.repeat(5000), 'c'], /^b+$/],
  ])('%s is fitted too', async (_, prompt, sent) => {
    const { requests } = await consult((lab) => lab.ask({ system: '', prompt }), [{ text: 'Yes.' }], {
      contextTokens: 4000,
    });
    expect([requests[0].prompt, Buffer.byteLength(requests[0].prompt) < 9000]).toEqual([
      expect.stringMatching(sent),
      true,
    ]);
  });

  test('of 200 skills, skillflow shows the one that was read, and cannot overwrite one that it left out', async () => {
    const rules = (name) =>
      Array.from({ length: 120 }, (_, index) => `- Rule ${index} of ${name}.`).join('\n');
    const names = Array.from({ length: 200 }, (_, index) => `s${index + 100}`);
    const library = Library.of(
      Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillFile(name, rules(name))])),
    );
    const upsert_files = { 's298/SKILL.md': 'Short.', 's299/SKILL.md': 'Short.' };
    const optimizer = scriptedModel(() => ({ json: { upsert_files } }), { contextTokens: 32_000 });
    const model = commandsModel('cat /skills/s299/SKILL.md');
    const { results, versions } = await run({
      tasks: await makeTasks(1),
      methods: [skillflow],
      model,
      optimizer,
      library,
    });
    const final = results.reader.library(versions.at(-1).library);
    expect([final.text('s298/SKILL.md'), final.text('s299/SKILL.md')]).toEqual([
      library.text('s298/SKILL.md'),
      expect.stringMatching(/Short.$/),
    ]);
  });

  test.each([
    ['known', 2000, 0],
    ['unknown', undefined, 2],
  ])("history keeps within the agent's window where that is %s", async (_, contextTokens, overflows) => {
    const respond = (request) => {
      if (sizeOf(request) > 6000) throw new ModelError('context_full', 'too long');
      return request.turn === 0
        ? { command: `echo 42 > answer; echo ${'x'.repeat(900)}` }
        : { text: 'Done.' };
    };
    const model = scriptedModel(respond, { contextTokens });
    const { trials } = await run({ tasks: await makeTasks(10), methods: [history], model });
    expect(trials.filter(({ ending }) => ending === 'context_full').length).toBeLessThanOrEqual(overflows);
    expect(model.requests.at(-1).prompt).toContain('Solve family/t9');
  });
});

describe('an editing agent that runs out of context', () => {
  const full = () => {
    throw new ModelError('context_full', 'too long');
  };
  const editWith = (respond) =>
    runOn({ A: 1 }, { methods: [[skilloptLite, { rounds: 1 }]], optimizer: scriptedModel(respond), test: 1 });

  test('is told so, and tries again', async () => {
    const { final } = await editWith(({ prompt, turn }) =>
      prompt.includes('ran out of context') ? { command: [`echo '[A]' > /skills/SKILL.md`][turn] } : full(),
    );
    expect(final('skillopt-lite')).toBe('A');
  });

  test('is counted as lost if it does so again', async () => {
    expect(recordOf(await editWith(full))).toMatchObject({
      optimizer: { asked: 1, lost: 1 },
      refusals: [{ reason: 'the editing agent was stopped: context full' }],
    });
  });
});

describe('a run', () => {
  test('whose first calls are all lost stops, and says why', async () => {
    const optimizer = scriptedModel(() => ({ text: 'Half', truncated: true }));
    const { problems, model } = await runOn({}, { methods: [skillflow], optimizer, train: 40 });
    expect([problems, model.requests.length]).toEqual([
      [expect.stringMatching(/first 5 calls .* all lost.*cut off at the output limit/)],
      5,
    ]);
  });

  test("keeps an older revision's rows under their label when it is resumed", async () => {
    const optimizer = scriptedModel(() => ({ json: { edits: [add('A')] } }));
    const older = { ...linear, revision: '0.1.0', async *evolve() {} };
    const { folder } = await runOn({ A: 5 }, { methods: [older], optimizer, seeds: [1, 2] });
    const resume = () => runOn({ A: 5 }, { methods: [linear], optimizer, out: folder });
    await resume();
    const { results, rows } = await resume();
    expect(results.methods.map(({ label, seeds }) => [label, seeds, rows[label].comp])).toEqual([
      ['linear', [1, 2], 0],
      [`linear@${linear.revision}`, [1], 50],
    ]);
  });
});
