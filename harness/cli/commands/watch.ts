import { type Command, Option } from 'commander';
import { addDatasetOptions, addPluginOption, parsePositiveInteger, parsePositiveNumber } from '../options.ts';
import { addQuerySourceOptions, QUERY_FILE_HELP } from '../query-source-flags.ts';
import type { WatchFlags } from '../watch/watch.ts';

export function register(program: Command): void {
  addPluginOption(addDatasetOptions(addQuerySourceOptions(program.command('watch'))))
    .description("keep queries' answers current under inserts and deletes")
    .argument('[files...]', `${QUERY_FILE_HELP}, or with --ajosc: SCHEMA QUERY STATIC DYNAMIC KEYS`)
    .option(
      '--updates <stream>',
      "a JSON Lines file, - for standard input, a directory of batch files, or LDBC's batches",
    )
    .addOption(
      new Option('--ajosc', "read AJOSC's five files").conflicts([
        'dataset',
        'updates',
        'engine',
        'execute',
        'language',
        'param',
        'params',
      ]),
    )
    .option(
      '--batch <updates>',
      'updates in a batch (default: 1, a whole file of a directory, or 10000 with --engine)',
      parsePositiveInteger,
    )
    .addOption(
      new Option('--emit <what>', 'signed changes, the answer after each batch, or the answer at the end')
        .choices(['changes', 'snapshots', 'final'])
        .default('changes'),
    )
    .option('--summary', 'do all the work, and print only {updates, matches, elapsed_ms}')
    .option('--engine <engine>', 'have a SQL engine aggregate each batch')
    .option('--checkpoint <file>', 'save the state there, and resume from it')
    .option(
      '--checkpoint-every <seconds>',
      'the minimum time between checkpoints (default: 1)',
      parsePositiveNumber,
    )
    .addOption(
      new Option('--out <file>', 'write each change to this file exactly once, even after a kill').conflicts(
        'summary',
      ),
    )
    .option('--force', 'replace a file at --out that is not earlier output of these queries')
    .option('--once', "stop at a directory's last file (as --summary does), and wait for no more")
    .option('--skip-bad', 'report an invalid update and continue')
    .action(async (files: string[], flags: WatchFlags) => {
      await (await import('../watch/watch.ts')).runWatch(files, flags);
    });
}
