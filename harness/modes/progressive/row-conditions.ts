import type { Dataset } from '../../catalog/dataset.ts';
import { DOUBLE, isNumeric } from '../../common/values.ts';
import { isUniqueKey } from '../../optimizer/properties/dependencies.ts';
import {
  collectReferencedColumns,
  createConjunction,
  type Expression,
  getConjuncts,
  getOperands,
} from '../../plan/expression.ts';
import type { PlanNode, SortNode } from '../../plan/nodes.ts';
import { findSharedNodes, listNodes } from '../../plan/walk.ts';
import { type TracedPlan, traceNode } from './formulas.ts';
import { createProjection, type NamedExpression } from './plan-builders.ts';
import { getPredicateRange } from './value-range.ts';

/** One of the conditions under which a snapshot has the exact answer's rows, in the exact answer's order. */
export type RowCondition = GroupsCondition | Decision | { readonly kind: 'unverifiable' };

/** Every group of the frontier has been seen. */
interface GroupsCondition {
  readonly kind: 'groups';
  readonly frontier: number;
}

/**
 * An operator treats the estimates of `rows` as it would the exact values. For `filter`, every estimated column is
 * the difference between the two sides of a comparison, and must have a known sign. For `order`, `rows.plan` is the
 * sort node, whose first `limit` rows must be in a known order and precede all others.
 */
export interface Decision {
  readonly kind: 'filter' | 'order';
  readonly rows: TracedPlan;
  readonly cutoff?: Cutoff;
}

/**
 * The operator drops every group whose total is under a threshold. It replaces the frontier's `groups` condition,
 * which then need not hold if no unseen group can reach the threshold.
 */
export interface Cutoff {
  readonly frontier: number;
  readonly call: number;
  /** Absent for a sort, where it is the total of the last row within the limit. */
  readonly threshold?: number;
}

export const UNVERIFIABLE: RowCondition = { kind: 'unverifiable' };

/** The conditions of `node`, given its traced `inputs` and the union of their conditions. */
export function deriveRowConditions(
  node: PlanNode,
  inputs: readonly TracedPlan[],
  inputConditions: readonly RowCondition[],
  dataset: Dataset,
): readonly RowCondition[] {
  const [input] = inputs;
  const isEstimate = (name: string): boolean => inputs.some(({ estimates }) => estimates.has(name));
  const addCondition = (condition: RowCondition | undefined): readonly RowCondition[] => {
    if (!condition) return inputConditions;
    return 'cutoff' in condition && condition.cutoff ? [condition] : [...inputConditions, condition];
  };
  const findCutoff = (columnName: string, threshold?: number): Cutoff | undefined => {
    const formula = input.estimates.get(columnName);
    return formula?.kind === 'call' && hasIndependentGroups(input, inputConditions)
      ? { frontier: formula.frontier, call: formula.call, threshold }
      : undefined;
  };
  switch (node.kind) {
    case 'filter': {
      const cutoffs = [...input.estimates.keys()].flatMap((name) => {
        const [threshold] = getPredicateRange(node.predicate, name);
        return (threshold > 0 && findCutoff(name, threshold)) || [];
      });
      return addCondition(createFilterDecision(node.predicate, input, cutoffs[0]));
    }
    case 'sort': {
      if (!dependsOnEstimates(node, isEstimate, dataset)) return inputConditions;
      if (node.offset) return [UNVERIFIABLE];
      const [{ column, descending, nullsFirst }] = node.keys;
      // An unseen group may have a NULL total.
      const cutoff = descending && !nullsFirst && node.limit !== undefined ? findCutoff(column) : undefined;
      return addCondition({ kind: 'order', rows: traceNode(node, inputs), cutoff });
    }
    case 'join': {
      if (node.keys.some(({ left, right }) => isEstimate(left) || isEstimate(right))) return [UNVERIFIABLE];
      const readsEstimate = (conjunct: Expression): boolean =>
        [...collectReferencedColumns(conjunct)].some(isEstimate);
      if (!node.condition || !readsEstimate(node.condition)) return inputConditions;
      const condition = createConjunction(
        getConjuncts(node.condition).filter((conjunct) => !readsEstimate(conjunct)),
      );
      const pairs = traceNode({ ...node, joinType: 'inner', condition }, inputs);
      return addCondition(createFilterDecision(node.condition, pairs));
    }
    case 'aggregate':
      return node.groupBy.some(isEstimate) ? [UNVERIFIABLE] : inputConditions;
    case 'project':
    case 'union':
      return inputConditions;
    default:
      return [UNVERIFIABLE];
  }
}

/** Whether `input` reads one frontier, and an unseen group of it could only add rows of its own. */
function hasIndependentGroups({ plan }: TracedPlan, conditions: readonly RowCondition[]): boolean {
  return (
    conditions.length === 1 &&
    conditions[0].kind === 'groups' &&
    findSharedNodes(plan).size === 0 &&
    !listNodes(plan).some((node) => node.kind === 'sort' && node.limit !== undefined)
  );
}

/** False if the keys before the first estimate already order all rows. */
function dependsOnEstimates(
  { input, keys }: SortNode,
  isEstimate: (columnName: string) => boolean,
  dataset: Dataset,
): boolean {
  const columnNames = keys.map(({ column }) => column);
  const estimateIndex = columnNames.findIndex(isEstimate);
  return estimateIndex >= 0 && !isUniqueKey(input, columnNames.slice(0, estimateIndex), { dataset });
}

/** Returns undefined if `predicate` reads no estimate. */
function createFilterDecision(
  predicate: Expression,
  input: TracedPlan,
  cutoff?: Cutoff,
): RowCondition | undefined {
  const findAtoms = (expression: Expression): readonly Expression[] => {
    if (![...collectReferencedColumns(expression)].some((name) => input.estimates.has(name))) return [];
    const isConnective = expression.kind === 'and' || expression.kind === 'or' || expression.kind === 'not';
    return isConnective ? getOperands(expression).flatMap(findAtoms) : [expression];
  };
  const differences: NamedExpression[] = [];
  for (const atom of findAtoms(predicate)) {
    if (atom.kind !== 'compare' || !isNumeric(atom.left.type)) return UNVERIFIABLE;
    const [left, right] = [atom.left, atom.right].map(
      (operand): Expression => ({ kind: 'cast', operand, type: DOUBLE }),
    );
    const expression: Expression = { kind: 'arithmetic', operator: '-', left, right, type: DOUBLE };
    differences.push({ name: `difference${differences.length}`, expression });
  }
  if (differences.length === 0) return undefined;
  return { kind: 'filter', rows: traceNode(createProjection(input.plan, differences), [input]), cutoff };
}
