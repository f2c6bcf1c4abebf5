import { getColumnNames } from '../../common/values.ts';
import { selectColumns } from '../../plan/build.ts';
import { createColumnReference } from '../../plan/expression.ts';
import type { SortKey } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { limitPartitions } from '../binder/correlation.ts';
import type { NamedExpression } from '../binder/relations.ts';
import { getOrderDirection } from './aggregates.ts';
import type { ClauseBinder } from './clause-binder.ts';
import { withLocation } from './errors.ts';
import type { ExpressionKeys } from './expression-keys.ts';
import { createDistinct, createSort, projectRelation, type Relation } from './relation.ts';
import type { SelectItem, SelectList } from './select-list.ts';
import type { ModifierSyntax, SyntaxNode } from './syntax.ts';

/** Replaces ordinals, aliases and ALL in ORDER BY and DISTINCT ON by expressions. */
export function resolveModifiers(modifiers: readonly ModifierSyntax[], list: SelectList): ModifierSyntax[] {
  return modifiers.map((modifier) => {
    if (modifier.type === 'LIMIT_MODIFIER') return modifier;
    if (modifier.type === 'DISTINCT_MODIFIER')
      return {
        ...modifier,
        distinct_on_targets: modifier.distinct_on_targets.flatMap((target) => list.resolveOrderTerm(target)),
      };
    const orders = modifier.orders.flatMap((order) =>
      list.resolveOrderTerm(order.expression).map((expression) => ({ ...order, expression })),
    );
    return { ...modifier, orders };
  });
}

export function listModifierExpressions(modifiers: readonly ModifierSyntax[]): SyntaxNode[] {
  return modifiers.flatMap((modifier) => {
    if (modifier.type === 'DISTINCT_MODIFIER') return modifier.distinct_on_targets;
    return modifier.type === 'ORDER_MODIFIER' ? modifier.orders.map(({ expression }) => expression) : [];
  });
}

/** Computes `items`, and applies DISTINCT, ORDER BY and LIMIT. Without those, the rows keep `inputOrdering`. */
export function bindResult(
  items: readonly SelectItem[],
  modifiers: readonly ModifierSyntax[],
  binder: ClauseBinder,
  keys: ExpressionKeys,
  inputOrdering?: readonly SortKey[],
): Relation {
  const { names } = binder.environment.binding;
  const outputs = items.map(({ name, syntax }): NamedExpression => [name, binder.bindRoot(syntax)]);
  const terms = listModifierExpressions(modifiers);
  const termKeys = terms.length > 0 ? items.map(({ syntax }) => keys.getKey(syntax)) : [];
  for (const term of terms) {
    const key = withLocation(term, binder.environment.statement.locate, () => keys.getKey(term));
    if (termKeys.includes(key)) continue;
    termKeys.push(key);
    outputs.push(['order', binder.bindRoot(term)]);
  }
  const isReordered = modifiers.length > 0 && modifiers[0].type !== 'LIMIT_MODIFIER';
  const inheritedKeys = isReordered ? undefined : inputOrdering;
  const inheritedOffset = outputs.length;
  for (const { column } of inheritedKeys ?? [])
    outputs.push(['order', createColumnReference(getColumn(binder.plan, column))]);

  const projection = projectRelation(binder.plan, outputs, names);
  const columnNames = getColumnNames(projection.plan.schema);
  const getTermColumn = (term: SyntaxNode): string => columnNames[termKeys.indexOf(keys.getKey(term))];
  const getSortKeys = (modifier?: ModifierSyntax): SortKey[] =>
    modifier?.type === 'ORDER_MODIFIER'
      ? modifier.orders.map((order) => ({
          column: getTermColumn(order.expression),
          ...getOrderDirection(order),
        }))
      : [];
  let { plan } = projection;
  let ordering = inheritedKeys?.map((key, index) => ({
    ...key,
    column: columnNames[inheritedOffset + index],
  }));
  for (const [index, modifier] of modifiers.entries()) {
    if (modifier.type === 'ORDER_MODIFIER') ordering = getSortKeys(modifier);
    else if (modifier.type === 'LIMIT_MODIFIER') {
      const [limit, offset] = (['limit', 'offset'] as const).map(
        (field) => modifier[field] && binder.bindInteger(modifier[field], field.toUpperCase()),
      );
      if (limit !== null || offset)
        plan = createSort(plan, ordering ?? [], limit ?? undefined, offset ?? undefined);
    } else if (modifier.distinct_on_targets.length === 0 && outputs.length === items.length)
      plan = createDistinct(plan);
    else {
      const targets =
        modifier.distinct_on_targets.length > 0
          ? modifier.distinct_on_targets.map(getTermColumn)
          : columnNames.slice(0, items.length);
      plan = selectColumns(
        limitPartitions(
          plan,
          [...new Set(targets)],
          { keys: getSortKeys(modifiers[index + 1]), limit: 1 },
          names,
        ),
        columnNames,
      );
    }
  }
  return { plan, columns: projection.columns.slice(0, items.length), ordering };
}
