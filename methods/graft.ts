import {
  Analyst,
  branchingSearch,
  defineMethod,
  type Method,
  type Proposer,
  proposeAt,
  SearchOptions,
  Type,
  traceSite,
} from './public.ts';

const Options = Type.Object({
  ...SearchOptions.properties,
  epochs: Type.Integer({ minimum: 1, default: 4, description: 'Passes over the training tasks' }),
  batchSize: Type.Integer({ minimum: 1, default: 40, description: 'Tasks in a step' }),
  runs: Type.Integer({ minimum: 1, default: 1, description: 'Runs of each task in a step' }),
  suspects: Type.Integer({ minimum: 1, default: 10, description: 'Suspicious actions traced in a step' }),
  window: Type.Integer({ minimum: 0, default: 3, description: 'Actions on each side that the judge sees' }),
  maxEdits: Type.Integer({ minimum: 1, default: 4, description: 'Edits in a step' }),
});

/** Ours, from no paper. It uses only what the package exports. */
export const graft: Method = defineMethod({
  name: 'graft',
  revision: '0.4.0',
  summary: "SkillVine's branching search, with SkillMorph's localisation proposing the edits",
  options: Options,
  evolve(lab, options) {
    const propose: Proposer = async (fork, parent, batch) => {
      // A branch changes its parent from step to step, so no counts are carried over.
      const analyst = new Analyst(options);
      const actions = await analyst.suspiciousActions(fork, await fork.rollout(parent, batch, options.runs));
      const proposals = await Promise.all(
        actions.map(async (action) => {
          const site = await traceSite(fork, parent, action);
          return site ? (await proposeAt(fork, parent, site, '')).edits : [];
        }),
      );
      // Most suspicious first. Two actions often lead to one edit.
      const edits = new Map(proposals.flat().map((edit) => [JSON.stringify(edit), edit]));
      return [...edits.values()].slice(0, options.maxEdits);
    };
    return branchingSearch(lab, lab.batches(options), propose, options);
  },
});
