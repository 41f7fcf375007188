import Type, { type Static } from 'typebox';
import { InputError, SandboxWrecked } from '../../harness/errors.ts';
import type { FileTree } from '../../harness/files/tree.ts';
import type { BenchmarkSource, Grader } from '../../harness/task.ts';
import { FAMILIES } from '../../suites/starter/families.ts';
import { flawedLibrary } from '../../suites/starter/flawed-library.ts';
import { generateTask, taskName } from '../../suites/starter/generate.ts';
import { FINDS_PLANTED_LINK } from '../../suites/starter/verifier.ts';
import { readHarborTask } from './harbor/task.ts';

export const StarterOptions = Type.Object({
  tasks: Type.Integer({
    minimum: 1,
    maximum: 999,
    default: 24,
    description: 'Tasks in each of the 4 families',
  }),
  seed: Type.Integer({ default: 0, description: "Decides the tasks' data" }),
  library: Type.Enum(['empty', 'flawed'], { default: 'empty', description: 'The library to start from' }),
});
type Options = Static<typeof StarterOptions>;

export function starterTasks({
  tasks,
  seed,
}: Options): { family: string; name: string; files(): FileTree }[] {
  return FAMILIES.flatMap((family) =>
    Array.from({ length: tasks }, (_, index) => ({
      family: family.name,
      name: taskName(index + 1),
      files: () => generateTask(family, index + 1, seed),
    })),
  );
}

/** The check is not in test.sh, where it would change every grader's hash, and so keep stored runs from resuming. */
function refusingLinks(grader: Grader): Grader {
  return {
    ...grader,
    async grade(work) {
      const grade = await grader.grade(work);
      if (grade.reward > 0 && (await work.sandbox.exec(FINDS_PLANTED_LINK)).exitCode === 0)
        throw new SandboxWrecked("it holds a link to the verifier's own files");
      return grade;
    },
  };
}

export const starter: BenchmarkSource<Options> = {
  summary: 'Small generated shell tasks with house rules to learn; needs no Docker',
  options: StarterOptions,
  async open({ path, options, hostEnv }) {
    if (path)
      throw new InputError('starter is generated and takes no path; for a folder of tasks, use harbor:DIR');
    return {
      name: 'starter',
      protocol: 'lifelong',
      entries: starterTasks(options).map(({ files, ...task }) => ({
        ...task,
        async load() {
          const read = await readHarborTask(files(), { hostEnv });
          return { ...read, grader: refusingLinks(read.grader) };
        },
      })),
      library: options.library === 'flawed' ? flawedLibrary() : undefined,
    };
  },
};
