import { print } from '../output/print.ts';
import { withSparql } from '../query/federated.ts';
import type { ExplainFlags } from './explain.ts';
import { formatFederatedExplanation } from './federated-text.ts';

export function printFederatedPlans(file: string, flags: ExplainFlags): Promise<void> {
  return withSparql(file, flags, async (federation, query, id) => {
    const explanation = await federation.explain(query);
    await print(
      flags.format === 'jsonl'
        ? `${JSON.stringify({ query_id: id, ...explanation })}\n`
        : formatFederatedExplanation(explanation),
    );
  });
}
