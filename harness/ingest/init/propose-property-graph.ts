import { getStoredColumn, type Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { parseReference } from '../layouts/descriptor-layout.ts';
import type { EdgeTableDescriptor, PropertyGraphDescriptor } from '../property-graph/descriptor.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import { type DescriptorBuilder, formatEdgeType, formatVertexLabel } from './descriptor-builder.ts';

interface Endpoint {
  readonly column: string;
  readonly table: string;
}

/**
 * Names the labels and edge types of the proposed tables. A keyless table with two references holds edges, and any other
 * reference is an edge from its row. Edges that `graphs` already names are not repeated.
 */
export async function proposePropertyGraph(
  session: DuckDBSession,
  builder: DescriptorBuilder,
  tables: ReadonlyMap<string, Table>,
): Promise<PropertyGraphDescriptor | undefined> {
  const { vertices: formatVertices, edges: formatEdges, exclude } = builder.formatGraph;
  const tableNames = [...builder.tables.keys()];
  const referencesByTable = new Map(
    [...builder.tables].map(([name, { references = {} }]) => [
      name,
      Object.entries(references).map(
        ([column, target]): Endpoint => ({
          column,
          table: parseReference(target, column, tableNames, {}).targetTable,
        }),
      ),
    ]),
  );
  const graphs = [...builder.graphs.values()];
  const graphEdges = graphs.flatMap(({ edges }) => edges);
  const targetTables = new Set([
    ...graphs.map(({ vertices }) => vertices.table),
    ...[...referencesByTable.values()].flat().map(({ table }) => table),
  ]);
  const edges: EdgeTableDescriptor[] = [];
  for (const candidate of formatEdges) {
    const isOnlyCandidate = formatEdges.every(
      (other) => other === candidate || other.table !== candidate.table,
    );
    if (isOnlyCandidate || (await hasEdge(session, builder, candidate, tables))) edges.push(candidate);
  }
  const vertexTables = new Set([...targetTables, ...formatVertices.keys()]);
  for (const [table, allReferences] of referencesByTable) {
    if (formatEdges.some((edge) => edge.table === table)) continue;
    const tableEdges = graphEdges.filter((edge) => edge.table === table);
    const references = allReferences.filter(
      ({ column }) => !tableEdges.some(({ from, to }) => column === from || column === to),
    );
    const hasKey = [builder.tables.get(table)?.primaryKey ?? []].flat().length === 1;
    if (references.length === 0 || (tableEdges.length > 0 && !hasKey && !targetTables.has(table))) continue;
    if (references.length === 2 && !hasKey && !targetTables.has(table)) {
      edges.push({ type: formatEdgeType(table), table, from: references[0], to: references[1] });
      continue;
    }
    vertexTables.add(table);
    for (const to of references)
      edges.push({
        type: `HAS_${formatEdgeType(to.column).replace(/(?<=.)_(ID|KEY|CODE)$/, '')}`,
        table,
        to,
      });
  }
  const vertices = tableNames
    .filter((table) => vertexTables.has(table) && !exclude.includes(table))
    .map((table) => [table, formatVertices.get(table) ?? { label: formatVertexLabel(table) }]);
  if (vertices.length === 0) return undefined;
  return {
    vertices: Object.fromEntries(vertices),
    ...(edges.length > 0 && { edges }),
    ...(exclude.length > 0 && { exclude }),
  };
}

/** Whether a row of the candidate's table has both its endpoints in the candidate's vertex tables. */
async function hasEdge(
  session: DuckDBSession,
  builder: DescriptorBuilder,
  { table, from, to }: EdgeTableDescriptor,
  tables: ReadonlyMap<string, Table>,
): Promise<boolean> {
  const formatCell = (name: string, column: string): string =>
    `${quoteIdentifier(getStoredColumn(tables.get(name) as Table, column).storedName)}::VARCHAR`;
  const formatScan = (name: string): string => formatParquetScan([(tables.get(name) as Table).file]);
  const conditions = ([from, to] as Endpoint[]).map((endpoint) => {
    const key = builder.tables.get(endpoint.table)?.primaryKey as string;
    return `${formatCell(table, endpoint.column)} IN (SELECT ${formatCell(endpoint.table, key)} FROM ${formatScan(endpoint.table)})`;
  });
  const rows = await session.records(
    `SELECT 1 FROM ${formatScan(table)} WHERE ${conditions.join(' AND ')} LIMIT 1`,
  );
  return rows.length > 0;
}
