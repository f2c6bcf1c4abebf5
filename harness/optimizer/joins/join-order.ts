import type { WrittenOrder } from './flatten.ts';
import type { ItemSet, JoinGraph } from './join-graph.ts';
import type { Expansion, RegionItem } from './region.ts';

/** Dynamic programming takes 3^n steps. Above this count, the cheapest pairs are joined greedily first. */
const MAX_EXHAUSTIVE_COUNT = 9;
/** Favors outer joins after all inner joins, which leaves an engine one region to reorder. */
const FINAL_OUTER_JOIN_DISCOUNT = 1 / 4;

/** A single item, or a combination of two trees. An item other than a relation is only ever a right input. */
export interface JoinTree {
  readonly set: ItemSet;
  /** The estimated rows of all intermediate results, and the pairs or paths that are tested without a key. */
  readonly cost: number;
  readonly item?: RegionItem;
  readonly inputs?: readonly [JoinTree, JoinTree];
}

export class JoinOrderPlanner {
  readonly #graph: JoinGraph;
  readonly #leaves: readonly JoinTree[];
  readonly #relations: ItemSet;
  /** The sets that a predicate or another item needs in one tree. */
  readonly #hyperedges: readonly ItemSet[];
  /** By expansion: the items that have its start, those that have its end, and its paths from one vertex. */
  readonly #expansions = new Map<RegionItem, { starts: ItemSet; ends: ItemSet; pathCount: number }>();

  constructor(graph: JoinGraph) {
    this.#graph = graph;
    this.#leaves = graph.items.map((item, index) => ({ set: 1 << index, cost: 0, item }));
    this.#relations = this.#leaves.reduce((set, leaf) => (isDependent(leaf) ? set : set | leaf.set), 0);
    this.#hyperedges = [...graph.predicates.map(({ owners }) => owners), ...graph.requirements].filter(
      (set) => set & (set - 1),
    );
    for (const item of graph.items) {
      if (item.kind !== 'expand') continue;
      const starts = item.from ? (graph.findClass(item.from)?.owners ?? 0) : -1;
      const ends = isReversible(item) ? (graph.findClass(item.outputs.get('end'))?.owners ?? 0) : 0;
      this.#expansions.set(item, { starts, ends, pathCount: graph.estimateExpansionWork(item) });
    }
  }

  createWrittenTree(order: WrittenOrder): JoinTree {
    if ('kind' in order) return this.#leaves[this.#graph.items.indexOf(order)];
    const [left, right] = order.map((input) => this.createWrittenTree(input));
    return { set: left.set | right.set, cost: this.#computeCost(left, right, true), inputs: [left, right] };
  }

  findCheapestTree(): JoinTree {
    let trees = this.#leaves;
    while (trees.length > 1) {
      const tree = trees.length <= MAX_EXHAUSTIVE_COUNT && this.#searchExhaustively(trees);
      if (tree) return tree;
      const pair = (this.#findCheapestPair(trees, false) ?? this.#findCheapestPair(trees, true)) as JoinTree;
      trees = [...trees.filter(({ set }) => (set & pair.set) === 0), pair];
    }
    return trees[0];
  }

  /** Returns undefined if every order has a cross product. */
  #searchExhaustively(trees: readonly JoinTree[]): JoinTree | undefined {
    const best = new Array<JoinTree | undefined>(1 << trees.length).fill(undefined);
    for (const [index, tree] of trees.entries()) best[1 << index] = tree;
    for (let subset = 3; subset < best.length; subset++) {
      for (let part = (subset - 1) & subset; part > (subset ^ part); part = (part - 1) & subset) {
        const first = best[subset ^ part];
        const second = best[part];
        if (first && second) best[subset] = this.#combine(first, second, false, best[subset]);
      }
    }
    return best.at(-1);
  }

  #findCheapestPair(trees: readonly JoinTree[], allowsCrossProduct: boolean): JoinTree | undefined {
    let best: JoinTree | undefined;
    for (const [index, first] of trees.entries())
      for (const second of trees.slice(index + 1))
        best = this.#combine(first, second, allowsCrossProduct, best);
    return best;
  }

  /** The combination of two trees if it is valid and cheaper than `best`, and otherwise `best`. */
  #combine(
    first: JoinTree,
    second: JoinTree,
    allowsCrossProduct: boolean,
    best?: JoinTree,
  ): JoinTree | undefined {
    if (best && first.cost + second.cost >= best.cost) return best;
    // A single item goes on the right, which gives a flat chain of joins. Otherwise the smaller input does.
    const isSwapped =
      isDependent(first) ||
      (!isDependent(second) &&
        (!first.item === !second.item
          ? this.#graph.estimateRows(first.set) < this.#graph.estimateRows(second.set)
          : !second.item));
    const left = isSwapped ? second : first;
    const right = isSwapped ? first : second;
    const cost = this.#computeCost(left, right, allowsCrossProduct);
    const isCheaper = cost < (best?.cost ?? Number.POSITIVE_INFINITY);
    return isCheaper ? { set: left.set | right.set, cost, inputs: [left, right] } : best;
  }

  /** Infinite for an invalid combination. */
  #computeCost(left: JoinTree, right: JoinTree, allowsCrossProduct: boolean): number {
    const graph = this.#graph;
    const set = left.set | right.set;
    const inputCost = left.cost + right.cost;
    if (isDependent(left)) return Number.POSITIVE_INFINITY;
    if (isDependent(right)) {
      const item = right.item as RegionItem;
      const expansion = this.#expansions.get(item);
      const lacksColumns = graph.requirements[31 - Math.clz32(right.set)] & ~left.set;
      if (lacksColumns || (expansion && ((expansion.starts | expansion.ends) & left.set) === 0))
        return Number.POSITIVE_INFINITY;
      const isFinalOuterJoin =
        item.kind === 'join' && item.columns.length > 0 && (this.#relations & ~set) === 0;
      const work = expansion ? graph.estimateRows(left.set) * expansion.pathCount : 0;
      return limitCost(
        inputCost + work + graph.estimateRows(set) * (isFinalOuterJoin ? FINAL_OUTER_JOIN_DISCOUNT : 1),
      );
    }
    for (const { owners } of graph.classes)
      if (owners & left.set && owners & right.set) return limitCost(inputCost + graph.estimateRows(set));
    const isConnected =
      allowsCrossProduct ||
      this.#hyperedges.some((edge) => (edge & set) === edge && edge & left.set && edge & right.set);
    return isConnected
      ? limitCost(inputCost + graph.estimateRows(left.set) * graph.estimateRows(right.set))
      : Number.POSITIVE_INFINITY;
  }
}

/** Keeps the cost of a valid combination finite, even after a product overflows to infinity or NaN. */
function limitCost(cost: number): number {
  return Math.min(cost || 0, Number.MAX_VALUE);
}

function isDependent({ item }: JoinTree): boolean {
  return item !== undefined && item.kind !== 'relation';
}

/** The lists would be reversed, and `shortest` chooses among equal paths from the start on. */
function isReversible({ from, outputs }: Expansion): boolean {
  return from !== undefined && !outputs.has('vertices') && !outputs.has('edges');
}
