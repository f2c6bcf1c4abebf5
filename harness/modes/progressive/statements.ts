import type { Dataset } from '../../catalog/dataset.ts';
import { compileSql } from '../../codegen/sql/compile.ts';
import type { Batch } from '../../common/batch.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { DUCKDB_ON_FILES } from '../../engines/duckdb/dialect.ts';
import { createViews, listReferencedNames } from '../../engines/duckdb/store.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getSlotTableName } from './progressive-plan.ts';

export type StatementRunner = Pick<DuckDBSession, 'run' | 'fetch' | 'records'>;

/** Runs `sql`, which was compiled from `plan`, after creating views of the tables that it reads. */
export function fetchPlanRows(
  session: DuckDBSession,
  dataset: Dataset,
  plan: PlanNode,
  sql: string,
  signal?: AbortSignal,
): Promise<Batch> {
  return session.runInterruptibly(signal, async () => {
    await createViews(session, dataset, new Set(listReferencedNames(plan, dataset)));
    return { ...(await session.fetch(sql)), schema: plan.schema };
  });
}

/** An input is read from `relations`, or else from its slot's table. */
export function compileProgressiveSql(
  plan: PlanNode,
  dataset: Dataset,
  relations?: ReadonlyMap<string, string>,
): string {
  return compileSql(plan, dataset, {
    ...DUCKDB_ON_FILES,
    input: ({ slot }) => relations?.get(slot) ?? getSlotTableName(slot),
  });
}
