import type { StoredColumn, Table } from '../../catalog/dataset.ts';
import { InputError, type Place } from '../../common/errors.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { BOOLEAN, createListType, formatTypeName, STRING, type Value } from '../../common/values.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { Properties } from '../../plan/property-graph.ts';
import { readMemo, writeMemo } from '../cache-entries.ts';
import type { IngestContext } from '../ingest-context.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import { requireColumn } from '../tables/keys.ts';
import type { EdgeDeclaration, VertexDeclaration } from './declarations.ts';

const MAX_COLUMN_LABELS = 10_000;

type ElementDeclaration = VertexDeclaration | EdgeDeclaration;

/** The value of `column`, which is split into a list if `lists` gives its separator. */
function createValue({ lists = {} }: ElementDeclaration, column: StoredColumn): Expression {
  const value = createColumnReference(column);
  if (!Object.hasOwn(lists, column.name)) return value;
  const operands = [value, createLiteral(lists[column.name], STRING)];
  return { kind: 'call', name: 'split', operands, type: createListType(STRING) };
}

/** The declared properties, or else one for each of `defaultColumns`. */
export function createProperties(
  declaration: ElementDeclaration,
  defaultColumns: readonly string[],
): Properties {
  const { table, properties = defaultColumns, lists = {}, getLocation } = declaration;
  for (const name of Object.keys(lists)) {
    const { type } = requireColumn(table, name, getLocation('lists', name));
    if (type.kind === 'string') continue;
    throw new InputError(
      'type_mismatch',
      `the list column "${name}" has the type ${formatTypeName(type)}, and must be a string`,
      {
        place: getLocation('lists', name),
        suggestion: `Give table "${table.name}" \`columns: { ${JSON.stringify(name)}: string }\`.`,
      },
    );
  }
  const isList = Array.isArray(properties);
  return new Map(
    Object.entries(properties).map(([key, name]) => {
      const column = requireColumn(table, name, getLocation('properties', isList ? Number(key) : key));
      return [isList ? name : key, createValue(declaration, column)];
    }),
  );
}

/** A predicate that is true where `column` is, or as a list contains, `value`, and false elsewhere. */
export function createLabelPredicate(
  declaration: ElementDeclaration,
  column: StoredColumn,
  value: Value,
): Expression {
  const [left, right] = [createValue(declaration, column), createLiteral(value, column.type)];
  const test: Expression =
    left.kind === 'column'
      ? { kind: 'compare', operator: '=', left, right, type: BOOLEAN }
      : { kind: 'call', name: 'list_contains', operands: [left, right], type: BOOLEAN };
  if (column.statistics.nullCount === 0) return test;
  const isNull: Expression = { kind: 'isNull', operand: createColumnReference(column), type: BOOLEAN };
  return { kind: 'and', operands: [{ kind: 'not', operand: isNull, type: BOOLEAN }, test], type: BOOLEAN };
}

/** The distinct non-NULL values of a label or type column, by their text. With `separator`, those of its elements. */
export async function readLabelValues(
  ingestContext: IngestContext,
  table: Table,
  column: StoredColumn,
  separator: string | undefined,
  place: Place,
): Promise<ReadonlyMap<string, Value>> {
  const memoKey = ['labels', table.file, column.name, separator];
  const memo = readMemo<Map<string, Value>>(memoKey);
  if (memo) return memo;
  const cell = quoteIdentifier(column.storedName);
  const element = separator === undefined ? cell : `unnest(string_split(${cell}, ${quoteString(separator)}))`;
  const { vectors, rowCount } = await (await ingestContext.getSession()).fetch(
    `SELECT value::VARCHAR AS label, value FROM (SELECT DISTINCT ${element} AS value FROM ${formatParquetScan([table.file])})
     WHERE value IS NOT NULL ORDER BY label LIMIT ${MAX_COLUMN_LABELS + 1}`,
  );
  if (rowCount > MAX_COLUMN_LABELS) {
    const reason = `"${column.name}" has more than ${MAX_COLUMN_LABELS} distinct values, which is the limit`;
    throw new InputError('too_large', reason, { place });
  }
  const values = new Map(
    Array.from({ length: rowCount }, (_, row) => [vectors[0][row] as string, vectors[1][row]]),
  );
  await writeMemo(memoKey, values);
  return values;
}
