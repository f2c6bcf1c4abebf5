import type { Batch } from '../../common/batch.ts';
import type { AggregateCall } from '../../plan/nodes.ts';
import type { ContributionBound } from './contribution-bounds.ts';
import { CERTAINTY_REPLICATE, REPLICATE_COUNT } from './hash-partitioning.ts';
import type { JackknifeValues, Margins, Sample } from './jackknife.ts';

export interface ReplicatedEstimate extends JackknifeValues {
  readonly value: number;
  /** Added to both margins: the error of explicit rounding, and the second-order term of a product. */
  readonly extraMargin: number;
  /** For a total of non-negative values, the part that has been read. */
  readonly floor?: number;
}

/** A frontier's totals and counts, by group and replicate. */
export class ReplicateTable {
  readonly #sample: Sample;
  /** By group id, the offset of replicate 0 in each column. CERTAINTY_REPLICATE precedes it. */
  readonly #groupOffsets = new Map<unknown, number>();
  readonly #columns: Float64Array[];

  /** `batch` is the result of `AggregateTable.createReplicatesSql`. */
  constructor({ rowCount, vectors: [ids, replicates, ...vectors] }: Batch, sample: Sample) {
    this.#sample = sample;
    const offsets = new Uint32Array(rowCount);
    const stride = REPLICATE_COUNT - CERTAINTY_REPLICATE;
    for (let rowIndex = 0; rowIndex < rowCount; rowIndex++) {
      let start = this.#groupOffsets.get(ids[rowIndex]);
      if (start === undefined) {
        start = this.#groupOffsets.size * stride - CERTAINTY_REPLICATE;
        this.#groupOffsets.set(ids[rowIndex], start);
      }
      offsets[rowIndex] = start + (replicates[rowIndex] as number);
    }
    this.#columns = vectors.map((vector) => {
      const column = new Float64Array(this.#groupOffsets.size * stride);
      for (let rowIndex = 0; rowIndex < rowCount; rowIndex++)
        column[offsets[rowIndex]] = vector[rowIndex] as number;
      return column;
    });
  }

  /** Of the call at `callIndex`; undefined for a group that the batch lacks. */
  getReplicates(
    groupId: unknown,
    callIndex: number,
    { func }: AggregateCall,
    { range: [low, high], maxValueCount, maxLeadFraction }: ContributionBound,
  ): ReplicatedEstimate | undefined {
    const start = this.#groupOffsets.get(groupId);
    if (start === undefined) return undefined;
    const [totals, counts] = this.#columns.slice(2 * callIndex, 2 * callIndex + 2);
    let [total, count, support] = [0, 0, 0];
    for (let index = start; index < start + REPLICATE_COUNT; index++) {
      total += totals[index];
      count += counts[index];
      if (totals[index] !== 0) support++;
    }

    const { weight, leaveOneOutWeights, isRatioEstimator } = this.#sample;
    const estimateValue = (sampledTotal: number, sampledCount: number, scale: number): number =>
      (totals[start + CERTAINTY_REPLICATE] + sampledTotal * scale) /
      (func === 'avg' ? counts[start + CERTAINTY_REPLICATE] + sampledCount * scale : 1);
    const value = estimateValue(total, count, weight);
    const without = leaveOneOutWeights.map((scale, replicate) =>
      estimateValue(total - totals[start + replicate], count - counts[start + replicate], scale),
    );
    if (func === 'avg') {
      const unitWeight = maxValueCount / (counts[start + CERTAINTY_REPLICATE] + count * weight);
      const maxInfluence: Margins = [
        Math.max(0, value - low) * unitWeight,
        Math.max(0, high - value) * unitWeight,
      ];
      return { value, without, support, maxInfluence, extraMargin: 0 };
    }
    // A ratio estimator imputes the mean to every unread row of the leading table, but a unit may contribute 0.
    const imputedValue = isRatioEstimator ? total * weight * maxLeadFraction : 0;
    const maxInfluence: Margins = [
      Math.max(0, -low) * maxValueCount + Math.max(0, imputedValue),
      Math.max(0, high) * maxValueCount + Math.max(0, -imputedValue),
    ];
    const floor = low >= 0 ? totals[start + CERTAINTY_REPLICATE] + total : undefined;
    return { value, without, support, maxInfluence, extraMargin: 0, floor };
  }
}
