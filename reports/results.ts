import { InputError } from '../harness/errors.ts';
import { skillOf } from '../harness/library/skill.ts';
import { memo } from '../harness/memo.ts';
import { costOf, totalUsage, type Usage } from '../harness/models/usage.ts';
import { lineageKey, RunReader } from '../harness/store/reader.ts';
import type { Group, LineageRecord, MethodRecord, RunRecord, TrialRecord } from '../harness/store/records.ts';

/** What tables need of a trial. A large run's full records would not fit in memory. */
export interface TrialFacts
  extends Pick<TrialRecord, 'key' | 'status' | 'reward' | 'soft' | 'ending' | 'error' | 'durationSec'> {
  task: string;
  library: string;
  turns: number;
  tokens: Usage | null;
  costUsd: number | null;
  usedSkill: boolean | null;
}

export interface LineageResult {
  seed: number;
  group: Group;
  /** `undefined` if the run has not reached it. */
  record: LineageRecord | undefined;
}

/** The part of a run to report; by default, all that its folder holds. */
export interface Scope {
  methods?: readonly string[];
  seeds?: readonly number[];
}

/** A stored run, opened for reports. */
export class RunResults {
  readonly reader: RunReader;
  readonly run: RunRecord;
  readonly methods: readonly MethodRecord[];
  readonly #tasks: Map<string, RunRecord['conditions']['tasks'][number]>;
  readonly #lineages = new Map<string, LineageResult[]>();
  readonly #trials = new Map<string, TrialFacts>();
  readonly #skills = new Map<string, string[]>();

  constructor(folder: string, { methods, seeds }: Scope = {}) {
    this.reader = new RunReader(folder);
    const run = this.reader.run();
    if (!run) throw new InputError(`${folder} is not a run folder: it has no run.json`);
    this.run = run;
    this.#tasks = new Map(run.conditions.tasks.map((task) => [task.id, task]));
    const asked =
      methods?.flatMap((label) => run.methods.filter((method) => method.label === label)) ?? run.methods;
    this.methods = asked.map((method) => ({
      ...method,
      seeds: method.seeds.filter((seed) => seeds?.includes(seed) ?? true),
    }));
  }

  task(id: string): { family: string; name: string } {
    const task = this.#tasks.get(id);
    if (!task) throw new InputError(`${this.reader.folder}: run.json does not list the task ${id}`);
    return task;
  }

  lineages(method: MethodRecord): LineageResult[] {
    return memo(this.#lineages, method.label, () =>
      method.seeds.flatMap((seed) =>
        this.run.conditions.groups.map((group) => ({
          seed,
          group,
          record: this.reader.find('lineages', lineageKey(method, seed, group.name)),
        })),
      ),
    );
  }

  trial(key: string): TrialFacts {
    return memo(this.#trials, key, () => {
      const { status, reward, soft, ending, error, durationSec, inputs, calls, skillFilesRead } =
        this.reader.get('trials', key);
      return {
        key,
        status,
        reward,
        soft,
        ending,
        error,
        durationSec,
        task: inputs.task,
        library: inputs.library,
        turns: calls.length,
        tokens: totalUsage(calls),
        costUsd: costOf(calls, this.run.prices.agent),
        // A skill that is put in the prompt is never read, so nothing shows whether it was used.
        usedSkill: inputs.delivery === 'prompt' ? null : skillFilesRead.length > 0,
      };
    });
  }

  callCost(key: string): number | null {
    return costOf(this.reader.get('calls', key).calls, this.run.prices.optimizer);
  }

  skills(library: string): string[] {
    return memo(this.#skills, library, () =>
      Object.keys(this.reader.get('libraries', library).files).flatMap((path) => skillOf(path) ?? []),
    );
  }

  /** Whether a simulated model had any hand in this method's results. */
  simulated(method: MethodRecord): boolean {
    const { model, optimizer } = this.run.conditions;
    const optimised = this.lineages(method).some(({ record }) => record && record.evolution.calls.length > 0);
    return (model?.simulated ?? false) || (optimised && optimizer.simulated);
  }
}

const ROOT_VERSION = 1;

/** The hashes of the libraries that a lineage deployed, from its root to its final one. */
export function deployedLibraries({ deployed, versions }: LineageRecord): string[] {
  const libraries = new Map(versions.map(({ id, library }) => [id, library]));
  return [ROOT_VERSION, ...deployed.map(({ version }) => version)].map((id) => libraries.get(id) as string);
}
