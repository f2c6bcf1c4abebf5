import { compareValues, isNested, type Value } from '../../common/values.ts';
import {
  COMMUTED_OPERATORS,
  type ComparisonOperator,
  type Expression,
  type ExpressionOf,
  getOperands,
} from '../../plan/expression.ts';
import { evaluateConstant } from '../simplify.ts';
import type { BaseColumn } from './lineage.ts';

export type ColumnLookup = (name: string) => BaseColumn | undefined;

/** For predicates without usable statistics. */
const DEFAULT_SELECTIVITY = { equality: 0.1, range: 1 / 3, pattern: 0.1, other: 0.5 };

const DEFAULT_LIST_LENGTH = 10;

/** Estimates the fraction of rows that satisfy `predicate`, assuming independent columns. */
export function estimateSelectivity(predicate: Expression, lookUpColumn: ColumnLookup): number {
  const findOperandColumn = (operand: Expression): BaseColumn | undefined =>
    operand.kind === 'column' ? lookUpColumn(operand.name) : undefined;
  switch (predicate.kind) {
    case 'literal':
    case 'parameter':
      return Number(predicate.value === true);
    case 'and':
      return estimateConjunctionSelectivity(predicate.operands, lookUpColumn);
    case 'or':
      return (
        1 -
        predicate.operands.reduce(
          (remainingFraction, operand) =>
            remainingFraction * (1 - estimateSelectivity(operand, lookUpColumn)),
          1,
        )
      );
    case 'not':
      return 1 - estimateSelectivity(predicate.operand, lookUpColumn);
    case 'isNull': {
      const base = findOperandColumn(predicate.operand);
      return base ? 1 - getNonNullFraction(base) : DEFAULT_SELECTIVITY.equality;
    }
    case 'in': {
      const base = findOperandColumn(predicate.operand);
      const estimateValueSelectivity = (value: Value): number =>
        base ? estimateEqualitySelectivity(base, value) : DEFAULT_SELECTIVITY.equality;
      return Math.min(
        1,
        predicate.values.reduce((total: number, value) => total + estimateValueSelectivity(value), 0),
      );
    }
    case 'like':
      return estimateLikeSelectivity(findOperandColumn(predicate.operand), predicate.pattern);
    case 'compare': {
      const comparison = matchConstantComparison(predicate);
      const base = comparison && lookUpColumn(comparison.column);
      if (comparison && base)
        return estimateComparisonSelectivity(base, comparison.operator, comparison.value);
      if (predicate.operator === '!=') return 1 - DEFAULT_SELECTIVITY.equality;
      return predicate.operator === '=' ? DEFAULT_SELECTIVITY.equality : DEFAULT_SELECTIVITY.range;
    }
    case 'call':
      return estimateCallSelectivity(predicate, lookUpColumn);
    default:
      return DEFAULT_SELECTIVITY.other;
  }
}

function estimateCallSelectivity(call: ExpressionOf<'call'>, lookUpColumn: ColumnLookup): number {
  const [left, right] = call.operands;
  switch (call.name) {
    case 'is_not_distinct':
      return estimateSelectivity(
        { kind: 'compare', operator: '=', left, right, type: call.type },
        lookUpColumn,
      );
    case 'coalesce':
      return estimateSelectivity(left, lookUpColumn);
    case 'list_contains': {
      const values = findPlanningValue(left);
      return Array.isArray(values)
        ? estimateSelectivity({ kind: 'in', operand: right, values, type: call.type }, lookUpColumn)
        : DEFAULT_SELECTIVITY.range;
    }
    case 'starts_with':
    case 'ends_with':
    case 'contains':
    case 'regexp_full_match':
      return DEFAULT_SELECTIVITY.pattern;
    default:
      return DEFAULT_SELECTIVITY.other;
  }
}

export function estimateListLength(list: Expression): number {
  if (list.kind === 'call' && list.name === 'list') return list.operands.length;
  const value = findPlanningValue(list);
  return Array.isArray(value) ? value.length : DEFAULT_LIST_LENGTH;
}

/** The value of a constant, with each parameter at its planning value. */
function findPlanningValue(expression: Expression): Value | undefined {
  if (expression.kind === 'literal' || expression.kind === 'parameter') return expression.value;
  return isCheapConstant(expression) ? evaluateConstant(expression) : undefined;
}

/** Strings and lists are excluded, since their size has no bound. */
function isCheapConstant(expression: Expression): boolean {
  const { kind, type } = expression;
  return (
    kind !== 'column' &&
    type.kind !== 'string' &&
    !isNested(type) &&
    getOperands(expression).every(isCheapConstant)
  );
}

interface ConstantComparison {
  readonly column: string;
  readonly operator: ComparisonOperator;
  readonly value: Value;
}

/** Normalizes a comparison of a column with a literal or parameter so that the column is on the left. */
function matchConstantComparison({
  left,
  right,
  operator,
}: ExpressionOf<'compare'>): ConstantComparison | undefined {
  const [column, constant] = left.kind === 'column' ? [left, right] : [right, left];
  const value = findPlanningValue(constant);
  if (column.kind !== 'column' || value === undefined) return undefined;
  return { column: column.name, operator: column === left ? operator : COMMUTED_OPERATORS[operator], value };
}

