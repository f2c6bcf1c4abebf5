import { computeClassificationScores } from '../../../learn/metrics.ts';
import type { Observation } from '../../observation.ts';
import type { EngineChoice } from '../../profile.ts';
import { type Condition, matchesCondition } from './rule.ts';

export interface RuleScore {
  /** 1 if no fragment is labeled GRAPH and the rule predicts none. */
  readonly f1: number;
  /** Of the queries with a traversal. The others take the same time under every rule. */
  readonly totalMs: number;
}

/** A query with more traversals than this has too many assignments to list, and is scored by its fragments. */
const MAX_TRAVERSALS = 8;

/** Scores many rules on one set of observations, as a grid search needs. */
export function createRuleScorer(
  observations: readonly Observation[],
  engines: EngineChoice,
): (conditions: readonly Condition[]) => RuleScore {
  const units = observations.flatMap((observation) => createScoringUnits(observation, engines));
  const traversals = units.flatMap(({ observation, indexes }) =>
    indexes.map((index) => ({ ...observation.profile[index], ...observation.fragments[index] })),
  );
  const isGraph = Uint8Array.from(traversals, ({ label }) => Number(label === 'GRAPH'));
  const isSql = Uint8Array.from(traversals, ({ label }) => Number(label === 'SQL'));
  const positives = observations
    .flatMap(({ fragments }) => fragments)
    .filter(({ label }) => label === 'GRAPH').length;
  const sizes = Uint8Array.from(units, ({ indexes }) => indexes.length);
  const times = Float64Array.from(units.flatMap((unit) => unit.times));

  const allTrue = new Uint8Array(traversals.length).fill(1);
  const outcomes = new Map<Condition, Uint8Array>();
  const evaluateCondition = (condition: Condition): Uint8Array => {
    const outcome =
      outcomes.get(condition) ??
      Uint8Array.from(traversals, ({ features }) => Number(matchesCondition(condition, features)));
    outcomes.set(condition, outcome);
    return outcome;
  };

  return (conditions) => {
    const [first = allTrue, second = allTrue, third = allTrue] = conditions.map(evaluateCondition);
    let truePositives = 0;
    let falsePositives = 0;
    let totalMs = 0;
    for (let unit = 0, traversalIndex = 0, offset = 0; unit < sizes.length; offset += 1 << sizes[unit++]) {
      let choice = 0;
      for (let bit = 0; bit < sizes[unit]; bit++, traversalIndex++) {
        const graph = first[traversalIndex] & second[traversalIndex] & third[traversalIndex];
        truePositives += graph & isGraph[traversalIndex];
        falsePositives += graph & isSql[traversalIndex];
        choice |= graph << bit;
      }
      totalMs += times[offset + choice];
    }
    const falseNegatives = positives - truePositives;
    const { f1 } = computeClassificationScores({
      truePositives,
      falsePositives,
      falseNegatives,
      trueNegatives: 0,
    });
    return { f1: Number.isNaN(f1) ? 1 : f1, totalMs };
  };
}

/** Traversal fragments that are timed together. Bit i of an index into `times` sends the i-th to the graph engine. */
interface ScoringUnit {
  readonly observation: Observation;
  readonly indexes: readonly number[];
  readonly times: readonly number[];
}

/** The whole query if every plan that a rule could choose was measured, else each traversal alone. */
function createScoringUnits(observation: Observation, { sql, graph: [graph] }: EngineChoice): ScoringUnit[] {
  const { profile, fragments, plans } = observation;
  const indexes = [...profile.keys()].filter((index) => profile[index].features.has_traversal > 0);
  if (indexes.length === 0) return [];
  if (indexes.length <= MAX_TRAVERSALS) {
    const msByAssignment = new Map(
      plans.flatMap((plan) => plan.assignments.map(({ engines }) => [engines.join(), plan.selectionMs])),
    );
    const times = Array.from({ length: 1 << indexes.length }, (_, choice) => {
      const graphIndexes = indexes.filter((_, bit) => choice & (1 << bit));
      return msByAssignment.get(
        profile.map((_, index) => (graphIndexes.includes(index) ? graph : sql)).join(),
      );
    });
    if (times.every((ms) => ms !== undefined)) return [{ observation, indexes, times }];
  }
  return indexes.map((index) => {
    const { timings } = fragments[index];
    const sqlMs = timings[sql]?.ms ?? 0;
    return { observation, indexes: [index], times: [sqlMs, timings[graph]?.ms ?? sqlMs] };
  });
}
