import type { JoinAlgorithm, Operation } from '../algebra.ts';
import { type CostedPlan, computeCost, estimatePlan, findCheapestJoin } from './cost.ts';

export interface PlannerOptions {
  /** Uses this algorithm wherever it can run. By default the cost model chooses. */
  readonly join?: JoinAlgorithm;
  /** By default, dynamic programming for up to 8 inputs, and greedy ordering above that. */
  readonly optimiser?: 'dynamic' | 'greedy';
}

const MAX_DYNAMIC_INPUTS = 8;

/** Turns a logical plan into a physical one. */
export function createPhysicalPlan(logical: Operation, options: PlannerOptions): CostedPlan {
  const inputs = logical.inputs.map((input) => createPhysicalPlan(input, options));
  if (logical.kind === 'optional')
    return findCheapestJoin(inputs[0], inputs[1], options.join, {
      optional: true,
      condition: logical.condition,
    });
  if (logical.kind !== 'join') return estimatePlan(logical, inputs);
  const isSmall = inputs.length <= MAX_DYNAMIC_INPUTS && options.optimiser !== 'greedy';
  return (isSmall ? orderJoinsDynamically : orderJoinsGreedily)(inputs, options.join);
}

function areConnected(left: CostedPlan, right: CostedPlan): boolean {
  return left.variables.some((name) => right.variables.includes(name));
}

/** A forced algorithm comes before cost, so that an order in which it can run is preferred. */
function selectCheapestPlan(plans: readonly CostedPlan[], forcedAlgorithm?: JoinAlgorithm): CostedPlan {
  const forcedPlans = plans.filter(
    ({ operation }) => operation.kind === 'pair' && operation.algorithm === forcedAlgorithm,
  );
  return (forcedPlans.length > 0 ? forcedPlans : plans).reduce((cheapest, plan) =>
    computeCost(plan) < computeCost(cheapest) ? plan : cheapest,
  );
}

/** The best bushy plan for each connected subset, which is a bit mask. What stays unconnected is joined greedily. */
function orderJoinsDynamically(inputs: readonly CostedPlan[], forcedAlgorithm?: JoinAlgorithm): CostedPlan {
  const plans = new Map(inputs.map((input, index) => [1 << index, input]));
  const fullSet = (1 << inputs.length) - 1;
  for (let subset = 3; subset <= fullSet; subset++) {
    const candidates: CostedPlan[] = [];
    for (let part = (subset - 1) & subset; part > 0; part = (part - 1) & subset) {
      const [left, right] = [plans.get(part), plans.get(subset ^ part)];
      if (left && right && areConnected(left, right))
        candidates.push(findCheapestJoin(left, right, forcedAlgorithm));
    }
    if (candidates.length > 0) plans.set(subset, selectCheapestPlan(candidates, forcedAlgorithm));
  }
  const subsets = [...plans.keys()];
  const components = subsets.filter(
    (subset) => !subsets.some((other) => other !== subset && (other & subset) === subset),
  );
  return orderJoinsGreedily(
    components.map((subset) => plans.get(subset) as CostedPlan),
    forcedAlgorithm,
  );
}

/** Starts from the smallest input, and adds the connected one that costs least. */
function orderJoinsGreedily(inputs: readonly CostedPlan[], forcedAlgorithm?: JoinAlgorithm): CostedPlan {
  let [plan, ...rest] = inputs.toSorted((left, right) => left.size.rows - right.size.rows);
  while (rest.length > 0) {
    const connected = rest.filter((input) => areConnected(plan, input));
    const choices = connected.length > 0 ? connected : rest;
    const joins = choices.map((input) =>
      selectCheapestPlan(
        [findCheapestJoin(plan, input, forcedAlgorithm), findCheapestJoin(input, plan, forcedAlgorithm)],
        forcedAlgorithm,
      ),
    );
    plan = selectCheapestPlan(joins, forcedAlgorithm);
    const addedInput = choices[joins.indexOf(plan)];
    rest = rest.toSpliced(rest.indexOf(addedInput), 1);
  }
  return plan;
}
