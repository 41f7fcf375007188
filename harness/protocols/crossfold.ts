import { InputError } from '../errors.ts';
import { groupBy } from '../order.ts';
import type { Task } from '../task.ts';
import { heldOutFeed } from './holdout.ts';
import type { Protocol, TaskGroup } from './protocol.ts';

/** SkillMorph's protocol: each family is evolved twice from the original skills, and both held-out folds are pooled. */
export const crossfold: Protocol = {
  name: 'crossfold',
  plan: (tasks) => ({
    split: 'odd/even',
    groups: [...groupBy(tasks, (task) => task.family)].flatMap(([family, members]): TaskGroup[] => {
      const [odd, even] = foldsOf(members);
      if (odd.length === 0 || even.length === 0)
        throw new InputError(`crossfold needs an odd and an even task in ${family}`);
      return [
        { name: `${family}/odd`, training: odd, validation: odd, scored: even },
        { name: `${family}/even`, training: even, validation: even, scored: odd },
      ];
    }),
  }),
  feed: heldOutFeed,
};

/** By the number that ends each name, so that a missing task moves no other to the other fold; else by position. */
function foldsOf(tasks: readonly Task[]): [odd: Task[], even: Task[]] {
  const numbers = tasks.map(({ name }) => Number(/\d{1,9}$/.exec(name)?.[0]));
  const numbered = numbers.every(Number.isInteger) && new Set(numbers).size === tasks.length;
  const isOdd = (index: number): boolean => (numbered ? (numbers[index] as number) : index + 1) % 2 === 1;
  return [tasks.filter((_, index) => isOdd(index)), tasks.filter((_, index) => !isOdd(index))];
}
