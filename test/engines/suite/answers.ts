import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { ExpectedAnswer } from '../../../harness/bench/measure/answers/expected-answer.ts';
import { type Batch, createBatchFromRows, jsonRowsOf } from '../../../harness/common/batch.ts';
import { parseValue } from '../../../harness/common/value-text.ts';
import type { Schema } from '../../../harness/common/values.ts';
import type { PlanNode } from '../../../harness/plan/nodes.ts';
import { isOrdered } from '../../../harness/plan/walk.ts';

/** Rows of literals: decimals as numbers or strings, and dates and timestamps in ISO 8601. */
export type LiteralRows = readonly (readonly unknown[])[];

export function createBatchFromLiterals(schema: Schema, rows: LiteralRows): Batch {
  const parseCell = (cell: unknown, index: number) => {
    const { name, type } = schema[index];
    if (cell === null) return null;
    const value = type.kind === 'double' ? Number(cell) : parseValue(String(cell), type);
    assert.ok(value !== undefined, `${inspect(cell)} is expected in "${name}", whose type is ${type.kind}`);
    return value;
  };
  for (const row of rows) assert.equal(row.length, schema.length, 'the number of columns');
  return createBatchFromRows(
    schema,
    rows.map((row) => row.map(parseCell)),
  );
}

/** Compares as a run does: as bags unless `plan` is sorted, and exactly but for the rounding of doubles. */
export function assertAnswer(actual: Batch, expected: Batch, plan: PlanNode) {
  for (const vector of actual.vectors) assert.equal(vector.length, actual.rowCount, 'the length of a column');
  if (new ExpectedAnswer(expected, isOrdered(plan)).compare(actual) !== 'wrong') return;
  const formatBatch = (batch: Batch) => {
    const lines = jsonRowsOf(batch).map((row) => JSON.stringify(row));
    const columns = batch.schema.map(({ name, type }) => `${name}: ${type.kind}`).join(', ');
    return [`${columns} (${batch.rowCount} rows)`, ...(isOrdered(plan) ? lines : lines.sort()).slice(0, 40)];
  };
  assert.deepEqual(formatBatch(actual), formatBatch(expected));
  assert.fail('The answer differs past its first rows, or holds a value in the wrong form, such as 1n for 1');
}
