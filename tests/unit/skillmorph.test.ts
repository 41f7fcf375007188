import { describe, expect, test } from 'vitest';
import { defineMethod, Library } from '../../harness/index.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { listedSplit } from '../../harness/protocols/split.ts';
import { skillmorph, skillmorphAblations } from '../../methods/skillmorph/index.ts';
import { countCoverage, rankSuspects } from '../../methods/skillmorph/suspicion.ts';
import { Vocabulary } from '../../methods/skillmorph/vocabulary.ts';
import { frozen } from '../../methods/static.ts';
import { makeTasks, run, scriptedModel } from '../support/experiment.ts';
import { skillFile } from '../support/files.ts';
import { add, runOn } from '../support/landscape.ts';

/** `s:RB!V` is a run that succeeded with the actions R, B and V, of which B introduced an error. */
function coverage(tasks) {
  const runOf = (task, text) => ({
    task,
    passed: text.startsWith('s'),
    actions: text
      .slice(2)
      .match(/\w!?/g)
      .map((action) => ({ id: action.charCodeAt(0), error: action.endsWith('!') })),
  });
  return countCoverage(
    Object.entries(tasks).flatMap(([task, runs]) => runs.split(' ').map((text) => runOf(task, text))),
  );
}
const shown = (suspects, ...fields) =>
  suspects.map((suspect) =>
    [String.fromCharCode(suspect.id), ...fields.map((field) => suspect[field].toFixed(4))].join(' '),
  );

describe('suspiciousness', () => {
  const first = coverage({ T1: 'f:RB f:RB f:RBV', T2: 'f:RK s:RKV s:RKV' });
  const second = coverage({ T1: 'f:RBV s:RB!SV s:RSV', T2: 'f:RK f:RKV s:RK!KV' });

  test('the worked example, without history', () => {
    expect(second.failingRuns).toBe(5);
    expect(shown(rankSuspects(second), 'score')).toEqual(['K 0.6708', 'B 0.6325', 'R 0.5477', 'V 0.4000']);
  });

  test('the worked example, with history', () => {
    expect(shown(rankSuspects(second, first), 'failing', 'passing', 'score')).toEqual([
      'K 4.7727 0.4091 0.9376',
      'B 1.6667 0.0000 0.5774',
      'R 3.0991 4.2136 0.5125',
      'V 2.0000 3.6667 0.3757',
    ]);
  });

  test('opposite trends in two tasks do not cancel', () => {
    const [before, now] = [
      { T1: 's:A s:A s:A', T2: 'f:A f:A s:A' },
      { T1: 'f:A f:A s:A', T2: 's:A s:A s:A' },
    ];
    const pooled = (tasks) => coverage({ both: Object.values(tasks).join(' ') });
    expect(rankSuspects(pooled(now), pooled(before))).toEqual(rankSuspects(coverage(now)));
    // Q is 16/19 in T1 and -16/19 in T2.
    expect(rankSuspects(coverage(now), coverage(before))).toMatchObject([
      { failing: expect.closeTo(70 / 19, 9), passing: expect.closeTo(108 / 19, 9) },
    ]);
  });

  test('ties go by id, no failure gives no candidate, and the adjustment can be replaced', () => {
    expect(shown(rankSuspects(coverage({ T: 'f:CAB' })))).toEqual(['A', 'B', 'C']);
    expect(rankSuspects(coverage({ T: 's:A' }))).toEqual([]);
    expect(rankSuspects(second, first, (now) => now)).toEqual(rankSuspects(second));
  });
});

test('the vocabulary joins synonyms, never renumbers, and asks only about new texts', async () => {
  const replies = [
    [
      { text: 3, same_as: 1 },
      { text: 1, same_as: 3 },
    ],
    [
      { text: 3, same_as: 2 },
      { text: 4, same_as: 9 },
    ],
  ];
  const lab = { ask: async () => ({ assignments: replies.shift() }) };
  const vocabulary = new Vocabulary();
  await vocabulary.learn(lab, ['read', 'build', 'open', 'read']);
  await vocabulary.learn(lab, ['compile', 'read', 'test']);
  await vocabulary.learn(undefined, ['test']);
  expect(['read', 'open', 'build', 'compile', 'test'].map((text) => vocabulary.idOf(text))).toEqual([
    1, 1, 2, 2, 3,
  ]);
});

