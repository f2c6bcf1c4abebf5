import { type Expression, getOperands } from '../../../plan/expression.ts';

/** Rough times in nanoseconds. Only their ratios decide between plans. */
export const COSTS = {
  term: 0.4,
  functionCall: 25,
  hashProbe: 15,
  hashInsert: 35,
  cell: 3,
  groupKey: 6,
  aggregateCall: 4,
  /** Times the cost of a random read in the hash table. */
  newGroup: 20,
  comparison: 12,
  searchedVertex: 30,
  outputCell: 25,
};

const FUNCTION_KINDS: readonly Expression['kind'][] = [
  'call',
  'like',
  'cast',
  'arithmetic',
  'comprehension',
  'reduce',
];

export function estimateExpressionCost(expression: Expression): number {
  const ownCost = FUNCTION_KINDS.includes(expression.kind) ? COSTS.functionCall : COSTS.term;
  return getOperands(expression).reduce((cost, operand) => cost + estimateExpressionCost(operand), ownCost);
}
