#!/usr/bin/env node
import yargs, { type Argv, type Options } from 'yargs';
import { Halted, InputError } from '../errors.ts';
import { version } from '../version.ts';
import {
  MODEL_SETTINGS,
  RUN_SETTINGS,
  SANDBOX_SETTINGS,
  type Setting,
  TASK_SETTINGS,
  WORKER_SETTINGS,
} from './flags.ts';

/** Values stay text and get no default here: the experiment's schema reads them, once the file is merged in. */
function withFlags<T>(command: Argv<T>, groups: Record<string, Record<string, Setting>>): Argv<T> {
  for (const [group, settings] of Object.entries(groups)) {
    for (const [name, { describe, value, many, default: fallback }] of Object.entries(settings)) {
      const option: Options =
        value.type === 'boolean' ? { type: 'boolean' } : { type: 'string', requiresArg: true };
      const extras = [
        value.enum?.join(' | '),
        many === 'list' || many === 'map' ? 'repeatable' : '',
        fallback && `default: ${fallback}`,
      ];
      const note = extras.filter(Boolean).join('; ');
      command.option(name, {
        ...option,
        group: `${group}:`,
        describe: note ? `${describe} (${note})` : describe,
      });
    }
  }
  return command;
}

const FORMATS = ['text', 'md', 'csv', 'latex', 'json'] as const;
const results = {
  type: 'string',
  array: true,
  describe: 'Run folders, published files, or a folder of them',
} as const;
const force = { type: 'boolean', describe: 'Replace the file if it exists' } as const;
const target = { type: 'string', describe: 'A results folder, or a .json file (default: results)' } as const;

/** A paper's table decides these itself. */
function without(settings: Record<string, Setting>, names: string): Record<string, Setting> {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => !names.split(' ').includes(name)));
}

const experiment = {
  type: 'string',
  describe: 'A YAML, JSON or TOML file with the same keys as the flags',
} as const;

async function exitWith(code: Promise<number>): Promise<void> {
  process.exitCode = await code;
}

