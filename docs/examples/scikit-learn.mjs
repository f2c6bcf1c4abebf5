// A random forest that scikit-learn trains in a child process. Its trees are stored as JSON, so routing needs no Python.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { createFragmentStrategy } from 'hifun-bench';

const TRAINING_SCRIPT = fileURLToPath(new URL('./train_forest.py', import.meta.url));

/** The probability that the graph engine is faster. scikit-learn compares features as 32-bit floats. */
function predictTree({ left, right, feature, threshold, probability }, row) {
  let node = 0;
  while (left[node] >= 0)
    node = Math.fround(row[feature[node]]) <= threshold[node] ? left[node] : right[node];
  return probability[node];
}

/** @type {import('hifun-bench').StrategyDefinition} */
const randomForest = {
  settings: {
    type: 'object',
    additionalProperties: false,
    properties: {
      trees: { type: 'integer', minimum: 1, default: 50 },
      depth: { type: 'integer', minimum: 1, default: 6 },
    },
  },

  train(observations, { seed, settings, features }) {
    const samples = observations.flatMap(({ profile, fragments }) =>
      fragments.flatMap(({ label }, index) =>
        label === 'SQL' || label === 'GRAPH' ? { values: profile[index].features, label } : [],
      ),
    );
    if (samples.length === 0) return { featureNames: [], trees: [] };
    const featureNames = features ?? Object.keys(samples[0].values);
    const input = JSON.stringify({
      ...settings,
      seed,
      rows: samples.map(({ values }) => featureNames.map((name) => values[name])),
      targets: samples.map(({ label }) => Number(label === 'GRAPH')),
    });
    const output = execFileSync(process.env.PYTHON ?? 'python3', [TRAINING_SCRIPT], {
      input,
      stdio: 'pipe',
      maxBuffer: 2 ** 28,
    });
    return { featureNames, trees: JSON.parse(output) };
  },

  create: ({ featureNames, trees }) =>
    createFragmentStrategy((features) => {
      const row = featureNames.map((name) => features[name]);
      return trees.reduce((total, tree) => total + predictTree(tree, row), 0) > trees.length / 2;
    }),
};

export default { strategies: { random_forest: randomForest } };
