import { RunResults } from '../../../reports/results.ts';
import { folderSource } from '../../../reports/sources/folder.ts';
import { renderTable } from '../../../reports/tables/table.ts';
import type { Experiment } from '../../run/experiment.ts';
import { planExperiment, requirePrices } from '../../run/run.ts';
import { plural } from '../../text.ts';
import { assemble } from '../assemble.ts';
import { isSimulated, launch } from '../launch.ts';
import { notify } from '../progress.ts';
import { readSettings } from '../settings.ts';

export async function run(flags: Record<string, unknown>, file: string | undefined): Promise<number> {
  const settings = await readSettings(flags, file);
  const experiment = await assemble(settings, notify);
  if (settings['dry-run']) {
    console.log(await describePlan(experiment));
    return 0;
  }
  const { folder, problems } = await launch(experiment);
  const scope = { methods: experiment.methods.map(({ label }) => label), seeds: experiment.seeds };
  console.log(renderTable([new RunResults(folderSource(folder), scope)], 'method', 'text'));
  if (problems.length === 0 && isSimulated(experiment)) console.log(`\n${realModelHint(settings.benchmark)}`);
  if (settings.site) {
    console.log();
    await (await import('./site.ts')).site([folder], { out: settings.site });
  }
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
