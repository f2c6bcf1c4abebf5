import { type Dataset, getTable } from '../../../catalog/dataset.ts';
import { quoteIdentifier } from '../../../common/sql-text.ts';
import { INTEGER } from '../../../common/values.ts';
import type { DuckDBSession } from '../../../duckdb/session.ts';
import { formatParquetScan } from '../../../ingest/readers/scan-sql.ts';
import { createColumnReference, createLiteral, type Expression } from '../../../plan/expression.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import { getInputs, listNodes, rewritePlan } from '../../../plan/walk.ts';

export const SAMPLE_PERCENT = 1;

/**
 * The sampling baseline: replaces the largest table's view with a system sample, and scales up the sums and counts of
 * the first aggregate above it.
 */
export async function createSampledPlan(
  plan: PlanNode,
  dataset: Dataset,
  seed: number,
  session: DuckDBSession,
): Promise<PlanNode> {
  const tables = listNodes(plan).flatMap((node) =>
    node.kind === 'scan' ? [getTable(dataset, node.table)] : [],
  );
  const [largestTable] = tables.sort((left, right) => right.rowCount - left.rowCount);
  if (!largestTable) return plan;
  await session.run(
    `CREATE OR REPLACE VIEW ${quoteIdentifier(largestTable.storedName)} AS
     FROM ${formatParquetScan([largestTable.file])} TABLESAMPLE ${SAMPLE_PERCENT} PERCENT (system, ${seed})`,
  );
  const unscaledNodes = new Set<PlanNode>();
  return rewritePlan(plan, (node, original) => {
    const isSample =
      node.kind === 'scan'
        ? node.table === largestTable.name
        : getInputs(original).some((input) => unscaledNodes.has(input));
    if (!isSample) return node;
    if (node.kind !== 'aggregate') {
      unscaledNodes.add(original);
      return node;
    }
    const expressions = node.schema.map((column, index): Expression => {
      const func = node.calls[index - node.groupBy.length]?.func;
      const left = createColumnReference(column);
      if (func !== 'sum' && func !== 'count') return left;
      return {
        kind: 'arithmetic',
        operator: '*',
        left,
        right: createLiteral(100 / SAMPLE_PERCENT, INTEGER),
        type: column.type,
      };
    });
    return { kind: 'project', input: node, schema: node.schema, expressions };
  });
}
