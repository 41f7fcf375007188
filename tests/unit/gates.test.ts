import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { defineMethod } from '../../harness/index.ts';
import { chanceOfLuck } from '../../harness/lab/sign-test.ts';
import { holdout } from '../../harness/protocols/holdout.ts';
import { seededSplit } from '../../harness/protocols/split.ts';
import { Random } from '../../harness/random.ts';
import { makeTasks, run, scriptedModel } from '../support/experiment.ts';
import { filesIn, skillFile } from '../support/files.ts';

const protocol = holdout(seededSplit([1, 6, 1], 1));
const withNote = (library, text) =>
  library.apply([{ op: 'write', path: 'a/SKILL.md', content: skillFile('a', '', text) }]);

/** Puts each note through the strict gate, against the root. */
const trying = (notes) =>
  defineMethod({
    name: 'trying',
    async *evolve(lab) {
      for (const note of notes) {
        const child = withNote(lab.root, note);
        if (await lab.beats(child, lab.root)) yield child;
      }
    },
  });

/** Only the note "good" helps. With any other, an attempt is the toss of a coin. */
const noisy = () =>
  scriptedModel(({ system, seed, turn }) => {
    const solves = system.includes('good') || new Random(seed, system).chance(0.4);
    return { command: turn === 0 && solves ? 'echo 42 >answer' : undefined };
  });

test('the sign test gives the binomial tail, also for thousands of pairs', () => {
  expect([chanceOfLuck(0, 0), chanceOfLuck(5, 0)]).toEqual([1, expect.closeTo(1 / 32, 12)]);
  expect(chanceOfLuck(8, 2)).toBeCloseTo(56 / 1024, 12);
  expect(chanceOfLuck(2001, 2000)).toBeCloseTo(0.5, 6);
});

test('confirmRepeats calls lucky wins inconclusive, and keeps a real one', async () => {
  const notes = [...Array.from({ length: 10 }, (_, index) => `note ${index}`), 'good'];
  const verdicts = async (options) => {
    const methods = [[trying(notes), options]];
    const { versions } = await run({
      tasks: await makeTasks(8),
      protocol,
      methods,
      model: noisy(),
      seeds: [2],
    });
    return versions.slice(1).map(({ verdict }) => verdict);
  };
  const plain = await verdicts({});
  const idle = plain.slice(0, -1);
  expect(idle).toContain('accepted');
  expect(await verdicts({ confirmRepeats: 3 })).toEqual([
    ...idle.map((verdict) => (verdict === 'accepted' ? 'inconclusive' : verdict)),
    'accepted',
  ]);
});

describe('the held-out tasks', () => {
  const yielding = (note) =>
    defineMethod({
      name: 'mine',
      async *evolve(lab) {
        yield withNote(lab.root, note);
      },
    });
  const looksOf = ({ results }) => results.lineages(results.methods[0])[0].record.earlierLooks;

  test('are noted before they are scored, and a second look under the same name is counted', async () => {
    const tasks = await makeTasks(8);
    const noted = [];
    const first = await run({ tasks, protocol, methods: [yielding('one')], model: noisy() });
    const out = first.folder;
    const model = scriptedModel(() => void noted.push(allLooks(out)));
    const again = (note) => run({ tasks, protocol, methods: [yielding(note)], model, out });
    expect([looksOf(first), looksOf(await again('one')), noted]).toEqual([undefined, undefined, []]);
    expect([looksOf(await again('two')), noted]).toEqual([1, [2]]);
    expect([looksOf(await again('three')), looksOf(await again('one'))]).toEqual([2, 2]);
  });
});

function allLooks(folder) {
  return filesIn(join(folder, 'looks')).flatMap((path) => JSON.parse(readFileSync(path, 'utf8')).looks)
    .length;
}
