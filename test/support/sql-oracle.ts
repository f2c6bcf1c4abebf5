// DuckDB given a statement's original text, as an independent source of answers.
import assert from 'node:assert/strict';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { type Batch, jsonRowsOf } from '../../harness/common/batch.ts';
import { quoteIdentifier, quoteString } from '../../harness/common/sql-text.ts';
import { DuckDBSession } from '../../harness/duckdb/session.ts';
import { ValueResolver } from '../../harness/frontend/parameters/resolver.ts';
import { parseSqlQueries } from '../../harness/frontend/sql/read.ts';
import { inlineParameters } from '../../harness/plan/parameters.ts';

/** A database with a copy of each table of `dataset`. */
export async function openSqlOracle(dataset: Dataset) {
  const session = await DuckDBSession.open();
  for (const { name, file, schema } of dataset.tables.values()) {
    const columns = schema.map(
      (column) => `${quoteIdentifier(column.storedName)} AS ${quoteIdentifier(column.name)}`,
    );
    await session.run(`CREATE TABLE ${quoteIdentifier(name)} AS SELECT ${columns} FROM ${quoteString(file)}`);
  }
  return session;
}

/** The unoptimized plan of the last statement of `text`, with `parameters` as literals. */
export async function bindSql(text: string, dataset: Dataset, parameters = {}) {
  const [query] = (await parseSqlQueries(text, 'query.sql')).slice(-1);
  return inlineParameters(query.bind(dataset, new ValueResolver(parameters)));
}

/** One line for each row, with doubles rounded. The lines are sorted unless `isOrdered`. */
export function formatRows(batch: Batch, isOrdered: boolean) {
  const lines = jsonRowsOf(batch).map((row) =>
    JSON.stringify(row, (_, value) =>
      typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(10)) : value,
    ),
  );
  return isOrdered ? lines : lines.sort();
}

export function assertSameRows(actual: Batch, expected: Batch, isOrdered: boolean) {
  assert.deepEqual(formatRows(actual, isOrdered), formatRows(expected, isOrdered));
}