test('runs that did just the same are abstracted in one call', async () => {
  const optimizer = scriptedModel(() => ({
    json: { transitions: [{ action: 'reply', source_steps: [1] }], assignments: [] },
  }));
  const { rows } = await runOn({}, { methods: [[skillmorph, { loops: 1 }]], optimizer, train: 2 });
  const abstractions = optimizer.requests.filter(({ system }) => system.includes('into transitions'));
  expect([rows.skillmorph.evolve_trials, abstractions.length]).toEqual([6, 2]);
});

describe("the paper's mcp-builder case", () => {
  const REFERENCE = 'mcp-builder/reference/node_mcp_server.md';
  const library = Library.of({
    'mcp-builder/SKILL.md': skillFile('mcp-builder', 'See reference/node_mcp_server.md.'),
    [REFERENCE]: 'Setup\nUse an old import path.\nRegister tools with no schema.\n',
    'mcp-builder/reference/later.md': 'Read only afterwards.\n',
  });
  // t1 and t2 fail in different ways; t3 makes the same mistake as t1, and recovers.
  const WORK = { t1: [': import'], t2: [': register'], t3: [': import', 'echo 42 > answer'] };

  async function revise(method, strayIds = []) {
    const model = scriptedModel(({ prompt, turn }) => {
      const work = WORK[/t\d/.exec(prompt)[0]] ?? [];
      return {
        command: [
          'cat /skills/mcp-builder/SKILL.md',
          `cat /skills/${REFERENCE}`,
          ...work,
          'cat /skills/mcp-builder/reference/later.md',
        ][turn],
      };
    });
    const optimizer = scriptedModel(({ replySchema: { properties }, prompt }) => {
      const action = /<action name=": (\w+)/.exec(prompt)?.[1];
      const line = { import: 2, register: 3 }[action];
      const steps = [...prompt.matchAll(/<step number="(\d+)">\n<call tool="bash">\n(.*)/g)];
      const reply = {
        transitions: steps.map(([, number, command]) => ({
          action: command,
          source_steps: [Number(number)],
        })),
        assignments: [],
        introduces_error: /<marked>\nBefore: \nAction: : import/.test(prompt),
        // It also names a file that was read too late, and one that does not exist.
        files: line ? ['mcp-builder/reference/later.md', 'absent.md', REFERENCE] : [],
        locations: [
          { path: REFERENCE, from: line, to: line },
          { path: 'mcp-builder/reference/later.md', from: 1, to: 1 },
        ],
        edits: line ? [{ op: 'append', path: REFERENCE, content: `Fix ${action}.` }] : [],
        selected: [...strayIds, ...[...prompt.matchAll(/action_id="(\d+)"/g)].map(([, id]) => Number(id))],
      };
      return { json: Object.fromEntries(Object.entries(reply).filter(([field]) => field in properties)) };
    });
    const protocol = holdout(listedSplit('case', { train: ['t1', 't2', 't3'], val: ['t4'], test: ['t5'] }));
    const { results, versions, rows } = await run({
      tasks: await makeTasks(5),
      protocol,
      library,
      model,
      optimizer,
      methods: [[method, { loops: 1 }]],
    });
    const [{ data: chain }] = results.lineages(results.methods[0])[0].record.notes;
    const final = results.reader.library(versions.at(-1).library);
    return {
      traced: chain.filter(({ edits }) => edits.length > 0),
      final,
      requests: optimizer.requests,
      row: rows[method.name],
    };
  }

  test('two tasks that fail in different ways are both traced to the reference file that both read', async () => {
    const { traced, final, requests, row } = await revise(skillmorph);
    expect(traced).toMatchObject([
      {
        action: { name: ': import', failing: 6, passing: 0 },
        tasks: ['family/t1', 'family/t3'],
        locations: [{ path: REFERENCE, from: 2, to: 2 }],
        selected: true,
      },
      {
        action: { name: ': register', failing: 3 },
        tasks: ['family/t2'],
        locations: [{ path: REFERENCE, from: 3, to: 3 }],
        selected: true,
      },
    ]);
    expect(traced[0].filesRead).toEqual(['mcp-builder/SKILL.md', REFERENCE]);
    expect([final.text(REFERENCE), row.evolve_trials]).toEqual([
      `${library.text(REFERENCE)}\nFix import.\n\nFix register.\n`,
      9,
    ]);
    // Only the successful task's 5 actions are judged, and the judge is not told how any run ended.
    const judged = requests.filter(({ replySchema }) => 'introduces_error' in replySchema.properties);
    expect(judged).toHaveLength(5);
    expect(judged.map(({ prompt }) => prompt).join()).not.toMatch(/passed|failed|reward/);
  });

  test('the reviser sees the task, the passage itself, and runs that pass', async () => {
    const { requests } = await revise(skillmorph);
    // The sites are revised side by side, so their requests come in any order.
    const promptsWith = (tag) =>
      requests.map(({ prompt }) => prompt).filter((prompt) => prompt.includes(tag));
    expect(promptsWith('<site>')).toContainEqual(
      expect.stringMatching(
        /Solve family\/t\d[\s\S]*<passage path="[^"]+">\nUse an old import path.\n<\/passage>/,
      ),
    );
    expect(promptsWith('<patch action_id')[0]).toMatch(/outcome="passed">\n<instruction>\nSolve family\/t3/);
  });

  test('an id that does not exist does not cost the revision', async () => {
    expect((await revise(skillmorph, [99])).final.text(REFERENCE)).toContain('Fix import.');
  });

  test('the ablations run each task once, and skip the tracing', async () => {
    const [singleRun, noLocalization] = skillmorphAblations;
    expect((await revise(singleRun)).row.evolve_trials).toBe(3);
    const { traced, requests } = await revise(noLocalization);
    expect(traced.map(({ locations }) => locations)).toEqual([[], []]);
    expect(requests.filter(({ replySchema }) => 'files' in replySchema.properties)).toEqual([]);
  });
});

