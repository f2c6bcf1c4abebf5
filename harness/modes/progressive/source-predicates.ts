import { getStoredColumn } from '../../catalog/dataset.ts';
import { groupBy } from '../../common/group-by.ts';
import { estimateSelectivity, findBoundedColumn } from '../../optimizer/cardinality/selectivity.ts';
import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import { createConjunction, type Expression, getConjuncts } from '../../plan/expression.ts';
import type { FilterNode, JoinNode, PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { ColumnPredicate, PartitionSource } from './hash-partitioning.ts';

/** Finds the single-column predicates that a per-partition plan applies to its sources. */
export class SourcePredicates {
  readonly #sources: ReadonlyMap<string, PartitionSource>;
  /** For each filter that reads a source directly, or through other filters. */
  readonly #byFilter = new Map<PlanNode, { slot: string; bounds: ColumnPredicate[] }>();
  readonly #keyPredicateCache = new Map<PlanNode, Map<string, ColumnPredicate[]>>();

  constructor(root: PlanNode, sources: ReadonlyMap<string, PartitionSource>) {
    this.#sources = sources;
    for (const node of listNodes(root)) {
      if (node.kind !== 'filter') continue;
      const slot = node.input.kind === 'input' ? node.input.slot : this.#byFilter.get(node.input)?.slot;
      if (slot !== undefined) this.#byFilter.set(node, { slot, bounds: this.#extractPredicates(node, slot) });
    }
  }

  getSourcePredicates(slot: string): ColumnPredicate[] {
    return [...this.#byFilter.values()].flatMap((entry) => (entry.slot === slot ? entry.bounds : []));
  }

  /** The predicates satisfied by the row whose primary key equals any non-NULL value of the column `name`. */
  getKeyPredicates(node: PlanNode, name: string): ColumnPredicate[] {
    const nodeCache = this.#keyPredicateCache.get(node) ?? new Map<string, ColumnPredicate[]>();
    this.#keyPredicateCache.set(
      node,
      nodeCache.set(name, nodeCache.get(name) ?? [...new Set(this.#deriveKeyPredicates(node, name))]),
    );
    return nodeCache.get(name) as ColumnPredicate[];
  }

  #extractPredicates({ predicate: filterPredicate }: FilterNode, slot: string): ColumnPredicate[] {
    const { table } = this.#sources.get(slot) as PartitionSource;
    return [...groupBy(getConjuncts(filterPredicate), findBoundedColumn)].flatMap(([name, conjuncts]) => {
      if (name === undefined) return [];
      const base = { table, column: getStoredColumn(table, name) };
      const predicate = createConjunction(conjuncts) as Expression;
      return [{ ...base, predicate, selectivity: estimateSelectivity(predicate, () => base) }];
    });
  }

  #deriveKeyPredicates(node: PlanNode, name: string): ColumnPredicate[] {
    switch (node.kind) {
      case 'filter': {
        const keyPredicates = (this.#byFilter.get(node)?.bounds ?? []).filter(
          ({ table: { primaryKey } }) => primaryKey.length === 1 && primaryKey[0] === name,
        );
        return [...keyPredicates, ...this.getKeyPredicates(node.input, name)];
      }
      case 'project': {
        const inputColumn = getPassThroughColumn(node, name);
        return inputColumn === undefined ? [] : this.getKeyPredicates(node.input, inputColumn);
      }
      case 'aggregate':
        return node.groupBy.includes(name) ? this.getKeyPredicates(node.input, name) : [];
      case 'join':
        return this.#deriveJoinPredicates(node, name);
      default:
        return [];
    }
  }

  #deriveJoinPredicates(node: JoinNode, name: string): ColumnPredicate[] {
    const side = hasColumn(node.left, name) ? 'left' : 'right';
    const otherSide = side === 'left' ? 'right' : 'left';
    const equalityKeys = node.joinType === 'inner' || node.joinType === 'semi' ? node.keys : [];
    const joinKey = equalityKeys.find((key) => key[side] === name);
    return [
      ...this.getKeyPredicates(node[side], name),
      ...(joinKey ? this.getKeyPredicates(node[otherSide], joinKey[otherSide]) : []),
    ];
  }
}