/** Matches `column = literal` and `column IN (literals)`. */
export function matchValueList(
  predicate: Expression,
): { column: string; values: readonly Value[] } | undefined {
  if (predicate.kind === 'in' && predicate.operand.kind === 'column') {
    return { column: predicate.operand.name, values: predicate.values };
  }
  if (
    predicate.kind !== 'compare' ||
    (predicate.left.kind !== 'literal' && predicate.right.kind !== 'literal')
  )
    return undefined;
  const comparison = matchConstantComparison(predicate);
  return comparison?.operator === '=' ? { column: comparison.column, values: [comparison.value] } : undefined;
}

/** The column that `predicate` restricts to a range or a list of literals. */
export function findBoundedColumn(predicate: Expression): string | undefined {
  const comparison =
    predicate.kind === 'compare' && predicate.operator !== '!='
      ? matchConstantComparison(predicate)
      : undefined;
  return (comparison ?? matchValueList(predicate))?.column;
}

/** Two bounds on one column are an interval, not two independent filters. */
function estimateConjunctionSelectivity(operands: readonly Expression[], lookUpColumn: ColumnLookup): number {
  const intervals = new Map<string, number>();
  let selectivity = 1;
  for (const operand of operands) {
    const operandSelectivity = estimateSelectivity(operand, lookUpColumn);
    const comparison = operand.kind === 'compare' ? matchConstantComparison(operand) : undefined;
    const base =
      comparison && comparison.operator !== '=' && comparison.operator !== '!='
        ? lookUpColumn(comparison.column)
        : undefined;
    if (comparison && base) {
      const nonNullFraction = getNonNullFraction(base);
      const minSelectivity = 1 / Math.max(base.column.statistics.distinctCount, 1);
      intervals.set(
        comparison.column,
        Math.max(
          (intervals.get(comparison.column) ?? nonNullFraction) + operandSelectivity - nonNullFraction,
          Math.min(operandSelectivity, minSelectivity),
        ),
      );
    } else selectivity *= operandSelectivity;
  }
  for (const interval of intervals.values()) selectivity *= interval;
  return selectivity;
}

export function getNonNullFraction({ table, column }: BaseColumn): number {
  return 1 - column.statistics.nullCount / Math.max(table.rowCount, 1);
}

function estimateEqualitySelectivity(base: BaseColumn, value: Value): number {
  const { frequent, distinctCount } = base.column.statistics;
  let remainingFraction = getNonNullFraction(base);
  for (const frequentValue of frequent) {
    if (frequentValue.value === value) return frequentValue.share;
    remainingFraction -= frequentValue.share;
  }
  return Math.max(remainingFraction, 0) / Math.max(distinctCount - frequent.length, 1);
}

function estimateComparisonSelectivity(base: BaseColumn, operator: ComparisonOperator, value: Value): number {
  if (value === null) return 0;
  const nonNullFraction = getNonNullFraction(base);
  const equalFraction = estimateEqualitySelectivity(base, value);
  if (operator === '=') return equalFraction;
  if (operator === '!=') return Math.max(nonNullFraction - equalFraction, 0);
  const fractionBelow = Math.min(
    estimateFractionBelow(base, value) * nonNullFraction,
    Math.max(nonNullFraction - equalFraction, 0),
  );
  const selectivityByOperator = {
    '<': fractionBelow,
    '<=': fractionBelow + equalFraction,
    '>': nonNullFraction - fractionBelow - equalFraction,
    '>=': nonNullFraction - fractionBelow,
  };
  return Math.max(selectivityByOperator[operator], 0);
}

/** The fraction of non-NULL values below `value`, interpolated between quantiles. */
function estimateFractionBelow({ column }: BaseColumn, value: Value): number {
  const { quantiles } = column.statistics;
  const upperIndex = quantiles.findIndex((quantile) => compareValues(quantile, value) >= 0);
  if (upperIndex <= 0) return upperIndex === 0 ? 0 : 1;
  const [low, high] = [Number(quantiles[upperIndex - 1]), Number(quantiles[upperIndex])];
  const interpolation =
    typeof value === 'string' || high === low ? 0.5 : (Number(value) - low) / (high - low);
  return (upperIndex - 1 + (Number.isFinite(interpolation) ? interpolation : 0.5)) / (quantiles.length - 1);
}

function estimateLikeSelectivity(base: BaseColumn | undefined, pattern: string): number {
  const [prefix] = pattern.split(/[%_]/, 1);
  if (/^%+$/.test(pattern)) return base ? getNonNullFraction(base) : 1;
  if (base && prefix === pattern) return estimateEqualitySelectivity(base, pattern);
  if (!base || prefix === '') return DEFAULT_SELECTIVITY.pattern;
  const rangeFraction =
    estimateFractionBelow(base, `${prefix}\u{10ffff}`) - estimateFractionBelow(base, prefix);
  // For a prefix range between two adjacent quantiles, selectivity falls with the prefix length.
  return Math.max(
    rangeFraction,
    DEFAULT_SELECTIVITY.pattern ** prefix.length / 2,
    estimateEqualitySelectivity(base, prefix),
  );
}
