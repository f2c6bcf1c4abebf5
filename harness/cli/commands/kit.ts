import type { Command } from 'commander';
import type { KitOptions } from '../../bench/kit/make-kit.ts';
import { createAllowPluginsOption } from '../options.ts';
import { collectRepeatedOption } from '../workflow-options.ts';

export function register(program: Command): void {
  program
    .command('kit')
    .description('pack a run and the harness into one archive that a reviewer can reproduce')
    .argument('<run>', "a run's directory")
    .option('--out <file>', 'the .tar.gz file to write (default: NAME-kit.tar.gz)')
    .option('--force', 'replace a file at --out that is not an earlier kit of this run')
    .option('--data', 'add the files of your own datasets; without it, their values are redacted')
    .option('--dataset <name=path>', 'where a dataset is, if it has moved', collectRepeatedOption)
    .addOption(createAllowPluginsOption())
    .action(async (run: string, options: KitOptions) => {
      const { makeKit } = await import('../../index.ts');
      const { file, sha256, isSameCode, changedTables, encryptedInputs } = await makeKit(run, options);
      if (!isSameCode)
        console.error("warning: the harness has changed since the run, as the kit's README says");
      for (const change of changedTables)
        console.error(`warning: the kit has this version's figures in ${change}`);
      for (const input of encryptedInputs)
        console.error(
          `note: ${input} spells out cells of your data, so only a holder of that data can read it`,
        );
      console.log(`${sha256}  ${file}`);
    });
}
