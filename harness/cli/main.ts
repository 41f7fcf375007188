#!/usr/bin/env node
import yargs, { type Argv, type Options } from 'yargs';
import { Halted, InputError } from '../errors.ts';
import { version } from '../version.ts';
import { MODEL_SETTINGS, RUN_SETTINGS, SANDBOX_SETTINGS, type Setting, TASK_SETTINGS } from './flags.ts';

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
        .positional('runs', { type: 'string', array: true, demandOption: true, describe: 'Run folders' })
        .option('by', {
          choices: ['method', 'family', 'trial', 'version'] as const,
          default: 'method' as const,
        })
        .option('format', {
          choices: ['text', 'md', 'csv', 'latex', 'json'] as const,
          default: 'text' as const,
        })
        .example('$0 table runs/mine --by trial --format csv', 'One row for each scored attempt'),
    ({ runs, by, format }) =>
      exitWith(import('./commands/table.ts').then(({ table }) => table(runs, by, format))),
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
    'Check that each task passes with its solution and fails with no work',
    (command) =>
      withFlags(command.positional('experiment', experiment), {
        Tasks: TASK_SETTINGS,
        Sandbox: SANDBOX_SETTINGS,
      }).example('$0 check --benchmark harbor:./tasks', 'Before paying for a run'),
    (flags) => exitWith(import('./commands/check.ts').then(({ check }) => check(flags, flags.experiment))),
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
        .positional('kind', { choices: ['starter'] as const, demandOption: true })
        .positional('name', { type: 'string', demandOption: true })
        .example('$0 new starter my-suite', 'The starter suite as Harbor task folders'),
    ({ name }) => exitWith(import('./commands/new.ts').then(({ newStarter }) => newStarter(name))),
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
