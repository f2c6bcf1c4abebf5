import { isDeepStrictEqual } from 'node:util';
import { getColumnNames } from '../../common/values.ts';
import { createAggregate } from '../../plan/aggregates.ts';
import { hasColumn } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  type Expression,
  type ExpressionOf,
  getOperands,
  mapOperands,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { createProjection, type NamedExpression } from './plan-builders.ts';

/** An expression whose values are requested. An optional one only serves to apply a predicate. */
export interface Term extends NamedExpression {
  readonly isOptional: boolean;
}

/** The values of a required term are too many to list, or are computed by an aggregate or a traversal. */
export class UnknownDomainError extends Error {}

export function selectDistinct(input: PlanNode, terms: readonly Term[]): PlanNode {
  const projection = createProjection(input, terms);
  return createAggregate(projection, getColumnNames(projection.schema));
}

/** The terms that read only `columnNames`. Throws if a required term reads another column. */
export function selectTermsOver(columnNames: readonly string[], terms: readonly Term[]): Term[] {
  return terms.filter(({ expression, isOptional }) => {
    const isAvailable =
      columnNames.length > 0 &&
      [...collectReferencedColumns(expression)].every((name) => columnNames.includes(name));
    if (!isAvailable && !isOptional) throw new UnknownDomainError();
    return isAvailable;
  });
}

export function getAvailableTerms(plan: PlanNode, terms: readonly Term[]): readonly Term[] {
  return terms.filter(({ name }) => hasColumn(plan, name));
}

export function getColumnReferences(expression: Expression): ExpressionOf<'column'>[] {
  return expression.kind === 'column' ? [expression] : getOperands(expression).flatMap(getColumnReferences);
}

/** Those of `expressions` that can be computed from `terms`, rewritten to read the terms by name. */
export function rewriteOverTerms(expressions: readonly Expression[], terms: readonly Term[]): Expression[] {
  const replaceTerms = (expression: Expression): Expression => {
    const term = terms.find(({ expression: candidate }) =>
      candidate.kind === 'column' && expression.kind === 'column'
        ? candidate.name === expression.name
        : isDeepStrictEqual(candidate, expression),
    );
    if (term) return createColumnReference({ name: term.name, type: expression.type });
    return mapOperands(expression, replaceTerms);
  };
  return expressions
    .map(replaceTerms)
    .filter((rewritten) =>
      [...collectReferencedColumns(rewritten)].every((name) => terms.some((term) => term.name === name)),
    );
}
