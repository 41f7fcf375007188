import type { Batch, BatchPlan } from '../lab/lab.ts';
import type { Group } from '../store/records.ts';
import type { Mode, Task } from '../task.ts';

/** A group with its tasks in hand. */
export type TaskGroup = { name: string } & Record<Exclude<keyof Group, 'name'>, readonly Task[]>;

export interface Plan {
  groups: TaskGroup[];
  /** The name of the split, which every result carries. */
  split?: string;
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
}

/** Feeds the lab and scores what is yielded. No method knows which one it runs under. */
export interface Protocol {
  readonly name: string;
  /** Divides the tasks among libraries that evolve apart. */
  plan(tasks: readonly Task[]): Plan;
  feed(group: TaskGroup, context: FeedContext): Feed;
}
