// Stage 8, second part: one proposal for each edit site, then one patch from all of them.
import { type Lab, type Library, type Patch, type TextEdit, type Trial, Type } from '../../harness/index.ts';
import { describeEdit, isOneText, rarely, smallEdits } from '../pieces/edits.ts';
import { fit } from '../pieces/fit.ts';
import { howSkillsWork, WHAT_A_RULE_IS } from '../pieces/prompts.ts';
import { reflect } from '../pieces/reflect.ts';
import { block, fitLibrary, fitTrials } from '../pieces/render.ts';
import { type EditSite, fitAction } from './trace.ts';

export interface SiteProposal {
  site: EditSite;
  edits: TextEdit[];
  rationale: string;
}

export interface Revision {
  patch: Patch;
  /** Action ids. */
  selected: number[];
  rejected: { action_id: number; reason: string }[];
}

const MOST_RULES = 4;
const PASSES_SHOWN = 4;
const Rejections = Type.Array(
  Type.Object({ action_id: Type.Integer(), reason: Type.String({ default: '' }) }),
  { default: [] },
);

const PROPOSE = `The action below goes with the agent's failures. Propose the smallest edits, at the site that is given if there is one, that would make it act rightly in any task of this kind. Take account of what earlier loops changed. If the action is harmless, propose nothing.`;
const CONSOLIDATE = `Below are separate proposals for changing the library, and some attempts that pass with it as it is. Judge each proposal by the strength of its evidence and of its link to the text; by whether it repeats, contradicts or overreaches what the library says; and by the risk to the attempts that pass.`;

/** The lines themselves, since the files are shown without numbers. */
function renderSite(library: Library, { locations, rationale }: EditSite): string {
  const passages = locations.map(({ path, from, to }) =>
    block(
      'passage',
      (library.text(path) ?? '')
        .split('\n')
        .slice(from - 1, to)
        .join('\n'),
      { path },
    ),
  );
  return block('site', [...passages, rationale].join('\n'));
}

export async function proposeAt(
  lab: Lab,
  library: Library,
  site: EditSite,
  history: string,
): Promise<SiteProposal> {
  const { action, locations } = site;
  const trials = [...new Map(action.occurrences.map(({ trial }) => [trial.task.id, trial])).values()];
  const { edits, reason } = await reflect(lab, library, {
    system: `${howSkillsWork(lab)}\n\n${PROPOSE}`,
    known: [
      fitLibrary(
        lab,
        library,
        locations.map(({ path }) => path),
      ),
      history && block('earlier-loops', history),
    ],
    evidence: [fitAction(action), locations.length > 0 && renderSite(library, site)],
    trials,
    passed: false,
    most: MOST_RULES,
    sampling: { temperature: 0 },
  });
  return { site, edits, rationale: reason };
}

/** One passing run for each proposal in turn, each of another task. */
function passesAtRisk(proposals: readonly SiteProposal[]): Trial[] {
  const byTask = new Map<string, Trial>();
  for (let place = 0; place < PASSES_SHOWN; place++) {
    const { passes } = (proposals[place % proposals.length] as SiteProposal).site.action;
    const trial = passes.find(({ task }) => !byTask.has(task.id));
    if (trial) byTask.set(trial.task.id, trial);
  }
  return [...byTask.values()];
}

export async function consolidate(
  lab: Lab,
  library: Library,
  proposals: readonly SiteProposal[],
): Promise<Revision> {
  const nothing = { patch: [], selected: [], rejected: [] };
  if (proposals.length === 0) return nothing;
  const shown = proposals.map(({ site: { action }, edits, rationale }) => {
    const { id, name, score, failing, passing } = action;
    const evidence = {
      action_id: id,
      action: name,
      suspiciousness: score.toFixed(2),
      failing: failing.toFixed(1),
      passing: passing.toFixed(1),
    };
    return block(
      'patch',
      [rationale, ...edits.map((edit) => `- ${describeEdit(edit, !isOneText(lab, library))}`)].join('\n'),
      evidence,
    );
  });
  const ids = proposals.map(({ site }) => site.action.id);
  const edits = proposals.flatMap((proposal) => proposal.edits);
  const answer = await lab.askForEdits(library, {
    system: `${howSkillsWork(lab)}\n\n${CONSOLIDATE}`,
    prompt: fit(
      fitLibrary(
        lab,
        library,
        edits.map(({ path }) => path),
      ),
      fitTrials(passesAtRisk(proposals), { steps: 12, outputLength: 400, messageLength: 1000 }),
      shown.join('\n'),
      `Take up the sound proposals, and write them as one patch, with one rule for each different kind of task that they cover. Join rules that say the same thing. Where rules contradict each other, keep the one with more evidence. ${WHAT_A_RULE_IS}`,
    ),
    reply: Type.Object({
      selected: Type.Array(Type.Integer(), {
        maxItems: ids.length,
        description: 'The action ids of the proposals that you take up',
      }),
      ...smallEdits(lab, library, edits.length),
      rejected: rarely(Rejections, 'The proposals that you leave out'),
    }),
    temperature: 0,
    maxOutputTokens: 16_384,
  });
  if (!answer) return nothing;
  const { rejected } = answer.reply;
  // A wrong number among the ids says nothing against the patch.
  const selected = answer.reply.selected.filter((id) => ids.includes(id));
  // Proposals that are taken up and not written again stand as they are.
  const asProposed = proposals.flatMap((proposal) =>
    selected.includes(proposal.site.action.id) ? proposal.edits : [],
  );
  return {
    patch: answer.edits.length > 0 && answer.reply.selected.length > 0 ? answer.edits : asProposed,
    selected,
    rejected,
  };
}
