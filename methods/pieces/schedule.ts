import { type Batch, Type } from '../../harness/index.ts';

export const scheduleOptions = {
  maxEdits: Type.Integer({ minimum: 1, default: 4, description: 'Edits in the first step' }),
  minEdits: Type.Integer({ minimum: 1, default: 2, description: 'Edits in the last step' }),
  schedule: Type.Enum(['cosine', 'linear', 'constant', 'unlimited'], {
    default: 'cosine',
    description: 'How the number falls',
  }),
};

export interface ScheduleOptions {
  maxEdits: number;
  minEdits: number;
  schedule: 'cosine' | 'linear' | 'constant' | 'unlimited';
}

/** SkillOpt's edit budget for step `step` of `steps`, from 1. */
export function editBudget(
  step: number,
  steps: number,
  { maxEdits, minEdits, schedule }: ScheduleOptions,
): number {
  if (schedule === 'unlimited') return Infinity;
  if (schedule === 'constant' || steps === 1) return maxEdits;
  const left = schedule === 'cosine' ? (1 + Math.cos((Math.PI * step) / steps)) / 2 : 1 - step / steps;
  const least = Math.min(minEdits, maxEdits);
  return Math.max(least, roundHalfToEven(least + (maxEdits - least) * left));
}

function roundHalfToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** A step in which nothing was proposed does not advance the schedule. */
export class EditSchedule {
  #advanced = 0;

  constructor(private readonly options: ScheduleOptions) {}

  budget({ steps }: Batch): number {
    return editBudget(this.#advanced + 1, steps, this.options);
  }

  advanceIf(proposed: boolean): void {
    if (proposed) this.#advanced++;
  }
}
