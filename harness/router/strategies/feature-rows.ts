import { createUnknownNameError } from '../../common/errors.ts';
import type { ShapValues } from '../../learn/tree-shap.ts';
import { FEATURES, type FeatureName, type Features } from '../profile.ts';
import type { Attribution } from './strategy.ts';

/** Returns a function that lists the named features in order. Each call overwrites the last one's result. */
export function createRowReader(names: readonly string[]): (features: Features) => Float64Array {
  const keys = names.map((name): FeatureName => {
    // The constant, unlike a string from a file, is interned, which makes it a fast key.
    const key = FEATURES.find((feature) => feature === name);
    if (!key) throw createUnknownNameError('feature', name, FEATURES);
    return key;
  });
  const row = new Float64Array(keys.length);
  return (features) => {
    for (let index = 0; index < keys.length; index++) row[index] = features[keys[index]];
    return row;
  };
}

export function createAttribution(
  unit: string,
  names: readonly string[],
  { baseline, values }: ShapValues,
): Attribution {
  return {
    unit,
    baseline,
    contributions: Object.fromEntries(names.map((name, index) => [name, values[index]])),
  };
}
