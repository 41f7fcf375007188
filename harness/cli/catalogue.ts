import { builtin } from '../../adapters/agents/builtin.ts';
import { nop } from '../../adapters/agents/nop.ts';
import { oracle } from '../../adapters/agents/oracle.ts';
import type { Agent } from '../agent.ts';
import { lifelong } from '../protocols/lifelong.ts';
import type { Protocol } from '../protocols/protocol.ts';
import type { BenchmarkSource } from '../task.ts';
import type { Settings } from './settings.ts';

/** Each is loaded when it is asked for, so that a run does not wait for libraries that it will not use. */
export const BENCHMARKS: Readonly<Record<string, () => Promise<BenchmarkSource>>> = {
  starter: async () => (await import('../../adapters/benchmarks/starter.ts')).starter,
  harbor: async () => (await import('../../adapters/benchmarks/harbor/folder.ts')).harbor,
  skillflow: async () => (await import('../../adapters/benchmarks/skillflow.ts')).skillflow,
};

export const PROTOCOLS: Readonly<Record<string, { summary: string; make(settings: Settings): Protocol }>> = {
  lifelong: {
    summary: 'Each task of a family is scored with what the tasks before it taught',
    make: () => lifelong,
  },
};

export const AGENTS: Readonly<Record<string, { summary: string; make(settings: Settings): Agent }>> = {
  builtin: {
    summary: 'The model with one tool, bash',
    make: (settings) =>
      builtin({
        toolMode: settings['tool-mode'],
        maxTurns: settings['max-turns'],
        commandTimeoutSec: settings['command-timeout'],
      }),
  },
  oracle: { summary: "Runs the task's own solution", make: () => oracle },
  nop: { summary: 'Does nothing', make: () => nop },
};
