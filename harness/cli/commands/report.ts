import { join } from 'node:path';
import type { Command } from 'commander';
import type { PluginPermission } from '../../bench/studies/run-plugins.ts';
import { createAllowPluginsOption } from '../options.ts';

export function register(program: Command): void {
  program
    .command('report')
    .description("rebuild a run's page, tables and figures from its raw samples")
    .argument('<run>', "the run's directory")
    .addOption(createAllowPluginsOption())
    .action(async (runDirectory: string, options: PluginPermission) => {
      const { rebuildReport } = await import('../../index.ts');
      const { findings, setAside } = await rebuildReport(runDirectory, options);
      for (const path of setAside)
        process.stderr.write(`Kept an edited file as ${join(runDirectory, path)}\n`);
      process.stdout.write(`${[...findings, `Report: ${join(runDirectory, 'index.html')}`].join('\n\n')}\n`);
    });
}
