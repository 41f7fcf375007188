// Stage 8, second part: one proposal for each edit site, then one patch from all of them.
import { type Lab, type Library, type Patch, type TextEdit, Type } from '../../harness/index.ts';
import {
  HOW_TO_EDIT,
  HOW_TO_WRITE_SKILLS,
  ProposedEdits,
  patchOf,
  renderEdits,
  toEdits,
  wholeFiles,
} from '../pieces/edits.ts';
import { block, renderLibrary } from '../pieces/render.ts';
import { type EditSite, renderAction } from './trace.ts';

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

const Proposed = Type.Object({ rationale: Type.String({ default: '' }), edits: ProposedEdits });
const Consolidated = Type.Object({
  selected: Type.Array(Type.Integer(), { description: 'The action ids of the proposals that you take up' }),
  rejected: Type.Array(Type.Object({ action_id: Type.Integer(), reason: Type.String({ default: '' }) }), {
    default: [],
  }),
  ...wholeFiles,
});

const PROPOSE = `An agent works with a library of skills, and the action below goes with its failures. Propose the smallest edits, at the site that is given if there is one, that would make it act rightly in any task of this kind. Take account of what earlier loops changed. If the action is harmless, propose nothing.\n\n${HOW_TO_EDIT}`;
const CONSOLIDATE = `Below are separate proposals for changing a library of skills. Judge each by the strength of its evidence and of its link to the text; by whether it repeats, contradicts or overreaches what the library says; and by the risk to the runs that succeed with that text. Take up the sound ones, reject the others with a reason, and write out each file that changes.\n\n${HOW_TO_WRITE_SKILLS}`;

function renderFiles(library: Library, paths: readonly string[]): string {
  return [...new Set(paths)].map((path) => block('file', library.text(path) ?? '', { path })).join('\n');
}

export async function proposeAt(
  lab: Lab,
  library: Library,
  site: EditSite,
  history: string,
): Promise<SiteProposal> {
  const { action, locations, rationale } = site;
  const where = locations.map(({ path, from, to }) => `${path}, lines ${from} to ${to}`);
  const parts = [
    locations.length > 0
      ? renderFiles(
          library,
          locations.map(({ path }) => path),
        )
      : renderLibrary(library),
    history && block('earlier-loops', history),
    renderAction(action),
    locations.length > 0 && block('site', [...where, rationale].join('\n')),
  ];
  const reply = await lab.ask({
    system: PROPOSE,
    prompt: parts.filter(Boolean).join('\n\n'),
    reply: Proposed,
    temperature: 0,
  });
  return { site, edits: toEdits(reply?.edits ?? [], library), rationale: reply?.rationale ?? '' };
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
    return block('patch', `${rationale}\n${renderEdits(edits)}`, evidence);
  });
  const touched = proposals
    .flatMap(({ edits }) => edits.map(({ path }) => path))
    .filter((path) => library.files.has(path));
  const prompt = [renderLibrary(library), renderFiles(library, touched)].map((files) =>
    [files, ...shown].join('\n\n'),
  );
  const reply = await lab.ask({
    system: CONSOLIDATE,
    prompt,
    reply: Consolidated,
    temperature: 0,
    maxOutputTokens: 16_384,
  });
  if (!reply) return nothing;
  return {
    patch: reply.selected.length > 0 ? patchOf(reply) : [],
    selected: reply.selected,
    rejected: reply.rejected,
  };
}
