import type { Library } from './library/library.ts';
import type { ModelReply, ModelRequest } from './models/model.ts';
import type { Sandbox } from './sandbox.ts';
import type { Mode, Task } from './task.ts';
import type { TrajectoryLog } from './trial/trajectory.ts';

/** Where the harness puts the agent's copy of the library. */
export const SKILLS_FOLDER = '/skills';

export interface AgentContext {
  readonly task: Task;
  readonly mode: Mode;
  /** The task's instruction, after the method's prefix if there is one. */
  readonly prompt: string;
  readonly library: Library;
  readonly sandbox: Sandbox;
  /** A metered call, seeded by the trial's draw. */
  generate(request: Omit<ModelRequest, 'seed'>): Promise<ModelReply>;
  /** Fires when the agent's time is up, or the run is abandoned. */
  readonly signal: AbortSignal;
  readonly log: TrajectoryLog;
}

/** Why the agent stopped. Its work is graded in every case. */
export type AgentEnding = 'finished' | 'timeout' | 'turn_limit' | 'context_full' | 'output_limit';

export interface Agent {
  readonly name: string;
  readonly version: string;
  /** Its prompts and settings: with the name and version, part of every trial's key. */
  readonly settings: Readonly<Record<string, unknown>>;
  readonly usesModel: boolean;
  /** Throws an InputError if it cannot attempt this task. */
  check?(task: Task): void;
  run(context: AgentContext): Promise<AgentEnding>;
}
