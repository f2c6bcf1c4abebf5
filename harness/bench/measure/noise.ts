import { quantile } from 'simple-statistics';
import type { Protocol } from './protocol-settings.ts';
import type { QueryMeasurement } from './samples.ts';

/** A query's first measurement, and its second if it was remeasured because of noise. */
export type Attempts = readonly QueryMeasurement[];

export function getMaxCalibrationMs({ calibrationMs }: QueryMeasurement): number {
  return Math.max(...calibrationMs);
}

/** Calibration time above which a measurement counts as noisy: `noiseFactor` times the first quartile. */
export function computeNoiseLimitMs(queries: readonly Attempts[], { noiseFactor }: Protocol): number {
  if (queries.length === 0) return Infinity;
  const typicalMs = quantile(
    queries.flatMap(([first]) => first.calibrationMs),
    0.25,
  );
  return typicalMs * noiseFactor;
}

/** Indexes of the noisiest queries, up to `remeasureShare` of all, that have not been remeasured yet. */
export function selectQueriesToRemeasure(queries: readonly Attempts[], protocol: Protocol): number[] {
  const limitMs = computeNoiseLimitMs(queries, protocol);
  const maxCalibrationMs = queries.map(([first]) => getMaxCalibrationMs(first));
  return [...queries.keys()]
    .filter((index) => maxCalibrationMs[index] > limitMs)
    .sort((left, right) => maxCalibrationMs[right] - maxCalibrationMs[left])
    .slice(0, Math.ceil(protocol.remeasureShare * queries.length))
    .filter((index) => queries[index].length === 1);
}
