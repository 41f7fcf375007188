import type { SearchNode } from '../pieces/search-tree.ts';

export interface Weights {
  /** λexp */
  exploration: number;
  /** λcomp */
  complementarity: number;
  beta: number;
}

const shareOf = (tasks: ReadonlySet<string>, test: (task: string) => boolean): number =>
  tasks.size === 0 ? 0 : [...tasks].filter(test).length / tasks.size;

/** C(v): the share of the head's failures that `node` solves, less β times the share of its successes that it loses. */
export function complementarity(node: SearchNode, head: SearchNode, beta: number): number {
  return (
    shareOf(head.failed, (task) => node.solved.has(task)) -
    beta * shareOf(head.solved, (task) => !node.solved.has(task))
  );
}

export function selectorScore(
  node: SearchNode,
  head: SearchNode,
  totalExpansions: number,
  weights: Weights,
): number {
  const novelty = Math.sqrt(Math.log(totalExpansions + 1) / (node.expansions + 1));
  return (
    node.score +
    weights.exploration * novelty +
    weights.complementarity * complementarity(node, head, weights.beta)
  );
}

/** Best first; of equals, the oldest. */
export function rankParents(
  nodes: readonly SearchNode[],
  head: SearchNode,
  totalExpansions: number,
  weights: Weights,
): SearchNode[] {
  const scored = nodes.map((node) => ({ node, score: selectorScore(node, head, totalExpansions, weights) }));
  return scored.sort((a, b) => b.score - a.score).map(({ node }) => node);
}
