import { type Dataset, getStoredColumn, getTable } from '../../catalog/dataset.ts';
import type { EdgeEndpoint, EdgeTable, VertexTable } from '../../plan/property-graph.ts';

function quoteName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``;
}

/** A query for the vertices with the most incoming edges of the largest edge table. Undefined for a graph without edges. */
export function createStarterCypher(dataset: Dataset): string | undefined {
  const { vertexTables, edgeTables } = dataset.propertyGraph;
  const countEdges = ({ table: name, source, target }: EdgeTable): number => {
    const table = getTable(dataset, name);
    return (
      table.rowCount -
      Math.max(...[source, target].map(({ column }) => getStoredColumn(table, column).statistics.nullCount))
    );
  };
  const [edges] = edgeTables.toSorted((left, right) => countEdges(right) - countEdges(left));
  if (!edges) return undefined;
  const formatNode = (
    variable: string,
    { vertexTable, labels: endpointLabels = [] }: EdgeEndpoint,
  ): string => {
    const { labels } = vertexTables.find(({ table }) => table === vertexTable) as VertexTable;
    const [label] = [...endpointLabels, ...[...labels.keys()].filter((name) => !labels.get(name))];
    return `(${variable}${label === undefined ? '' : `:${quoteName(label)}`})`;
  };
  return [
    "// A starter query: replace it with your own. See hifun-bench's docs/cypher.md.",
    `MATCH ${formatNode('source', edges.source)}-[:${quoteName(edges.type)}]->${formatNode('target', edges.target)}`,
    'RETURN target, count(*) AS edgeCount',
    'ORDER BY edgeCount DESC LIMIT 10\n',
  ].join('\n');
}
