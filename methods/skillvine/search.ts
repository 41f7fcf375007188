// SkillVine's Algorithm 1 (arXiv 2609.32731), apart from how edits are proposed.
import { type Batch, type Lab, type Library, type Static, type TextEdit, Type } from '../../harness/index.ts';
import { bestOf } from '../pieces/best.ts';
import { applyEdits } from '../pieces/edits.ts';
import { metricOption } from '../pieces/metric.ts';
import { type SearchNode, SearchTree } from '../pieces/search-tree.ts';
import { rankParents } from './selector.ts';

export const SearchOptions = Type.Object({
  branches: Type.Integer({
    minimum: 0,
    default: 2,
    description: 'k: branch slots; the larger half are discovery slots',
  }),
  interval: Type.Integer({ minimum: 1, default: 1, description: 'Steps from one branching to the next' }),
  exploration: Type.Number({ minimum: 0, default: 0.08, description: 'λexp, for discovery slots' }),
  complementarity: Type.Number({ minimum: 0, default: 0.5, description: 'λcomp, for discovery slots' }),
  beta: Type.Number({ minimum: 0, default: 1.6, description: 'β: the weight of tasks that a parent loses' }),
  selector: Type.Boolean({ default: true, description: 'If false, parents are drawn at random' }),
  agbu: Type.Boolean({
    default: true,
    description: 'After a rejected trunk update, branches apply their edits one at a time',
  }),
  ...metricOption,
});
type Options = Static<typeof SearchOptions>;

/** Rolls `parent` out on the batch, in the given fork, and returns edits to it. */
export type Proposer = (lab: Lab, parent: Library, batch: Batch) => Promise<TextEdit[]>;

interface Slot {
  role: 'discovery' | 'refinement';
  lab: Lab;
  /** Its latest accepted version, if the previous step accepted any. */
  carried: Library | undefined;
}

/** Yields the best version so far after each batch. */
export async function* branchingSearch(
  lab: Lab,
  batches: AsyncIterable<Batch>,
  propose: Proposer,
  options: Options,
): AsyncIterable<Library> {
  const tree = new SearchTree(lab.root, options.metric);
  const slots = [
    ...slotsOf(lab, 'refinement', Math.floor(options.branches / 2)),
    ...slotsOf(lab, 'discovery', Math.ceil(options.branches / 2)),
  ];
  let head = lab.root;
  let best = lab.root;

  for await (const batch of batches) {
    const child = applyEdits(lab, head, await propose(lab, head, batch));
    const trunkAccepted = await tree.gate(lab, child, head, 'trunk');
    const oneAtATime = options.agbu && child !== head && !trunkAccepted;

    // The trunk's new child joins the tree only below, so it cannot be a parent in this step.
    const active = (batch.step - 1) % options.interval === 0 ? slots : [];
    const parents = await chooseParents(lab, tree, head, active, options);
    const grown = await Promise.all(
      active.map(async (slot, index) => {
        const accepted = [parents[index] as Library];
        const edits = await propose(slot.lab, accepted[0] as Library, batch);
        for (const update of oneAtATime ? edits.map((edit) => [edit]) : [edits]) {
          const parent = accepted.at(-1) as Library;
          const next = applyEdits(slot.lab, parent, update);
          if (await tree.gate(slot.lab, next, parent, options.selector ? slot.role : 'branch'))
            accepted.push(next);
        }
        slot.carried = accepted.slice(1).at(-1);
        return accepted.slice(1);
      }),
    );

    const fresh = [...(trunkAccepted ? [child] : []), ...grown.flat()];
    tree.accepted.push(...fresh);
    if (trunkAccepted) head = child;
    best = await bestOf(lab, [best, ...fresh], options.metric);
    yield best;
  }
}

function slotsOf(lab: Lab, role: Slot['role'], count: number): Slot[] {
  return Array.from({ length: count }, (_, index) => ({
    role,
    lab: lab.fork(`${role}-${index + 1}`),
    carried: undefined,
  }));
}

/** A slot that is not carrying on takes the next parent in the ranking for its role. */
async function chooseParents(
  lab: Lab,
  tree: SearchTree,
  head: Library,
  slots: readonly Slot[],
  options: Options,
): Promise<Library[]> {
  const free = slots.filter((slot) => !slot.carried);
  if (!options.selector || free.length === 0)
    return slots.map((slot) => slot.carried ?? slot.lab.fork('parent').random.pick(tree.accepted));
  const nodes = await tree.nodes(lab);
  const headNode = nodes.find((node) => node.library === head) as SearchNode;
  return slots.map((slot) => {
    if (slot.carried) return slot.carried;
    const weights = slot.role === 'discovery' ? options : { exploration: 0, complementarity: 0, beta: 0 };
    const ranking = rankParents(nodes, headNode, tree.totalExpansions, weights);
    const place = free.filter(({ role }) => role === slot.role).indexOf(slot);
    return (ranking[place % ranking.length] as SearchNode).library;
  });
}
