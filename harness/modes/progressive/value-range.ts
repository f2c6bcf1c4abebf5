import { getDecimalScale, isNumeric, type Value, type ValueType } from '../../common/values.ts';
import {
  COMMUTED_OPERATORS,
  type Expression,
  type ExpressionOf,
  getConjuncts,
  getOperands,
} from '../../plan/expression.ts';

/** Inclusive bounds on the non-NULL values of an expression. An infinite end is unknown. */
export type ValueRange = readonly [low: number, high: number];

export const UNBOUNDED: ValueRange = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];

export function isBounded(range: ValueRange): boolean {
  return range.every(Number.isFinite);
}

/** The smallest range that contains `values`, ignoring NULLs. It is unbounded if one is NaN. */
export function createRange(values: readonly Value[], type: ValueType): ValueRange {
  if (!isNumeric(type)) return UNBOUNDED;
  const numbers = values.flatMap((value) =>
    value === null ? [] : [Number(value) / 10 ** getDecimalScale(type)],
  );
  return numbers.length > 0 ? computeHull(numbers) : [0, 0];
}

export function computeHull(numbers: readonly number[]): ValueRange {
  if (numbers.some(Number.isNaN)) return UNBOUNDED;
  return [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
}

export function intersectRanges(left: ValueRange, right: ValueRange): ValueRange {
  return [Math.max(left[0], right[0]), Math.min(left[1], right[1])];
}

/** The range to which `predicate` restricts the column `columnName` through comparisons with literals. */
export function getPredicateRange(predicate: Expression, columnName: string): ValueRange {
  const isColumn = (operand: Expression): boolean =>
    operand.kind === 'cast'
      ? isColumn(operand.operand)
      : operand.kind === 'column' && operand.name === columnName;
  const getConjunctRange = (conjunct: Expression): ValueRange => {
    if (conjunct.kind === 'in' && isColumn(conjunct.operand))
      return createRange(conjunct.values, conjunct.operand.type);
    if (conjunct.kind !== 'compare' || conjunct.operator === '!=') return UNBOUNDED;
    const { left, right, operator } = conjunct;
    if (left.kind === 'literal' && right.kind !== 'literal')
      return getConjunctRange({
        ...conjunct,
        left: right,
        right: left,
        operator: COMMUTED_OPERATORS[operator],
      });
    if (!isColumn(left) || right.kind !== 'literal') return UNBOUNDED;
    const [low, high] = createRange([right.value], right.type);
    return [operator.startsWith('<') ? UNBOUNDED[0] : low, operator.startsWith('>') ? UNBOUNDED[1] : high];
  };
  return getConjuncts(predicate).map(getConjunctRange).reduce(intersectRanges, UNBOUNDED);
}

/** Interval arithmetic. `getColumnRange` is called only for columns that can affect the magnitude of the result. */
export async function computeExpressionRange(
  expression: Expression,
  getColumnRange: (columnName: string) => Promise<ValueRange>,
): Promise<ValueRange> {
  if (!isNumeric(expression.type) || expression.kind === 'reduce') return UNBOUNDED;
  if (expression.kind === 'column') return getColumnRange(expression.name);
  if (expression.kind === 'literal') return createRange([expression.value], expression.type);
  if (expression.kind === 'call' && expression.name === 'month') return [1, 12];
  if (expression.kind === 'call' && expression.name === 'day') return [1, 31];
  const operands =
    expression.kind === 'case'
      ? [...expression.branches.map(({ result }) => result), expression.otherwise]
      : getOperands(expression);
  const ranges: ValueRange[] = [];
  for (const operand of operands) ranges.push(await computeExpressionRange(operand, getColumnRange));
  if (!ranges.every(isBounded)) return UNBOUNDED;
  switch (expression.kind) {
    case 'arithmetic':
      return computeArithmeticRange(expression, ranges[0], ranges[1]);
    case 'call':
      return computeCallRange(expression, ranges);
    default:
      // A CASE returns one of its results, and a numeric cast preserves its operand's value.
      return computeHull(ranges.flat());
  }
}

function computeArithmeticRange(
  { operator, right: divisor }: ExpressionOf<'arithmetic'>,
  left: ValueRange,
  right: ValueRange,
): ValueRange {
  switch (operator) {
    case '+':
      return [left[0] + right[0], left[1] + right[1]];
    case '-':
      return [left[0] - right[1], left[1] - right[0]];
    case '*':
      return computeHull(left.flatMap((a) => right.map((b) => a * b)));
    case '%': {
      const maxMagnitude = Math.max(...right.map(Math.abs));
      return intersectRanges(computeHull([0, ...left]), [-maxMagnitude, maxMagnitude]);
    }
    case '/': {
      // Division by zero gives NULL, so the extremes are at the nonzero divisors nearest to zero.
      const [low, high] = right;
      const minMagnitude = getMinNonzeroMagnitude(divisor);
      const divisors = [
        ...(low < 0 ? [low, Math.min(high, -minMagnitude)] : []),
        ...(high > 0 ? [high, Math.max(low, minMagnitude)] : []),
      ];
      if (divisors.length === 0 || divisors.includes(0)) return UNBOUNDED;
      return computeHull(left.flatMap((a) => divisors.map((b) => a / b)));
    }
  }
}

function getMinNonzeroMagnitude(expression: Expression): number {
  if (expression.type.kind !== 'double') return 10 ** -getDecimalScale(expression.type);
  return expression.kind === 'cast' ? getMinNonzeroMagnitude(expression.operand) : 0;
}

function computeCallRange({ name }: ExpressionOf<'call'>, ranges: readonly ValueRange[]): ValueRange {
  const [[low, high]] = ranges;
  switch (name) {
    case 'coalesce':
      return computeHull(ranges.flat());
    case 'abs':
      return [Math.max(0, low, -high), Math.max(-low, high)];
    case 'floor':
    case 'ceil':
    case 'round': {
      const factor = 10 ** (ranges[1]?.[0] ?? 0);
      return [Math.floor(low * factor) / factor, Math.ceil(high * factor) / factor];
    }
    default:
      return UNBOUNDED;
  }
}
