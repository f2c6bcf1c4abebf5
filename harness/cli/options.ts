import { type Command, InvalidArgumentError, Option } from 'commander';

export interface DatasetFlags {
  readonly dataset?: string;
  readonly scale?: number;
  readonly seed?: number;
  readonly skew?: number;
  readonly threads?: number;
  readonly memory?: number;
}

export interface RoutingFlags {
  readonly engine?: string;
  readonly strategy?: string;
  readonly model?: string;
  readonly engines?: string[];
  readonly plugins?: string[];
}

export function parsePositiveNumber(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

export function parsePositiveInteger(text: string): number {
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

export function addDatasetOptions(command: Command): Command {
  return command
    .option('--dataset <dataset>', "a descriptor, a shipped dataset's name or a generator's output directory")
    .option('--scale <number>', 'the scale of a generated dataset', parsePositiveNumber)
    .option('--seed <number>', 'the seed of a generated dataset', parsePositiveInteger)
    .option('--skew <exponent>', 'the Zipf exponent that skews generated TPC-H data', parsePositiveNumber)
    .option('--threads <count>', 'threads for each engine (default: all cores)', parsePositiveInteger)
    .option(
      '--memory <megabytes>',
      "memory for each engine and for a query's rows (default: a third of the machine's)",
      parsePositiveInteger,
    );
}

/** Adds the repeatable --plugin. Its values are stored under `plugins`, the name of the API's option. */
export function addPluginOption(command: Command): Command {
  return command
    .option(
      '--plugin <module>',
      'load strategies, engines and studies from a file or npm package; may be repeated',
    )
    .on('option:plugin', (specifier: string) =>
      command.setOptionValue('plugins', [...(command.getOptionValue('plugins') ?? []), specifier]),
    );
}

export function createAllowPluginsOption(): Option {
  return new Option('--allow-plugins', 'execute the plug-ins that the run names, with your rights');
}

export function addRoutingOptions(command: Command): Command {
  return addPluginOption(command)
    .addOption(
      new Option('--engine <engine>', 'run whole queries on one engine').conflicts([
        'strategy',
        'model',
        'engines',
      ]),
    )
    .option('--strategy <strategy>', 'how to route fragments (default: learned_cost)')
    .option('--model <file>', "a model from a run's models/ directory")
    .option('--engines <list>', 'the engines to route among, the SQL engine first', (list) =>
      list.split(','),
    );
}

export function createFormatOption(formats: readonly string[]): Option {
  return new Option('--format <format>', 'the output format').choices(formats).default(formats[0]);
}
