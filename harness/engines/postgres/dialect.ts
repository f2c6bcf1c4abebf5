import type { RecursiveSearch, SqlDialect } from '../../codegen/sql/dialect.ts';
import { createBareLiteral } from '../../codegen/sql/literals.ts';
import { createExists } from '../../codegen/sql/select.ts';
import { SERVER_SQL } from '../../codegen/sql/server-sql.ts';
import {
  createCall,
  createCast,
  createColumns,
  createEquality,
  createInfix,
  createJoin,
  createName,
  createRelation,
  createSelect,
  createUnion,
  type SqlCte,
  type SqlExpression,
  type SqlQuery,
} from '../../codegen/sql/syntax.ts';
import { withWideArithmetic } from '../../codegen/sql/wide-arithmetic.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { getDuckdbTypeName, quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { createDecimalType, getDecimalScale, INTEGER } from '../../common/values.ts';
import { NUMERIC_OVERFLOW, RAISED_SQLSTATE } from './errors.ts';
import { castCollated, POSTGRES_FUNCTIONS } from './functions.ts';

/** Up to this many hops, one join per hop is planned well and gives the planner a usable cardinality estimate. */
const MAX_UNROLLED_HOPS = 2;
/** The names of system columns and catalogs. No stored name starts with an underscore. */
const RESERVED_NAME_PATTERN = /^(?:pg_|(?:tableoid|[xc]min|[xc]max|ctid)$)/;

export const BYTE_ORDER_COLLATION = 'COLLATE "C"';

/** What PostgreSQL lacks for doubles, 128-bit integers and errors. They live in the dataset's schema. */
export const HELPER_FUNCTIONS_SQL = `
CREATE FUNCTION _round(x float8, factor float8) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT CASE WHEN abs(x) < 1e308 / factor
    THEN (trunc(x * factor) + trunc(2 * (x * factor - trunc(x * factor)))) / factor ELSE x END $$;
CREATE FUNCTION _check_integer(x numeric) RETURNS numeric LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
  BEGIN
    IF x BETWEEN ${-(2n ** 127n)} AND ${2n ** 127n - 1n} THEN RETURN x; END IF;
    RAISE numeric_value_out_of_range USING MESSAGE = '${NUMERIC_OVERFLOW}';
  END $$;
CREATE FUNCTION _raise(code text, reason text) RETURNS text LANGUAGE plpgsql VOLATILE PARALLEL SAFE AS $$
  BEGIN RAISE SQLSTATE '${RAISED_SQLSTATE}' USING MESSAGE = code || ' ' || reason; END $$;
CREATE FUNCTION _remainder(x float8, y float8) RETURNS float8 LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
  DECLARE rest float8 := abs(x); step float8 := abs(y);
  BEGIN
    IF rest >= 'Infinity' OR step = 'NaN' THEN RETURN 'NaN'; END IF;
    WHILE step <= rest - step LOOP step := step * 2; END LOOP;
    LOOP
      IF rest >= step THEN rest := rest - step; END IF;
      EXIT WHEN step = abs(y);
      step := step / 2;
    END LOOP;
    RETURN sign(x) * rest;
  END $$`;

