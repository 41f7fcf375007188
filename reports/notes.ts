// What a reader must know beside the figures. Each note appears only where it applies.
import { groupBy } from '../harness/order.ts';
import type { Ending, LineageRecord } from '../harness/store/records.ts';
import { FEW_VALIDATION_TASKS } from '../harness/task.ts';
import { plural, truncate } from '../harness/text.ts';
import { type Attempt, attemptsOf, isScored } from './attempts.ts';
import { budgetOf, isUnscored } from './conditions.ts';
import { versionGain } from './details.ts';
import { lostMostCalls, optimizerMetrics } from './metrics.ts';
import type { RunResults } from './results.ts';
import { SIGNIFICANCE } from './statistics/inference.ts';
import { total } from './statistics/variance.ts';
import type { Entrant } from './summary.ts';

/** A row of a table, under the name that it has there. */
export interface Labelled extends Entrant {
  label: string;
}

const LONGEST_REASON = 500;
const CUT_SHORT = new Map<unknown, string>(
  Object.entries({
    timeout: 'timeout',
    context_full: 'full context',
    turn_limit: 'turn limit',
    output_limit: 'output limit',
    wrecked: 'wrecked sandbox',
  } satisfies Record<Exclude<Ending, 'finished'>, string>),
);

type Maybe = string | false | null | undefined;
const present = (notes: readonly Maybe[]): string[] => [
  ...new Set(notes.filter((note): note is string => Boolean(note))),
];
const most = (counts: readonly number[]): number => counts.reduce((a, b) => Math.max(a, b), 0);
const span = (counts: readonly number[]): [least: number, most: number] => [
  counts.reduce((a, b) => Math.min(a, b)),
  most(counts),
];

function recordsOf({ results, method }: Entrant): LineageRecord[] {
  return results.lineages(method).flatMap(({ record }) => record ?? []);
}

const simulated = (rows: readonly Labelled[]): Maybe =>
  rows.some(({ results, method }) => results.simulated(method)) &&
  'These results are simulated: they show the harness at work, and say nothing of real methods or models.';

const runsOf = (rows: readonly Labelled[]): RunResults[] => [...new Set(rows.map(({ results }) => results))];

/** All notes for a table with these rows. */
export function notesOn(rows: readonly Labelled[]): string[] {
  return present([simulated(rows), ...notesOnMethods(rows), ...runsOf(rows).flatMap(notesOnRun)]);
}

/** For a paper's table: only what bears on whether the scores can be trusted. */
export function warningsOn(rows: readonly Labelled[]): string[] {
  return present([
    simulated(rows),
    ...doubts(rows),
    cutShortInAll(rows),
    listed(
      rows,
      'Incomplete, and left out',
      ({ results, method }) => !results.isComplete(method) && 'resume the run',
    ),
    ...runsOf(rows).flatMap((results) => [...results.source.remarks, ...departures(results)]),
  ]);
}

/** One line for all the rows that it concerns. */
function listed(rows: readonly Labelled[], lead: string, describe: (row: Labelled) => Maybe): Maybe {
  const parts = rows.flatMap((row) => present([describe(row)]).map((text) => `${row.label} (${text})`));
  return parts.length > 0 && `${lead}: ${parts.join(', ')}.`;
}

function doubts(rows: readonly Labelled[]): Maybe[] {
  return [
    rows.some(({ results, method }) => method.seeds.length === 1 && !isUnscored(results.run.conditions)) &&
      'With one seed, intervals and tests hold for these libraries only; another evolution would give others.',
    listed(
      rows,
      'Not ranked, because most of their optimiser calls were lost, which says more about the optimiser model than about the method',
      lostCalls,
    ),
    listed(rows, 'Already scored on these held-out tasks with other code or options', earlierLooks),
    listed(rows, 'Scored attempts whose last reply was empty or filtered', emptyOrFiltered),
    listed(rows, 'Scored attempts whose planted test hooks or links were undone', hooksUndone),
  ];
}

