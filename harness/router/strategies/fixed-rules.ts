import type { Features } from '../profile.ts';
import type { Strategy, StrategyDefinition } from './strategy.ts';

/** Decides each fragment alone, between the SQL engine and the first graph engine. */
export function createFragmentStrategy(prefersGraph: (features: Features) => boolean): Strategy {
  return {
    decide: (profile, { sql, graph }) => ({
      assignment: profile.map(({ features }) => (prefersGraph(features) ? (graph[0] ?? sql) : sql)),
    }),
  };
}

export const alwaysSql: StrategyDefinition = { create: () => createFragmentStrategy(() => false) };

export const alwaysGraph: StrategyDefinition = { create: () => createFragmentStrategy(() => true) };

export const trivialRule: StrategyDefinition = {
  create: () => createFragmentStrategy((features) => features.has_traversal > 0),
};
