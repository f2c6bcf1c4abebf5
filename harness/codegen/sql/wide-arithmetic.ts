import { createDecimalType, getDecimalScale, type ValueType } from '../../common/values.ts';
import type { FunctionCompiler, SqlDialect } from './dialect.ts';
import { createCall, createCast, type SqlExpression } from './syntax.ts';

/** How an engine computes beyond 64 bits. */
interface WideArithmeticOptions {
  /** The type of a wide integer. */
  readonly integerType: string;
  /** For an engine whose numbers have no limit: fails if `sql` is out of the range of `type`. */
  checkRange?(sql: SqlExpression, type: ValueType): SqlExpression;
}

export function isExactNumber({ kind }: ValueType): boolean {
  return kind === 'integer' || kind === 'decimal';
}

/**
 * `dialect` with integers and decimals at their full range, and evaluated in the plan's order. Engines are faster
 * in 64 bits and in their own order, so this is for a second attempt after an overflow.
 */
export function withWideArithmetic(
  dialect: SqlDialect,
  { integerType, checkRange = (sql): SqlExpression => sql }: WideArithmeticOptions,
): SqlDialect {
  const castToWide = (sql: SqlExpression, from: ValueType, to: ValueType): SqlExpression =>
    createCast(sql, to.kind === 'integer' ? integerType : createDecimalType(38, getDecimalScale(from)));
  return {
    ...dialect,
    keepsEvaluationOrder: true,
    arithmetic(expression, left, right): SqlExpression {
      const { type } = expression;
      if (!isExactNumber(expression.left.type)) return dialect.arithmetic(expression, left, right);
      const [first, second] = [
        castToWide(left, expression.left.type, type),
        castToWide(right, expression.right.type, type),
      ];
      return checkRange(dialect.arithmetic(expression, first, second), type);
    },
    cast: (operand, from, to) =>
      to.kind === 'integer' && from.kind === 'decimal'
        ? castToWide(operand, from, to)
        : dialect.cast(operand, from, to),
    functions: {
      ...dialect.functions,
      abs: ([operand], [type]) =>
        isExactNumber(type)
          ? checkRange(createCall('abs', castToWide(operand, type, type)), type)
          : createCall('abs', operand),
      integer_divide: (operands, types, type) =>
        checkRange(
          (dialect.functions.integer_divide as FunctionCompiler)(
            operands.map((operand) => castToWide(operand, type, type)),
            types,
            type,
          ),
          type,
        ),
    },
    aggregate(func, operand, type, call): SqlExpression {
      if (func !== 'sum' || !isExactNumber(type))
        return dialect.aggregate.call(this, func, operand, type, call);
      return checkRange(call('sum', castToWide(operand, type, type)), type);
    },
  };
}
