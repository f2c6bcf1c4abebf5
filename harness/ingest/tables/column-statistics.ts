import type { ColumnStatistics, StoredColumn } from '../../catalog/dataset.ts';
import type { Vector } from '../../common/batch.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { compareValues, type ScalarType, type Value } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatNumberedScan } from '../readers/scan-sql.ts';
import { computeContentHash } from './content-hash.ts';
import type { WrittenColumn } from './written-table.ts';

const SAMPLE_ROWS = 8192;
const EXACT_DISTINCT_ROWS = 250_000;
/** DuckDB computes 500 distinct counts about ten times faster in several statements than in one. */
const COLUMNS_PER_STATEMENT = 32;
const QUANTILE_STEPS = 32;
const FREQUENT_VALUES = 16;

const WIDTHS: Record<ScalarType['kind'], number> = {
  boolean: 1,
  date: 4,
  integer: 8,
  double: 8,
  timestamp: 8,
  decimal: 8,
  string: 0,
};

export interface TableSummary {
  readonly schema: readonly StoredColumn[];
  readonly rowCount: number;
  readonly contentHash: string;
}

/** Counts, extremes and the hash come from all rows; quantiles and frequent values from a fixed sample. */
export async function summarizeTable(
  session: DuckDBSession,
  file: string,
  columns: readonly WrittenColumn[],
  hiddenColumns: readonly string[] = [],
): Promise<TableSummary> {
  const scan = formatNumberedScan(file);
  const [{ rowCount }] = await session.records<{ rowCount: number }>(
    `SELECT count(*) AS "rowCount" FROM ${scan}`,
  );
  const isSmall = rowCount <= EXACT_DISTINCT_ROWS;
  const cells = columns.map(({ storedName }) => quoteIdentifier(storedName));
  const aggregates = cells.map((cell, index) => [
    `count(${cell})`,
    isSmall ? `count(DISTINCT ${cell})` : `approx_count_distinct(${cell})`,
    columns[index].type.kind === 'string' ? `coalesce(sum(strlen(${cell})), 0)` : '0',
    `min(${cell})`,
    `max(${cell})`,
  ]);
  const totals: Value[] = [];
  for (let firstColumn = 0; firstColumn < columns.length; firstColumn += COLUMNS_PER_STATEMENT) {
    const selectList = aggregates.slice(firstColumn, firstColumn + COLUMNS_PER_STATEMENT).flat();
    const { vectors } = await session.fetch(`SELECT ${selectList.join(', ')} FROM ${scan}`);
    totals.push(...vectors.map((vector) => vector[0]));
  }
  const sample = await session.fetch(
    `SELECT ${cells.join(', ')} FROM ${scan} WHERE hash(_row) % ${Math.max(rowCount, 1)} < ${SAMPLE_ROWS}`,
  );
  const schema = columns.map((column, index): StoredColumn => {
    const aggregateCount = aggregates[index].length;
    const columnTotals = totals.slice(index * aggregateCount, (index + 1) * aggregateCount);
    const [count, distinct, bytes] = columnTotals as number[];
    const [min, max] = columnTotals.slice(3);
    const counts = countValues(sample.vectors[index]);
    const statistics: ColumnStatistics = {
      nullCount: rowCount - count,
      distinctCount: isSmall ? distinct : clampDistinctCount(distinct, counts, count),
      width: WIDTHS[(column.type as ScalarType).kind] + bytes / Math.max(rowCount, 1),
      quantiles: count === 0 ? [] : computeQuantiles(counts, min, max),
      frequent: counts
        // A single occurrence in a sample does not estimate a value's frequency.
        .filter(([, frequency]) => frequency > 1 || sample.rowCount === rowCount)
        .sort((left, right) => right[1] - left[1])
        .slice(0, FREQUENT_VALUES)
        .map(([value, frequency]) => ({ value, share: frequency / sample.rowCount })),
    };
    return { ...column, statistics, ...(hiddenColumns.includes(column.name) && { isHidden: true }) };
  });
  const visibleColumns = schema.filter(({ isHidden }) => !isHidden);
  return { schema, rowCount, contentHash: await computeContentHash(session, file, visibleColumns, rowCount) };
}

type ValueCounts = (readonly [value: Value, times: number])[];

/** Counts each non-NULL value, sorted by value. */
function countValues(vector: Vector): ValueCounts {
  const counts = new Map<Value, number>();
  for (let row = 0; row < vector.length; row++) counts.set(vector[row], (counts.get(vector[row]) ?? 0) + 1);
  counts.delete(null);
  return [...counts].sort((left, right) => compareValues(left[0], right[0]));
}

/**
 * `approx_count_distinct` can err by 20%. If every sampled value repeats, the sample has nearly all distinct values.
 */
function clampDistinctCount(approximateCount: number, counts: ValueCounts, count: number): number {
  const isSaturated =
    counts.length > 0 &&
    counts.every(([, frequency]) => frequency > 1) &&
    approximateCount < 1.5 * counts.length;
  return isSaturated ? counts.length : Math.min(Math.max(approximateCount, counts.length), count);
}

function computeQuantiles(counts: ValueCounts, min: Value, max: Value): Value[] {
  const sorted = counts.flatMap(([value, frequency]) => new Array<Value>(frequency).fill(value));
  const inner = Array.from(
    { length: QUANTILE_STEPS - 1 },
    (_, step) => sorted[Math.floor(((step + 1) * sorted.length) / QUANTILE_STEPS)] ?? min,
  );
  return [min, ...inner, max];
}
