import { getColumnNames } from '../../common/values.ts';
import {
  appendColumns,
  createJoin,
  createProjection,
  materializeExpressions,
} from '../../frontend/binder/relations.ts';
import { createFilter, hasColumn } from '../../plan/build.ts';
import { createColumnReference, createConjunction, type Expression } from '../../plan/expression.ts';
import type { Origin, PathOutput, PlanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { ItemSet, JoinGraph } from './join-graph.ts';
import type { JoinTree } from './join-order.ts';
import { type Expansion, equate, type JoinRegion, type RegionColumn } from './region.ts';

/** Builds the joins of a tree, with each predicate at the lowest node that has its columns. */
export class RegionBuilder {
  readonly #region: JoinRegion;
  readonly #graph: JoinGraph;
  readonly #origin?: Origin;

  constructor(region: JoinRegion, graph: JoinGraph, origin?: Origin) {
    this.#region = region;
    this.#graph = graph;
    this.#origin = origin;
  }

  build({ set, item, inputs }: JoinTree): PlanNode {
    const { names } = this.#region;
    if (!inputs) {
      const { plan, columns } = item as JoinTree['item'] & { kind: 'relation' };
      return createFilter(renameToRegion(plan, columns), this.#listNewPredicates(0, set, false));
    }
    const [left, right] = inputs;
    const input = this.build(left);
    if (right.item?.kind === 'expand') return this.#buildExpand(input, left.set, right.item, right.set);
    if (right.item?.kind === 'join') {
      const { joinType, plan, planColumns, conditions, columns, original } = right.item;
      const options = {
        joinType,
        left: input,
        right: renameToRegion(plan, planColumns),
        markName: columns[0]?.name,
      };
      const join = createJoin({ ...options, condition: createConjunction(conditions) }, names);
      return createFilter(
        { ...join, origin: original.origin },
        this.#listNewPredicates(left.set, right.set, false),
      );
    }
    const condition = createConjunction(this.#listNewPredicates(left.set, right.set, true));
    return {
      ...createJoin({ joinType: 'inner', left: input, right: this.build(right), condition }, names),
      origin: this.#origin,
    };
  }

  /** The predicates that become applicable on adding `added` to `input`. With `isBuilt`, `added` has its own already. */
  #listNewPredicates(
    input: ItemSet,
    added: ItemSet,
    isBuilt: boolean,
    satisfied: readonly RegionColumn[] = [],
  ): Expression[] {
    const predicates: Expression[] = [];
    for (const { members } of this.#graph.classes) {
      // A unique column represents its side, so that the join follows a reference.
      const ranked = members.toSorted(
        (left, right) => Number(left.skew !== undefined) - Number(right.skew !== undefined),
      );
      const addedMembers = ranked.filter(({ owner }) => owner & added).slice(0, isBuilt ? 1 : undefined);
      const [first, ...others] = [ranked.find(({ owner }) => owner & input) ?? [], addedMembers].flat();
      for (const { column } of others)
        if (!satisfied.includes(column))
          predicates.push(equate(createColumnReference(first.column), createColumnReference(column)));
    }
    for (const { predicate, owners } of this.#graph.predicates)
      if ((owners & ~(input | added)) === 0 && owners & added && (!isBuilt || owners & input))
        predicates.push(predicate);
    return predicates;
  }

  /** Starts from whichever end `input` has, and binds the other end too if it has both. */
  #buildExpand(input: PlanNode, inputSet: ItemSet, item: Expansion, itemSet: ItemSet): PlanNode {
    const findEqualColumn = (column: RegionColumn | undefined): Expression | undefined => {
      const member = this.#graph.findClass(column)?.members.find(({ owner }) => owner & inputSet);
      return member && createColumnReference(member.column);
    };
    const to = item.outputs.get('end');
    const [start, end] = [item.start ?? findEqualColumn(item.from), item.end ?? findEqualColumn(to)];
    const { plan, columns } = materializeExpressions(
      input,
      [start ?? [], end ?? []].flat(),
      this.#region.names,
    );
    const outputs = new Map<PathOutput, RegionColumn>(item.outputs);
    const { edgeColumns } = item.original;
    if (!start) outputs.set('end', item.from as RegionColumn);
    else if (end) outputs.delete('end');
    const expand: PlanNode = {
      ...item.original,
      input: plan,
      edges: item.edges,
      start: columns[0].name,
      end: columns[1]?.name,
      edgeColumns: start
        ? edgeColumns
        : { ...edgeColumns, source: edgeColumns.target, target: edgeColumns.source },
      outputs: [...outputs.keys()],
      schema: [...plan.schema, ...Array.from(outputs.values(), ({ name, type }) => ({ name, type }))],
    };
    const copiedColumns = item.columns.filter(({ name }) => !hasColumn(expand, name));
    const copies = copiedColumns.map(
      (column) => [column.name, (column === to ? end : start) as Expression] as const,
    );
    return createFilter(
      appendColumns(expand, copies),
      this.#listNewPredicates(inputSet, itemSet, false, item.end ? [] : copiedColumns),
    );
  }
}

function renameToRegion(plan: PlanNode, columns: readonly RegionColumn[]): PlanNode {
  const names = getColumnNames(plan.schema);
  if (columns.length === names.length && columns.every(({ name, source }) => name === source)) return plan;
  return createProjection(
    plan,
    columns.map(({ name, source }) => [name, createColumnReference(getColumn(plan, source))]),
  );
}
