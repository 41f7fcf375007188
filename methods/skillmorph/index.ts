import { defineMethod, diffLibraries, type Method, Type, truncate, variantOf } from '../../harness/index.ts';
import { block } from '../pieces/render.ts';
import { Analyst, type SuspiciousAction } from './analyse.ts';
import { consolidate, proposeAt, type Revision, type SiteProposal } from './revise.ts';
import { type HistoryAdjustment, yulesQ } from './suspicion.ts';
import { traceSite, wholeLibrary } from './trace.ts';

const Options = Type.Object({
  loops: Type.Integer({ minimum: 1, default: 3, description: 'Revisions' }),
  runs: Type.Integer({ minimum: 1, default: 3, description: 'm: runs of each task in a loop' }),
  suspects: Type.Integer({ minimum: 1, default: 10, description: 'k: suspicious actions kept' }),
  window: Type.Integer({
    minimum: 0,
    default: 3,
    description: 'h: actions on each side that the judge sees',
  }),
  localization: Type.Boolean({ default: true, description: 'Trace each action to lines of the library' }),
  history: Type.Boolean({
    default: true,
    description: 'Adjust counts by their change since the previous loop',
  }),
});

/** SkillMorph (arXiv 2610.11858). Its history equations are a reconstruction, so another can be given. */
export function skillmorphWith(adjust: HistoryAdjustment): Method {
  return defineMethod({
    name: 'skillmorph',
    revision: '0.4.0',
    summary: 'SkillMorph: finds suspicious actions, traces them to lines of the library, and revises those',
    options: Options,
    async *evolve(lab, options) {
      const analyst = new Analyst({ ...options, history: options.history ? adjust : undefined });
      const revisions: string[] = [];
      let head = lab.root;
      for await (const batch of lab.batches({ steps: options.loops })) {
        const actions = await analyst.suspiciousActions(lab, await lab.rollout(head, batch, options.runs));
        const proposals = await Promise.all(
          actions.map(async (action) => {
            const site = options.localization ? await traceSite(lab, head, action) : wholeLibrary(action);
            return site && proposeAt(lab, head, site, revisions.slice(-3).join('\n'));
          }),
        );
        const revision = await consolidate(
          lab,
          head,
          proposals.flatMap((proposal) => (proposal?.edits.length ? proposal : [])),
        );
        lab.note(
          'localization',
          actions.map((action, index) => chainOf(action, proposals[index], revision)),
        );
        const child = lab.apply(head, revision.patch);
        if (child !== head)
          revisions.push(block('loop', truncate(diffLibraries(head, child), 6000), { number: batch.step }));
        head = child;
        yield head;
      }
    },
  });
}

/** Why a line changed, or did not: from the action to the verdict on its proposal. */
function chainOf(
  action: SuspiciousAction,
  proposal: SiteProposal | undefined,
  { selected, rejected }: Revision,
): object {
  const { id, name, score, failing, passing, occurrences } = action;
  return {
    action: { id, name, score, failing, passing },
    tasks: [...new Set(occurrences.map(({ trial }) => trial.task.id))].sort(),
    filesRead: proposal?.site.filesRead ?? [],
    locations: proposal?.site.locations ?? [],
    edits: proposal?.edits ?? [],
    rationale: [proposal?.site.rationale, proposal?.rationale].filter(Boolean).join(' '),
    selected: selected.includes(id),
    rejection: rejected.find((each) => each.action_id === id)?.reason ?? null,
  };
}

export const skillmorph: Method = skillmorphWith(yulesQ);

export const skillmorphAblations: readonly Method[] = [
  variantOf(skillmorph, 'skillmorph-single-run', 'Ablation: one run of each task in a loop', { runs: 1 }),
  variantOf(skillmorph, 'skillmorph-no-localization', 'Ablation: the reviser gets the whole library', {
    localization: false,
  }),
  variantOf(skillmorph, 'skillmorph-no-history', "Ablation: each loop's counts stand alone", {
    history: false,
  }),
];
