import { createFilter } from '../../plan/build.ts';
import { collectReferencedColumns, type Expression, substituteColumns } from '../../plan/expression.ts';
import { getExpressionKey } from '../simplify.ts';
import { type JoinRegion, matchColumnEquality } from './region.ts';

/** A longer IN list costs more to copy and test than it saves. */
const MAX_COPIED_VALUES = 1000;

/** The column that `predicate` restricts to a constant or a list of them, with the number of values. */
export function matchConstantRestriction(
  predicate: Expression,
): { name: string; valueCount: number } | undefined {
  if (predicate.kind === 'in') {
    const { operand, values } = predicate;
    return operand.kind === 'column' && values.length <= MAX_COPIED_VALUES
      ? { name: operand.name, valueCount: values.length }
      : undefined;
  }
  if (predicate.kind !== 'compare' || predicate.operator !== '=') return undefined;
  const [column, value] =
    predicate.left.kind === 'column' ? [predicate.left, predicate.right] : [predicate.right, predicate.left];
  return column.kind === 'column' && collectReferencedColumns(value).size === 0
    ? { name: column.name, valueCount: 1 }
    : undefined;
}

/** From `a = b` and `a = constant`, derives `b = constant`. Returns whether it derived any predicate. */
export function deriveTransitivePredicates(region: JoinRegion): boolean {
  const classes = region.computeEquivalenceClasses();
  const restrictions = region.predicates.filter(matchConstantRestriction);
  const knownKeys = new Set(restrictions.map(getExpressionKey));
  const { size } = knownKeys;
  let hasFilteredPlan = false;
  for (const predicate of restrictions) {
    const [restrictedName] = collectReferencedColumns(predicate);
    const members = classes.get(restrictedName) ?? [restrictedName];
    const restrict = (name: string): Expression =>
      substituteColumns(predicate, (column) => ({ ...column, name }));
    for (const name of members) {
      const derived = restrict(name);
      if (
        region.findOwner(name).kind === 'relation' &&
        knownKeys.size < knownKeys.add(getExpressionKey(derived)).size
      )
        region.predicates.push(derived);
    }
    for (const item of region.items) {
      if (item.kind !== 'join') continue;
      for (const pair of item.conditions.map(matchColumnEquality)) {
        const column = pair && item.planColumns.find(({ name }) => pair.includes(name));
        const outerName = pair?.find(
          (name) => !item.planColumns.some((planColumn) => planColumn.name === name),
        );
        if (!column || outerName === undefined || !members.includes(outerName)) continue;
        item.plan = createFilter(item.plan, [restrict(column.source)]);
        hasFilteredPlan = true;
      }
    }
  }
  return hasFilteredPlan || knownKeys.size > size;
}