export function notesOnMethods(rows: readonly Labelled[]): string[] {
  return present([
    ...doubts(rows),
    listed(rows, 'Scored attempts that were cut short', cutShort),
    listed(rows, "Optimiser prompts that were shortened to fit the model's context", shortened),
    listed(
      rows,
      'Retrieval without --embedding-model, so any ranking by similarity counted only shared words',
      retrievesByWords,
    ),
    ...smallGates(rows),
    listed(rows, `Accepted edits whose validation gain is within noise (p ≥ ${SIGNIFICANCE})`, withinNoise),
    listed(
      rows,
      'Inconclusive edits, which passed their gate but not its confirmation and were not accepted',
      inconclusive,
    ),
    listed(
      rows,
      `Stopped by ${budgetFlags(rows)}, and scored with the last library within the budget`,
      budgetStop,
    ),
    ...rows.flatMap((row) => [refusals(row), incomplete(row)]),
  ]);
}

function lostCalls(row: Entrant): Maybe {
  const metrics = optimizerMetrics(recordsOf(row));
  if (!lostMostCalls(metrics)) return false;
  const { optimizer_calls: asked, lost_calls: lost, lost_call_share: share } = metrics;
  return asked ? `${lost} of ${asked}` : `${share?.toFixed(0)}% in the run that evolved it`;
}

function shortened(row: Entrant): Maybe {
  const records = recordsOf(row);
  const count = total(records.map(({ optimizer }) => optimizer?.shortened ?? 0));
  return count > 0 && `${count} of ${optimizerMetrics(records).optimizer_calls}`;
}

function retrievesByWords(row: Entrant): Maybe {
  if (row.results.run.conditions.embedding) return false;
  const { length } = recordsOf(row).flatMap(({ versions }) => versions.filter(({ retrieves }) => retrieves));
  return length > 0 && plural(length, 'version');
}

function earlierLooks(row: Entrant): Maybe {
  const counts = recordsOf(row).map((record) => record.earlierLooks ?? 0);
  const looks = most(counts);
  return looks > 0 && `${counts.some((count) => count < looks) ? 'up to ' : ''}${plural(looks, 'time')}`;
}

function scoredAttempts({ results, method }: Entrant): Attempt[] {
  return attemptsOf(results, method).filter(isScored);
}

/** Such as "3 of 20: timeout 2, full context 1". */
function countedByKind(row: Entrant, kindOf: (attempt: Attempt) => string | undefined): Maybe {
  const scored = scoredAttempts(row);
  const counted = scored.filter(kindOf);
  const kinds = [...groupBy(counted, kindOf)].map(([kind, { length }]) => `${kind} ${length}`);
  return counted.length > 0 && `${counted.length} of ${scored.length}: ${kinds.join(', ')}`;
}

const cutShort = (row: Entrant): Maybe => countedByKind(row, ({ ending }) => CUT_SHORT.get(ending));
const emptyOrFiltered = (row: Entrant): Maybe => countedByKind(row, ({ lastReply }) => lastReply);

function cutShortInAll(rows: readonly Labelled[]): Maybe {
  const counts = rows.map((row) => {
    const scored = scoredAttempts(row);
    return { row, scored: scored.length, cut: scored.filter(({ ending }) => CUT_SHORT.has(ending)).length };
  });
  const [worst] = counts.filter(({ cut }) => cut > 0).sort((a, b) => b.cut / b.scored - a.cut / a.scored);
  const sum = (field: 'cut' | 'scored'): number => total(counts.map((each) => each[field]));
  return (
    worst &&
    `${sum('cut')} of ${sum('scored')} attempts were cut short, most of all for ${worst.row.label} (${cutShort(worst.row)}).`
  );
}

function hooksUndone(row: Entrant): Maybe {
  const scored = scoredAttempts(row);
  const { length } = scored.filter(({ undone }) => undone?.length);
  return length > 0 && `${length} of ${scored.length}`;
}

/** Under `lifelong` the validation tasks are those seen so far, which is no choice of the user's. */
function smallGates(rows: readonly Labelled[]): string[] {
  const gated = rows.flatMap(({ results, method, label }) => {
    const sizes = results
      .lineages(method)
      .filter(({ record }) => record?.versions.some(({ id, validation }) => id > 1 && validation.length > 0))
      .map(({ group }) => group.validation.length);
    if (sizes.length === 0 || results.run.conditions.protocol === 'lifelong') return [];
    const [least, largest] = span(sizes);
    const size = `${least < largest ? 'as few as ' : ''}${plural(least, 'validation task')}`;
    const worth = `${least < largest ? 'up to ' : ''}${Number((100 / least).toFixed(1))} points`;
    return least < FEW_VALIDATION_TASKS ? { label, text: `${size}, so one task is worth ${worth}` } : [];
  });
  return [...groupBy(gated, ({ text }) => text)].map(
    ([text, alike]) => `The gates of ${alike.map(({ label }) => label).join(', ')} rested on ${text}.`,
  );
}

