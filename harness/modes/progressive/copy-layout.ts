import { getStoredColumn, type StoredColumn, type Table } from '../../catalog/dataset.ts';
import { groupBy } from '../../common/group-by.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { formatNumberedScan } from '../../ingest/readers/scan-sql.ts';
import type { BaseColumn } from '../../optimizer/cardinality/lineage.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import { chooseSplitColumns, createZoneSql } from './clustering.ts';
import {
  CERTAINTY_REPLICATE,
  createPrefixCondition,
  createUnitHashSql,
  getCopyColumnName,
  type HashPartitioning,
  type PartitionRange,
  type PartitionSource,
  REPLICATE_COUNT,
} from './hash-partitioning.ts';

/** A copy's columns and its clustering splits, both as `getCopyColumnName` names. It contains no query constants. */
export interface CopyLayout {
  readonly columns: readonly string[];
  readonly cuts: readonly string[];
}

/** Returns a layout that serves all `sources`, which must be of one copy family. */
export function chooseLayout(
  sources: readonly PartitionSource[],
  { fractions }: HashPartitioning,
): CopyLayout {
  const lastPartitionFraction = 1 - (fractions.at(-2) ?? 0);
  return {
    columns: [...new Set(sources.flatMap(getCopiedColumns).map(getCopyColumnName))].sort(),
    cuts: chooseSplitColumns(
      sources.map(({ bounds }) => bounds),
      sources[0].table.rowCount * lastPartitionFraction,
    ),
  };
}

export function getCopiedColumns({ table, columns, transferredColumns }: PartitionSource): BaseColumn[] {
  return [...columns.map((column) => ({ table, column })), ...transferredColumns];
}

/** Returns SQL for the rows of a partition range, in clustering order. `isExtreme` selects the certainty rows. */
export function createPartitionedRowsSql(
  { table, key }: PartitionSource,
  { columns: names, cuts }: CopyLayout,
  { from, to }: PartitionRange,
  isExtreme: string,
  partitioning: HashPartitioning,
): string {
  const columns = [...partitioning.dataset.tables.values()]
    .flatMap((ownerTable) => ownerTable.schema.map((column) => ({ table: ownerTable, column })))
    .filter((base) => names.includes(getCopyColumnName(base)));
  const byTable = groupBy(columns, (base) => base.table.name);
  const createRangeCondition = (hashSql: string): string =>
    `${createPrefixCondition(to, hashSql, partitioning)} AND NOT ${createPrefixCondition(from, hashSql, partitioning)}`;
  const createSelectSql = (
    ownerTable: Table,
    unit: StoredColumn | undefined,
    extraColumns: string[],
    where: string,
  ): string => {
    const copiedColumnSql = (byTable.get(ownerTable.name) ?? []).map(
      (base) =>
        `${base.column.name === ROW_ID ? '_row' : quoteIdentifier(base.column.storedName)} AS ${quoteIdentifier(getCopyColumnName(base))}`,
    );
    const selectList = [
      ...copiedColumnSql,
      `${unit ? quoteIdentifier(unit.storedName) : '_row'} AS _unit`,
      ...extraColumns,
    ];
    return `(SELECT ${selectList.join(', ')} FROM ${formatNumberedScan(ownerTable.file)} WHERE ${where})`;
  };

  const hashSql = createUnitHashSql(table, key, partitioning);
  const partitions = partitioning.fractions.map(
    (_, index) => `WHEN ${createPrefixCondition(index + 1, hashSql, partitioning)} THEN ${index}`,
  );
  const sourceSql = createSelectSql(
    table,
    key,
    [
      `(CASE WHEN ${isExtreme} THEN 0 ${partitions.slice(from, to).join(' ')} END)::TINYINT AS _partition`,
      `(CASE WHEN ${isExtreme} THEN ${CERTAINTY_REPLICATE} ELSE (${hashSql} % ${REPLICATE_COUNT})::TINYINT END)::TINYINT AS _replicate`,
    ],
    from === 0
      ? `${createRangeCondition(hashSql)} OR ${isExtreme}`
      : `${createRangeCondition(hashSql)} AND NOT ${isExtreme}`,
  );
  const referencedTables = [...byTable.values()]
    .map(([base]) => base.table)
    .filter(({ name }) => name !== table.name);
  const joins = referencedTables.map((referencedTable, index) => {
    const unit = getStoredColumn(referencedTable, referencedTable.primaryKey[0]);
    const rows = createSelectSql(
      referencedTable,
      unit,
      [],
      createRangeCondition(createUnitHashSql(referencedTable, unit, partitioning)),
    );
    return `LEFT JOIN ${rows} lender${index} ON lender${index}._unit = own._unit`;
  });
  const order = cuts.length > 0 ? ['_partition', createZoneSql(cuts, columns), 'own._unit'] : ['_partition'];
  return `SELECT ${names.map(quoteIdentifier).join(', ')}, _partition, _replicate FROM ${sourceSql} own ${joins.join(' ')}
    ${cuts.length > 0 || to - from > 1 ? `ORDER BY ${order.join(', ')}` : ''}`;
}
