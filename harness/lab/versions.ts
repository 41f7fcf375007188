import type { Library } from '../library/library.ts';
import { memo } from '../memo.ts';
import { byCodeUnit } from '../order.ts';
import type { LineageRecord, VersionRecord } from '../store/records.ts';
import type { TaskRef } from '../task.ts';
import type { Verdict } from './lab.ts';

/** Where in a method something happened: the step, and the labels of the forks that lead there. */
export interface Position {
  step: number;
  path: readonly string[];
}

/** Order that does not depend on which parallel branch finished first. */
export function byPosition(a: Position, b: Position): number {
  return a.step - b.step || byCodeUnit(a.path.join('\0'), b.path.join('\0'));
}

interface Node extends Position {
  verdict?: Verdict;
  /** The tasks of its first validation. Under `lifelong`, later ones cover more. */
  validatedOn?: readonly string[];
  /** How many tasks its latest finished validation had. */
  finishedOn?: number;
  /** It won on validation, but not beyond luck on fresh repeats. */
  unconfirmed?: boolean;
}

function verdictOf({ verdict, unconfirmed }: Node): VersionRecord['verdict'] {
  if (verdict?.accepted) return 'accepted';
  return unconfirmed ? 'inconclusive' : 'rejected';
}

/** Every version that a method validated, judged or yielded. Equal content made twice is two versions. */
export class VersionGraph {
  readonly #nodes = new Map<Library, Node>();
  /** Trial keys by library hash, then task id. */
  readonly #validations = new Map<string, Map<string, string>>();
  readonly #deployed: { step: number; library: Library }[] = [];

  constructor(private readonly root: Library) {
    this.deployed(root, 0);
  }

  get libraries(): Iterable<Library> {
    return this.#nodes.keys();
  }

  seen(library: Library, position: Position): Node {
    return memo(this.#nodes, library, (): Node => ({ ...position }));
  }

  validating(library: Library, position: Position, tasks: readonly TaskRef[]): Node {
    const node = this.seen(library, position);
    if (tasks.length > 0) node.validatedOn ??= tasks.map(({ id }) => id);
    return node;
  }

  validated(library: Library, task: string, trial: string): void {
    memo(this.#validations, library.hash, () => new Map<string, string>()).set(task, trial);
  }

  judged(library: Library, position: Position, verdict: Verdict): void {
    const node = this.seen(library, position);
    node.verdict = { ...node.verdict, ...verdict };
  }

  deployed(library: Library, step: number): void {
    this.judged(library, { step, path: [] }, { accepted: true });
    if (this.#deployed.at(-1)?.step === step) this.#deployed.pop();
    if (this.#deployed.at(-1)?.library !== library) this.#deployed.push({ step, library });
  }

  toRecords(): Pick<LineageRecord, 'versions' | 'deployed'> {
    const ordered = [...this.#nodes].sort(([, a], [, b]) => byPosition(a, b));
    const ids = new Map(ordered.map(([library], index) => [library, index + 1]));
    const keysOf = (library: Library | undefined, tasks: readonly string[] = []): string[] =>
      tasks.flatMap((task) => (library && this.#validations.get(library.hash)?.get(task)) ?? []);
    const versions = ordered.map(([library, node], index): VersionRecord => {
      let parent = library === this.root ? undefined : library.parent;
      while (parent && !ids.has(parent)) parent = parent.parent;
      const validation = keysOf(library, node.validatedOn);
      const unrun = (node.validatedOn?.length ?? 0) - validation.length;
      return {
        id: index + 1,
        parent: (parent && ids.get(parent)) ?? null,
        library: library.hash,
        step: node.step,
        role: node.verdict?.role ?? node.path.at(-1) ?? 'trunk',
        verdict: library === this.root ? 'initial' : verdictOf(node),
        validation,
        ...(unrun > 0 && { unrun }),
        parentValidation: keysOf(parent, node.validatedOn),
        note: node.verdict?.note ?? '',
      };
    });
    const deployed = this.#deployed.map(({ step, library }) => ({
      step,
      version: ids.get(library) as number,
    }));
    return { versions, deployed };
  }
}
