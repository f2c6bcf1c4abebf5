import { getColumnNames, type Schema } from '../../common/values.ts';
import { createFilter, hasColumn, selectColumns } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createConjunction,
  type Expression,
  getConjuncts,
  substituteColumns,
} from '../../plan/expression.ts';
import type {
  AggregateNode,
  JoinNode,
  PlanNode,
  ProjectNode,
  SortNode,
  WindowNode,
} from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import {
  hasOneRow,
  isCorrelated,
  limitPartitions,
  listJoinPredicates,
  readsColumnOf,
} from './correlation.ts';
import type { NameAllocator } from './names.ts';
import {
  createEquality,
  createJoin,
  createProjection,
  listPassThroughOutputs,
  matchEquality,
  type NamedExpression,
} from './relations.ts';
import { countTerms } from './terms.ts';

/** A correlated plan in the form: filter the uncorrelated `plan` by `predicates`, then compute `deferred`. */
export interface PulledPlan {
  readonly plan: PlanNode;
  readonly predicates: readonly Expression[];
  /** The output columns that read outer columns. All other outputs are columns of `plan`. */
  readonly deferred: ReadonlyMap<string, Expression>;
}

/** A pulled plan whose predicates read only `keys`, and select one partition by those for each outer row. */
interface PartitionedPlan extends PulledPlan {
  readonly keys: Schema;
}

export function inlineDeferred(expression: Expression, deferred: PulledPlan['deferred']): Expression {
  if (deferred.size === 0) return expression;
  const result = substituteColumns(expression, (column) => deferred.get(column.name) ?? column);
  countTerms(result, 0);
  return result;
}

/** Moves the references to the columns of `outer` to the top of a subquery, where they become a join condition. */
export class PredicatePullUp {
  readonly #outer: PlanNode;
  readonly #names: NameAllocator;

  constructor(outer: PlanNode, names: NameAllocator) {
    this.#outer = outer;
    this.#names = names;
  }

