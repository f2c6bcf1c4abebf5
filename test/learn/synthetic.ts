import { createSeededRandom } from '../../harness/common/random.ts';
import { sigmoid } from '../../harness/learn/samples.ts';

/** Rows of continuous, integer and heavy-tailed features, with noisy regression and classification targets. */
export function createSyntheticData(seed: number, rowCount: number, featureCount = 8) {
  const random = createSeededRandom('synthetic', seed);
  const rows = Array.from({ length: rowCount }, () =>
    Array.from({ length: featureCount }, (_, feature) => {
      if (feature % 4 === 2) return Math.floor(5 * random());
      return feature % 4 === 3 ? 10 ** (8 * random()) : 2 * random() - 1;
    }),
  );
  const signal = rows.map(
    ([a, b, steps, size]) => 4 * a * b + a + (steps > 2 ? 1.5 : -1) + Math.log10(size) / 2 - 2,
  );
  return {
    rows,
    numbers: signal.map((value) => value + random() - 0.5),
    classes: signal.map((value) => Number(random() < sigmoid(1.5 * value))),
    weights: rows.map(() => 0.25 + 2 * random()),
  };
}
