import { InputError } from '../../common/errors.ts';
import { BOOLEAN, getColumnNames, INTEGER, isNested, STRING } from '../../common/values.ts';
import { getAggregateType, isCount } from '../../plan/aggregates.ts';
import { createFilter, hasColumn, selectColumns } from '../../plan/build.ts';
import {
  createColumnReference,
  createConjunction,
  createLiteral,
  type Expression,
  getConjuncts,
} from '../../plan/expression.ts';
import type { AggregateNode, ExpandNode, JoinNode, PlanNode, ValuesNode } from '../../plan/nodes.ts';
import { getColumn, getInputs } from '../../plan/walk.ts';
import {
  hasAtMostOneRow,
  hasOneRow,
  isCorrelated,
  limitPartitions,
  listCorrelatedColumns,
  listJoinPredicates,
} from './correlation.ts';
import type { NameAllocator } from './names.ts';
import { expandPartitions } from './partitioned-expand.ts';
import { inlineDeferred, PredicatePullUp, type PulledPlan } from './pull-up.ts';
import {
  appendColumns,
  createEquality,
  createJoin,
  createProjection,
  getJoinSchema,
  type JoinOptions,
  listPassThroughOutputs,
  type NamedExpression,
  renameColumns,
} from './relations.ts';

export interface DependentJoinOptions extends JoinOptions {
  readonly joinType: 'inner' | 'left' | 'semi' | 'anti' | 'mark';
}

/**
 * Joins each row of `left` with the rows of `right`, whose expressions may read that row's columns. The result has a
 * join's schema and no such references. References to the columns of a query further out remain, for the call at that
 * level. Correlated predicates become join and group keys where possible. Otherwise `right` is evaluated once for
 * each distinct outer value (Neumann and Kemper, "Unnesting Arbitrary Queries", 2015).
 */
export function createDependentJoin(options: DependentJoinOptions, names: NameAllocator): PlanNode {
  return new Decorrelator(names).join(options);
}

/**
 * Appends a scalar subquery to `left`. `value`, over the returned plan, is the first column of `right`, or NULL if it
 * has no row. It raises `too_many_rows` if it has several.
 */
export function createScalarSubquery(
  left: PlanNode,
  right: PlanNode,
  names: NameAllocator,
): { plan: PlanNode; value: Expression } {
  const [column] = right.schema;
  if (hasAtMostOneRow(right)) {
    const plan = createDependentJoin({ joinType: 'left', left, right }, names);
    return { plan, value: createColumnReference(column) };
  }
  const { type } = column;
  const func = isNested(type) || type.kind === 'boolean' ? 'first' : 'min';
  const schema = [
    names.createColumn('row_count', INTEGER),
    names.createColumn(column.name, getAggregateType(func, type)),
  ];
  const calls = [{ func: 'count' }, { func, column: column.name }] as const;
  const aggregate: PlanNode = { kind: 'aggregate', input: right, groupBy: [], calls, schema };
  const [rowCount, otherwise] = schema.map(createColumnReference);
  const operands = ['too_many_rows', 'a scalar subquery returned more than one row'].map((text) =>
    createLiteral(text, STRING),
  );
  const when: Expression = {
    kind: 'compare',
    operator: '>',
    left: rowCount,
    right: createLiteral(1, INTEGER),
    type: BOOLEAN,
  };
  return {
    plan: createDependentJoin({ joinType: 'inner', left, right: aggregate }, names),
    value: {
      kind: 'case',
      branches: [{ when, result: { kind: 'call', name: 'raise', operands, type } }],
      otherwise,
      type,
    },
  };
}

class Decorrelator {
  readonly #names: NameAllocator;

  constructor(names: NameAllocator) {
    this.#names = names;
  }