  /** Returns undefined if an operator does not commute with a correlated expression. */
  pull(node: PlanNode): PulledPlan | undefined {
    if (!isCorrelated(this.#outer, node)) return { plan: node, predicates: [], deferred: new Map() };
    this.#names.countRewrite();
    switch (node.kind) {
      case 'filter': {
        const input = this.pull(node.input);
        return input && this.#addPredicates(input, getConjuncts(node.predicate));
      }
      case 'project':
        return this.#pullProjection(node);
      case 'join':
        return this.#pullJoin(node);
      case 'aggregate':
        return node.groupBy.length > 0 ? this.pullAggregate(node) : undefined;
      case 'sort':
      case 'window':
        return this.#pullOrdered(node);
      case 'unnest':
      case 'expand': {
        const input = this.pull(node.input);
        if (!input || input.deferred.size > 0) return undefined;
        if (isCorrelated(this.#outer, { ...node, input: input.plan })) return undefined;
        const schema = [...input.plan.schema, ...node.schema.slice(node.input.schema.length)];
        return { ...input, plan: { ...node, input: input.plan, schema } };
      }
      default:
        return undefined;
    }
  }

  /** Adds the correlation keys to the group keys. An aggregate without keys loses its row for an empty input. */
  pullAggregate(node: AggregateNode): PulledPlan | undefined {
    const input = this.#pullPartitioned(node.input);
    if (!input) return undefined;
    const groupBy = [...getColumnNames(input.keys), ...node.groupBy];
    if (groupBy.length === 0) return undefined;
    return {
      ...input,
      plan: { ...node, input: input.plan, groupBy, schema: [...input.keys, ...node.schema] },
    };
  }

  #addPredicates({ plan, predicates, deferred }: PulledPlan, conjuncts: readonly Expression[]): PulledPlan {
    const [correlated, local] = this.#splitPredicates(conjuncts, deferred, [plan]);
    return { plan: createFilter(plan, local), predicates: [...predicates, ...correlated], deferred };
  }

  #splitPredicates(
    conjuncts: readonly Expression[],
    deferred: PulledPlan['deferred'],
    inputs: readonly PlanNode[],
  ): [correlated: Expression[], local: Expression[]] {
    const inlined = conjuncts.map((conjunct) => inlineDeferred(conjunct, deferred));
    const correlated = inlined.filter((conjunct) => this.#readsOuter(conjunct, inputs));
    return [correlated, inlined.filter((conjunct) => !correlated.includes(conjunct))];
  }

  /** A column of `inputs` hides an outer column of the same name. */
  #readsOuter(expression: Expression, inputs: readonly PlanNode[]): boolean {
    return [...collectReferencedColumns(expression)].some(
      (name) => hasColumn(this.#outer, name) && !inputs.some((input) => hasColumn(input, name)),
    );
  }

  #pullProjection(node: ProjectNode): PulledPlan | undefined {
    const input = this.pull(node.input);
    if (!input) return undefined;
    const outputs: NamedExpression[] = [];
    const copies = new Map<string, Expression>();
    const copyColumn = (name: string): Expression => {
      const column = getColumn(input.plan, name);
      const copy = this.#names.createColumn(name, column.type);
      outputs.push([copy.name, createColumnReference(column)]);
      copies.set(name, createColumnReference(copy));
      return createColumnReference(copy);
    };
    const readCopies = (expression: Expression): Expression =>
      substituteColumns(expression, (column) =>
        hasColumn(input.plan, column.name) ? (copies.get(column.name) ?? copyColumn(column.name)) : column,
      );
    const deferred = new Map<string, Expression>();
    for (const [index, { name }] of node.schema.entries()) {
      const expression = inlineDeferred(node.expressions[index], input.deferred);
      if (this.#readsOuter(expression, [input.plan])) deferred.set(name, readCopies(expression));
      else outputs.push([name, expression]);
    }
    const predicates = input.predicates.map(readCopies);
    if (outputs.length === 0) copyColumn(input.plan.schema[0].name);
    return { plan: createProjection(input.plan, outputs), predicates, deferred };
  }

  #pullJoin(node: JoinNode): PulledPlan | undefined {
    const { joinType } = node;
    const isInner = joinType === 'inner';
    if (joinType === 'right' || joinType === 'full') return undefined;
    if (!isInner && isCorrelated(this.#outer, node.right)) return undefined;
    const left = this.pull(node.left);
    const right = left && this.pull(node.right);
    if (!left || !right) return undefined;
    const deferred = new Map([...left.deferred, ...right.deferred]);
    const [correlated, local] = this.#splitPredicates(listJoinPredicates(node), deferred, [
      left.plan,
      right.plan,
    ]);
    if (!isInner && correlated.length > 0) return undefined;
    const predicates = [...left.predicates, ...right.predicates, ...correlated];
    // A side that only imports outer columns has one row, of which nothing is read any more.
    const expressions = [...predicates, ...local, ...deferred.values()];
    const isUnused = ({ schema }: PlanNode, { plan }: PulledPlan): boolean =>
      isInner &&
      hasOneRow(plan) &&
      schema.every(({ name }) => deferred.has(name)) &&
      !expressions.some((expression) => readsColumnOf(plan, expression));
    const remaining = isUnused(node.left, left) ? right : isUnused(node.right, right) && left;
    if (remaining) return { plan: createFilter(remaining.plan, local), predicates, deferred };
    const markName = node.schema.at(-1)?.name;
    const condition = createConjunction(local);
    return {
      plan: createJoin({ joinType, left: left.plan, right: right.plan, condition, markName }, this.#names),
      predicates,
      deferred,
    };
  }

  #pullOrdered(node: SortNode | WindowNode): PulledPlan | undefined {
    if (node.kind === 'sort' && node.limit === undefined && !node.offset) return this.pull(node.input);
    const input = this.#pullPartitioned(node.input);
    if (!input) return undefined;
    const keys = getColumnNames(input.keys);
    if (node.kind === 'sort') {
      const limited = limitPartitions(input.plan, keys, node, this.#names);
      return { ...input, plan: selectColumns(limited, getColumnNames(input.plan.schema)) };
    }
    const partitionBy = [...keys, ...node.partitionBy];
    return {
      ...input,
      plan: { ...node, input: input.plan, partitionBy, schema: [...input.keys, ...node.schema] },
    };
  }

  /** The result's schema is its keys and then the columns of `node`. */
  #pullPartitioned(node: PlanNode): PartitionedPlan | undefined {
    const pulled = this.pull(node);
    if (!pulled || pulled.deferred.size > 0) return undefined;
    const isInner = (name: string): boolean => hasColumn(pulled.plan, name);
    const keyOutputs: NamedExpression[] = [];
    const predicates: Expression[] = [];
    for (const predicate of pulled.predicates) {
      const equality = matchEquality(predicate, (name) => !isInner(name), isInner);
      if (equality) {
        const key = this.#names.createColumn('key', equality.right.type);
        keyOutputs.push([key.name, equality.right]);
        predicates.push(createEquality({ ...equality, right: createColumnReference(key) }));
      } else if (readsColumnOf(pulled.plan, predicate)) return undefined;
      else predicates.push(predicate);
    }
    const plan = createProjection(pulled.plan, [...keyOutputs, ...listPassThroughOutputs(node.schema)]);
    return { ...pulled, plan, predicates, keys: plan.schema.slice(0, keyOutputs.length) };
  }
}
