import { bindQuery } from '../../frontend/query.ts';
import { explainRewrites } from '../../modes/rewriting/query-set.ts';
import { traceOptimizer } from '../../optimizer/trace.ts';
import type { FederationFlags } from '../federation-flags.ts';
import type { DatasetFlags, RoutingFlags } from '../options.ts';
import { jsonlWriter } from '../output/jsonl.ts';
import { print } from '../output/print.ts';
import { forEachQuery } from '../query/for-each-query.ts';
import { hasParameterSets, readQueriesFromFlags } from '../query-source.ts';
import type { QuerySourceFlags } from '../query-source-flags.ts';
import { getRewriteOptions, type RewriteFlags } from '../rewrite-flags.ts';
import { withClient } from '../with-client.ts';
import { formatExplanation, formatRewrite } from './text.ts';

export interface ExplainFlags
  extends QuerySourceFlags,
    DatasetFlags,
    FederationFlags,
    RoutingFlags,
    RewriteFlags {
  readonly format: string;
  readonly verbose?: boolean;
}

export async function printExplanations(file: string | undefined, flags: ExplainFlags): Promise<void> {
  const rewriteOptions = getRewriteOptions(flags);
  const queries = await readQueriesFromFlags(file, flags);
  const isJsonFormat = flags.format === 'jsonl';
  await withClient(flags, false, async (client) => {
    const rewrites = hasParameterSets(queries) ? [] : await explainRewrites(client, queries, rewriteOptions);
    if (!isJsonFormat) for (const rewrite of rewrites) await print(formatRewrite(rewrite));
    await forEachQuery(queries, isJsonFormat ? jsonlWriter : {}, async (query) => {
      const explanation = await client.explain(query);
      const rewrite = rewrites.find(({ queryIds }) => queryIds.includes(query.id));
      const plans = flags.verbose
        ? traceOptimizer(bindQuery(query, client.dataset), client.dataset)
        : undefined;
      await print(
        isJsonFormat
          ? `${JSON.stringify({ query_id: query.id, ...explanation, rewrite, plans })}\n`
          : formatExplanation(explanation, rewrite, plans),
      );
    });
  });
}