function withinNoise(row: Entrant): Maybe {
  const tested = recordsOf(row)
    .flatMap(({ versions }) => versions.filter(({ verdict }) => verdict === 'accepted'))
    .flatMap((version) => versionGain(row.results, version).gain_p ?? []);
  const { length } = tested.filter((p) => p >= SIGNIFICANCE);
  return length > 0 && `${length} of ${tested.length}`;
}

function inconclusive(row: Entrant): Maybe {
  const { length } = recordsOf(row).flatMap(({ versions }) =>
    versions.filter(({ verdict }) => verdict === 'inconclusive'),
  );
  return length > 0 && String(length);
}

/** Where both caps are set, a record does not say which was reached. */
function budgetFlags(rows: readonly Entrant[]): string {
  const budgets = rows.map(({ results }) => results.run.conditions.budget);
  const flags = budgets.flatMap(({ trials, costUsd }) => [
    trials !== null && '--method-trials',
    costUsd !== null && '--method-cost',
  ]);
  return present(flags).join(' or ') || 'the budget';
}

/** A record holds only the steps that made something, so that is what can be said of when it stopped. */
function budgetStop(row: Entrant): Maybe {
  const stopped = recordsOf(row).filter(({ outOfBudget }) => outOfBudget);
  if (stopped.length === 0) return false;
  const all = row.results.lineages(row.method).length;
  const [first, last] = span(
    stopped.map(({ versions, refusals }) => most([...versions, ...refusals].map(({ step }) => step))),
  );
  const when =
    last === 0 ? 'with no edit' : `after an edit in step ${first < last ? `${first} to ${last}` : last}`;
  return all > 1 ? `${stopped.length} of ${all} lineages, ${when}` : when;
}

function refusals(row: Labelled): Maybe {
  const all = recordsOf(row).flatMap((record) => record.refusals);
  return (
    all[0] &&
    `${row.label}: patches refused: ${all.length}. The first: ${truncate(all[0].reason, LONGEST_REASON)}.`
  );
}

function incomplete({ results, method, label }: Labelled): Maybe {
  const stopped = results.lineages(method).filter(({ record }) => record?.status !== 'complete');
  const reason = stopped.find(({ record }) => record?.reason)?.record?.reason ?? 'it has not finished';
  return (
    stopped.length > 0 &&
    `${label} is incomplete and cannot be compared: ${truncate(reason, LONGEST_REASON)}.`
  );
}

/** Where the run was not set up as its heading would have one think. */
function departures({ run: { conditions, concessions } }: RunResults): Maybe[] {
  const wentWithout = (whose: string, defaults: readonly string[] = []): Maybe =>
    defaults.length > 0 &&
    `The ${whose} model does not take all of SkillArena's defaults, and ran without ${defaults.join('; ')}.`;
  const overrides = Object.entries(conditions.imageOverrides).map(([from, to]) => `${to} for ${from}`);
  return [
    wentWithout("agent's", concessions?.agent),
    wentWithout("optimiser's", concessions?.optimizer),
    overrides.length > 0 && `Stand-in images: ${overrides.join(', ')}.`,
  ];
}

function notesOnRun(results: RunResults): Maybe[] {
  const { conditions, prices } = results.run;
  const budget = budgetOf(conditions);
  return [
    isUnscored(conditions) &&
      'This is a final fit: it learned from every task, so none is left to score it on. Its validation score is no estimate of how it will do.',
    budget && `Each method could use ${budget} on evolution for each seed.`,
    ...results.source.remarks,
    conditions.model &&
      !prices.agent &&
      !results.source.imported &&
      `The price of ${conditions.model.id} is unknown; repeat the run's command with --price to fill in costs.`,
    ...departures(results),
  ];
}