  join(options: DependentJoinOptions): PlanNode {
    const { left, right, condition } = options;
    const isInner =
      options.joinType === 'inner' || (options.joinType === 'left' && !condition && hasOneRow(right));
    if (isInner && right.kind === 'values' && right.rows.length === 1)
      return createFilter(this.#applyValues(left, right), getConjuncts(condition));
    const joinType = isInner ? 'inner' : options.joinType;
    const pulled = new PredicatePullUp(left, this.#names).pull(right);
    if (pulled) return this.#joinPulled({ ...options, joinType }, pulled);
    const applied = isInner && this.#applyRowWise(left, right);
    if (applied) return createFilter(applied, getConjuncts(condition));
    const domain = createDomain(left, listCorrelatedColumns(left, right));
    const results = this.#applyToDomain(domain, right);
    if (isInner && domain === left) return createFilter(results, getConjuncts(condition));
    return this.#joinPulled({ ...options, joinType }, this.#detachDomain(domain, results));
  }

  #apply(left: PlanNode, right: PlanNode): PlanNode {
    return this.join({ joinType: 'inner', left, right });
  }

  #joinPulled(options: JoinOptions, { plan, predicates, deferred }: PulledPlan): PlanNode {
    const conjuncts = getConjuncts(options.condition).map((conjunct) => inlineDeferred(conjunct, deferred));
    const condition = createConjunction([...predicates, ...conjuncts]);
    // A deferred column must be NULL in a row that a left join pads.
    const marker =
      options.joinType === 'left' && deferred.size > 0 && this.#names.createColumn('matched', BOOLEAN);
    const right = marker ? appendColumns(plan, [[marker.name, createLiteral(true, BOOLEAN)]]) : plan;
    const join = createJoin({ ...options, right, condition }, this.#names);
    const schema = getJoinSchema(options);
    if (!schema.some(({ name }) => deferred.has(name))) return selectColumns(join, getColumnNames(schema));
    const outputs = schema.map((column): NamedExpression => {
      const { name, type } = column;
      const result = deferred.get(name);
      if (!result || !marker) return [name, result ?? createColumnReference(column)];
      const branches = [{ when: createColumnReference(marker), result }];
      return [name, { kind: 'case', branches, otherwise: createLiteral(null, type), type }];
    });
    return createProjection(join, outputs);
  }

  /** Renames the leading `domain` columns of `results`, with the null-safe predicates that join them back. */
  #detachDomain(domain: PlanNode, results: PlanNode): PulledPlan {
    const newNames = results.schema.map(({ name }, index) =>
      index < domain.schema.length ? this.#names.allocate(name) : name,
    );
    const plan = renameColumns(results, newNames);
    const predicates = domain.schema.map((column, index) =>
      createEquality({
        left: createColumnReference(column),
        right: createColumnReference(plan.schema[index]),
        nullsEqual: true,
      }),
    );
    return { plan, predicates, deferred: new Map() };
  }

