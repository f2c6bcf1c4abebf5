import type { Column } from '../../common/values.ts';
import type { OverflowAnalysis } from '../../frontend/binder/overflow.ts';
import {
  createColumnReference,
  type Expression,
  getConjuncts,
  substituteColumns,
} from '../../plan/expression.ts';
import type { ExpandNode, JoinNode, PlanNode, ProjectNode } from '../../plan/nodes.ts';
import { getExpressions, getInputs } from '../../plan/walk.ts';
import { isSmallExpression } from '../rewrite.ts';
import { equate, isSubstitutable, JoinRegion, type RegionColumn, type RegionItem } from './region.ts';

/** Sets of items are 31-bit masks. */
const MAX_ITEM_COUNT = 30;
/** Inlining nested computations can multiply their size. */
const MAX_COMPUTATION_DEPTH = 3;

/** The order in which the plan combines the items. */
export type WrittenOrder = RegionItem | readonly [WrittenOrder, WrittenOrder];

export interface FlattenOptions {
  readonly sharedNodes: ReadonlySet<PlanNode>;
  readonly overflow: OverflowAnalysis;
  /** Optimizes a subplan that is outside the region. */
  planSubtree(node: PlanNode): PlanNode;
}

interface Flattened {
  /** Each column of the node, over the region's columns. */
  readonly scope: ReadonlyMap<string, Expression>;
  readonly order: WrittenOrder;
}

/** For readable plans, each column's name further up. */
type NameHints = ReadonlyMap<string, string>;

/** Converts the tree at a node to a `JoinRegion`. */
export class RegionFlattener {
  readonly region = new JoinRegion();
  /** The nodes that the region replaces. */
  readonly interiorNodes = new Set<PlanNode>();
  readonly #options: FlattenOptions;
  readonly #root: PlanNode;
  #itemCount = 1;

  constructor(root: PlanNode, options: FlattenOptions) {
    this.#root = root;
    this.#options = options;
  }

