/** The snapshots of one query and layout at one progress, over all trials. */
export interface CoverageTotals {
  readonly layout: string;
  readonly query: string;
  readonly progress: number;
  readonly error: number;
  /** Estimated cells that were shown. */
  readonly cells: number;
  readonly intervals: number;
  readonly covered: number;
  /** The number of intervals in rows that the exact answer lacks. They count as misses. */
  readonly absent: number;
  /** For each column with enough intervals, their mean half-width over the 95th percentile of the real error. */
  readonly widthRatios: readonly number[];
}
