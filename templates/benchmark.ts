import { defineBenchmark, exact, questionTask, Type } from 'skillarena';

export default defineBenchmark({
  summary: 'Sums of two numbers',
  options: Type.Object({ tasks: Type.Integer({ minimum: 1, default: 20 }) }),
  async open({ options }) {
    return {
      name: 'NAME',
      protocol: 'holdout',
      entries: Array.from({ length: options.tasks }, (_, index) => ({
        family: 'sums',
        name: `sum-${index + 1}`,
        load: async () =>
          questionTask({
            instruction: `What is ${index} + ${index * index}?`,
            golds: [String(index + index * index)],
            scoring: 'exact',
            scorer: exact,
            episode: { system: 'Give the answer between <answer> and </answer>.' },
          }),
      })),
    };
  },
});
