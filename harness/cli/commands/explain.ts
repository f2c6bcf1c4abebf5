import type { Command } from 'commander';
import type { ExplainFlags } from '../explain/explain.ts';
import { addFederationOptions, isSparql } from '../federation-flags.ts';
import { addDatasetOptions, addRoutingOptions, createFormatOption } from '../options.ts';
import { addQuerySourceOptions, QUERY_FILE_HELP } from '../query-source-flags.ts';
import { addRewriteOptions } from '../rewrite-flags.ts';

export function register(program: Command): void {
  addRewriteOptions(
    addRoutingOptions(
      addDatasetOptions(addFederationOptions(addQuerySourceOptions(program.command('explain')))),
    ),
  )
    .description("show a query's fragments, where each goes and why, and the statements sent")
    .argument('[file]', `${QUERY_FILE_HELP}, or SPARQL (.rq)`)
    .option('--verbose', 'also show the bound plan, and the plan after each optimizer rule that changed it')
    .addOption(createFormatOption(['table', 'jsonl']))
    .action(async (file: string | undefined, flags: ExplainFlags) => {
      if (isSparql(file, flags))
        return (await import('../explain/federated.ts')).printFederatedPlans(file, flags);
      await (await import('../explain/explain.ts')).printExplanations(file, flags);
    });
}
