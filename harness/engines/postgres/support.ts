import type { Capability } from '../../plan/capabilities.ts';
import { MATH_FUNCTIONS } from '../../plan/functions.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { EngineDefinition } from '../engine.ts';
import { STANDARD_SQL_CAPABILITIES } from '../server/capabilities.ts';

/** The functions that PostgreSQL has beyond standard SQL's. */
export const ADDED_FUNCTIONS = [
  'raise',
  'integer_divide',
  'ieee_divide',
  'sign',
  'is_nan',
  ...MATH_FUNCTIONS,
  'ltrim',
  'rtrim',
  'replace',
  'reverse',
  'starts_with',
  'ends_with',
  'contains',
  'position',
  'to_string',
  'epoch_micros',
  'from_epoch_micros',
  'add_months',
  'make_date',
] as const;

/** The plans that PostgreSQL's dialect expresses exactly, as part of an engine's definition. */
export const POSTGRES_SUPPORT: Pick<EngineDefinition, 'capabilities' | 'getUnsupportedReason'> = {
  capabilities: new Set<Capability>([
    ...STANDARD_SQL_CAPABILITIES,
    ...ADDED_FUNCTIONS.map((name) => `function ${name}` as const),
    'parameter expression',
    'row id',
    'window node',
    'expand node',
    'trail paths',
    'shortest paths',
    'aggregate var_samp',
    'aggregate var_pop',
  ]),
  getUnsupportedReason: (plan) => listNodes(plan).map(getNodeUnsupportedReason).find(Boolean),
};

function getNodeUnsupportedReason(node: PlanNode): string | undefined {
  if (node.kind === 'expand' && node.mode === 'shortest' && node.outputs.includes('cost'))
    return 'it does not support the cost of a shortest path';
  for (const call of node.kind === 'window' ? node.calls : []) {
    const isPositional = call.func === 'first_value' || call.func === 'last_value';
    if (call.func === 'count_distinct') return 'it does not support count_distinct in a window';
    if (isPositional && call.frame.unit === 'range')
      return `it does not support ${call.func} in a range frame`;
  }
  return undefined;
}
