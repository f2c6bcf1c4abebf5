// A strategy that sends a fragment to the graph engine if that was faster for its k nearest training fragments.
import { createFragmentStrategy } from 'hifun-bench';

const FEATURE_NAMES = [
  'has_traversal',
  'max_hops',
  'input_cardinality_log',
  'output_cardinality_log',
  'reached_log',
];

const toPoint = (features) => FEATURE_NAMES.map((name) => features[name]);

/** One sample for each fragment that both engines ran. `logSpeedup` is positive if the graph engine was faster. */
function listSamples(observations, { sql, graph }) {
  return observations.flatMap(({ profile, fragments }) =>
    fragments.flatMap(({ timings }, index) => {
      const [sqlTiming, graphTiming] = [timings[sql], timings[graph[0]]];
      if (!sqlTiming || !graphTiming) return [];
      return { point: toPoint(profile[index].features), logSpeedup: Math.log(sqlTiming.ms / graphTiming.ms) };
    }),
  );
}

/** @type {import('hifun-bench').StrategyDefinition} */
const knn = {
  settings: {
    type: 'object',
    additionalProperties: false,
    properties: { k: { type: 'integer', minimum: 1, default: 5 } },
  },

  train(observations, { engines, settings }) {
    const samples = listSamples(observations, engines);
    // Distances divide each feature by its range, so that no feature dominates.
    const ranges = FEATURE_NAMES.map((_, index) => {
      const values = samples.map(({ point }) => point[index]).sort((left, right) => left - right);
      return values.at(-1) - values[0] || 1;
    });
    return { k: settings.k, ranges, samples };
  },

  create: ({ k, ranges, samples }) =>
    createFragmentStrategy((features) => {
      const target = toPoint(features);
      const neighbors = samples
        .map(({ point, logSpeedup }) => ({
          distance: Math.hypot(...point.map((value, index) => (value - target[index]) / ranges[index])),
          logSpeedup,
        }))
        .sort((left, right) => left.distance - right.distance)
        .slice(0, k);
      return neighbors.reduce((total, { logSpeedup }) => total + logSpeedup, 0) > 0;
    }),
};

export default { strategies: { knn } };
