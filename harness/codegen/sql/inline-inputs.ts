import { type Batch, getBatchRows } from '../../common/batch.ts';
import type { Schema } from '../../common/values.ts';
import type { SqlDialect } from './dialect.ts';
import { createTypedLiteral } from './literals.ts';
import {
  createCast,
  createColumns,
  createSelect,
  numberColumns,
  type SqlExpressions,
  type SqlQuery,
} from './syntax.ts';

/** A query of `rows`, with the columns c0, c1, ... */
export function buildValuesQuery(schema: Schema, rows: readonly SqlExpressions[]): SqlQuery {
  if (rows.length === 0)
    return createSelect(numberColumns(schema.map(({ type }) => createCast(null, type))), undefined, {
      where: [false],
    });
  if (rows.length === 1) return createSelect(numberColumns(rows[0]));
  const columnNames = schema.map((_, index) => `c${index}`);
  return createSelect(createColumns('v', columnNames), {
    source: { kind: 'values', rows },
    alias: 'v',
    columnNames,
  });
}

/** Returns `dialect` with the exchange batches in `inlineBatches` rendered as VALUES. */
export function withInlineInputs(dialect: SqlDialect, inlineBatches: ReadonlyMap<string, Batch>): SqlDialect {
  return {
    ...dialect,
    input(node): ReturnType<SqlDialect['input']> {
      const batch = inlineBatches.get(node.slot);
      if (!batch) return dialect.input(node);
      const rows = getBatchRows(batch).map((row) =>
        node.schema.map(({ type }, index) => {
          const literal = createTypedLiteral(row[index], type);
          return type.kind === 'decimal' ? createCast(literal, type) : literal;
        }),
      );
      return buildValuesQuery(node.schema, rows);
    },
  };
}
