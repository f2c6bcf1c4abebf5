import type { Dataset, StoredColumn, Table } from '../../catalog/dataset.ts';
import { createSeededRandom } from '../../common/random.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import type { BaseColumn } from '../../optimizer/cardinality/lineage.ts';
import type { Expression } from '../../plan/expression.ts';

/** The number of random groups of sampling units, from which the jackknife estimates the variance. */
export const REPLICATE_COUNT = 32;
/** The replicate number of certainty rows, which are always read and have weight 1. */
export const CERTAINTY_REPLICATE = -1;

const FIRST_FRACTION = 1 / 512;

/** One scan's partitioning of a table. A plan reads `columns`, the replicate and `transferredColumns`. */
export interface PartitionSource {
  readonly table: Table;
  /** The partitioning key: equal values share a partition in every table. If absent, each row is a sampling unit. */
  readonly key?: StoredColumn;
  readonly columns: readonly StoredColumn[];
  /** Rows at either extreme of one of these columns are certainty rows, in the first partition. */
  readonly longTailedColumns: readonly StoredColumn[];
  /** Columns of other tables, taken from the row whose primary key is this row's `key`. */
  readonly transferredColumns: readonly BaseColumn[];
  /** The columns that the scan compares with constants. */
  readonly bounds: readonly ColumnPredicate[];
}

export interface ColumnPredicate extends BaseColumn {
  /** Reads no other column. */
  readonly predicate: Expression;
  /** The estimated fraction of rows that satisfy `predicate`. */
  readonly selectivity: number;
}

export interface HashPartitioning {
  readonly dataset: Dataset;
  readonly seed: number;
  /** The cumulative fraction of sampling units after each partition. */
  readonly fractions: readonly number[];
}

/** The partitions from `from` (inclusive) to `to` (exclusive). */
export interface PartitionRange {
  readonly from: number;
  readonly to: number;
}

/**
 * The first half of the fractions grow geometrically, for an early first estimate. The rest are evenly spaced, which
 * limits each partition's hash tables and latency.
 */
export function computeCumulativeFractions(partitionCount: number): number[] {
  const geometricCount = Math.max(2, Math.ceil(partitionCount / 2));
  const linearCount = partitionCount - geometricCount + 1;
  const growth = (1 / linearCount / FIRST_FRACTION) ** (1 / (geometricCount - 1));
  return Array.from({ length: partitionCount }, (_, index) =>
    index < geometricCount - 1
      ? FIRST_FRACTION * Number((growth ** index).toPrecision(6))
      : (index - geometricCount + 2) / linearCount,
  );
}

/** Equal for two sources that can share a copy, if it has the columns of both. */
export function getCopyFamilyKey({ table, key, longTailedColumns }: PartitionSource): string {
  return JSON.stringify([table.name, key?.name, longTailedColumns.map(({ name }) => name).sort()]);
}

/** The column's name in a copy. It is unique, since stored names contain no dot. */
export function getCopyColumnName({ table, column }: BaseColumn): string {
  return `${table.storedName}.${column.storedName}`;
}

/** Returns SQL for a hash of the seed and the sampling unit, which is `key` or else the row number. */
export function createUnitHashSql(
  table: Table,
  key: StoredColumn | undefined,
  { seed }: HashPartitioning,
): string {
  const salt = Math.floor(createSeededRandom(seed, 'partitions', key ? '' : table.name)() * 2 ** 53);
  return `hash(xor(hash(${key ? quoteIdentifier(key.storedName) : '_row'}), ${salt}::UBIGINT))`;
}

/** Returns a SQL condition that holds if `hashSql` falls into the first `partitionCount` partitions. */
export function createPrefixCondition(
  partitionCount: number,
  hashSql: string,
  { fractions }: HashPartitioning,
): string {
  return `${hashSql} >> 32 < ${Math.round((fractions[partitionCount - 1] ?? 0) * 2 ** 32)}`;
}

/** The rows at either extreme of a source's long-tailed columns. */
export interface Extremes {
  /** A SQL condition that selects those rows. It reads session variables. */
  readonly condition: string;
  /** By column name, the lowest and highest value that any other row can have. NaN and infinities are text. */
  readonly sampledRanges: readonly (readonly [
    columnName: string,
    low: number | string,
    high: number | string,
  ])[];
}

export async function findExtremes(
  { table, longTailedColumns }: PartitionSource,
  session: DuckDBSession,
): Promise<Extremes> {
  const limit = Math.ceil(table.rowCount * FIRST_FRACTION);
  const conditions: string[] = [];
  const sampledRanges: Extremes['sampledRanges'][number][] = [];
  for (const { name, storedName } of longTailedColumns) {
    const column = quoteIdentifier(storedName);
    const findThreshold = async (
      aggregateName: string,
      order: string,
      operator: string,
    ): Promise<number | string> => {
      const extremeRowsSql = `SELECT ${column} FROM ${formatParquetScan([table.file])} ORDER BY 1 ${order} NULLS LAST LIMIT ${limit}`;
      const variable = `bound${conditions.length}`;
      await session.run(
        `SET VARIABLE ${variable} = (SELECT ${aggregateName}(${column}) FROM (${extremeRowsSql}))`,
      );
      conditions.push(`${column} ${operator} getvariable('${variable}')`);
      const [{ threshold }] = await session.records<{ threshold: number | string }>(
        `SELECT getvariable('${variable}')::DOUBLE AS threshold`,
      );
      return threshold;
    };
    sampledRanges.push([
      name,
      await findThreshold('max', 'ASC', '<'),
      await findThreshold('min', 'DESC', '>'),
    ]);
  }
  return {
    condition: conditions.length > 0 ? `coalesce(${conditions.join(' OR ')}, false)` : 'false',
    sampledRanges,
  };
}
