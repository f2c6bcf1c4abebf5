import type { Dataset } from '../../catalog/dataset.ts';
import { collectReferencedColumns, createConjunction, type Expression } from '../../plan/expression.ts';
import { type BaseColumn, findBaseColumn } from '../cardinality/lineage.ts';
import { estimatePaths, estimateRows } from '../cardinality/rows.ts';
import { estimateSelectivity, getNonNullFraction } from '../cardinality/selectivity.ts';
import {
  type Expansion,
  getItemExpressions,
  type JoinRegion,
  matchColumnEquality,
  type RegionColumn,
  type RegionItem,
} from './region.ts';
import { matchConstantRestriction } from './transitive-predicates.ts';

/** Estimates of semi and anti joins are too coarse to trust below these fractions. */
const MIN_FANOUT = { left: 1, mark: 1, semi: 1e-9, anti: 0.25 };

const DEPENDENT_KEY_DISTINCT_COUNT = 4;

/** A set of the region's items, with bit i for `items[i]`. */
export type ItemSet = number;

export interface ClassMember {
  readonly column: RegionColumn;
  readonly owner: ItemSet;
  readonly distinctCount: number;
  readonly nonNullFraction: number;
  /** The size of the column's self-join, relative to that of uniform values. Undefined for a unique column. */
  readonly skew?: number;
}

export interface EquivalenceClass {
  /** By ascending `distinctCount`. */
  readonly members: readonly ClassMember[];
  readonly owners: ItemSet;
}

export interface PlacedPredicate {
  readonly predicate: Expression;
  readonly owners: ItemSet;
}

/** A factor of the cardinality of every set that includes `owners`. */
interface Factor {
  readonly owners: ItemSet;
  readonly value: number;
}

/** The hypergraph of a region, with a cardinality for each set of items that does not depend on their order. */
export class JoinGraph {
  readonly items: readonly RegionItem[];
  readonly classes: readonly EquivalenceClass[];
  /** Those that are not part of a class. One that reads no column belongs to the first item. */
  readonly predicates: readonly PlacedPredicate[];
  /** By item, the others whose columns it reads. */
  readonly requirements: readonly ItemSet[];
  readonly #dataset: Dataset;
  readonly #columns = new Map<string, { index: number; column: RegionColumn }>();
  readonly #factors: Factor[] = [];
  readonly #rowCounts = new Map<ItemSet, number>();

