import { makeTask, run } from './experiment.ts';

export const SOLVE = 'echo 42 > /app/answer';

export const toml = (extra, shellOnly = true) => ({
  'task.toml': `[metadata]\nshell_only = ${shellOnly}\n${extra}`,
});

export async function attempt(sandboxes, model, files, changes) {
  const result = await run({ tasks: [await makeTask('one', files)], sandboxes, model, ...changes });
  const [row] = result.trials;
  return { ...row, trajectory: result.trajectory(), record: result.results.reader.get('trials', row.trial) };
}
