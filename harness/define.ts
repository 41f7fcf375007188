// These return what they are given. They are there so that an editor knows the types.
import type { Static, TObject } from 'typebox';
import type { Agent } from './agent.ts';
import type { SandboxProvider } from './sandbox.ts';
import type { BenchmarkSource } from './task.ts';

export function defineBenchmark<Options extends TObject>(
  benchmark: BenchmarkSource<Static<Options>> & { options: Options },
): BenchmarkSource<Static<Options>> {
  return benchmark;
}

export function defineAgent(agent: Agent): Agent {
  return agent;
}

export function defineSandbox(provider: SandboxProvider): SandboxProvider {
  return provider;
}
