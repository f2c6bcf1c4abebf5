import type { QueryResult } from '@ladybugdb/core';
import { type Field, INT64_SAFE_BOUND } from '../../codegen/cypher/field.ts';
import { type PrintedStatement, printStatement, quoteText } from '../../codegen/cypher/printer.ts';
import { getStatementSchema } from '../../codegen/cypher/run.ts';
import { listClauses, type Statement } from '../../codegen/cypher/statement.ts';
import type { Batch } from '../../common/batch.ts';
import { toExact, type Value } from '../../common/values.ts';
import { rewriteCarriedNodes } from './carried-nodes.ts';
import { getTypeName, ladybugPrinter } from './constants.ts';
import { ladybugFunctions } from './functions.ts';

/** The binding rounds INT64 to a double, and gives INT128 as a bigint. */
export function printFetchStatement(statement: Statement): PrintedStatement {
  const clauses = listClauses(statement, ({ syntax, storage, bound }) => {
    const typeName = getTypeName(storage, bound >= Number.MAX_SAFE_INTEGER);
    return typeName === getTypeName(storage) ? syntax : { kind: 'cast', operand: syntax, typeName };
  });
  return printStatement(clauses, ladybugPrinter);
}

/** Reads the next `rowCount` rows of `result`. */
export function readFetchedBatch(result: QueryResult, statement: Statement, rowCount: number): Batch {
  const schema = getStatementSchema(statement);
  const vectors = schema.map(() => new Array<Value>(rowCount));
  for (let row = 0; row < rowCount; row++) {
    const cells = result.getNextSync() as Record<string, unknown>;
    for (let index = 0; index < schema.length; index++)
      vectors[index][row] = decodeCell(cells[schema[index].name]);
  }
  return { schema, rowCount, vectors };
}

function decodeCell(cell: unknown): Value {
  if (typeof cell === 'bigint') return toExact(cell);
  return typeof cell === 'object' && cell !== null ? Object.values(cell).map(decodeCell) : (cell as Value);
}

function isExportedAsText({ storage, bound }: Field): boolean {
  return storage === 'wide' && bound >= INT64_SAFE_BOUND;
}

/** Undefined for a statement that cannot be exported. Parquet export has no INT128. */
export function printExportStatement(statement: Statement, file: string): PrintedStatement | undefined {
  if (statement.columns.some(({ storage }) => typeof storage === 'object')) return undefined;
  // COPY TO writes a row once however often it repeats in a factorized result. SKIP or ORDER BY expands the repeats.
  const ordering = statement.ordering.orderBy?.length
    ? statement.ordering
    : { ...statement.ordering, skip: statement.ordering.skip ?? 0 };
  const clauses = rewriteCarriedNodes(
    listClauses({ ...statement, ordering }, (column) =>
      column.storage === 'wide'
        ? ladybugFunctions.compileCast(column, isExportedAsText(column) ? 'string' : 'integer')
        : column.syntax,
    ),
  );
  if (!clauses) return undefined;
  const { text, parameters } = printStatement(clauses, ladybugPrinter);
  return { text: `COPY (${text}) TO ${quoteText(file)}`, parameters };
}

export function decodeExportedBatch(batch: Batch, statement: Statement): Batch {
  const { columns } = statement;
  if (batch.vectors.length !== columns.length) throw new Error('Ladybug merged two columns of a result');
  const vectors = batch.vectors.map((cells, index) =>
    isExportedAsText(columns[index])
      ? Array.from(cells, (cell) => (cell === null ? null : toExact(BigInt(cell as string))))
      : cells,
  );
  return { schema: getStatementSchema(statement), rowCount: batch.rowCount, vectors };
}
