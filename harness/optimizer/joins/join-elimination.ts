import { hasOneRow } from '../../frontend/binder/correlation.ts';
import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import { collectReferencedColumns, createColumnReference } from '../../plan/expression.ts';
import type { PlanNode, ScanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { OptimizerContext } from '../context.ts';
import { isContainedIn, isNeverNull, listTableKeys } from '../properties/constraints.ts';
import { isUniqueKey } from '../properties/dependencies.ts';
import { createNotNull } from '../rules/outer-join-simplification.ts';
import {
  type DependentJoin,
  getItemExpressions,
  type JoinRegion,
  matchColumnEquality,
  type RegionColumn,
  type RegionItem,
  type Relation,
} from './region.ts';

interface State {
  readonly region: JoinRegion;
  readonly classes: ReadonlyMap<string, readonly string[]>;
  readonly usedColumns: ReadonlySet<string>;
  readonly context: OptimizerContext;
}

/** All rows of a table. The `source` of each column is a column of `scan`. */
interface TableAccess {
  readonly scan: ScanNode;
  readonly columns: readonly RegionColumn[];
}

/** Removes self-joins on a key, and joins to a key that add no column and lose no row. Returns whether there were any. */
export function eliminateJoins(region: JoinRegion, context: OptimizerContext): boolean {
  const itemCount = region.items.length;
  for (let hasChanged = true; hasChanged; ) {
    const state = {
      region,
      classes: region.computeEquivalenceClasses(),
      usedColumns: region.collectUsedColumns(),
      context,
    };
    hasChanged = region.items.toReversed().some((item) => {
      if (item.kind === 'relation')
        return mergeSelfJoin(item, state) || removeKeyJoin(item, state) || removeSingleRow(item, state);
      return (
        item.kind === 'join' &&
        item.joinType === 'left' &&
        (removeUnusedLookup(item, state) || mergeLookup(item, state))
      );
    });
  }
  return region.items.length < itemCount;
}

function findTableAccess(plan: PlanNode, columns: readonly RegionColumn[]): TableAccess | undefined {
  if (plan.kind === 'scan') return { scan: plan, columns };
  if (plan.kind !== 'project' || plan.expressions.some(({ kind }) => kind !== 'column')) return undefined;
  return findTableAccess(
    plan.input,
    columns.map((column) => ({ ...column, source: getPassThroughColumn(plan, column.source) as string })),
  );
}

/** The first relation other than `item` with the row of `access` whose key equals `getEqualColumns` of that key. */
function findSameRow(
  item: RegionItem,
  { scan, columns }: TableAccess,
  getEqualColumns: (name: string) => readonly string[],
  state: State,
): Relation | undefined {
  const { items } = state.region;
  const keys = listTableKeys(scan.table, state.context);
  return items.slice(0, items.indexOf(item)).find((other): other is Relation => {
    if (other.kind !== 'relation' || other.plan.kind !== 'scan' || other.plan.table !== scan.table)
      return false;
    const isEquated = (source: string): boolean =>
      columns.some(
        (column) =>
          column.source === source &&
          other.columns.some(
            (otherColumn) =>
              otherColumn.source === source && getEqualColumns(column.name).includes(otherColumn.name),
          ),
      );
    return keys.some((key) => key.every(isEquated));
  });
}

/** Makes `target`, which scans the same row, supply the columns of `item`. */
function mergeInto(
  target: Relation,
  item: RegionItem,
  { scan, columns }: TableAccess,
  { region, context }: State,
): void {
  const replacements = new Map<string, string>();
  for (const column of columns) {
    const existing = target.columns.find(({ source }) => source === column.source);
    if (existing) replacements.set(column.name, existing.name);
    else target.columns = [...target.columns, column];
    if (!hasColumn(target.plan, column.source))
      target.plan = { ...target.plan, schema: [...target.plan.schema, getColumn(scan, column.source)] };
  }
  // An equality of two copies of a nullable column still rejects NULL.
  for (const predicate of [...region.predicates]) {
    const [left, right] = matchColumnEquality(predicate)?.map((name) => replacements.get(name) ?? name) ?? [];
    const column = left === right ? target.columns.find(({ name }) => name === left) : undefined;
    if (column && !isNeverNull(target.plan, column.source, context))
      region.predicates.push(createNotNull(createColumnReference(column)));
  }
  region.removeItem(item, replacements);
}

function mergeSelfJoin(item: Relation, state: State): boolean {
  if (item.plan.kind !== 'scan') return false;
  const access = { scan: item.plan, columns: item.columns };
  const target = findSameRow(item, access, (name) => state.classes.get(name) ?? [], state);
  if (target) mergeInto(target, item, access, state);
  return target !== undefined;
}

/** The pairs of a column of the joined plan and an outer column that the conditions of `item` equate. */
function listKeyPairs({ conditions, planColumns }: DependentJoin): (readonly [RegionColumn, string])[] {
  return conditions.flatMap((condition) => {
    const pair = matchColumnEquality(condition) ?? [];
    const columns = planColumns.filter(({ name }) => pair.some((member) => member === name));
    return columns.length === 1
      ? [[columns[0], pair.find((name) => name !== columns[0].name) as string] as const]
      : [];
  });
}

function removeUnusedLookup(item: DependentJoin, { region, classes, context }: State): boolean {
  const usedColumns = region.collectUsedColumns(item);
  if (item.columns.some(({ name }) => usedColumns.has(name) || classes.has(name))) return false;
  const [side] = item.original.joinType === 'right' ? (['left'] as const) : (['right'] as const);
  if (
    !isUniqueKey(
      item.plan,
      item.original.keys.map((key) => key[side]),
      context,
    )
  )
    return false;
  region.removeItem(item);
  return true;
}

/** A left join that fetches a row which the region already has. */
function mergeLookup(item: DependentJoin, state: State): boolean {
  const access = findTableAccess(item.plan, item.planColumns);
  const [pair] = listKeyPairs(item);
  if (!access || !pair || item.conditions.length !== 1) return false;
  const [keyColumn, outerName] = pair;
  const equalColumns = state.classes.get(outerName) ?? [outerName];
  const target = findSameRow(item, access, (name) => (name === keyColumn.name ? equalColumns : []), state);
  if (target) mergeInto(target, item, access, state);
  return target !== undefined;
}

/** A table of which only the key is used, where another column of the join has only values of that key. */
function removeKeyJoin(item: Relation, { region, classes, usedColumns, context }: State): boolean {
  const { plan } = item;
  const [key, ...otherColumns] = item.columns.filter(
    ({ name }) => usedColumns.has(name) || classes.has(name),
  );
  if (plan.kind !== 'scan' || !key || otherColumns.length > 0) return false;
  if (!listTableKeys(plan.table, context).some((names) => names.length === 1 && names[0] === key.source))
    return false;
  const members = classes.get(key.name) ?? [];
  for (const name of members) {
    const owner = region.findOwner(name);
    const column = owner.columns.find((candidate) => candidate.name === name) as RegionColumn;
    if (owner === item || (owner.kind === 'expand' && owner.from === column)) continue;
    const source = owner.kind === 'expand' ? owner.original : owner.plan;
    if (!isContainedIn(source, column.source, { table: plan.table, column: key.source }, context)) continue;
    // The replacement must not be needed before its owner can apply.
    const earlierItems = region.items.slice(0, region.items.indexOf(owner) + 1);
    if (owner.kind !== 'relation' && earlierItems.some((earlier) => readsAny(earlier, members))) continue;
    if (members.length === 2 && (owner.kind === 'join' || !isNeverNull(source, column.source, context)))
      region.predicates.push(createNotNull(createColumnReference(column)));
    region.removeItem(item, new Map([[key.name, name]]));
    if (owner.kind === 'relation') region.moveToFront(owner);
    return true;
  }
  return false;
}

/** A cross join with exactly one row, none of whose columns is used. */
function removeSingleRow(item: Relation, { region, classes, usedColumns }: State): boolean {
  const successor = region.items.find((other) => other.kind === 'relation' && other !== item);
  if (
    !successor ||
    !hasOneRow(item.plan) ||
    item.columns.some(({ name }) => usedColumns.has(name) || classes.has(name))
  )
    return false;
  region.removeItem(item);
  region.moveToFront(successor);
  return true;
}

function readsAny(item: RegionItem, names: readonly string[]): boolean {
  if (item.kind === 'expand' && item.from) return names.includes(item.from.name);
  return getItemExpressions(item).some((expression) =>
    names.some((name) => collectReferencedColumns(expression).has(name)),
  );
}
