import type { TObject } from 'typebox';
import type { FileTree } from './files/tree.ts';
import type { Library } from './library/library.ts';
import type { Environment, ExecOptions, Sandbox } from './sandbox.ts';

/** All that a method may know of a task without running it. */
export interface TaskRef {
  /** `family/name`: some names occur in two families. */
  readonly id: string;
  readonly family: string;
  readonly name: string;
}

/** Some tasks give hints in training that a scored attempt must not get. */
export type Mode = 'training' | 'evaluation';

export interface Grade {
  /** Any finite number; 1 or more passes. */
  reward: number;
  /** Partial credit from 0 to 1, where the grader has a finer measure than its reward. */
  soft?: number | undefined;
  /** Why it failed, in the verifier's words. */
  feedback: string;
  failedTests: string[];
  output: string;
}

export const PASS_THRESHOLD = 1;

export interface Grader {
  /** Covers everything that can change a grade. */
  readonly hash: string;
  /** Throws an InfrastructureError if it produced no reward. */
  grade(sandbox: Sandbox, signal?: AbortSignal): Promise<Grade>;
}

export interface Task extends TaskRef {
  /** Covers the instruction, the files and the solution. */
  readonly hash: string;
  readonly instruction: string;
  readonly environment: Environment;
  readonly agent: {
    timeoutSec: number;
    user?: string | undefined;
    /** Pieces of command lines: matching processes stay up for the verifier. */
    keepProcesses: readonly string[];
    /** Where the image may hold skills of its own, beyond the folders that agents are known to read. */
    bundledSkills?: string | undefined;
  };
  readonly grader: Grader;
  /** For the oracle agent: `command` runs once `files` are in /solution. */
  readonly solution?: { files: FileTree; command: string; env: ExecOptions['env'] } | undefined;
}

/** A task before it is read, so that one which is not selected costs nothing and is never refused. */
export interface TaskEntry {
  readonly family: string;
  readonly name: string;
  load(): Promise<Omit<Task, keyof TaskRef>>;
}

export interface Benchmark {
  /** As shown in tables. It holds no path. */
  readonly name: string;
  readonly revision?: string | undefined;
  readonly protocol: string;
  /** A family's tasks in the order in which the lifelong protocol runs them. */
  readonly entries: readonly TaskEntry[];
  /** Where evolution starts unless the user gives a library. */
  readonly library?: Library | undefined;
}

export interface BenchmarkRequest<Options> {
  /** What followed the colon in `--benchmark NAME:PATH`. */
  path: string | undefined;
  options: Options;
  /** The families that were asked for, if not all: nothing else need be downloaded. */
  families: readonly string[] | undefined;
  /** The host's variables that the user lets tasks read. */
  hostEnv: Readonly<Record<string, string>>;
  notify(message: string): void;
}

export interface BenchmarkSource<Options = never> {
  readonly summary: string;
  readonly options: TObject;
  open(request: BenchmarkRequest<Options>): Promise<Benchmark>;
}
