import { basename } from 'node:path';
import Type, { type Static } from 'typebox';
import { InputError, located } from '../../../harness/errors.ts';
import { readText } from '../../../harness/files/read.ts';
import type { BenchmarkSource } from '../../../harness/task.ts';
import { initialSkill } from '../dataset.ts';
import { readQaFile } from './qa-file.ts';
import { ANSWER_IN_TAGS, majority, questionTask } from './question.ts';
import { choice, exact, officeqa, searchqa, tableList, tableValue } from './scorers.ts';

const Options = Type.Object({
  scorer: Type.Enum(['exact', 'searchqa', 'officeqa', 'tabverse', 'list', 'choice'], {
    default: 'exact',
    description: 'How answers are compared',
  }),
});

export const qa: BenchmarkSource<Static<typeof Options>> = {
  summary: 'Your own questions and answers in CSV, JSON or JSONL: qa:FILE',
  options: Options,
  async open({ path, options: { scorer: name }, scoring }) {
    if (!path) throw new InputError('say where the questions are: --benchmark qa:FILE');
    const text = await readText(path);
    const rows = await located(path, () => readQaFile(path, text));
    const scorer = {
      exact,
      searchqa,
      officeqa,
      tabverse: tableValue(scoring),
      list: tableList(scoring),
      choice: choice(new Map(), scoring),
    }[name];
    const modelAnswer = (answers: string[]): string =>
      name === 'list' ? answers.join(', ') : (answers[0] as string);
    const shortcuts = majority(rows.map(({ answers }) => modelAnswer(answers)));
    return {
      name: `qa:${basename(path)}${name === 'exact' ? '' : ` (${name})`}`,
      protocol: 'holdout',
      library: initialSkill(
        'answering',
        'How to answer these questions.',
        '- Read the whole question, and give the shortest answer that is complete.',
      ),
      entries: rows.map(({ id, family, question, context, answers }) => ({
        family,
        name: id,
        load: async () =>
          questionTask({
            instruction: context ? `${context}\n\nQuestion: ${question}` : question,
            golds: answers,
            model: modelAnswer(answers),
            scoring: `${name} ${scoring}`,
            scorer,
            episode: { system: `Answer the question. ${ANSWER_IN_TAGS}` },
            shortcuts,
          }),
      })),
    };
  },
};
