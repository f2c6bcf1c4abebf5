import { castToInt32, type SqlDialect, STANDARD_FUNCTIONS } from '../../codegen/sql/dialect.ts';
import { SERVER_SQL } from '../../codegen/sql/server-sql.ts';
import {
  createCall,
  createCase,
  createCast,
  createInfix,
  createLambda,
  createName,
  type SqlExpression,
} from '../../codegen/sql/syntax.ts';
import { withWideArithmetic } from '../../codegen/sql/wide-arithmetic.ts';
import { getDuckdbTypeName } from '../../common/sql-text.ts';
import { createDecimalType, INTEGER, type Schema, type ValueType } from '../../common/values.ts';
import { SINGLE_CODE_POINT_UPPERCASE } from '../../plan/uppercase-letters.ts';

/** Holds an integer that has outgrown 64 bits. */
export const WIDE_INTEGER: ValueType = createDecimalType(38, 0);

/** Sums are as narrow as Spark makes them, which is faster than 38 digits, and fail on overflow. */
export const SPARK: SqlDialect = {
  ...SERVER_SQL,
  quote: (name) => `\`${name.replaceAll('`', '``')}\``,
  // Spark reads '' as two strings side by side, and a backslash as an escape.
  string: (text) => `'${text.replace(/['\\]/g, '\\$&')}'`,
  typeName: (type) => (type.kind === 'string' ? 'STRING' : getDuckdbTypeName(type)),
  lambda: { prefix: '', arrow: ' ->' },
  arithmetic: (expression, left, right) =>
    expression.left.type.kind === 'date'
      ? createInfix(createCast(createCall('unix_date', left), INTEGER), '-', createCall('unix_date', right))
      : SERVER_SQL.arithmetic(expression, left, right),
  functions: {
    ...SERVER_SQL.functions,
    floor: ([x], [{ kind }]) => (kind === 'double' ? roundToward(x, '>', '-') : createCall('floor', x)),
    ceil: ([x], [{ kind }]) => (kind === 'double' ? roundToward(x, '<', '+') : createCall('ceil', x)),
    round([x, ...digits], [{ kind }]): SqlExpression {
      if (kind !== 'double') return STANDARD_FUNCTIONS.round([x, ...digits]);
      const factor = createCall('power', 10, ...digits);
      const scaled = createInfix(x, '*', factor);
      const isInRange = createInfix(createCall('abs', scaled), '<=', Number.MAX_VALUE);
      return createCase([[isInRange, createInfix(createCall('round', scaled), '/', factor)]], x);
    },
    // Spark's own addition to a date wraps around.
    add_days: ([time, days], types) =>
      types[0].kind === 'date'
        ? createCall(
            'date_from_unix_date',
            createInfix(createCall('unix_date', time), '+', castToInt32(days)),
          )
        : STANDARD_FUNCTIONS.add_days([time, days], types),
    lower: ([text]) => createCall('lower', createCall('translate', text, 'İΣ', 'iσ')),
    upper([text]): SqlExpression {
      const translated = createCall(
        'translate',
        text,
        SINGLE_CODE_POINT_UPPERCASE.toLowerCase(),
        SINGLE_CODE_POINT_UPPERCASE,
      );
      const capital = createCall('upper', createName('_c'));
      const mapLetter = createLambda(
        ['_c'],
        createCase([[createInfix(createCall('length', capital), '=', 1), capital]], createName('_c')),
      );
      return createCall(
        'array_join',
        createCall('transform', createCall('split', translated, ''), mapLetter),
        '',
      );
    },
  },
  existenceJoins: { semi: 'LEFT SEMI JOIN', anti: 'LEFT ANTI JOIN' },
  materialized: '',
};

/** For a second attempt after an overflow. */
export const SPARK_WIDE: SqlDialect = {
  ...withWideArithmetic(SPARK, { integerType: SPARK.typeName(WIDE_INTEGER) }),
  fencePredicate: createInfix(createCall('monotonically_increasing_id'), '>=', 0),
};

/** Spark's `floor` and `ceil` return a 64-bit integer, which cannot hold a large double. */
function roundToward(x: SqlExpression, overshoot: '<' | '>', correction: '+' | '-'): SqlExpression {
  const nearest = createCall('rint', x);
  return createInfix(nearest, correction, createCase([[createInfix(nearest, overshoot, x), 1]], 0));
}

/** A row of the columns c0, c1, ... as a JSON array of text. */
export function buildRowToJsonSql(schema: Schema): string {
  return `to_json(array(${schema.map((_, index) => `CAST(c${index} AS STRING)`).join(', ')}))`;
}

/** Reads the argument `:rows`, a JSON array of rows of text, as the columns c0, c1, ... */
export function buildRowsFromJsonSql(types: readonly ValueType[]): string {
  const columns = types.map((type, index) => `CAST(r[${index}] AS ${SPARK.typeName(type)}) AS c${index}`);
  return `SELECT ${columns.join(', ')} FROM (SELECT explode(from_json(:rows, 'array<array<string>>')) AS r)`;
}