  /** The inner dependent join, if the root of `right` is valid over `left` even where its rows repeat. */
  #applyRowWise(left: PlanNode, right: PlanNode): PlanNode | undefined {
    const inputs = right.kind === 'expand' ? [right.input] : getInputs(right);
    // An earlier decorrelation leaves copies of its outer columns inside the plan.
    if (inputs.some((input) => input.schema.some(({ name }) => hasColumn(left, name)))) return undefined;
    const schema = [...left.schema, ...right.schema];
    switch (right.kind) {
      case 'values':
        return this.#applyValues(left, right);
      case 'filter':
        return this.join({ joinType: 'inner', left, right: right.input, condition: right.predicate });
      case 'project': {
        const expressions = [...left.schema.map(createColumnReference), ...right.expressions];
        return { ...right, input: this.#apply(left, right.input), expressions, schema };
      }
      case 'expand':
        return isCorrelated(left, right.edges)
          ? undefined
          : { ...right, input: this.#apply(left, right.input), schema };
      case 'unnest':
      case 'undirected':
        return { ...right, input: this.#apply(left, right.input), schema };
      case 'union':
        return { ...right, inputs: right.inputs.map((input) => this.#apply(left, input)), schema };
      case 'join':
        return right.joinType === 'full'
          ? undefined
          : selectColumns(this.#applyJoin(left, right), getColumnNames(schema));
      case 'aggregate': {
        const pulled =
          right.groupBy.length === 0 && new PredicatePullUp(left, this.#names).pullAggregate(right);
        return pulled ? this.#joinGlobalAggregate(left, right, pulled) : undefined;
      }
      case 'sort':
        return right.limit === undefined && !right.offset ? this.#apply(left, right.input) : undefined;
      default:
        return undefined;
    }
  }

  #applyJoin(left: PlanNode, node: JoinNode): PlanNode {
    const [first, second] = node.joinType === 'right' ? [node.right, node.left] : [node.left, node.right];
    return this.join({
      joinType: node.joinType === 'right' ? 'left' : (node.joinType as DependentJoinOptions['joinType']),
      left: this.#apply(left, first),
      right: second,
      condition: createConjunction(listJoinPredicates(node)),
      markName: node.schema.at(-1)?.name,
    });
  }

  /** Several rows become a cross join with their indexes, and a CASE for each column. */
  #applyValues(left: PlanNode, { rows, schema }: ValuesNode): PlanNode {
    if (rows.length === 1)
      return appendColumns(
        left,
        schema.map(({ name }, index) => [name, rows[0][index]]),
      );
    const indexColumn = this.#names.createColumn('row_index', INTEGER);
    const indexes = rows.map((_, index) => createLiteral(index, INTEGER));
    const right: PlanNode = { kind: 'values', rows: indexes.map((index) => [index]), schema: [indexColumn] };
    const outputs = schema.map(({ name, type }, columnIndex): NamedExpression => {
      const branches = rows.map((row, rowIndex) => ({
        when: createEquality({
          left: createColumnReference(indexColumn),
          right: indexes[rowIndex],
          nullsEqual: false,
        }),
        result: row[columnIndex],
      }));
      const otherwise = createLiteral(null, type);
      return [name, rows.length === 0 ? otherwise : { kind: 'case', branches, otherwise, type }];
    });
    const join = createJoin({ joinType: 'inner', left, right }, this.#names);
    return createProjection(join, [...listPassThroughOutputs(left.schema), ...outputs]);
  }

  /** An aggregate without keys has a row even for no input, in which a count is 0 and a list is empty. */
  #joinGlobalAggregate(left: PlanNode, node: AggregateNode, groups: PulledPlan): PlanNode {
    const join = this.#joinPulled({ joinType: 'left', left, right: node }, groups);
    const outputs = node.schema.map((column, index): NamedExpression => {
      const { func } = node.calls[index];
      const { name, type } = column;
      const value = createColumnReference(column);
      if (!isCount(func) && func !== 'collect') return [name, value];
      const empty: Expression = isCount(func)
        ? createLiteral(0, type)
        : { kind: 'call', name: 'list', operands: [], type };
      return [name, { kind: 'call', name: 'coalesce', operands: [value, empty], type }];
    });
    return createProjection(join, [...listPassThroughOutputs(left.schema), ...outputs]);
  }

  /** The inner dependent join with a `domain`, whose rows are distinct and so identify partitions. */
  #applyToDomain(domain: PlanNode, node: PlanNode): PlanNode {
    const keys = getColumnNames(domain.schema);
    const schema = [...domain.schema, ...node.schema];
    const pulled = new PredicatePullUp(domain, this.#names).pull(node);
    if (pulled) return this.#joinPulled({ joinType: 'inner', left: domain, right: node }, pulled);
    if (node.kind === 'aggregate') {
      const groups = {
        ...node,
        input: this.#apply(domain, node.input),
        groupBy: [...keys, ...node.groupBy],
        schema,
      };
      return node.groupBy.length > 0
        ? groups
        : this.#joinGlobalAggregate(domain, node, this.#detachDomain(domain, groups));
    }
    const applied = this.#applyRowWise(domain, node);
    if (applied) return applied;
    switch (node.kind) {
      case 'window':
        return {
          ...node,
          input: this.#apply(domain, node.input),
          partitionBy: [...keys, ...node.partitionBy],
          schema,
        };
      case 'sort':
        return selectColumns(
          limitPartitions(this.#apply(domain, node.input), keys, node, this.#names),
          getColumnNames(schema),
        );
      case 'join':
        return this.#applyFullJoin(domain, node);
      case 'expand':
        return this.#applyExpand(domain, node);
      default:
        throw new InputError('unsupported_feature', `a ${node.kind} node cannot depend on an outer query`);
    }
  }

  #applyFullJoin(domain: PlanNode, node: JoinNode): PlanNode {
    const { plan: right, predicates } = this.#detachDomain(domain, this.#apply(domain, node.right));
    const condition = createConjunction([...predicates, ...listJoinPredicates(node)]);
    const join = createJoin(
      { joinType: 'full', left: this.#apply(domain, node.left), right, condition },
      this.#names,
    );
    const keys = domain.schema.map((column, index): NamedExpression => {
      const operands = [column, right.schema[index]].map(createColumnReference);
      return [column.name, { kind: 'call', name: 'coalesce', operands, type: column.type }];
    });
    return createProjection(join, [...keys, ...listPassThroughOutputs(node.schema)]);
  }

  #applyExpand(domain: PlanNode, node: ExpandNode): PlanNode {
    const edges = renameColumns(
      node.edges,
      node.edges.schema.map(({ name }) => this.#names.allocate(name)),
    );
    const edgeColumns = Object.fromEntries(
      Object.entries(node.edgeColumns).map(([role, name]) => [
        role,
        name && edges.schema[node.edges.schema.indexOf(getColumn(node.edges, name))].name,
      ]),
    ) as ExpandNode['edgeColumns'];
    const input = this.#apply(domain, node.input);
    const schema = [...domain.schema, ...node.schema];
    return expandPartitions(
      { ...node, input, edges: this.#apply(domain, edges), edgeColumns, schema },
      domain.schema,
      this.#names,
    );
  }
}

/** The distinct values of the `columns` of `left`, which is `left` itself if it is such a plan. */
function createDomain(left: PlanNode, columns: readonly string[]): PlanNode {
  if (left.kind === 'aggregate' && left.calls.length === 0 && left.schema.length === columns.length)
    return left;
  const schema = columns.map((name) => getColumn(left, name));
  return { kind: 'aggregate', input: left, groupBy: columns, calls: [], schema };
}
