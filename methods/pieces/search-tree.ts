import { type Lab, type Library, type Metric, scoreOf, type Validation } from '../../harness/index.ts';

/** A version that may be grown from, as a selector sees it. */
export interface SearchNode extends Pick<Validation, 'solved' | 'failed'> {
  library: Library;
  /** By the tree's metric. */
  score: number;
  /** Its evaluated children, rejected ones included. */
  expansions: number;
}

/** The versions that a branching search has accepted, and how often each has been tried as a parent. */
export class SearchTree {
  readonly #expansions = new Map<Library, number>();
  /** The root and every accepted version, oldest first. */
  readonly accepted: Library[];
  totalExpansions = 0;

  constructor(
    root: Library,
    private readonly metric?: Metric,
  ) {
    this.accepted = [root];
  }

  /** The strict gate against the child's own parent. A child that changes nothing is no node. */
  async gate(lab: Lab, child: Library, parent: Library, role: string): Promise<boolean> {
    if (child === parent) return false;
    const accepted = await lab.beats(child, parent, this.metric);
    lab.record(child, { accepted, role });
    this.#expansions.set(parent, (this.#expansions.get(parent) ?? 0) + 1);
    this.totalExpansions++;
    return accepted;
  }

  /** With their results on today's validation tasks, which under `lifelong` are more than when they were made. */
  nodes(lab: Lab): Promise<SearchNode[]> {
    return Promise.all(
      this.accepted.map(async (library) => {
        const validation = await lab.validate(library);
        const { solved, failed } = validation;
        const score = scoreOf(validation, this.metric);
        return { library, score, solved, failed, expansions: this.#expansions.get(library) ?? 0 };
      }),
    );
  }
}
