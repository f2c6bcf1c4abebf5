import type { PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { EngineDefinition } from '../engine.ts';
import { STANDARD_SQL_CAPABILITIES } from '../server/capabilities.ts';
import type { SearchForm } from './searches.ts';
import { SPARK_SERVER } from './server.ts';

/** Spark holds LIMIT, OFFSET and their sum in 32-bit integers. */
const MAX_LIMIT_PLUS_OFFSET = 2 ** 31 - 1;

function getUnsupportedNodeReason(node: PlanNode): string | undefined {
  if (node.kind === 'join' && node.joinType === 'mark' && node.condition)
    return 'it does not support a mark join with a condition';
  if (node.kind === 'sort' && (node.limit ?? 0) + (node.offset ?? 0) > MAX_LIMIT_PLUS_OFFSET)
    return `it does not support a LIMIT plus OFFSET above ${MAX_LIMIT_PLUS_OFFSET}`;
  return undefined;
}

export function createSparkEngineDefinition(
  role: EngineDefinition['role'],
  form: SearchForm,
): EngineDefinition {
  return {
    role,
    server: SPARK_SERVER,
    capabilities: STANDARD_SQL_CAPABILITIES,
    getUnsupportedReason: (plan) => listNodes(plan).map(getUnsupportedNodeReason).find(Boolean),
    getStatements: async (plan, dataset) => (await import('./explain.ts')).explain(plan, dataset, form),
    open: async (dataset, options) => (await import('./engine.ts')).SparkEngine.open(dataset, options, form),
  };
}

export const spark: EngineDefinition = createSparkEngineDefinition('sql', 'sql');
