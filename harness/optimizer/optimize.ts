import type { Dataset } from '../catalog/dataset.ts';
import type { PlanNode } from '../plan/nodes.ts';
import { isOrdered, listNodes } from '../plan/walk.ts';
import type { OptimizerContext } from './context.ts';
import { pruneColumns } from './rules/column-pruning.ts';
import { pushDistinctCounts } from './rules/distinct-count-pushdown.ts';
import { simplifyExpressions } from './rules/expression-simplification.ts';
import { lookUpGroupKeys } from './rules/group-key-lookup.ts';
import { planJoins } from './rules/join-planning.ts';
import { convertMarkJoins } from './rules/mark-join-conversion.ts';
import { eliminateNullChecks } from './rules/null-check-elimination.ts';
import { simplifyOuterJoins } from './rules/outer-join-simplification.ts';
import { pushFilters } from './rules/predicate-pushdown.ts';
import { mergeProjections } from './rules/projection-merging.ts';
import { eliminateRedundantKeys } from './rules/redundant-key-elimination.ts';
import { pushSemiJoins } from './rules/semi-join-pushdown.ts';
import { pushTopK } from './rules/top-k-pushdown.ts';

export interface OptimizerRule {
  /** The name that `explain --verbose` shows. */
  readonly name: string;
  /** The rule is skipped for a bound plan that has no node of these kinds. */
  readonly requiredKinds?: readonly PlanNode['kind'][];
  /** Returns an equivalent plan with the same output schema. */
  readonly apply: (plan: PlanNode, context: OptimizerContext) => PlanNode;
}

const JOINS = ['join', 'expand'] as const;

/** Implied filters are derived once, since a second pass would repeat them. */
const pushRemainingFilters = (plan: PlanNode): PlanNode => pushFilters(plan, { derivesFilters: false });

/** Applied in this order. Pushdown and pruning repeat, to clean up after the rules that restructure joins. */
export const OPTIMIZER_RULES: readonly OptimizerRule[] = [
  { name: 'null_check_elimination', apply: eliminateNullChecks },
  { name: 'expression_simplification', apply: simplifyExpressions },
  { name: 'predicate_pushdown', apply: (plan) => pushFilters(plan) },
  { name: 'column_pruning', apply: pruneColumns },
  { name: 'mark_join_conversion', requiredKinds: ['join'], apply: convertMarkJoins },
  { name: 'outer_join_simplification', requiredKinds: ['join'], apply: simplifyOuterJoins },
  { name: 'distinct_count_pushdown', requiredKinds: ['aggregate'], apply: pushDistinctCounts },
  { name: 'redundant_key_elimination', requiredKinds: ['aggregate', 'sort'], apply: eliminateRedundantKeys },
  { name: 'group_key_lookup', requiredKinds: ['sort'], apply: lookUpGroupKeys },
  { name: 'top_k_pushdown', requiredKinds: ['sort'], apply: pushTopK },
  { name: 'column_pruning', requiredKinds: ['aggregate', 'sort', 'join'], apply: pruneColumns },
  { name: 'join_planning', requiredKinds: JOINS, apply: planJoins },
  { name: 'predicate_pushdown', requiredKinds: JOINS, apply: pushRemainingFilters },
  { name: 'semi_join_pushdown', requiredKinds: ['join'], apply: pushSemiJoins },
  { name: 'column_pruning', requiredKinds: JOINS, apply: pruneColumns },
  { name: 'projection_merging', apply: mergeProjections },
];

export function selectRules(boundPlan: PlanNode): OptimizerRule[] {
  const kinds = new Set(listNodes(boundPlan).map(({ kind }) => kind));
  return OPTIMIZER_RULES.filter(
    ({ requiredKinds }) => !requiredKinds || requiredKinds.some((kind) => kinds.has(kind)),
  );
}

/** A result is discarded if it exposes a sort at the root, since that would make an unordered answer an ordered one. */
export function applyRule({ apply }: OptimizerRule, plan: PlanNode, context: OptimizerContext): PlanNode {
  const result = apply(plan, context);
  return isOrdered(result) === isOrdered(plan) ? result : plan;
}

export interface OptimizerOptions extends Omit<OptimizerContext, 'dataset'> {
  /** The names of rules to skip. */
  readonly excludedRules?: readonly string[];
}

export function optimize(
  boundPlan: PlanNode,
  dataset: Dataset,
  { excludedRules = [], isMutable }: OptimizerOptions = {},
): PlanNode {
  return selectRules(boundPlan)
    .filter(({ name }) => !excludedRules.includes(name))
    .reduce((plan, rule) => applyRule(rule, plan, { dataset, isMutable }), boundPlan);
}
