import { type Command, InvalidArgumentError } from 'commander';
import { addPluginOption, type DatasetFlags, parsePositiveInteger, type RoutingFlags } from '../options.ts';
import { collectRepeatedOption } from '../workflow-options.ts';

interface ServeFlags extends Omit<RoutingFlags, 'engine'>, Pick<DatasetFlags, 'threads' | 'memory'> {
  readonly port: number;
  readonly dataset?: string[];
  readonly runs?: string[];
}

export function register(program: Command): void {
  addPluginOption(program.command('serve'))
    .description('serve the explorer page on 127.0.0.1')
    .option('--port <number>', 'the port, or 0 for any free one', parsePort, 4870)
    .option(
      '--dataset <dataset>',
      'offer this dataset; may be repeated (default: the shipped ones)',
      collectRepeatedOption,
    )
    .option(
      '--runs <dir>',
      'a directory of past runs; may be repeated (default: reports)',
      collectRepeatedOption,
    )
    .option('--model <file>', "route with a model from a run's models/ directory")
    .option('--engines <list>', 'the engines to route among, the SQL engine first', (list) => list.split(','))
    .option('--threads <count>', 'threads for each engine (default: all cores)', parsePositiveInteger)
    .option(
      '--memory <megabytes>',
      "memory for each engine (default: a third of the machine's)",
      parsePositiveInteger,
    )
    .action(runServe);
}

async function runServe({ dataset: datasets, threads, memory, ...flags }: ServeFlags): Promise<void> {
  const { startExplorer } = await import('../../explorer/server.ts');
  const { getResourcesFromFlags } = await import('../dataset-flags.ts');
  const resources = getResourcesFromFlags({ threads, memory });
  const explorer = await startExplorer({ ...flags, datasets, resources, onProgress: console.error });
  // With `once`, a second signal terminates the process, even while it is parsing a dataset.
  const stopSignal = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
  console.log(explorer.url);
  console.error(
    'Paste that address into a browser. Its token gives access to your datasets until Ctrl-C stops the server.',
  );
  await stopSignal;
  await explorer.close();
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.');
}