  /** Returns undefined if the root combines no items. */
  flatten(requiredColumns: ReadonlySet<string>): WrittenOrder | undefined {
    let [node, depth] = [this.#root, 0];
    while ((node.kind === 'project' || node.kind === 'filter') && this.#isInterior(node, depth))
      [node, depth] = [node.input, depth + countComputations(node)];
    if (!this.#isInterior(node, depth)) return undefined;
    const { scope, order } = this.#visit(this.#root, new Map(), 0);
    for (const [name, expression] of scope)
      if (requiredColumns.has(name)) this.region.outputs.set(name, expression);
    return order;
  }

  #isInterior(node: PlanNode, depth: number): boolean {
    const { sharedNodes, overflow } = this.#options;
    if (node !== this.#root && sharedNodes.has(node)) return false;
    const hasCapacity = this.#itemCount < MAX_ITEM_COUNT;
    const isMovable =
      node.kind === 'filter' ||
      (node.kind === 'join' && node.joinType !== 'full' && hasCapacity) ||
      // A negative weight is an error.
      (node.kind === 'expand' && node.mode !== 'cheapest' && hasCapacity) ||
      (node.kind === 'project' &&
        node.origin?.type !== 'TRAVERSAL' &&
        depth + countComputations(node) <= MAX_COMPUTATION_DEPTH &&
        node.expressions.every(isSmallExpression));
    return isMovable && !getExpressions(node).some((expression) => overflow.canFail(expression, node));
  }

  #visit(node: PlanNode, hints: NameHints, depth: number): Flattened {
    if (!this.#isInterior(node, depth)) {
      const columns = this.#allocateColumns(node.schema, hints);
      const order = this.#addItem({ kind: 'relation', plan: this.#options.planSubtree(node), columns });
      return { scope: createScope(columns), order };
    }
    this.interiorNodes.add(node);
    if (node.kind === 'project') return this.#visitProject(node, hints, depth);
    if (node.kind === 'filter') {
      const input = this.#visit(node.input, hints, depth);
      for (const conjunct of getConjuncts(node.predicate))
        this.region.predicates.push(resolveColumns(conjunct, input.scope));
      return input;
    }
    this.#itemCount++;
    return node.kind === 'join'
      ? this.#visitJoin(node, hints, depth)
      : this.#visitExpand(node as ExpandNode, hints, depth);
  }

  #visitProject(node: ProjectNode, hints: NameHints, depth: number): Flattened {
    const inputHints = new Map<string, string>();
    node.expressions.forEach((expression, index) => {
      const { name } = node.schema[index];
      if (expression.kind === 'column') inputHints.set(expression.name, hints.get(name) ?? name);
    });
    const { scope, order } = this.#visit(node.input, inputHints, depth + countComputations(node));
    return {
      scope: new Map(
        node.schema.map(({ name }, index) => [name, resolveColumns(node.expressions[index], scope)]),
      ),
      order,
    };
  }

  #visitJoin(node: JoinNode, hints: NameHints, depth: number): Flattened {
    const [first, second] = node.joinType === 'right' ? getInputs(node).toReversed() : getInputs(node);
    const left = this.#visit(first, hints, depth);
    const listConditions = (scope: Flattened['scope']): Expression[] => [
      ...node.keys.map((key) =>
        equate(scope.get(key.left) as Expression, scope.get(key.right) as Expression, key.nullsEqual),
      ),
      ...getConjuncts(node.condition).map((conjunct) => resolveColumns(conjunct, scope)),
    ];
    if (node.joinType === 'inner') {
      const right = this.#visit(second, hints, depth);
      const scope = new Map([...left.scope, ...right.scope]);
      for (const condition of listConditions(scope)) this.region.predicates.push(condition);
      return { scope, order: [left.order, right.order] };
    }
    const joinType = node.joinType === 'right' || node.joinType === 'full' ? 'left' : node.joinType;
    const planColumns = this.#allocateColumns(second.schema, hints);
    const columns =
      joinType === 'left'
        ? planColumns
        : this.#allocateColumns(node.schema.slice(first.schema.length), hints);
    const item = this.#addItem({
      kind: 'join',
      joinType,
      original: node,
      plan: this.#options.planSubtree(second),
      planColumns,
      conditions: listConditions(new Map([...left.scope, ...createScope(planColumns)])),
      columns,
    });
    return { scope: new Map([...left.scope, ...createScope(columns)]), order: [left.order, item] };
  }

  #visitExpand(node: ExpandNode, hints: NameHints, depth: number): Flattened {
    const { scope, order } = this.#visit(node.input, hints, depth);
    const outputColumns = this.#allocateColumns(node.schema.slice(node.input.schema.length), hints);
    const start = scope.get(node.start) as Expression;
    const from =
      node.end === undefined && start.kind === 'column' && isSubstitutable(start)
        ? { ...this.region.names.createColumn('path_start', start.type), source: node.start }
        : undefined;
    if (from) this.region.predicates.push(equate(start, createColumnReference(from)));
    const item = this.#addItem({
      kind: 'expand',
      original: node,
      edges: this.#options.planSubtree(node.edges),
      start: from ? undefined : start,
      end: node.end === undefined ? undefined : scope.get(node.end),
      from,
      outputs: new Map(node.outputs.map((output, index) => [output, outputColumns[index]])),
      columns: from ? [from, ...outputColumns] : outputColumns,
    });
    return { scope: new Map([...scope, ...createScope(outputColumns)]), order: [order, item] };
  }

  #allocateColumns(columns: readonly Column[], hints: NameHints): RegionColumn[] {
    return columns.map(({ name, type }) => ({
      name: this.region.names.allocate(hints.get(name) ?? name),
      type,
      source: name,
    }));
  }

  #addItem(item: RegionItem): RegionItem {
    this.region.items.push(item);
    return item;
  }
}

function countComputations(node: PlanNode): number {
  return Number(
    node.kind === 'project' && node.expressions.some(({ kind }) => kind !== 'column' && kind !== 'literal'),
  );
}

function createScope(columns: readonly RegionColumn[]): Map<string, Expression> {
  return new Map(columns.map((column) => [column.source, createColumnReference(column)]));
}

function resolveColumns(expression: Expression, scope: Flattened['scope']): Expression {
  return substituteColumns(expression, ({ name }) => scope.get(name) as Expression);
}
