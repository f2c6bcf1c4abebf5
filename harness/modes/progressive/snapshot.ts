import { type Batch, jsonRowsOf } from '../../common/batch.ts';
import type { JsonValue } from '../../common/value-text.ts';
import { getColumnNames } from '../../common/values.ts';
import type { Intervals } from './intervals.ts';
import type { Interval } from './jackknife.ts';

/** The stages of a progressive run, in order. */
export const STAGES = ['shuffle', 'plan', 'build', 'partitions', 'merge', 'intervals'] as const;
export type Stage = (typeof STAGES)[number];

/** An estimate of a query's answer, or the exact answer. */
export interface Snapshot {
  readonly queryId: string;
  /** The fraction of the sampled tables that has been read. The answer is exact at 1, and only then. */
  readonly progress: number;
  readonly columns: readonly string[];
  /** A number that a double cannot hold is a string, and dates and timestamps are ISO 8601. */
  readonly rows: JsonValue[][];
  /** Shaped like `rows`: a 95% interval, or null for a key, an exact answer or a cell with no valid interval. */
  readonly intervals: (Interval | null)[][];
  /** The columns whose cells are estimates. */
  readonly estimated: readonly string[];
  /**
   * With 95% confidence, `rows` are the exact answer's rows, in their order, and every estimate is within this
   * fraction of its exact value. Null while that cannot be established, and 0 when the answer is exact.
   */
  readonly relativeError: number | null;
  /** Time since the query was parsed. It includes the caller's time between snapshots, when reading continues. */
  readonly elapsedMs: number;
  /** `elapsedMs` by stage, without the caller's time. `shuffle` is 0 if the shuffled copies were cached. */
  readonly stageMs: Readonly<Record<Stage, number>>;
  /** What cannot be estimated, or gets no interval, and why. */
  readonly note?: string;
  /** The rows by column, in the exact representation that engines use. */
  readonly batch: Batch;
}

/** The fields of a snapshot that follow from its cells. */
export function createSnapshotCells(
  batch: Batch,
  estimated: readonly string[],
  intervalsByColumn: Intervals,
): Pick<Snapshot, 'columns' | 'rows' | 'intervals' | 'estimated' | 'batch'> {
  const columns = getColumnNames(batch.schema);
  const rows = jsonRowsOf(batch);
  const columnIntervals = columns.map((name) => intervalsByColumn.get(name));
  const intervals = rows.map((_, rowIndex) => columnIntervals.map((column) => column?.[rowIndex] ?? null));
  return { columns, rows, intervals, estimated, batch };
}

/** The stopping rule of `until`. */
export function meetsErrorBound(
  { relativeError }: Pick<Snapshot, 'relativeError'>,
  maxError: number,
): boolean {
  return relativeError !== null && relativeError <= maxError;
}
