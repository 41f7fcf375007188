import { defineMethod, type Method, Type, variantOf } from '../../harness/index.ts';
import { rollOutAndPropose, updaterOptions } from '../pieces/propose.ts';
import { EditSchedule } from '../pieces/schedule.ts';
import { branchingSearch, type Proposer, SearchOptions } from './search.ts';

export const skillvine: Method = defineMethod({
  name: 'skillvine',
  revision: '0.4.0',
  summary: 'SkillVine: a trunk, with discovery and refinement branches beside it',
  options: Type.Object({ ...SearchOptions.properties, ...updaterOptions }),
  evolve(lab, options) {
    const schedule = new EditSchedule(options);
    let budget = 0;
    const propose: Proposer = async (fork, parent, batch) => {
      // The trunk goes first in each step, and sets the budget for the branches too.
      if (fork === lab) budget = schedule.budget(batch);
      const { edits } = await rollOutAndPropose(fork, parent, batch, { ...options, budget });
      schedule.advanceIf(fork === lab && edits.length > 0);
      return edits;
    };
    return branchingSearch(lab, lab.batches(options), propose, options);
  },
});

const neither = { selector: false, agbu: false };

export const random: Method = variantOf(
  skillvine,
  'random',
  "SkillVine's baseline: as many branches, from random parents",
  neither,
);

export const skillvineAblations: readonly Method[] = [
  variantOf(skillvine, 'skillvine-no-selector', 'Ablation: random parents', { selector: false }),
  variantOf(skillvine, 'skillvine-no-agbu', 'Ablation: branches always apply their edits together', {
    agbu: false,
  }),
  variantOf(
    skillvine,
    'skillvine-no-selector-agbu',
    'Ablation: both of those, which is the same as random',
    neither,
  ),
  variantOf(skillvine, 'skillvine-no-comp', 'Ablation: no complementarity in the selector', {
    complementarity: 0,
  }),
];
