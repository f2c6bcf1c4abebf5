import type { Dataset } from '../catalog/dataset.ts';
import { getOrInsert } from '../common/get-or-insert.ts';
import type { Value } from '../common/values.ts';
import { RecordingResolver } from '../frontend/parameters/recorder.ts';
import { ValueResolver } from '../frontend/parameters/resolver.ts';
import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { estimateRows } from '../optimizer/cardinality/rows.ts';
import { type Expression, getOperands, mapOperands } from '../plan/expression.ts';
import type { PlanNode } from '../plan/nodes.ts';
import type { SlotValues } from '../plan/parameters.ts';
import { getExpressions, listNodes, mapExpressions } from '../plan/walk.ts';
import { decomposePlan } from './analyze.ts';
import type { DecomposedPlan } from './schedule.ts';

/** A plan is reused while each estimate that depends on a parameter stays within this factor of the planned one. */
const MAX_ESTIMATE_RATIO = 10;
/** Smaller estimates count as this many rows, because no plan choice depends on the difference. */
const MIN_DISTINCT_ESTIMATE = 10;
const MAX_PLANS_PER_QUERY = 16;

/** A plan that many parameter sets share, with the values of one. */
export interface PreparedQuery {
  readonly decomposedPlan: DecomposedPlan;
  /** Absent if the plan has no parameter. */
  readonly parameters?: SlotValues;
}

interface CachedPlan {
  readonly decomposedPlan: DecomposedPlan;
  readonly resolver: RecordingResolver;
  /** Each node that reads a parameter, with its estimated row count at planning time. */
  readonly estimates: readonly { readonly node: PlanNode; readonly rowCount: number }[];
}

/** Plans a query once for all parameter values, unless a value changes its structure, types or selectivity. */
export class PlanCache {
  readonly #dataset: Dataset;
  readonly #preparedQueries = new WeakMap<ParsedQuery, PreparedQuery>();
  /** By the query without values, newest first. */
  readonly #plans = new WeakMap<ParsedQuery, readonly CachedPlan[]>();

  constructor(dataset: Dataset) {
    this.#dataset = dataset;
  }

  prepare(query: ParsedQuery): PreparedQuery {
    return getOrInsert(this.#preparedQueries, query, () => this.#findPlan(query) ?? this.#createPlan(query));
  }

  #findPlan({ template, parameters: values = {} }: ParsedQuery): PreparedQuery | undefined {
    for (const { decomposedPlan, resolver, estimates } of (template && this.#plans.get(template)) ?? []) {
      const parameters = resolver.replay(values);
      if (!parameters) continue;
      const isSimilar = estimates.every(({ node, rowCount }) => {
        const ratio = this.#estimateRows(node, parameters) / rowCount;
        return ratio <= MAX_ESTIMATE_RATIO && ratio >= 1 / MAX_ESTIMATE_RATIO;
      });
      if (isSimilar) return { decomposedPlan, parameters: estimates.length > 0 ? parameters : undefined };
    }
    return undefined;
  }

  #createPlan(query: ParsedQuery): PreparedQuery {
    const { template = query, parameters: values = {} } = query;
    const resolver = new RecordingResolver(new ValueResolver(values, query.parameterNames));
    const decomposedPlan = decomposePlan(template.bind(this.#dataset, resolver), this.#dataset);
    const parameters = resolver.replay(values) as SlotValues;
    const estimates = (parameters.size > 0 ? listNodes(decomposedPlan.plan) : [])
      .filter((node) => getExpressions(node).some(hasParameter))
      .map((node) => ({ node, rowCount: this.#estimateRows(node, parameters) }));
    const olderPlans = this.#plans.get(template)?.slice(0, MAX_PLANS_PER_QUERY - 1) ?? [];
    this.#plans.set(template, [{ decomposedPlan, resolver, estimates }, ...olderPlans]);
    return { decomposedPlan, parameters: estimates.length > 0 ? parameters : undefined };
  }

  #estimateRows(node: PlanNode, parameters: SlotValues): number {
    if (node.kind === 'project') return MIN_DISTINCT_ESTIMATE;
    const rowCount = estimateRows(assignParameterValues(node, parameters), this.#dataset);
    return Math.max(rowCount, MIN_DISTINCT_ESTIMATE);
  }
}

/** Returns `node` as if it had been planned with `parameters`. Its inputs are unchanged. */
export function assignParameterValues(node: PlanNode, parameters: SlotValues): PlanNode {
  const assign = (expression: Expression): Expression =>
    expression.kind === 'parameter'
      ? { ...expression, value: parameters.get(expression.slot) as Value }
      : mapOperands(expression, assign);
  return mapExpressions(node, assign);
}

function hasParameter(expression: Expression): boolean {
  return expression.kind === 'parameter' || getOperands(expression).some(hasParameter);
}
