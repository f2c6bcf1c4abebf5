#!/usr/bin/env node
import { readdirSync, readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { getErrorMessage, HifunError, InputError } from '../common/errors.ts';
import { resolvePackagePath } from '../common/paths.ts';
import { OutputClosedError } from './output/print.ts';

const BAD_INPUT_EXIT_CODE = 2;

const { version, description } = JSON.parse(readFileSync(resolvePackagePath('package.json'), 'utf8'));
const program = new Command('hifun').description(description).version(version).exitOverride();

const commandsDirectory = new URL('commands/', import.meta.url);
const files = readdirSync(commandsDirectory).filter((file) => !file.endsWith('.d.ts'));
const commands: { register(program: Command): void }[] = await Promise.all(
  files.map((file) => import(new URL(file, commandsDirectory).href)),
);
for (const command of commands) command.register(program);

// EPIPE, as from a pipe into `head`, is not a failure: the command continues to its cleanup.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    if (stream === process.stdout) console.error(`hifun: cannot write the output: ${error.message}`);
    process.exitCode = 1;
  });
}

try {
  await program.parseAsync();
} catch (caughtError) {
  if (caughtError instanceof CommanderError) {
    process.exitCode = caughtError.exitCode === 0 ? 0 : BAD_INPUT_EXIT_CODE;
  } else if (!(caughtError instanceof OutputClosedError)) {
    const error =
      caughtError instanceof InputError
        ? caughtError
        : (await import('../bench/workflow/workflow-errors.ts')).wrapWorkflowError(caughtError);
    const showStack = process.env.HIFUN_DEBUG && error instanceof Error;
    console.error(`hifun: ${showStack ? error.stack : getErrorMessage(error)}`);
    process.exitCode = error instanceof HifunError ? error.exitCode : 1;
  }
}
