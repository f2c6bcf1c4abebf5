import { mean } from 'simple-statistics';
import type { JsonValue } from '../../../common/value-text.ts';
import { meetsErrorBound, type Snapshot } from '../../../modes/progressive/snapshot.ts';

type Rows = readonly (readonly JsonValue[])[];
export type EstimatedAnswer = Pick<Snapshot, 'columns' | 'rows' | 'estimated'>;

export interface IntervalCheck {
  readonly column: string;
  readonly covers: boolean;
  /** Relative to the exact value. Absent if the exact answer has no such cell. */
  readonly sizes?: { readonly error: number; readonly halfWidth: number };
}

/**
 * The mean relative error of the exact answer's estimated cells. One that the estimate lacks counts as 100%, or
 * under `matched`, as in Wake's evaluation, is left out. Null if no cell counts.
 */
export function computeMeanRelativeError(
  estimate: EstimatedAnswer,
  exact: Rows,
  cells: 'all' | 'matched' = 'all',
): number | null {
  const findRow = createRowFinder(estimate.rows, estimate);
  const indexes = getEstimatedColumnIndexes(estimate);
  const errors = exact.flatMap((row) => {
    const estimatedRow = findRow(row);
    return indexes.flatMap((index) => {
      const [exactValue, cell] = [Number(row[index]), estimatedRow?.[index] ?? null];
      return exactValue && (cell !== null || cells === 'all')
        ? [Math.abs(Number(cell) / exactValue - 1)]
        : [];
    });
  });
  return errors.length > 0 ? mean(errors) : null;
}

/** Checks each interval of `snapshot` against `exactRows`. An interval with no matching exact row is a miss. */
export function checkIntervals(
  snapshot: EstimatedAnswer & Pick<Snapshot, 'intervals'>,
  exactRows: Rows,
): IntervalCheck[] {
  if (!snapshot.intervals.some((row) => row.some(Boolean))) return [];
  const findRow = createRowFinder(exactRows, snapshot);
  return snapshot.rows.flatMap((row, rowIndex) =>
    snapshot.intervals[rowIndex].flatMap((interval, index): IntervalCheck[] => {
      if (!interval) return [];
      const column = snapshot.columns[index];
      const value = Number(findRow(row)?.[index] ?? Number.NaN);
      if (Number.isNaN(value)) return [{ column, covers: false }];
      const [low, high] = interval;
      const magnitude = Math.abs(value) || 1;
      const sizes = {
        error: Math.abs(Number(row[index]) - value) / magnitude,
        halfWidth: (high - low) / 2 / magnitude,
      };
      return [{ column, covers: low <= value && value <= high, sizes }];
    }),
  );
}

function getEstimatedColumnIndexes({ columns, estimated }: EstimatedAnswer): number[] {
  return estimated.map((name) => columns.indexOf(name));
}

/** Rows are matched by the cells that are not estimates. */
function createRowFinder(
  rows: Rows,
  estimate: EstimatedAnswer,
): (row: Rows[number]) => Rows[number] | undefined {
  const estimated = getEstimatedColumnIndexes(estimate);
  const getRowKey = (row: Rows[number]): string =>
    JSON.stringify(row.filter((_, index) => !estimated.includes(index)));
  const byKey = new Map(rows.map((row) => [getRowKey(row), row]));
  return (row) => byKey.get(getRowKey(row));
}

/** The accuracy of one snapshot, relative to the run's last snapshot, which is exact. */
export interface AccuracyPoint {
  readonly progress: number;
  readonly ms: number;
  readonly rowCount: number;
  /** Null for a query that has nothing to estimate. */
  readonly error: number | null;
  /** Over the rows that it shares with the exact answer. */
  readonly matchedError: number | null;
  /** What `--until` tests. */
  readonly relativeError: number | null;
  /** The mean over the cells that have an interval. */
  readonly halfWidth: number | null;
}

export function computeAccuracyPoints(snapshots: readonly Snapshot[]): AccuracyPoint[] {
  const { rows: exact } = snapshots.at(-1) as Snapshot;
  return snapshots.map((snapshot) => {
    const widths = checkIntervals(snapshot, exact).flatMap(({ sizes }) => sizes?.halfWidth ?? []);
    const estimate = { ...snapshot, estimated: snapshots[0].estimated };
    return {
      progress: snapshot.progress,
      ms: snapshot.elapsedMs,
      rowCount: snapshot.rows.length,
      error: computeMeanRelativeError(estimate, exact),
      matchedError: computeMeanRelativeError(estimate, exact, 'matched'),
      relativeError: snapshot.relativeError,
      halfWidth: widths.length > 0 ? mean(widths) : null,
    };
  });
}

const TARGET_ERROR = 0.01;

/** All fields except `first` are null for a query without estimated columns. */
interface Milestones {
  /** The first snapshot with a row. */
  readonly first: AccuracyPoint;
  /** From this snapshot on, the error is below TARGET_ERROR. */
  readonly good: AccuracyPoint | null;
  /** The time at which `matchedError` first fell below TARGET_ERROR. */
  readonly matchedMs: number | null;
  /** The snapshot at which `--until` stops with a bound of TARGET_ERROR. */
  readonly stop: AccuracyPoint | null;
}

export function findMilestones(points: readonly AccuracyPoint[]): Milestones {
  const last = points.at(-1) as AccuracyPoint;
  const first = points.find(({ rowCount }) => rowCount > 0) ?? last;
  if (last.error === null) return { first, good: null, matchedMs: null, stop: null };
  return {
    first,
    good: points[points.findLastIndex(({ error }) => (error ?? 0) >= TARGET_ERROR) + 1],
    matchedMs: (points.find(({ matchedError }) => (matchedError ?? 1) < TARGET_ERROR) ?? last).ms,
    stop: points.find((point) => meetsErrorBound(point, TARGET_ERROR)) ?? last,
  };
}
