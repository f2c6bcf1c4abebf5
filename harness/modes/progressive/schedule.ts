import { computeCumulativeFractions } from './hash-partitioning.ts';

/** Seven partitions double the fraction read, from 1/512 to 1/8, and seven add 1/8 each. */
const DEFAULT_PARTITION_COUNT = 14;
/** Skips some early partitions, which cost less to read than a snapshot does. */
const DEFAULT_SNAPSHOT_POINTS = [1, 3, 5, 7, 8, 9, 10, 11, 12, 13, 14];
/** Each snapshot merges the whole state. If the fraction read doubles each time, all merges cost twice the last. */
const DOUBLING_SNAPSHOT_POINTS = [1, 2, 3, 4, 5, 6, 7, 8, 10, 14];
const LARGE_STATE_ROWS = 50_000;

export interface Schedule {
  /** The cumulative fraction of sampling units after each partition. */
  readonly fractions: readonly number[];
  /** The number of partitions that have been read at each snapshot, for a state of this many rows. */
  getSnapshotPoints(stateRows: number): readonly number[];
}

/** With `partitionCount`, each partition gets a snapshot. The default partitioning lets all queries share copies. */
export function createSchedule(partitionCount?: number): Schedule {
  const fractions =
    partitionCount === 1 ? [1] : computeCumulativeFractions(partitionCount ?? DEFAULT_PARTITION_COUNT);
  if (partitionCount !== undefined)
    return { fractions, getSnapshotPoints: () => fractions.map((_, index) => index + 1) };
  return {
    fractions,
    getSnapshotPoints: (stateRows) =>
      stateRows > LARGE_STATE_ROWS ? DOUBLING_SNAPSHOT_POINTS : DEFAULT_SNAPSHOT_POINTS,
  };
}
