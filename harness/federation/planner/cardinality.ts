import type { CardinalityEstimate, Operation } from '../algebra.ts';
import { getRowKey } from '../terms.ts';

/** The fraction of rows that a filter is assumed to keep. */
const SELECTIVITY = 0.25;

/** Estimates cardinality, assuming independent variables and containment of join keys. */
export function estimateSize(operation: Operation): CardinalityEstimate {
  if (operation.kind === 'request') return operation.size;
  const inputs = operation.inputs.map(estimateSize);
  const [first] = inputs;
  switch (operation.kind) {
    case 'values': {
      const { rows, variables } = operation;
      const counts = variables.map((name) => [name, new Set(rows.map((row) => getRowKey(row, [name]))).size]);
      return { rows: rows.length, distinct: Object.fromEntries(counts) };
    }
    case 'join':
      return inputs.reduce((left, right) => estimateJoinSize(left, right));
    case 'optional':
      return estimateJoinSize(first, inputs[1], true);
    case 'pair':
      return estimateJoinSize(first, inputs[1], operation.optional);
    case 'union':
      return inputs.reduce(estimateUnionSize);
    case 'filter':
      return withRowCount(first, first.rows * SELECTIVITY);
    case 'group':
      return withRowCount(first, estimateDistinctCount(first, operation.keys));
    case 'slice':
      return withRowCount(first, Math.min(first.rows, operation.limit));
    default:
      return first;
  }
}

/** Estimates the number of distinct tuples of `variables`. */
export function estimateDistinctCount(
  { rows, distinct }: CardinalityEstimate,
  variables: readonly string[],
): number {
  return Math.min(
    rows,
    variables.reduce((product, name) => product * (distinct[name] ?? rows), 1),
  );
}

export function estimateJoinSize(
  left: CardinalityEstimate,
  right: CardinalityEstimate,
  optional = false,
): CardinalityEstimate {
  const distinct = { ...right.distinct, ...left.distinct };
  let divisor = 1;
  for (const name in left.distinct) {
    if (!(name in right.distinct)) continue;
    divisor = Math.max(divisor, left.distinct[name], right.distinct[name]);
    if (!optional) distinct[name] = Math.min(left.distinct[name], right.distinct[name]);
  }
  return withRowCount(
    { rows: 0, distinct },
    Math.max(optional ? left.rows : 0, (left.rows * right.rows) / divisor),
  );
}

export function estimateUnionSize(
  left: CardinalityEstimate,
  right: CardinalityEstimate,
): CardinalityEstimate {
  const distinct = { ...left.distinct };
  for (const name in right.distinct) distinct[name] = (distinct[name] ?? 0) + right.distinct[name];
  return { rows: left.rows + right.rows, distinct };
}

function withRowCount(size: CardinalityEstimate, estimate: number): CardinalityEstimate {
  const rows = Math.max(1, estimate);
  const distinct = { ...size.distinct };
  for (const name in distinct) distinct[name] = Math.min(distinct[name], rows);
  return { rows, distinct };
}