test("per-task counts that match the paper's totals give its figures", async () => {
  // [tasks, successes of 3 with the original skills, successes after evolution]
  const counts = [
    [327, 3, 3],
    [6, 3, 2],
    [3, 2, 1],
    [30, 2, 3],
    [6, 2, 2],
    [32, 1, 3],
    [44, 0, 3],
    [10, 0, 2],
    [10, 0, 1],
    [22, 0, 0],
  ];
  const tasks = counts.flatMap(([count, ...successes]) => Array(count).fill(successes));
  const runs = new Map();
  const model = scriptedModel(({ system, prompt }) => {
    const side = Number(system.includes('[A]'));
    const id = `${side} ${prompt}`;
    runs.set(id, (runs.get(id) ?? 0) + 1);
    return { text: runs.get(id) <= tasks[Number(prompt.slice(4)) - 1][side] ? 'yes' : 'no' };
  });
  const evolved = defineMethod({
    name: 'evolved',
    async *evolve(lab) {
      yield lab.root.apply([add('A')]);
    },
  });
  const { rows } = await runOn(
    {},
    { methods: [frozen, evolved], model, repeats: 3, test: 490, concurrency: 32 },
  );
  const figures = ({ pass_at_k, comp, pass_all_k }) =>
    [pass_at_k, comp, pass_all_k].map((value) => value.toFixed(2));
  expect(figures(rows.evolved)).toEqual(['95.51', '92.24', '88.37']);
  expect(figures(rows.static)).toEqual(['82.45', '75.44', '67.96']);
  expect(rows.evolved).toMatchObject({ improved: 126, regressed: 9, retained: 327, retainable: 333 });
});
