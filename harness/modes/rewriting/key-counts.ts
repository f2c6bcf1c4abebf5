import type { StoredColumn } from '../../catalog/dataset.ts';
import { MICROS_PER_DAY } from '../../frontend/binder/constants.ts';
import { estimateDistinctDraws } from '../../optimizer/cardinality/rows.ts';
import { type Expression, getOperands } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { Flattener } from './flatten.ts';
import { getReferencedColumns } from './member.ts';

const DAYS_PER_YEAR = 365;

/** Estimates the group count of `rows` rows grouped by `keys`. It overestimates, which biases against a roll-up. */
export function estimateGroups(
  keys: readonly Expression[],
  rows: number,
  base: PlanNode,
  flattener: Flattener,
): number {
  if (keys.length === 0) return 1;
  const findStoredColumn = (name: string): StoredColumn | undefined => flattener.findStoredColumn(name, base);
  const estimateColumnCardinality = (name: string): number => {
    const statistics = findStoredColumn(name)?.statistics;
    return statistics ? statistics.distinctCount + Math.sign(statistics.nullCount) : rows;
  };
  const estimateKeyCardinality = (key: Expression): number => {
    if (key.kind === 'column') return estimateColumnCardinality(key.name);
    return Math.min(
      getMaxCardinality(key, estimateKeyCardinality, findStoredColumn),
      multiplyAll(getOperands(key).map(estimateKeyCardinality)),
    );
  };
  // The keys have at most as many distinct values as the base columns that determine them.
  const referencedColumns = getReferencedColumns(keys);
  const lookups = flattener.getRequiredLookups(referencedColumns);
  const sources = new Set([
    ...referencedColumns,
    ...lookups.flatMap((lookup) => lookup.keys.map(({ left }) => left)),
  ]);
  const sourceCardinality = lookups.every(({ isUnique }) => isUnique)
    ? multiplyAll(
        [...sources].filter((name) => !flattener.findColumnLookup(name)).map(estimateColumnCardinality),
      )
    : rows;
  return estimateDistinctDraws(
    rows,
    Math.min(multiplyAll(keys.map(estimateKeyCardinality)), sourceCardinality),
  );
}

/** Upper bound on the distinct values of `key` that follows from its operator, such as 12 for `month`. */
function getMaxCardinality(
  key: Expression,
  estimateKeyCardinality: (key: Expression) => number,
  findStoredColumn: (name: string) => StoredColumn | undefined,
): number {
  if (key.type.kind === 'boolean') return 3;
  if (key.kind === 'case')
    return key.branches.reduce(
      (sum, { result }) => sum + estimateKeyCardinality(result),
      estimateKeyCardinality(key.otherwise),
    );
  if (
    key.kind === 'arithmetic' &&
    key.operator === '%' &&
    key.type.kind === 'integer' &&
    key.right.kind === 'literal'
  ) {
    return Math.abs(Number(key.right.value)) + 1;
  }
  if (key.kind !== 'call') return Infinity;
  if (key.name === 'month' || key.name === 'day') return key.name === 'month' ? 12 : 31;
  const [time] = key.operands;
  const quantiles =
    key.name === 'year' && time.kind === 'column' && findStoredColumn(time.name)?.statistics.quantiles;
  if (!quantiles || quantiles.length === 0) return Infinity;
  const days =
    (Number(quantiles.at(-1)) - Number(quantiles[0])) /
    (time.type.kind === 'date' ? 1 : Number(MICROS_PER_DAY));
  return Math.ceil(days / DAYS_PER_YEAR) + 1;
}

function multiplyAll(counts: readonly number[]): number {
  return counts.reduce((total, count) => total * count, 1);
}
