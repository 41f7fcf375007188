import { RunResults } from '../../../reports/results.ts';
import { folderSource } from '../../../reports/sources/folder.ts';
import { oneLine } from '../../../reports/tables/formats.ts';
import { renderTable } from '../../../reports/tables/table.ts';
import { RunControl } from '../../run/control.ts';
import type { Experiment } from '../../run/experiment.ts';
import { planExperiment, requirePrices, runExperiment } from '../../run/run.ts';
import { plural } from '../../text.ts';
import { assemble } from '../assemble.ts';
import { describeSpend, Progress } from '../progress.ts';
import { readSettings } from '../settings.ts';
import { stopOnSignals } from '../signals.ts';

const PROBLEMS_SHOWN = 10;

export async function run(flags: Record<string, unknown>, file: string | undefined): Promise<number> {
  const settings = await readSettings(flags, file);
  const progress = new Progress();
  const experiment = await assemble(settings, progress.notify);
  if (settings['dry-run']) {
    console.log(await describePlan(experiment));
    return 0;
  }
  const { methods, seeds, models, agent, sandboxes } = experiment;
  progress.simulated =
    agent.usesModel && models.agent.identity.simulated && models.optimizer.identity.simulated;
  const what = `${methods.map(({ label }) => label).join(', ')} on ${plural(experiment.tasks.length, 'task')}`;
  const control = new RunControl();
  const emit: Progress['emit'] = (event) => {
    if (event.type === 'start') {
      progress.notify(`Running ${what} (sandbox: ${sandboxes.kind}).`);
      // Until now there was nothing to save, and Ctrl-C could simply end the process.
      stopOnSignals(control, progress.notify);
    }
    progress.emit(event);
  };
  const { folder, problems, spend } = await runExperiment(experiment, { emit, control }).finally(async () => {
    await sandboxes.close();
    progress.stop();
  });

  const results = new RunResults(folderSource(folder), { methods: methods.map(({ label }) => label), seeds });
  console.error();
  console.log(renderTable([results], 'method', 'text'));
  console.error(`\n${describeSpend(spend, progress.simulated)}\nThe run is in ${folder}`);
  for (const problem of problems.slice(0, PROBLEMS_SHOWN)) console.error(`Stopped: ${oneLine(problem)}`);
  if (problems.length > 0) console.error('The run is incomplete. The same command resumes it.');
  else if (progress.simulated) console.log(`\n${realModelHint(settings.benchmark)}`);
  return problems.length > 0 ? 1 : 0;
}

function realModelHint(benchmark: string): string {
  const command =
    process.env.npm_lifecycle_event === 'start'
      ? 'npm start --'
      : `npx skillarena run --benchmark ${benchmark}`;
  return `For a real model, set ANTHROPIC_API_KEY and run:\n  ${command} --model anthropic/claude-haiku-4-5 --limit 8 --max-cost 5`;
}

async function describePlan(experiment: Experiment): Promise<string> {
  const { benchmark, tasks, protocol, methods, seeds, repeats, agent, models, library, sandboxes } =
    experiment;
  const { groups, split } = await planExperiment(experiment);
  const prices = {
    agent: experiment.prices.agent ?? models.agent.price,
    optimizer: experiment.prices.optimizer ?? models.optimizer.price,
  };
  requirePrices(experiment, prices);
  const model = (role: keyof typeof prices): string => {
    const price = prices[role];
    const rates = price
      ? `$${price.input} in, $${price.cacheRead} cached, $${price.output} out per million tokens`
      : 'price unknown';
    return `${models[role].identity.id} (${models[role].identity.simulated ? 'simulated' : rates})`;
  };
  const attempts = groups.reduce((sum, group) => sum + group.scored.length, 0) * repeats * seeds.length;
  return [
    `Benchmark  ${benchmark.name}: ${plural(tasks.length, 'task')}, under ${protocol.name} in ${plural(groups.length, 'group')}${split ? `, split ${split}` : ''}`,
    `Methods    ${methods.map(({ label }) => label).join(', ')}, from a library of ${plural(library.skills.length, 'skill')}`,
    `Agent      ${agent.name}${agent.usesModel ? ` with ${model('agent')}` : ''}; sandbox: ${sandboxes.kind}`,
    `Optimiser  ${model('optimizer')}`,
    `Attempts   ${attempts} scored for each method, ${attempts * methods.length} in all, besides what evolution needs`,
    'Nothing was run.',
  ].join('\n');
}
