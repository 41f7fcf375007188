#!/usr/bin/env node
import yargs from 'yargs';
import { Halted, InputError } from '../harness/errors.ts';
import { version } from '../harness/version.ts';
import { addShow, addView } from './usage/inspecting.ts';
import { addCheck, addDoctor, addList, addNew } from './usage/preparing.ts';
import { addExport, addFigures, addImport, addPublish, addSite, addTable } from './usage/results.ts';
import { addReproduce, addRun, addWorker } from './usage/running.ts';

/** In the order of --help. */
const COMMANDS = [
  addRun,
  addTable,
  addView,
  addShow,
  addSite,
  addFigures,
  addReproduce,
  addPublish,
  addImport,
  addExport,
  addCheck,
  addList,
  addNew,
  addWorker,
  addDoctor,
];

const cli = yargs(process.argv.slice(2)).scriptName('skillarena');
for (const add of COMMANDS) add(cli);
cli
  .demandCommand(1, 'give a command; `skillarena --help` lists them')
  .recommendCommands()
  .strict()
  .parserConfiguration({ 'camel-case-expansion': false, 'dot-notation': false })
  .version(version)
  .locale('en')
  // yargs lays out the help for every command that it runs, and wrapping it is slow.
  .wrap(
    process.argv.some((word) => /^(--)?help$/.test(word))
      ? Math.min(120, process.stdout.columns || 120)
      : null,
  )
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
