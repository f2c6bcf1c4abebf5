import { InputError } from '../../common/errors.ts';
import { type Column, getColumnNames, INTEGER } from '../../common/values.ts';
import { getAggregateType } from '../../plan/aggregates.ts';
import { hasColumn } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { AggregateCall, PlanNode, SortKey } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { createCase } from '../binder/functions.ts';
import {
  appendColumns,
  createProjection,
  listPassThroughOutputs,
  type NamedExpression,
} from '../binder/relations.ts';
import type { AggregateRequest } from './aggregate-invocation.ts';
import { bindAggregateCall, isAggregateCall } from './aggregates.ts';
import { ClauseBinder } from './clause-binder.ts';
import { createUnsupportedError, withLocation } from './errors.ts';
import type { ExpressionKeys } from './expression-keys.ts';
import { compare, toExpression } from './functions/build.ts';
import { Scope } from './scope.ts';
import { findExpressions, type SyntaxNode, type SyntaxNodeOf } from './syntax.ts';

export interface Grouping {
  readonly expressions: readonly SyntaxNode[];
  /** Indexes in `expressions`. There is one set unless the query has ROLLUP, CUBE or GROUPING SETS. */
  readonly sets: readonly (readonly number[])[];
  /** The expressions that are evaluated after grouping. */
  readonly consumers: readonly SyntaxNode[];
  readonly inputOrdering?: readonly SortKey[];
}

/** Collects the expressions that a node reads as columns, so that one projection computes them all. */
export class ColumnMaterializer {
  readonly #binder: ClauseBinder;
  readonly #outputs: NamedExpression[] = [];

  constructor(binder: ClauseBinder) {
    this.#binder = binder;
  }

  add(expression: Expression): Column {
    const { type } = expression;
    if (expression.kind === 'column' && hasColumn(this.#binder.plan, expression.name))
      return { name: expression.name, type };
    const name = this.#outputs.find(([, output]) => output === expression)?.[0];
    if (name !== undefined) return { name, type };
    const column = this.#binder.environment.binding.names.createColumn('value', type);
    this.#outputs.push([column.name, expression]);
    return column;
  }

  createPlan(): PlanNode {
    return appendColumns(this.#binder.plan, this.#outputs);
  }
}

/** Aggregates the plan of `input`, and returns the binder for the clauses that follow GROUP BY. */
export function bindGrouping(grouping: Grouping, input: ClauseBinder, keys: ExpressionKeys): ClauseBinder {
  const { environment, scope } = input;
  const { names } = environment.binding;
  const { locate } = environment.statement;
  const materializer = new ColumnMaterializer(input);
  const computed = new Map<number, Expression>();
  const keyColumns = grouping.expressions.map((syntax) => {
    const column = materializer.add(input.bindRoot(syntax));
    const isConstant = syntax.class === 'CONSTANT' || syntax.class === 'PARAMETER';
    if (!isConstant || grouping.sets.length > 1)
      computed.set(keys.getKey(syntax), createColumnReference(column));
    return column;
  });

  const calls: AggregateCall[] = [];
  const results: Column[] = [];
  const addCall = ({ func, argument, distinct, order = [] }: AggregateRequest): Expression => {
    const orderBy = order.map(({ value, ...direction }) => ({
      column: materializer.add(value).name,
      ...direction,
    }));
    calls.push({
      func,
      ...(argument && { column: materializer.add(argument).name }),
      ...(distinct && { distinct }),
      ...(orderBy.length > 0 && { orderBy }),
    });
    results.push(names.createColumn(func, getAggregateType(func, argument?.type ?? INTEGER)));
    return createColumnReference(results[results.length - 1]);
  };
  const inputOrder = grouping.inputOrdering?.map(({ column, ...direction }) => ({
    value: createColumnReference(getColumn(input.plan, column)),
    ...direction,
  }));
  for (const syntax of findExpressions(grouping.consumers, isAggregateCall)) {
    withLocation(syntax, locate, () => {
      const key = keys.getKey(syntax);
      if (computed.has(key)) return;
      checkAggregateLevel(syntax, scope);
      computed.set(key, bindAggregateCall(syntax as SyntaxNodeOf<'FUNCTION'>, input, addCall, inputOrder));
    });
  }
  // A schema is never empty.
  if (calls.length === 0 && grouping.sets.some((set) => set.length === 0)) addCall({ func: 'count' });

  const sets = grouping.sets.map((set) => [...new Set(set.map((index) => keyColumns[index].name))]);
  const setIndex = names.createColumn('grouping_set', INTEGER);
  const plan = createGroupingSets(materializer.createPlan(), sets, calls, results, setIndex);
  const binder = new ClauseBinder(
    plan,
    new Scope(scope.columns, scope.parent, new Set(getColumnNames(keyColumns))),
    environment,
  );
  const bindGroupingMask = (operands: readonly SyntaxNode[]): Expression => {
    const columns = operands.map((operand) => {
      const index = grouping.expressions.findIndex((syntax) => keys.getKey(syntax) === keys.getKey(operand));
      if (index < 0) throw new InputError('ungrouped_column', 'an argument of GROUPING is not in GROUP BY');
      return keyColumns[index].name;
    });
    const masks = sets.map((set) =>
      toExpression(columns.reduce((mask, name) => mask * 2 + Number(!set.includes(name)), 0)),
    );
    const branches = masks
      .slice(1)
      .map((result, index) => ({ when: compare(createColumnReference(setIndex), '=', index + 1), result }));
    return sets.length === 1 ? masks[0] : createCase(branches, masks[0]);
  };
  binder.findComputed = (syntax) =>
    syntax.class === 'OPERATOR' && syntax.type === 'GROUPING_FUNCTION'
      ? bindGroupingMask(syntax.children)
      : computed.get(keys.getKey(syntax));
  return binder;
}

/** In SQL, an aggregate that reads only an outer query's columns belongs to that query. */
function checkAggregateLevel(syntax: SyntaxNode, scope: Scope): void {
  const scopes = findExpressions(syntax, (node) => node.class === 'COLUMN_REF').flatMap(
    (node) => scope.find((node as SyntaxNodeOf<'COLUMN_REF'>).column_names)?.scope ?? [],
  );
  if (scopes.length > 0 && !scopes.includes(scope))
    throw createUnsupportedError('an aggregate over only the columns of an outer query');
}

/** Several sets give a union, in which a key outside a set is NULL and the last column is `setIndex`. */
function createGroupingSets(
  input: PlanNode,
  sets: readonly (readonly string[])[],
  calls: readonly AggregateCall[],
  results: readonly Column[],
  setIndex: Column,
): PlanNode {
  const aggregates = sets.map(
    (groupBy): PlanNode => ({
      kind: 'aggregate',
      input,
      groupBy,
      calls,
      schema: [...groupBy.map((name) => getColumn(input, name)), ...results],
    }),
  );
  if (sets.length === 1) return aggregates[0];
  const keys = [...new Set(sets.flat())].map((name) => getColumn(input, name));
  const inputs = aggregates.map((aggregate, index) =>
    createProjection(aggregate, [
      ...keys.map(
        (key): NamedExpression => [
          key.name,
          sets[index].includes(key.name) ? createColumnReference(key) : createLiteral(null, key.type),
        ],
      ),
      ...listPassThroughOutputs(results),
      [setIndex.name, toExpression(index)],
    ]),
  );
  return { kind: 'union', inputs, schema: inputs[0].schema };
}
