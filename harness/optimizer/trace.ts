import { isDeepStrictEqual } from 'node:util';
import type { Dataset } from '../catalog/dataset.ts';
import type { PlanNode } from '../plan/nodes.ts';
import { formatPlan } from '../plan/print.ts';
import { applyRule, selectRules } from './optimize.ts';

export interface OptimizerStep {
  /** The rule that produced this plan, or null for the bound plan. */
  readonly rule: string | null;
  readonly lines: readonly string[];
}

/** Formats `boundPlan`, and then the plan after each rule that changed it. */
export function traceOptimizer(boundPlan: PlanNode, dataset: Dataset): OptimizerStep[] {
  const steps: OptimizerStep[] = [{ rule: null, lines: formatPlan(boundPlan) }];
  let plan = boundPlan;
  for (const rule of selectRules(boundPlan)) {
    plan = applyRule(rule, plan, { dataset });
    // A rule may rebuild nodes without changing them, so object identity does not show a change.
    const lines = formatPlan(plan);
    if (!isDeepStrictEqual(lines, steps.at(-1)?.lines)) steps.push({ rule: rule.name, lines });
  }
  return steps;
}
