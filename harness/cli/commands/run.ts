import { join } from 'node:path';
import type { Command } from 'commander';
import type { WorkflowOptions } from '../../bench/workflow/run-workflow.ts';
import { HifunError } from '../../common/errors.ts';
import { addPluginOption } from '../options.ts';
import { collectRepeatedOption, formatItemList, withTerminalProgress } from '../workflow-options.ts';

export function register(program: Command): void {
  addPluginOption(program.command('run'))
    .description('run a workflow: measure the engines, train the strategies and write a report')
    .argument('<manifest>', 'a YAML file, or the name of a shipped one such as cross-dataset.yaml')
    .option('--out <dir>', "the run's directory (default: reports/runs/NAME)")
    .option('--profile <name>', "apply one of the manifest's profiles, such as containers")
    .option(
      '--dataset <[name=]path>',
      "use this descriptor or directory as a dataset's source",
      collectRepeatedOption,
    )
    .option('--set <key=value>', 'override a setting, as in protocol.repetitions=5', collectRepeatedOption)
    .option('--dry-run', 'list the steps, which are cached, and the expected time')
    .option('--fresh', 'ignore cached measurements')
    .option('--force', "replace another manifest's run in the output directory")
    .action((manifest: string, options: WorkflowOptions & { dryRun?: boolean }) =>
      options.dryRun ? printForecast(manifest, options) : runManifest(manifest, options),
    );
}

async function runManifest(manifest: string, options: WorkflowOptions): Promise<void> {
  const { caveats, failedQueries, runWorkflow } = await import('../../index.ts');
  const { record, findings } = await withTerminalProgress((terminalOptions) =>
    runWorkflow(manifest, { ...options, ...terminalOptions }),
  );
  for (const caveat of caveats(record)) console.error(`warning: ${caveat}`);
  const reportPath = join(record.folder, 'index.html');
  const failures = failedQueries(record);
  if (failures.length > 0) {
    const heading = `these queries got a wrong answer or none, and are left out of the figures in ${reportPath}:`;
    throw new HifunError('failed_queries', formatItemList(heading, failures));
  }
  console.log([...findings, `Report: ${reportPath}`].join('\n'));
}

async function printForecast(manifest: string, options: WorkflowOptions): Promise<void> {
  const { forecastWorkflow } = await import('../../index.ts');
  const { formatDuration } = await import('../../bench/workflow/progress.ts');
  const steps = await forecastWorkflow(manifest, options);
  const width = Math.max(...steps.map(({ title }) => title.length));
  for (const { title, cached, expectedMs, detail } of steps) {
    const status = cached ? 'cached' : `about ${formatDuration(expectedMs)}`;
    console.log(`${title.padEnd(width)}  ${status}${detail ? ` (${detail})` : ''}`);
  }
  const totalMs = steps.reduce((total, { expectedMs }) => total + expectedMs, 0);
  console.log(
    steps.every(({ cached }) => cached)
      ? 'Everything is cached.'
      : `Expected time: about ${formatDuration(totalMs)}.`,
  );
}
