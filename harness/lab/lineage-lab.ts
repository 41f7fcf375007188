import type { Static, TObject } from 'typebox';
import { messageOf } from '../errors.ts';
import { patchBetween } from '../library/diff.ts';
import type { Patch } from '../library/edit.ts';
import { Library } from '../library/library.ts';
import { PatchError } from '../library/paths.ts';
import { memo } from '../memo.ts';
import { Random } from '../random.ts';
import { settleAll } from '../settle.ts';
import type { TrialRecord } from '../store/records.ts';
import type { Task, TaskRef } from '../task.ts';
import type { Deployment } from '../trial/key.ts';
import { CONFIRMATION_DRAW, repeatDraw, stepDraw, VALIDATION_DRAW } from './draw.ts';
import { evidenceOf } from './evidence.ts';
import type {
  Assignment,
  Bar,
  Batch,
  BatchPlan,
  Edited,
  Lab,
  Metric,
  Question,
  Trial,
  Validation,
  Verdict,
} from './lab.ts';
import type { Lineage } from './lineage.ts';
import { readReply } from './reply.ts';
import { outscores, scoreOf } from './score.ts';
import { chanceOfLuck } from './sign-test.ts';
import { runHeat } from './stopping.ts';
import type { Position } from './versions.ts';

/** 0.02 of 50 tasks is one task, whatever the last bits say. */
const ROUNDING = 1e-12;
const SIGNIFICANCE = 0.05;

export function deploymentOf(subject: Library | Deployment): Deployment {
  if (subject instanceof Library) return { library: subject };
  if (subject?.library instanceof Library) return { library: subject.library, prefix: subject.prefix };
  throw new TypeError('expected a library, or { library, prefix }');
}

const refOf = ({ id, family, name }: TaskRef): TaskRef => ({ id, family, name });

/** The lab as one fork of a method sees it. Its fields are private, so that no task is within a method's reach. */
export class LineageLab implements Lab {
  readonly #lineage: Lineage;
  readonly #path: readonly string[];
  readonly #randomByStep = new Map<number, Random>();

  constructor(lineage: Lineage, path: readonly string[] = []) {
    this.#lineage = lineage;
    this.#path = path;
  }

  get root(): Library {
    return this.#lineage.root;
  }

