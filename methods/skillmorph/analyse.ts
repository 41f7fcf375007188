// Stages 2 to 7 in order: from a loop's runs to its most suspicious actions.
import type { Lab, Trial } from '../../harness/index.ts';
import { abstractRuns, type Transition } from './abstract.ts';
import { Judge } from './judge.ts';
import {
  type Coverage,
  countCoverage,
  type HistoryAdjustment,
  rankSuspects,
  type Suspect,
} from './suspicion.ts';
import { Vocabulary } from './vocabulary.ts';

export interface Occurrence {
  trial: Trial;
  transition: Transition;
}

export interface SuspiciousAction extends Suspect {
  name: string;
  /** Where it stands in a failed run, or introduced an error. */
  occurrences: Occurrence[];
  /** Runs that passed, those with this action first: what a change must not break. */
  passes: Trial[];
}

export interface AnalysisOptions {
  window: number;
  suspects: number;
  /** Without one, each loop is judged on its own counts. */
  history?: HistoryAdjustment | undefined;
}

/** Holds what must outlive a loop: the vocabulary, the verdicts, and the previous loop's raw counts. */
export class Analyst {
  readonly #vocabulary = new Vocabulary();
  readonly #judge: Judge;
  #previous: Coverage | undefined;

  constructor(private readonly options: AnalysisOptions) {
    this.#judge = new Judge(options.window);
  }

  async suspiciousActions(lab: Lab, trials: readonly Trial[]): Promise<SuspiciousAction[]> {
    const abstracted = await abstractRuns(lab, trials);
    await this.#vocabulary.learn(
      lab,
      abstracted.flat().map(({ action }) => action),
    );
    const runs = await Promise.all(
      trials.map(async (trial, run) => {
        const transitions = abstracted[run] ?? [];
        const judged = transitions.map(async (transition, index) => ({
          id: this.#vocabulary.idOf(transition.action),
          // Every action of a failed run counts against it anyway, so those need no verdict.
          error: trial.passed && (await this.#judge.introducesError(lab, transitions, index)),
          occurrence: { trial, transition },
        }));
        return { trial, task: trial.task.id, passed: trial.passed, actions: await Promise.all(judged) };
      }),
    );
    const { history, suspects } = this.options;
    const coverage = countCoverage(runs);
    const ranked = rankSuspects(coverage, history && this.#previous, history).slice(0, suspects);
    this.#previous = coverage;
    const against = runs.flatMap(({ passed, actions }) => actions.filter(({ error }) => error || !passed));
    const passing = runs.filter(({ passed }) => passed);
    const passesWith = (id: number): Trial[] =>
      passing
        .map(({ trial, actions }) => ({ trial, has: actions.some((action) => action.id === id) }))
        .sort((a, b) => Number(b.has) - Number(a.has))
        .map(({ trial }) => trial);
    return ranked.map((suspect) => ({
      ...suspect,
      passes: passesWith(suspect.id),
      name: this.#vocabulary.names[suspect.id - 1] as string,
      occurrences: against.filter(({ id }) => id === suspect.id).map(({ occurrence }) => occurrence),
    }));
  }
}
