import { join } from 'node:path';
import type { Command } from 'commander';
import type { VerifyOptions } from '../../bench/kit/verify.ts';
import { HifunError } from '../../common/errors.ts';
import { createAllowPluginsOption } from '../options.ts';
import { collectRepeatedOption, formatItemList, withTerminalProgress } from '../workflow-options.ts';

export function register(program: Command): void {
  program
    .command('verify')
    .description("check a kit's hashes and rebuild its tables from the samples, running nothing from it")
    .argument('<kit>', "an archive, an unpacked kit or a run's directory")
    .option('--rerun', 'also regenerate the data, measure again and judge each claim on this machine')
    .option('--out <dir>', "the new run's directory (default: reports/runs/NAME-rerun)")
    .option('--force', 'replace what is at --out, unless it is an input')
    .option('--dataset <name=path>', 'where a dataset is that the kit does not hold', collectRepeatedOption)
    .option(
      '--set <key=value>',
      'override a setting of the new run, or pass one that a kit may not choose',
      collectRepeatedOption,
    )
    .addOption(createAllowPluginsOption())
    .action(runVerify);
}

async function runVerify(kit: string, options: VerifyOptions): Promise<void> {
  const { verifyKit } = await import('../../index.ts');
  const { alignColumns, formatComparison, formatEstimate } = await import(
    '../../bench/workflow/compare/format-comparison.ts'
  );
  const result = await withTerminalProgress((terminalOptions) =>
    verifyKit(kit, { ...options, ...terminalOptions }),
  );
  const { fileCount, rebuiltCount, changedTables, unconfirmedFiles, claims, rerun, failures } = result;
  const claimsByRun = [claims, ...(rerun ? [rerun.claims] : [])];
  const verdicts = claims.map(({ claim }, index) => [
    claim,
    ...claimsByRun.map((runClaims) => `${runClaims[index].verdict}, ${formatEstimate(runClaims[index], 3)}`),
  ]);
  const lines = [
    `All ${fileCount} files have their hashes, and ${rebuiltCount} tables and figure specs follow from the samples.`,
    ...(changedTables.length > 0
      ? [
          'Another version of hifun-bench made the run. This one computes these figures differently, and judges the claims by its own:',
          ...changedTables.map((change) => `  ${change}`),
        ]
      : []),
    ...(unconfirmedFiles.length > 0
      ? [
          formatItemList(
            result.skippedStudies.length > 0
              ? `Without --allow-plugins the studies ${result.skippedStudies.join(', ')} are not rendered, so these files are not confirmed:`
              : 'This version of hifun-bench writes these files differently, so they are not confirmed:',
            unconfirmedFiles,
          ),
        ]
      : []),
    ...(rerun ? formatComparison(rerun.comparison, ['the kit', 'this machine']) : []),
    ...(claims.length > 0
      ? [
          'Claims:',
          ...alignColumns([['', 'the kit', 'this machine'].slice(0, claimsByRun.length + 1), ...verdicts]),
        ]
      : []),
    ...(rerun ? [`Report: ${join(rerun.folder, 'index.html')}`] : []),
  ];
  console.log(lines.join('\n'));
  if (failures.length > 0) throw new HifunError('not_verified', formatItemList('not verified:', failures));
  if (rerun) console.log('Reproduced: the data and the answers match, and no claim that held fails here.');
}
