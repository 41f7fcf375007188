import { expect, test } from 'vitest';
import { Library } from '../../harness/index.ts';
import { linear } from '../../methods/linear.ts';
import { skillmorph } from '../../methods/skillmorph/index.ts';
import { scriptedModel } from '../support/experiment.ts';
import { skillFile } from '../support/files.ts';
import { PATH, runOn } from '../support/landscape.ts';

const [KNOWN, NEW, OTHER] = ['If one, then [A].', 'If two, then [B].', 'If three, then [C].'];
const library = Library.of({ [PATH]: skillFile('skill', `- ${KNOWN}`) });
const METHODS = [
  ['linear', [linear, { epochs: 1 }]],
  ['skillmorph', [skillmorph, { loops: 1 }]],
];

/** Its reflections give `withLibrary` if they are shown the library, and a new rule if not. */
async function evolve(method, withLibrary, changes = {}) {
  const reflections = [];
  const optimizer = scriptedModel(({ system, prompt }) => {
    if (system.includes('into transitions'))
      return { json: { transitions: [{ action: 'reply', source_steps: [1] }] } };
    if (!prompt.includes('Write them down')) return { json: { assignments: [], selected: [1] } };
    reflections.push(prompt);
    return { json: { rules: prompt.includes(KNOWN) ? withLibrary : [NEW] } };
  });
  const { final } = await runOn(
    { A: 1, AB: 2, AC: 2, ABC: 3 },
    { methods: [method], library, optimizer, ...changes },
  );
  return [final(method[0].name), reflections.map((prompt) => prompt.includes(KNOWN))];
}

test.each(METHODS)(
  '%s asks again without the library if half of a reply only copies it',
  async (_, method) => {
    expect(await evolve(method, [KNOWN])).toEqual(['AB', [true, false]]);
    expect(await evolve(method, [KNOWN, OTHER])).toEqual(['ABC', [true, false]]);
  },
);

test.each(METHODS)('%s asks once if the reply is new, or empty', async (_, method) => {
  expect(await evolve(method, [OTHER])).toEqual(['AC', [true]]);
  expect(await evolve(method, [])).toEqual(['A', [true]]);
});

test('attempts that passed are expected to repeat the library', async () => {
  expect(await evolve([linear, { epochs: 1 }], [KNOWN], { trains: () => true })).toEqual(['A', [true]]);
});
