import { computeCacheKey } from '../../common/hash.ts';
import type { Value } from '../../common/values.ts';
import { OverflowAnalysis } from '../../frontend/binder/overflow.ts';
import { pruneColumns } from '../../optimizer/rules/column-pruning.ts';
import { pushFilters } from '../../optimizer/rules/predicate-pushdown.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes } from '../../plan/walk.ts';
import { type Checkpoint, listStoredColumns, type Progress } from './checkpoint.ts';
import type { Watcher } from './watcher.ts';

/** It identifies the queries by their optimized plans, and does not name the columns that it stores. */
interface Version1Checkpoint extends Progress {
  readonly tables: ReadonlyMap<string, readonly Value[]>;
}

/** The optimizer that wrote version 1, which also pushed down predicates that can overflow. */
export function applyVersion1Rules(plan: PlanNode): PlanNode {
  return pruneColumns(pushFilters(plan, { overflow: new OverflowAnalysis(() => 0), inlinesColumns: false }));
}

/**
 * Converts the content of a version 1 file, given a watcher with the plans of that version. Returns undefined if the file
 * belongs to other queries or another `source`.
 */
export function migrateVersion1(
  content: unknown,
  { answers, circuit }: Watcher,
  source: unknown,
): Checkpoint | undefined {
  const checkpoint = content as Version1Checkpoint;
  const signature = computeCacheKey(answers.map(({ queryId, plan }) => [queryId, serializePlan(plan)]));
  if (checkpoint.identity !== computeCacheKey([signature, source])) return undefined;
  const tables = [...circuit.tables].map(
    ([name, table]) =>
      [name, { columns: listStoredColumns(table), cells: checkpoint.tables.get(name) ?? [] }] as const,
  );
  return { ...checkpoint, tables: new Map(tables) };
}

function serializePlan(plan: PlanNode): unknown {
  const nodes = listNodes(plan);
  return nodes.map((node) => [
    { ...node, input: 0, inputs: 0, left: 0, right: 0, origin: 0 },
    getInputs(node).map((input) => nodes.indexOf(input)),
  ]);
}
