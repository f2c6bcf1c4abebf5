import { quantileSorted, sum } from 'simple-statistics';
import { createSeededRandom } from '../../../common/random.ts';

const RESAMPLE_COUNT = 2000;
const TAIL_PROBABILITY = 0.025;

/** A value with its 95% confidence interval. An undefined value or bound is NaN. */
export interface Estimate {
  readonly value: number;
  readonly low: number;
  readonly high: number;
}

const resampleIndexCache = new Map<string, Uint32Array>();

/** Group indexes of all resamples, concatenated. All estimates with one `seed` share them, so they are paired. */
function getResampleIndexes(groupCount: number, seed: number): Uint32Array {
  const key = `${groupCount} ${seed}`;
  if (!resampleIndexCache.has(key)) {
    const random = createSeededRandom(seed, 'bootstrap');
    resampleIndexCache.set(
      key,
      new Uint32Array(groupCount * RESAMPLE_COUNT).map(() => Math.floor(random() * groupCount)),
    );
  }
  return resampleIndexCache.get(key) as Uint32Array;
}

/** Cluster bootstrap: calls `summarize` on each resample of whole `groups`. Empty for fewer than two groups. */
export function resampleGroups<Item, Summary>(
  groups: readonly (readonly Item[])[],
  summarize: (items: Item[]) => Summary,
  seed: number,
): Summary[] {
  const indexes = getResampleIndexes(groups.length, seed);
  const summaries: Summary[] = [];
  for (let start = 0; groups.length > 1 && start < indexes.length; start += groups.length) {
    const items: Item[] = [];
    for (let offset = start; offset < start + groups.length; offset++) {
      for (const item of groups[indexes[offset]]) items.push(item);
    }
    summaries.push(summarize(items));
  }
  return summaries;
}

/** `value` with the 95% percentile interval of the finite `resampledValues`. */
export function createPercentileEstimate(value: number, resampledValues: readonly number[]): Estimate {
  const sorted = Array.from(Float64Array.from(resampledValues.filter(Number.isFinite)).sort());
  if (sorted.length === 0) return { value, low: Number.NaN, high: Number.NaN };
  return {
    value,
    low: quantileSorted(sorted, TAIL_PROBABILITY),
    high: quantileSorted(sorted, 1 - TAIL_PROBABILITY),
  };
}

export function computeBootstrapEstimate<Item>(
  groups: readonly (readonly Item[])[],
  statistic: (items: Item[]) => number,
  seed: number,
): Estimate {
  return createPercentileEstimate(statistic(groups.flat()), resampleGroups(groups, statistic, seed));
}

/** The two-sided p-value of paired differences, by flipping their signs at random. */
export function computeSignFlipPValue(differences: readonly number[], seed: number): number {
  const random = createSeededRandom(seed, 'signs');
  // The tolerance makes sums that differ only by rounding count as equally extreme.
  const observedSum = Math.abs(sum([...differences])) * (1 - 1e-12);
  let extremeCount = 0;
  for (let round = 0; round < RESAMPLE_COUNT; round++) {
    const total = differences.reduce(
      (partialSum, difference) => partialSum + (random() < 0.5 ? difference : -difference),
      0,
    );
    if (Math.abs(total) >= observedSum) extremeCount++;
  }
  return (extremeCount + 1) / (RESAMPLE_COUNT + 1);
}

/** Holm's correction for multiple comparisons. The result is in the order of `pValues`. */
export function applyHolmCorrection(pValues: readonly number[]): number[] {
  const sorted = pValues.toSorted((left, right) => left - right);
  const scaled = sorted.map((pValue, rank) => pValue * (sorted.length - rank));
  return pValues.map((pValue) => Math.min(1, Math.max(...scaled.slice(0, sorted.indexOf(pValue) + 1))));
}