// Each command's code is imported when it runs, so that --help and small commands start quickly.
const cli = yargs(process.argv.slice(2))
  .scriptName('skillarena')
  .command(
    'run [experiment]',
    'Run methods on a benchmark and print the comparison',
    (command) =>
      withFlags(command.positional('experiment', experiment), {
        Tasks: TASK_SETTINGS,
        Run: RUN_SETTINGS,
        Model: MODEL_SETTINGS,
        Sandbox: SANDBOX_SETTINGS,
      })
        .example('$0 run --method vanilla --method skillflow', 'Simulated, on the starter suite')
        .example('$0 run --benchmark skillflow --model openai/gpt-5.4 --max-cost 50', 'The real thing'),
    (flags) => exitWith(import('./commands/run.ts').then(({ run }) => run(flags, flags.experiment))),
  )
  .command(
    'table <runs..>',
    'Print the results of stored runs',
    (command) =>
      command
        .positional('runs', { ...results, demandOption: true })
        .option('by', {
          choices: ['method', 'family', 'trial', 'version'] as const,
          default: 'method' as const,
        })
        .option('format', {
          choices: FORMATS,
          default: 'text' as const,
        })
        .example('$0 table runs/mine --by trial --format csv', 'One row for each scored attempt'),
    ({ runs, by, format }) =>
      exitWith(import('./commands/table.ts').then(({ table }) => table(runs, by, format))),
  )
  .command(
    'site [runs..]',
    'Build the leaderboard as static pages',
    (command) =>
      command
        .positional('runs', { ...results, describe: `${results.describe} (default: results)` })
        .option('out', { type: 'string', default: 'site' })
        .option('title', { type: 'string' })
        .option('published', {
          type: 'boolean',
          default: true,
          describe: "Show the papers' figures; --no-published leaves them out",
        })
        .example('$0 site runs/mine results --out site', 'Your run beside the submitted ones'),
    ({ runs = [], ...options }) =>
      exitWith(import('./commands/site.ts').then(({ site }) => site(runs, options))),
  )
  .command(
    'figures <runs..>',
    "Export the site's charts",
    (command) =>
      command
        .positional('runs', { ...results, demandOption: true })
        .option('out', { type: 'string', default: 'figures' })
        .option('format', {
          choices: ['svg', 'pdf', 'png'] as const,
          describe: 'Repeatable (default: all three)',
        })
        .example('$0 figures runs/mine --format pdf', 'For a paper')
        .example('$0 figures skillflow-1', "The paper's own figures"),
    ({ runs, out, format = ['svg', 'pdf', 'png'] as const }) =>
      exitWith(import('./commands/site.ts').then(({ figures }) => figures(runs, out, [format].flat()))),
  )
  .command(
    'reproduce <table>',
    "Run a paper's table, and print it beside the published one",
    (command) =>
      withFlags(
        command
          .positional('table', {
            type: 'string',
            demandOption: true,
            describe: 'skillflow-1, skillvine-1, -2 or -6, skillmorph-1 or -ablations',
          })
          .option('only', {
            type: 'string',
            array: true,
            nargs: 1,
            describe: 'A model, benchmark or method, as the paper names it (repeatable)',
          })
          .option('data', {
            type: 'string',
            array: true,
            nargs: 1,
            describe: 'BENCHMARK=DIR uses your copy of a data set (repeatable)',
          })
          .option('smoke', {
            type: 'boolean',
            describe: 'Run the same methods on the starter suite, simulated',
          })
          .option('format', { choices: FORMATS, default: 'text' as const }),
        {
          Tasks: without(TASK_SETTINGS, 'benchmark scoring'),
          Run: without(
            RUN_SETTINGS,
            'method protocol library feedback repeats method-trials method-cost site',
          ),
          Model: MODEL_SETTINGS,
          Sandbox: SANDBOX_SETTINGS,
        },
      )
        .example('$0 reproduce skillvine-1 --dry-run', 'What it needs and would cost')
        .example('$0 reproduce skillflow-1 --only "GPT 5.4" --max-cost 200', 'One model'),
    (flags) =>
      exitWith(
        import('./commands/reproduce.ts').then(({ reproduce }) => reproduce(flags.table, flags, flags)),
      ),
  )
  .command(
    'publish <run>',
    'Write a run as one file for the leaderboard',
    (command) =>
      command
        .positional('run', { type: 'string', demandOption: true, describe: 'A run folder' })
        .options({ out: target, force })
        .option('trajectories', { type: 'boolean', describe: "Include the scored attempts' trajectories" })
        .option('note', {
          type: 'string',
          array: true,
          nargs: 1,
          describe: 'A remark to show with the results (repeatable)',
        })
        .example('$0 publish runs/mine', 'Writes results/runs/mine.json'),
    ({ run, ...options }) =>
      exitWith(import('./commands/publish.ts').then(({ publish }) => publish(run, options))),
  )
  .command(
    'import <job>',
    'Read a Harbor or SkillFlow job folder',
    (command) =>
      command
        .positional('job', { type: 'string', demandOption: true })
        .options({ out: target, force })
        .option('benchmark', { type: 'string', describe: 'Its name in tables' })
        .option('method', {
          type: 'string',
          describe: 'By default skillflow if the job has a patch history, else vanilla',
        })
        .option('price', {
          type: 'string',
          describe: "IN,CACHED,OUT in USD per million tokens; by default the job's own costs",
        })
        .option('nested', {
          type: 'boolean',
          describe: 'Also read trials that lie deeper than in the usual layouts',
        })
        .example('$0 import jobs/glm-5', 'Writes results/runs/glm-5.json'),
    ({ job, ...options }) =>
      exitWith(import('./commands/publish.ts').then(({ importResults }) => importResults(job, options))),
  )
  .command(
    'export <run>',
    "Write a method's final library as a skills folder",
    (command) =>
      command
        .positional('run', { type: 'string', demandOption: true, describe: 'A run folder' })
        .option('out', {
          type: 'string',
          default: 'skills',
          describe: 'The folder that gets one folder for each skill',
        })
        .option('method', { type: 'string', describe: 'Needed if several methods have skills' })
        .option('seed', { type: 'number', describe: 'Needed if the run has several' })
        .option('group', {
          type: 'string',
          describe: 'One family or fold; by default all, if their skills do not clash',
        })
        .example('$0 export runs/mine --method skillvine --out ~/.claude/skills', 'For Claude Code'),
    ({ run, ...choice }) =>
      exitWith(import('./commands/export.ts').then(({ exportLibrary }) => exportLibrary(run, choice))),
  )
  .command(
    'check [experiment]',
    "Check a benchmark's tasks or, with --method, a method; no model is paid",
    (command) =>
      withFlags(command.positional('experiment', experiment), {
        Tasks: TASK_SETTINGS,
        Sandbox: SANDBOX_SETTINGS,
      })
        .option('method', {
          type: 'string',
          requiresArg: true,
          conflicts: ['benchmark', 'experiment'],
          describe: 'NAME or FILE.ts (repeatable)',
        })
        .example(
          '$0 check --benchmark harbor:./tasks',
          'Each task passes with its solution, and fails with no work',
        )
        .example(
          '$0 check --method ./mine.ts',
          'It finishes, is deterministic, resumes and keeps to a budget',
        ),
    (flags) =>
      exitWith(
        flags.method
          ? import('./commands/check-methods.ts').then(({ checkMethodsCommand }) =>
              checkMethodsCommand(flags.method),
            )
          : import('./commands/check.ts').then(({ check }) => check(flags, flags.experiment)),
      ),
  )
  .command(
    'list',
    "List what can be run, or a benchmark's tasks",
    (command) =>
      withFlags(command, { Tasks: TASK_SETTINGS }).example(
        '$0 list --benchmark starter',
        'Its tasks, in order',
      ),
    (flags) => exitWith(import('./commands/list.ts').then(({ list }) => list(flags))),
  )
  .command(
    'new <kind> <name>',
    'Write files to start from',
    (command) =>
      command
        .positional('kind', {
          choices: ['method', 'benchmark', 'experiment', 'starter'] as const,
          demandOption: true,
        })
        .positional('name', { type: 'string', demandOption: true })
        .example('$0 new method mine', 'mine.ts, a working method, and its test')
        .example('$0 new starter my-suite', 'The starter suite as Harbor task folders'),
    ({ kind, name }) => exitWith(import('./commands/new.ts').then(({ create }) => create(kind, name))),
  )
  .command(
    'worker',
    'Run trials for `run --queue` on this machine',
    (command) =>
      withFlags(command, { Worker: WORKER_SETTINGS })
        .option('lease', {
          type: 'number',
          default: 30,
          group: 'Worker:',
          describe: 'Seconds of silence after which other workers take over its trials',
        })
        .example('$0 worker --queue redis://queue-host --model openai/gpt-5.4', "With this machine's key"),
    (flags) => exitWith(import('./commands/worker.ts').then(({ worker }) => worker(flags, flags.lease))),
  )
  .command(
    'doctor',
    'Check Docker, keys and, with --model, one real call',
    (command) =>
      withFlags(command, { Model: MODEL_SETTINGS }).example(
        '$0 doctor --model openai/gpt-5.4',
        'Try the key',
      ),
    (flags) => exitWith(import('./commands/doctor.ts').then(({ doctor }) => doctor(flags))),
  )
  .demandCommand(1, 'give a command; `skillarena --help` lists them')
  .recommendCommands()
  .strict()
  .parserConfiguration({ 'camel-case-expansion': false, 'dot-notation': false })
  .version(version)
  .locale('en')
  .wrap(Math.min(120, process.stdout.columns || 120))
  .fail((message, error) => {
    throw error && error.name !== 'YError' ? error : new InputError(message.replace(/\s*\n\s*/g, ' '));
  });

// As in `skillarena table … | head`.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await cli.parseAsync();
} catch (error) {
  if (!(error instanceof InputError || error instanceof Halted)) throw error;
  console.error(`skillarena: ${error.message}`);
  process.exitCode = error instanceof InputError ? 2 : 1;
}
