import { getStoredColumn, type Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { Value } from '../../common/values.ts';
import type { EdgeEndpoint } from '../../plan/property-graph.ts';
import { readMemo, writeMemo } from '../cache-entries.ts';
import type { IngestContext } from '../ingest-context.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import type { EdgeDeclaration } from './declarations.ts';
import { readLabelValues } from './element-expressions.ts';

/** Finds which labels from a column the vertices at one end of the edges always have, and which they never have. */
export async function findEndpointLabels(
  ingestContext: IngestContext,
  declaration: EdgeDeclaration,
  side: 'from' | 'to',
): Promise<Pick<EdgeEndpoint, 'labels' | 'excludedLabels'>> {
  const { vertices, column } = declaration[side];
  const { table, key, label, labelColumn, labelValues, lists = {} } = vertices;
  if (labelColumn === undefined || Object.hasOwn(lists, labelColumn)) return {};
  const formatCell = (source: Table, name: string): string =>
    quoteIdentifier(getStoredColumn(source, name).storedName);
  const otherColumn = declaration[side === 'from' ? 'to' : 'from'].column;
  const sql = `SELECT DISTINCT ${formatCell(table, labelColumn)} FROM ${formatParquetScan([table.file])}
    WHERE ${formatCell(table, key)} IN (SELECT ${formatCell(declaration.table, column)}
      FROM ${formatParquetScan([declaration.table.file])} WHERE ${formatCell(declaration.table, otherColumn)} IS NOT NULL)`;
  let values = readMemo<Value[]>(['endpoint labels', sql]);
  if (!values) {
    values = Array.from((await (await ingestContext.getSession()).fetch(sql)).vectors[0]);
    await writeMemo(['endpoint labels', sql], values);
  }
  const presentValues = new Set(values);
  const allValues = labelValues
    ? Object.entries(labelValues)
    : [
        ...(await readLabelValues(
          ingestContext,
          table,
          getStoredColumn(table, labelColumn),
          undefined,
          vertices.getLocation(),
        )),
      ];
  const selectLabels = (test: (value: Value) => boolean): string[] =>
    allValues.filter(([name, value]) => ![label].flat().includes(name) && test(value)).map(([name]) => name);
  return {
    labels: selectLabels((value) => presentValues.size === 1 && presentValues.has(value)),
    excludedLabels: selectLabels((value) => !presentValues.has(value)),
  };
}
