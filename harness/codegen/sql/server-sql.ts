import { DOUBLE, INTEGER } from '../../common/values.ts';
import { castToInt32, type SqlDialect, STANDARD_FUNCTIONS, STANDARD_SQL } from './dialect.ts';
import { createCall, createCast, createInfix, type SqlExpression } from './syntax.ts';

/** Base dialect of PostgreSQL and Spark, whose string lengths and offsets are 32-bit integers. */
export const SERVER_SQL: SqlDialect = {
  ...STANDARD_SQL,
  hasLikeEscape: true,
  functions: {
    ...STANDARD_FUNCTIONS,
    length: ([text]) => createCast(createCall('length', text), INTEGER),
    substring: ([text, ...bounds]) => createCall('substring', text, ...bounds.map(castToInt32)),
  },
  // An engine's own AVG of exact numbers rounds to a few decimals, or adds them as doubles.
  aggregate(func, operand, type, call): SqlExpression {
    if (func !== 'avg') return call(func, operand);
    const sum = createCast(this.aggregate('sum', operand, type, call), DOUBLE);
    return createInfix(sum, '/', createCall('nullif', call('count', operand), 0));
  },
};
