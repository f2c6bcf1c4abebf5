import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../../common/errors.ts';
import { addFederationOptions, isSparql } from '../federation-flags.ts';
import {
  addDatasetOptions,
  addRoutingOptions,
  createFormatOption,
  parsePositiveInteger,
} from '../options.ts';
import type { QueryFlags } from '../query/flags.ts';
import { addQuerySourceOptions, QUERY_FILE_HELP } from '../query-source-flags.ts';
import { addRewriteOptions } from '../rewrite-flags.ts';

export function register(program: Command): void {
  addRewriteOptions(
    addRoutingOptions(
      addDatasetOptions(addFederationOptions(addQuerySourceOptions(program.command('query')))),
    ),
  )
    .description('answer the queries in a file')
    .argument('[file]', `${QUERY_FILE_HELP}, or SPARQL (.rq)`)
    .option(
      '--repeat <count>',
      'run each query this often, and give the warm median time',
      parsePositiveInteger,
    )
    .addOption(createFormatOption(['table', 'csv', 'jsonl', 'json']))
    .option('--raw', 'leave CSV text as it is, even where a spreadsheet would take it for a formula')
    .addOption(
      new Option('--progressive', 'print estimates with 95% intervals until the answer is exact').conflicts([
        'repeat',
        'strategy',
        'model',
        'engines',
      ]),
    )
    .addOption(
      createProgressiveOption('--until <error>', 'stop at this relative error, such as 1%', parseFraction),
    )
    .addOption(
      createProgressiveOption(
        '--partitions <count>',
        'snapshots, from 2 to 100 (default: 10 or 11)',
        parsePositiveInteger,
      ),
    )
    .addOption(
      createProgressiveOption(
        '--sample-seed <number>',
        'chooses the sample (default: 1)',
        parsePositiveInteger,
      ),
    )
    .action(async (file: string | undefined, flags: QueryFlags, command: Command) => {
      if (isSparql(file, flags))
        return (await import('../query/federated.ts')).printFederatedAnswer(file, flags);
      if (flags.format === 'json')
        throw new InputError('invalid', '--format json is for SPARQL queries', { suggestion: 'Use jsonl.' });
      if (flags.progressive) {
        const { printSnapshots } = await import('../query/progressive.ts');
        return printSnapshots(file, flags, command.getOptionValueSource('format') !== 'default');
      }
      await (await import('../query/batch.ts')).printAnswers(file, flags);
    });
}

function createProgressiveOption(
  flags: string,
  description: string,
  parse: (text: string) => number,
): Option {
  return new Option(flags, `with --progressive: ${description}`)
    .argParser(parse)
    .implies({ progressive: true });
}

function parseFraction(text: string): number {
  const value = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (value > 0 && value < 1) return value;
  throw new InvalidArgumentError('It must be a fraction between 0 and 1, such as 1% or 0.01.');
}
