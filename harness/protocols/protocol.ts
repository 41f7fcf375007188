import type { Batch, BatchPlan } from '../lab/lab.ts';
import type { Group } from '../store/records.ts';
import { FEW_VALIDATION_TASKS, type Mode, type Task } from '../task.ts';
import { plural } from '../text.ts';

/** A group with its tasks in hand. */
export type TaskGroup = { name: string } & Record<Exclude<keyof Group, 'name'>, readonly Task[]>;

export interface Plan {
  groups: TaskGroup[];
  /** The name of the split, which every result carries. */
  split?: string;
}

/** What a user should know of a split before paying for it. */
export function cautionsFor({ groups, split }: Plan): string[] {
  const fewest = Math.min(...groups.map(({ validation }) => validation.length));
  if (split === undefined || fewest >= FEW_VALIDATION_TASKS) return [];
  return [
    `Validation has only ${plural(fewest, 'task')}, so a method's gate will miss partial gains and accept luck; see the options metric and confirmRepeats.`,
  ];
}

/** What a protocol gives one method's lab. */
export interface Feed {
  /** The mode of the rollouts that a method asks for. */
  readonly mode: Mode;
  batches(plan: BatchPlan): AsyncIterable<Batch>;
  training(): readonly Task[];
  validation(): readonly Task[];
  /** Scores what is left to score, once the method has ended. */
  finish(): Promise<void>;
}

export interface FeedContext {
  seed: number;
  /** Runs a task's scored attempts with what the method has yielded by now. */
  score(task: Task, draw: string, step: number): Promise<void>;
  /** Puts on record that held-out tasks are about to be scored. */
  unseal(): Promise<void>;
}

/** Feeds the lab and scores what is yielded. No method knows which one it runs under. */
export interface Protocol {
  readonly name: string;
  /** Divides the tasks among libraries that evolve apart. */
  plan(tasks: readonly Task[]): Plan;
  feed(group: TaskGroup, context: FeedContext): Feed;
}
