import type { Column } from '../../common/values.ts';
import { NameAllocator } from '../../frontend/binder/names.ts';
import { createEquality } from '../../frontend/binder/relations.ts';
import { collectReferencedColumns, type Expression, substituteColumns } from '../../plan/expression.ts';
import type { ExpandNode, JoinNode, PathOutput, PlanNode } from '../../plan/nodes.ts';

/** A column under its name in the region, which is unique there. `source` is its name in the item's own plan. */
export interface RegionColumn extends Column {
  readonly source: string;
}

/** An input of the inner joins. */
export interface Relation {
  readonly kind: 'relation';
  plan: PlanNode;
  columns: readonly RegionColumn[];
}

/** An outer, semi, anti or mark join to `plan`, of any rows that have the other columns of `conditions`. */
export interface DependentJoin {
  readonly kind: 'join';
  readonly joinType: 'left' | 'semi' | 'anti' | 'mark';
  readonly original: JoinNode;
  plan: PlanNode;
  /** The columns of `plan`. Only a left join outputs them. */
  planColumns: readonly RegionColumn[];
  /** Includes the keys. */
  conditions: readonly Expression[];
  columns: readonly RegionColumn[];
}

/** An `expand` of any rows that have the columns of `start` and `end`. */
export interface Expansion {
  readonly kind: 'expand';
  readonly original: ExpandNode;
  readonly edges: PlanNode;
  /** Absent if `from` is present. */
  start?: Expression;
  end?: Expression;
  /** The start as a column of this item, which a predicate equates with others. It allows expanding from either end. */
  readonly from?: RegionColumn;
  readonly outputs: ReadonlyMap<PathOutput, RegionColumn>;
  readonly columns: readonly RegionColumn[];
}

export type RegionItem = Relation | DependentJoin | Expansion;

/**
 * A tree of joins, filters and projections in normal form: the product of the relations, to which the other items
 * apply, under `predicates`. Each of those items maps one row to some rows, so they commute with each other and with
 * the joins. The order of `items` is one in which each has the columns that it reads.
 */
export class JoinRegion {
  readonly names = new NameAllocator();
  items: RegionItem[] = [];
  predicates: Expression[] = [];
  /** The required columns of the root, by name. */
  outputs = new Map<string, Expression>();

  findOwner(name: string): RegionItem {
    return this.items.find(({ columns }) => columns.some((column) => column.name === name)) as RegionItem;
  }

  /** The sets of two or more columns that `predicates` equate, by the name of each member. */
  computeEquivalenceClasses(): Map<string, readonly string[]> {
    const classes = new Map<string, readonly string[]>();
    for (const predicate of this.predicates) {
      const pair = matchColumnEquality(predicate);
      if (!pair) continue;
      const members = [...new Set(pair.flatMap((name) => classes.get(name) ?? name))];
      for (const name of members) classes.set(name, members);
    }
    return classes;
  }

  /** The columns that anything reads, other than the equalities of `computeEquivalenceClasses` and `ignoredItem`. */
  collectUsedColumns(ignoredItem?: RegionItem): Set<string> {
    const names = new Set<string>();
    for (const predicate of this.predicates)
      if (!matchColumnEquality(predicate)) collectReferencedColumns(predicate, names);
    for (const output of this.outputs.values()) collectReferencedColumns(output, names);
    for (const item of this.items)
      if (item !== ignoredItem)
        for (const expression of getItemExpressions(item)) collectReferencedColumns(expression, names);
    return names;
  }

  /** A relation reads no other item, so it can come first. */
  moveToFront(relation: RegionItem): void {
    this.items = [relation, ...this.items.filter((item) => item !== relation)];
  }

  /** Removes `item`, whose columns are unused or have an equal column in `replacements`. */
  removeItem(item: RegionItem, replacements: ReadonlyMap<string, string> = new Map()): void {
    const replace = (expression: Expression): Expression =>
      substituteColumns(expression, (column) => ({
        ...column,
        name: replacements.get(column.name) ?? column.name,
      }));
    this.items = this.items.filter((other) => other !== item);
    // An equality that becomes `x = x` is dropped, so the caller must ensure that x is not NULL.
    this.predicates = this.predicates.flatMap((predicate) => {
      const replaced = replace(predicate);
      const pair = matchColumnEquality(predicate)?.map((name) => replacements.get(name) ?? name);
      return pair && pair[0] === pair[1] ? [] : replaced;
    });
    for (const [name, output] of this.outputs) this.outputs.set(name, replace(output));
    for (const other of this.items) {
      if (other.kind === 'join') other.conditions = other.conditions.map(replace);
      if (other.kind === 'expand')
        [other.start, other.end] = [other.start && replace(other.start), other.end && replace(other.end)];
    }
  }
}

export function getItemExpressions(item: RegionItem): readonly Expression[] {
  if (item.kind === 'relation') return [];
  return item.kind === 'join' ? item.conditions : [item.start ?? [], item.end ?? []].flat();
}

/** Whether equal values of `column` are interchangeable. The doubles 0 and -0 are not, also inside a list. */
export function isSubstitutable({ type }: Pick<Column, 'type'>): boolean {
  return type.kind !== 'double' && type.kind !== 'list' && type.kind !== 'struct';
}

export function matchColumnEquality(predicate: Expression): [string, string] | undefined {
  if (predicate.kind !== 'compare' || predicate.operator !== '=') return undefined;
  const { left, right } = predicate;
  return left.kind === 'column' &&
    right.kind === 'column' &&
    left.name !== right.name &&
    isSubstitutable(left)
    ? [left.name, right.name]
    : undefined;
}

export function equate(left: Expression, right: Expression, nullsEqual = false): Expression {
  return createEquality({ left, right, nullsEqual });
}
