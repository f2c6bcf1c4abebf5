import { adaptive } from './adaptive/definition.ts';
import { alwaysGraph, alwaysSql, trivialRule } from './fixed-rules.ts';
import { learnedCost } from './learned-cost/definition.ts';
import { learnedDt } from './learned-dt.ts';
import { learnedXgb } from './learned-xgb.ts';
import { logreg } from './logreg.ts';
import type { StrategyDefinition } from './strategy.ts';
import { threshold } from './threshold/definition.ts';

export const STRATEGIES: Readonly<Record<string, StrategyDefinition>> = {
  always_sql: alwaysSql,
  always_graph: alwaysGraph,
  trivial_rule: trivialRule,
  threshold,
  logreg,
  learned_dt: learnedDt,
  learned_xgb: learnedXgb,
  learned_cost: learnedCost,
  adaptive,
};
