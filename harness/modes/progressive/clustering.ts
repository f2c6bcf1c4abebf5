import { sumSimple } from 'simple-statistics';
import { formatBareLiteral } from '../../codegen/sql/dialect.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { DUCKDB_ON_FILES } from '../../engines/duckdb/dialect.ts';
import type { BaseColumn } from '../../optimizer/cardinality/lineage.ts';
import { type ColumnPredicate, getCopyColumnName } from './hash-partitioning.ts';

/** DuckDB skips at least 2,048 rows at a time, so smaller zones gain nothing. */
const MIN_ZONE_ROWS = 4096;
const MAX_SPLITS = 12;
/** A split must prune at least this fraction of the table, summed over all scans. */
const MIN_GAIN = 0.005;

/**
 * Chooses the clustering of a partition with `rowCount` rows, so that `scans` can skip most of it. Each result is a
 * column name (`getCopyColumnName`) that splits every zone in two, chosen greedily to prune the most rows.
 */
export function chooseSplitColumns(
  scans: readonly (readonly ColumnPredicate[])[],
  rowCount: number,
): string[] {
  const estimateScannedFraction = (splits: readonly string[]): number =>
    sumSimple(
      scans.map((predicates) =>
        predicates.reduce(
          (fraction, predicate) =>
            fraction * Math.min(1, predicate.selectivity + 2 ** -countSplits(predicate, splits)),
          1,
        ),
      ),
    );
  const splits: string[] = [];
  while (splits.length < MAX_SPLITS && rowCount / 2 ** (splits.length + 1) >= MIN_ZONE_ROWS) {
    // Looks two splits ahead: a predicate with selectivity 0.5 gains only from the second.
    const computeGain = (name: string): number =>
      Math.max(
        estimateScannedFraction(splits) - estimateScannedFraction([...splits, name]),
        (estimateScannedFraction(splits) - estimateScannedFraction([...splits, name, name])) / 2,
      );
    const [best] = scans
      .flat()
      .filter((predicate) => countSplits(predicate, splits) < getMaxSplitCount(predicate))
      .map((predicate) => ({
        name: getCopyColumnName(predicate),
        gain: computeGain(getCopyColumnName(predicate)),
      }))
      .sort((left, right) => right.gain - left.gain);
    if (!best || best.gain < MIN_GAIN) break;
    splits.push(best.name);
  }
  return splits;
}

/** Returns SQL for a row's zone number: the bits of its columns' quantile ranks, interleaved in `splits` order. */
export function createZoneSql(splits: readonly string[], columns: readonly BaseColumn[]): string {
  const terms = columns.flatMap((base) => {
    const name = getCopyColumnName(base);
    const bitValues = splits.flatMap((split, index) =>
      split === name ? [2 ** (splits.length - 1 - index)] : [],
    );
    const { type, statistics } = base.column;
    const createSearchSql = (
      [bitValue, ...lowerBitValues]: readonly number[],
      from: number,
      to: number,
      sum: number,
    ): string => {
      if (bitValue === undefined) return String(sum);
      const middle = (from + to) / 2;
      const quantile = statistics.quantiles[Math.round(middle * (statistics.quantiles.length - 1))];
      return `CASE WHEN ${quoteIdentifier(name)} < ${formatBareLiteral(quantile, type, DUCKDB_ON_FILES)}
        THEN ${createSearchSql(lowerBitValues, from, middle, sum)} ELSE ${createSearchSql(lowerBitValues, middle, to, sum + bitValue)} END`;
    };
    return bitValues.length > 0 ? [createSearchSql(bitValues, 0, 1, 0)] : [];
  });
  return `(${terms.join(' + ')})::SMALLINT`;
}

function countSplits(base: BaseColumn, splits: readonly string[]): number {
  return splits.filter((split) => split === getCopyColumnName(base)).length;
}

function getMaxSplitCount({ column: { statistics } }: BaseColumn): number {
  return Math.log2(Math.max(1, Math.min(statistics.quantiles.length - 1, statistics.distinctCount)));
}
