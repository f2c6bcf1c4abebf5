import { join } from 'node:path';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import type { Resources } from '../../common/resources.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { withSession } from '../../duckdb/session.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { RunContext } from '../engine.ts';
import { listRelations } from '../server/relations.ts';
import { parseTextRows, type TextCell } from '../server/text-cells.ts';
import { HELPER_FUNCTIONS_SQL, POSTGRES } from './dialect.ts';
import { convertQueryError, isDataError, type PostgresError } from './errors.ts';
import { buildCreateTableSql, buildExportSql, buildIndexSql } from './load.ts';
import { buildStatement } from './statement.ts';

/** A plug-in's connection to an empty database that speaks PostgreSQL's dialect. */
export interface PostgresDriver {
  /** Executes one or more statements. */
  execute(sql: string): Promise<unknown>;
  /** Copies `file`, CSV without a header, into the table with the quoted name `table`. */
  copyCsv(table: string, file: string): Promise<unknown>;
}

export interface PostgresQuery {
  readonly text: string;
  /** A cell for each parameter, and an array for each column of an exchange input. */
  readonly values: readonly (TextCell | readonly TextCell[])[];
  /** Converts rows of cells in PostgreSQL's text format. */
  parseRows(rows: readonly (readonly TextCell[])[]): Batch;
  /** The error to throw when the statement fails with `error`, or undefined if it must be retried with `isRetry`. */
  convertError(error: PostgresError): Error | undefined;
}

/** Creates the tables, indexes and functions that compiled queries use. Returns the time spent on indexes. */
export async function loadPostgresDataset(
  driver: PostgresDriver,
  dataset: Dataset,
  resources: Resources,
): Promise<{ indexMs: number }> {
  const relations = listRelations(dataset, true);
  await driver.execute(HELPER_FUNCTIONS_SQL);
  for (const relation of relations) {
    await driver.execute(buildCreateTableSql(relation));
    await withTemporaryDirectory(async (directory) => {
      const file = join(directory, 'rows.csv');
      await withSession((session) => session.run(buildExportSql(relation, file)), { resources });
      await driver.copyCsv(POSTGRES.quote(relation.name), file);
    });
  }
  const startTime = performance.now();
  for (const relation of relations) await driver.execute(buildIndexSql(relation));
  return { indexMs: performance.now() - startTime };
}

/** `isRetry` selects 128-bit arithmetic and the plan's evaluation order. */
export async function compilePostgresQuery(
  plan: PlanNode,
  dataset: Dataset,
  context?: RunContext,
  isRetry = false,
): Promise<PostgresQuery> {
  const { text, values } = buildStatement(plan, dataset, context, isRetry);
  return {
    text,
    values,
    parseRows: (rows) => parseTextRows(plan.schema, rows),
    convertError: (error) => (isDataError(error) && !isRetry ? undefined : convertQueryError(error)),
  };
}
