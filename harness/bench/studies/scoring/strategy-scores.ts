import type { RunRecord } from '../../measure/record.ts';
import type { QueryDecision } from '../cross-validation/decisions.ts';
import {
  computeOutcomes,
  computeTemplateTotals,
  getOracleDecision,
  ORACLE,
  type Outcome,
  type ScoreTotals,
  sumTotals,
} from './outcomes.ts';

/** A strategy's decisions on held-out queries: all the queries once in each repeat. */
export interface HeldOutDecisions {
  readonly strategy: string;
  readonly repeats: readonly (readonly QueryDecision[])[];
}

/** A strategy's scored decisions. `templates` and `total` are means over the repeats. */
export interface StrategyScore {
  readonly strategy: string;
  readonly outcomes: readonly Outcome[];
  readonly templates: readonly ScoreTotals[];
  readonly total: ScoreTotals;
}

export function computeStrategyScore(run: RunRecord, { strategy, repeats }: HeldOutDecisions): StrategyScore {
  const outcomes = computeOutcomes(run, repeats.flat());
  const templates = computeTemplateTotals(outcomes, repeats.length);
  return { strategy, outcomes, templates, total: sumTotals(outcomes, repeats.length) };
}

/** The scores of the strategies that have decisions, followed by the oracle's. */
export function computeStrategyScores(run: RunRecord, heldOut: readonly HeldOutDecisions[]): StrategyScore[] {
  const oracle = { strategy: ORACLE, repeats: [run.observations.map(getOracleDecision)] };
  return [...heldOut, oracle]
    .map((decisions) => computeStrategyScore(run, decisions))
    .filter(({ outcomes }) => outcomes.length > 0);
}