  constructor(region: JoinRegion, dataset: Dataset) {
    this.items = region.items;
    this.#dataset = dataset;
    for (const [index, { columns }] of region.items.entries())
      for (const column of columns) this.#columns.set(column.name, { index, column });
    this.predicates = region.predicates
      .filter((predicate) => !matchColumnEquality(predicate))
      .map((predicate) => ({ predicate, owners: this.#getOwners([predicate]) || 1 }));
    this.requirements = region.items.map(
      (item, index) => this.#getOwners(getItemExpressions(item)) & ~(1 << index),
    );
    const classes = region.computeEquivalenceClasses();
    /** A computed column beside another key of its item, as in `cost = min(cost)`, is correlated with that key. */
    const isDependentKey = (name: string): boolean =>
      !this.#findBaseColumn(name) &&
      region
        .findOwner(name)
        .columns.some((other) => classes.has(other.name) && this.#findBaseColumn(other.name));
    this.classes = [...new Set(classes.values())].map((names) => {
      const maxDistinctCount = names.some(isDependentKey)
        ? DEPENDENT_KEY_DISTINCT_COUNT
        : Number.POSITIVE_INFINITY;
      const members = names
        .map((name) => this.#createMember(name))
        .map((member) => ({ ...member, distinctCount: Math.min(member.distinctCount, maxDistinctCount) }))
        .sort((left, right) => left.distinctCount - right.distinctCount);
      return { members, owners: members.reduce((owners, { owner }) => owners | owner, 0) };
    });
    this.#addFactors();
  }

  findClass(column: RegionColumn | undefined): EquivalenceClass | undefined {
    return this.classes.find(({ members }) => members.some((member) => member.column === column));
  }

  estimateRows(set: ItemSet): number {
    let rowCount = this.#rowCounts.get(set);
    if (rowCount === undefined) {
      rowCount = 1;
      for (const { owners, value } of this.#factors) if ((owners & set) === owners) rowCount *= value;
      for (const { members } of this.classes) rowCount *= estimateClassSelectivity(members, set);
      this.#rowCounts.set(set, rowCount);
    }
    return rowCount;
  }

  /** The paths that `item` explores from one vertex. */
  estimateExpansionWork(item: Expansion): number {
    return estimatePaths({ ...item.original, edges: item.edges }, this.#dataset).pathCount;
  }

  #getOwners(expressions: readonly Expression[]): ItemSet {
    let owners = 0;
    for (const expression of expressions)
      for (const name of collectReferencedColumns(expression)) {
        const index = this.#columns.get(name)?.index;
        if (index !== undefined) owners |= 1 << index;
      }
    return owners;
  }

  readonly #findBaseColumn = (name: string): BaseColumn | undefined => {
    const { index, column } = this.#columns.get(name) as { index: number; column: RegionColumn };
    const item = this.items[index];
    if (item.kind === 'join' && item.joinType === 'mark') return undefined;
    return findBaseColumn(item.kind === 'expand' ? item.original : item.plan, column.source, this.#dataset);
  };

  #createMember(name: string): ClassMember {
    const { index, column } = this.#columns.get(name) as { index: number; column: RegionColumn };
    const [item, owner] = [this.items[index], 1 << index];
    if (item.kind === 'expand') {
      const { vertexCount } = estimatePaths({ ...item.original, edges: item.edges }, this.#dataset);
      return { column, owner, distinctCount: vertexCount, nonNullFraction: 1 };
    }
    const base = this.#findBaseColumn(name);
    const restriction = this.predicates
      .map(({ predicate }) => matchConstantRestriction(predicate))
      .find((match) => match?.name === name);
    if (restriction || !base) {
      const distinctCount = restriction?.valueCount ?? Math.max(estimateRows(item.plan, this.#dataset), 1);
      return { column, owner, distinctCount, nonNullFraction: 1 };
    }
    const distinctCount = Math.max(base.column.statistics.distinctCount, 1);
    const nonNullFraction =
      item.kind === 'relation' && item.plan.kind === 'scan' ? getNonNullFraction(base) : 1;
    return {
      column,
      owner,
      distinctCount,
      nonNullFraction,
      skew: distinctCount < base.table.rowCount ? computeSkew(base) : undefined,
    };
  }

  #addFactors(): void {
    for (const [index, item] of this.items.entries())
      this.#factors.push({ owners: 1 << index, value: this.#estimateFanout(item) });
    for (const owners of new Set(this.predicates.map((predicate) => predicate.owners))) {
      const conjuncts = this.predicates
        .filter((predicate) => predicate.owners === owners)
        .map(({ predicate }) => predicate);
      const selectivity = estimateSelectivity(
        createConjunction(conjuncts) as Expression,
        this.#findBaseColumn,
      );
      const index = Math.log2(owners);
      // An estimate of less than one row would hide the cost of everything that is joined to it.
      const minSelectivity = this.items[index]?.kind === 'relation' ? 1 / this.#factors[index].value : 1e-6;
      this.#factors.push({ owners, value: Math.max(selectivity, minSelectivity) });
    }
    for (const [index, item] of this.items.entries()) this.#addCompositeKeyFactor(item, 1 << index);
  }

  /** The rows of a relation, or those of another item for each input row. */
  #estimateFanout(item: RegionItem): number {
    const dataset = this.#dataset;
    if (item.kind === 'relation') return Math.max(estimateRows(item.plan, dataset), 1);
    if (item.kind === 'expand') {
      const { pathCount, vertexCount } = estimatePaths({ ...item.original, edges: item.edges }, dataset);
      return item.from ? pathCount * vertexCount : item.end ? pathCount / vertexCount : pathCount;
    }
    const { original } = item;
    const [side, planSide] =
      original.joinType === 'right' ? (['right', 'left'] as const) : (['left', 'right'] as const);
    const fanout =
      estimateRows({ ...original, [planSide]: item.plan }, dataset) / estimateRows(original[side], dataset);
    return Math.max(Number.isFinite(fanout) ? fanout : 1, MIN_FANOUT[item.joinType]);
  }

  /** The columns of a composite key are not independent: a join on all of them finds one row. */
  #addCompositeKeyFactor(item: RegionItem, owner: ItemSet): void {
    const table =
      item.kind === 'relation' && item.plan.kind === 'scan'
        ? this.#dataset.tables.get(item.plan.table)
        : undefined;
    if (!table || table.primaryKey.length < 2) return;
    let [partners, combinationCount] = [~owner, 1];
    for (const name of table.primaryKey) {
      const keyClass = this.findClass(item.columns.find(({ source }) => source === name));
      partners &= keyClass?.owners ?? 0;
      combinationCount *= keyClass?.members.find((member) => member.owner === owner)?.distinctCount ?? 1;
    }
    const owners = owner | (partners & -partners);
    if (partners !== 0 && !this.#factors.some((factor) => factor.owners === owners && factor.value > 1))
      this.#factors.push({ owners, value: Math.max(combinationCount / Math.max(table.rowCount, 1), 1) });
  }
}

/** Each member is assumed to have all values of those with fewer, and the same frequent values. */
function estimateClassSelectivity(members: readonly ClassMember[], set: ItemSet): number {
  let [selectivity, memberCount] = [1, 0];
  let previousSkew: number | undefined;
  for (const { owner, distinctCount, nonNullFraction, skew } of members) {
    if ((owner & set) === 0) continue;
    selectivity *= nonNullFraction / (memberCount++ === 0 ? 1 : distinctCount);
    if (skew !== undefined && previousSkew !== undefined) selectivity *= Math.min(skew, previousSkew);
    previousSkew = skew ?? previousSkew;
  }
  return memberCount > 1 ? selectivity : 1;
}

function computeSkew(base: BaseColumn): number {
  const { frequent, distinctCount } = base.column.statistics;
  const nonNullFraction = getNonNullFraction(base);
  let [remainingFraction, sumOfSquares] = [1, 0];
  for (const { share } of frequent) {
    remainingFraction -= share / nonNullFraction;
    sumOfSquares += (share / nonNullFraction) ** 2;
  }
  return (
    Math.max(
      distinctCount * (sumOfSquares + remainingFraction ** 2 / Math.max(distinctCount - frequent.length, 1)),
      1,
    ) || 1
  );
}