  get random(): Random {
    const { seed, group, step } = this.#lineage;
    return memo(this.#randomByStep, step, () => new Random(seed, group.name, stepDraw(this.#position)));
  }

  get #position(): Position {
    return { step: this.#lineage.step, path: this.#path };
  }

  fork(label: string): Lab {
    return new LineageLab(this.#lineage, [...this.#path, label]);
  }

  async *batches(plan: BatchPlan = {}): AsyncIterable<Batch> {
    const batches = this.#lineage.feed.batches(plan)[Symbol.asyncIterator]();
    for (;;) {
      const { done, value } = await this.#lineage.guarded(() => batches.next());
      if (done) return;
      this.#lineage.step++;
      yield { ...value, tasks: value.tasks.map(refOf) };
    }
  }

  trainingTasks(): readonly TaskRef[] {
    return this.#lineage.feed.training().map(refOf);
  }

  async rollout(
    subject: Library | Deployment,
    wanted: Batch | readonly TaskRef[],
    repeats = 1,
  ): Promise<Trial[]> {
    const { feed } = this.#lineage;
    const available = new Map(feed.training().map((task) => [task.id, task]));
    const tasks = ('tasks' in wanted ? wanted.tasks : wanted).map(({ id }) => {
      const task = available.get(id);
      if (!task) throw new RangeError(`${id} is not one of lab.trainingTasks()`);
      return task;
    });
    const draws = Array.from({ length: repeats }, (_, index) =>
      repeatDraw(stepDraw(this.#position), index + 1),
    );
    const run = async (task: Task, draw: string): Promise<Trial> =>
      this.#view(task, await this.#lineage.trial(deploymentOf(subject), task, feed.mode, draw));
    return settleAll(tasks.flatMap((task) => draws.map((draw) => run(task, draw))));
  }

  async validate(library: Library): Promise<Validation> {
    const tasks = this.#lineage.feed.validation();
    const node = this.#lineage.versions.validating(library, this.#position, tasks);
    const trials = await this.#validateOn(library, tasks);
    node.finishedOn = tasks.length;
    const idsWhere = (passed: boolean): Set<string> =>
      new Set(trials.filter((trial) => trial.passed === passed).map((trial) => trial.task.id));
    const solved = idsWhere(true);
    const count = Math.max(1, trials.length);
    const soft = trials.reduce((sum, trial) => sum + trial.soft, 0) / count;
    return { trials, score: solved.size / count, soft, solved, failed: idsWhere(false) };
  }

  async contest(child: Library, parent: Library, bar: Bar = {}): Promise<Validation | undefined> {
    return this.#confirmed(child, parent, await this.#race(child, parent, bar), 'hard');
  }

  async #race(child: Library, parent: Library, bar: Bar): Promise<Validation | undefined> {
    const { feed, versions, failures, stopping, seed, group, step } = this.#lineage;
    const tasks = feed.validation();
    const exact = !stopping.fullValidation && !bar.readsResults;
    // The parent first, so that versions are numbered in the order of their making.
    versions.seen(parent, this.#position);
    const node = versions.validating(child, this.#position, tasks);
    if (node.finishedOn === tasks.length || !(exact || stopping.racing))
      return (await Promise.all([this.validate(parent), this.validate(child)]))[1];

    const { solved } = await this.validate(parent);
    const risk = ({ id }: Task): number => Number(!solved.has(id)) + failures.failureRate(step, id);
    const order = stopping.racing
      ? new Random(seed, group.name, child.hash).shuffle(tasks)
      : tasks.toSorted((a, b) => risk(b) - risk(a));
    const finished = await runHeat({
      parent: order.map(({ id }) => solved.has(id)),
      needed: bar.minGain === undefined ? 1 : Math.ceil(bar.minGain * tasks.length - ROUNDING),
      exact,
      errorRate: stopping.racing,
      run: async (start, end) =>
        (await this.#validateOn(child, order.slice(start, end))).map(({ passed }) => passed),
    });
    return finished ? this.validate(child) : undefined;
  }

  async beats(child: Library, parent: Library, metric: Metric = 'hard'): Promise<boolean> {
    if (child === parent) return false;
    // Rewards have no upper bound, so only a count of passes can be settled early.
    const [before, after] = await Promise.all([
      this.validate(parent),
      metric === 'hard'
        ? this.contest(child, parent)
        : this.validate(child).then((all) => this.#confirmed(child, parent, all, metric)),
    ]);
    const accepted = after !== undefined && outscores(after, before, metric);
    this.record(child, { accepted });
    return accepted;
  }

  async ask<Reply extends TObject>(question: Question<Reply>): Promise<Static<Reply> | undefined> {
    const { system, reply: replySchema, temperature, maxOutputTokens, attempts = 2 } = question;
    const position = this.#position;
    const prompts = [question.prompt].flat();
    let cause = 'there was no prompt';
    for (let attempt = 1; attempt <= attempts && prompts[0] !== undefined; ) {
      const draw = repeatDraw(stepDraw(position), attempt);
      const request = { system, prompt: prompts[0], replySchema, temperature, maxOutputTokens, draw };
      const { ending, reply } = await this.#lineage.call(request);
      if (ending === 'context_full') {
        cause = "the prompt does not fit the optimiser's context";
        prompts.shift();
      } else if (ending === 'output_limit') {
        cause = "the reply was cut off at the optimiser's output limit";
        break;
      } else {
        try {
          return readReply(reply, replySchema);
        } catch (error) {
          cause = `the reply could not be read: ${messageOf(error)}`;
          attempt++;
        }
      }
    }
    this.#lineage.refuse(position, cause);
    return undefined;
  }

  async edit(library: Library, { instruction, files = {} }: Assignment): Promise<Edited> {
    const position = this.#position;
    const record = await this.#lineage.call({ library, instruction, files, draw: stepDraw(position) });
    if (record.refusal) this.#lineage.refuse(position, record.refusal);
    const edited = record.library ? this.#lineage.parts.store.library(record.library) : library;
    return { library: library.apply(patchBetween(library, edited)), summary: record.reply };
  }

  apply(library: Library, patch: Patch): Library {
    try {
      return library.apply(patch);
    } catch (error) {
      if (!(error instanceof PatchError)) throw error;
      this.#lineage.refuse(this.#position, error.message);
      return library;
    }
  }

  record(library: Library, verdict: Verdict): void {
    this.#lineage.versions.judged(library, this.#position, verdict);
  }

  note(kind: string, data: unknown): void {
    this.#lineage.note(this.#position, kind, structuredClone(data));
  }

  /** Under `confirmRepeats`, a win counts only if it holds on samples that played no part in finding it. */
  async #confirmed(
    child: Library,
    parent: Library,
    first: Validation | undefined,
    metric: Metric,
  ): Promise<Validation | undefined> {
    const { stopping, feed, versions } = this.#lineage;
    if (!first || !stopping.confirmRepeats) return first;
    if (!outscores(first, await this.validate(parent), metric)) return undefined;
    const draws = Array.from({ length: stopping.confirmRepeats }, (_, index) =>
      repeatDraw(CONFIRMATION_DRAW, index + 1),
    );
    const score = async (library: Library, task: Task, draw: string): Promise<number> => {
      const { passed, soft } = this.#view(
        task,
        await this.#lineage.trial({ library }, task, 'evaluation', draw),
      );
      return scoreOf({ score: Number(passed), soft }, metric);
    };
    const gain = async (task: Task, draw: string): Promise<number> => {
      const [after = 0, before = 0] = await settleAll(
        [child, parent].map((library) => score(library, task, draw)),
      );
      return after - before;
    };
    const gains = await settleAll(feed.validation().flatMap((task) => draws.map((draw) => gain(task, draw))));
    const luck = chanceOfLuck(
      gains.filter((each) => each > 0).length,
      gains.filter((each) => each < 0).length,
    );
    if (luck <= SIGNIFICANCE) return first;
    versions.seen(child, this.#position).unconfirmed = true;
    return undefined;
  }

  #validateOn(library: Library, tasks: readonly Task[]): Promise<Trial[]> {
    const { versions, failures, step } = this.#lineage;
    const run = async (task: Task): Promise<Trial> => {
      const record = await this.#lineage.trial({ library }, task, 'evaluation', VALIDATION_DRAW);
      versions.validated(library, task.id, record.key);
      failures.add(step, record.key, task.id, record.status === 'passed');
      return this.#view(task, record);
    };
    return settleAll(tasks.map(run));
  }

  #view(task: Task, record: TrialRecord): Trial {
    const { store, feedback } = this.#lineage.parts;
    const reward = record.reward as number;
    return {
      task: refOf(task),
      passed: record.status === 'passed',
      reward,
      soft: record.soft ?? reward,
      skillFilesRead: record.skillFilesRead,
      evidence: () => evidenceOf(task, record, store.get('trajectories', record.key), feedback),
    };
  }
}