export const POSTGRES: SqlDialect = {
  ...SERVER_SQL,
  quote: (name) => quoteIdentifier(RESERVED_NAME_PATTERN.test(name) ? `_${name}` : name),
  string(text): string {
    if (text.includes('\0'))
      throw new UnsupportedError('PostgreSQL cannot hold a string with a NUL character');
    return quoteString(text);
  },
  collation: BYTE_ORDER_COLLATION,
  typeName(type): string {
    if (type.kind === 'list') return `${POSTGRES.typeName(type.element)}[]`;
    return type.kind === 'double'
      ? 'DOUBLE PRECISION'
      : type.kind === 'string'
        ? 'TEXT'
        : getDuckdbTypeName(type);
  },
  cast: (operand, _, to) => castCollated(operand, to),
  arithmetic(expression, left, right): SqlExpression {
    const { type } = expression.left;
    if (expression.operator === '%' && type.kind === 'double') return createCall('_remainder', left, right);
    const result = SERVER_SQL.arithmetic(expression, left, right);
    return type.kind === 'date' ? createCast(result, INTEGER) : result;
  },
  functions: POSTGRES_FUNCTIONS,
  aggregate(func, operand, type, call): SqlExpression {
    if (type.kind === 'boolean' && func !== 'count')
      return call(func === 'min' ? 'bool_and' : 'bool_or', operand);
    return SERVER_SQL.aggregate.call(POSTGRES, func, operand, type, call);
  },
  constantKey: (column) => createInfix(0, '*', createCall('num_nulls', column)),
  nullSafeKey(left, right, type): SqlExpression[] {
    const substitute = createBareLiteral(
      type.kind === 'string' ? '' : type.kind === 'boolean' ? false : 0,
      type,
    );
    return [
      createInfix(createCall('coalesce', left, substitute), '=', createCall('coalesce', right, substitute)),
      createInfix(createInfix(left, 'IS', null), '=', createInfix(right, 'IS', null)),
    ];
  },
  recursion: { isBetter: ({ maxHops }) => maxHops > MAX_UNROLLED_HOPS, define: defineLevelSearch },
};

/** For a plan that overflows 64 bits, or may pass the limits that NUMERIC lacks. */
export const POSTGRES_WIDE = withWideArithmetic(POSTGRES, {
  integerType: 'NUMERIC',
  checkRange: (sql, type) =>
    type.kind === 'integer'
      ? createCall('_check_integer', sql)
      : createCast(sql, createDecimalType(38, getDecimalScale(type))),
});

/**
 * A recursive step sees only its last rows, so the usual form visits a vertex again at every depth. Here a row is
 * a whole level, and carries the vertices that the next one must leave out.
 */
function defineLevelSearch({
  name,
  starts,
  edges,
  maxHops,
  isSymmetric,
  perStart,
}: RecursiveSearch): SqlCte[] {
  const levelName = `${name}_levels`;
  const levels = createRelation(levelName, 'l');
  const [frontier, seen, distance, found] = ['l.frontier', 'l.seen', 'l.distance', 'n.found'].map(createName);
  const neighbors = edges.map(({ table, vertex, neighbor, where }) =>
    createSelect({ vertex: neighbor }, createRelation(table, 'e'), {
      where: [createInfix(vertex, '=', createCall('ANY', frontier)), ...where],
    }),
  );
  const unvisited: SqlQuery = {
    kind: 'set',
    operator: 'EXCEPT',
    queries: [createUnion(neighbors), createSelect({ vertex: createCall('unnest', seen) })],
  };
  const vertices = createCall('array_agg', createName('v.vertex'));
  const nextLevel = createRelation(createSelect({ found: vertices }, createRelation(unvisited, 'v')), 'n');
  const start = perStart && createColumns('l', ['start']);
  const firstLevel: SqlExpression = perStart ? { kind: 'list', operands: [createName('v.start')] } : vertices;
  const where = [createInfix(found, 'IS NOT', null)];
  if (Number.isFinite(maxHops)) where.push(createInfix(distance, '<', maxHops));
  const isUnseen = createInfix(createName('g.end'), '!=', createCall('ALL', seen));
  if (perStart?.pairs)
    where.push(
      createExists(createRelation(perStart.pairs, 'g'), [createEquality('g.start', 'l.start'), isUnseen]),
    );
  const query = createUnion([
    createSelect(
      { ...(perStart && createColumns('v', ['start'])), frontier: firstLevel, seen: firstLevel, distance: 0 },
      createRelation(starts, 'v'),
    ),
    createSelect(
      {
        ...start,
        frontier: found,
        seen: createInfix(isSymmetric ? frontier : seen, '||', found),
        distance: createInfix(distance, '+', 1),
      },
      createJoin(levels, 'JOIN LATERAL', nextLevel),
      { where },
    ),
  ]);
  return [
    { name: levelName, query, evaluation: 'recursive' },
    { name, query: createSelect({ ...start, vertex: createCall('unnest', frontier), distance }, levels) },
  ];
}
