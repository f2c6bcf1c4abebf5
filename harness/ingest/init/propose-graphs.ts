import type { Table } from '../../catalog/dataset.ts';
import { groupBy } from '../../common/group-by.ts';
import type { EdgeDescriptor } from '../descriptor.ts';
import { type DescriptorBuilder, formatLabel } from './descriptor-builder.ts';
import { type EdgeEndpoints, orderEndpoints } from './edge-endpoints.ts';
import type { IdColumn } from './id-columns.ts';

const LABEL_COLUMN =
  /^(label|type|kind|rel|relation(ship)?|(edge|link|rel|relation(ship)?)_?(label|type|kind))$/i;
const MAX_PROPOSED_LABELS = 50;
/** Audit columns such as `created_by` and `updated_by` are not the endpoints of an edge. */
const AUDIT_COLUMN = /(created|updated|modified|edited|deleted)_?by/i;

export interface ProposedReference {
  readonly source: IdColumn;
  readonly key: IdColumn;
  readonly hasDanglingValues: boolean;
}

/** A table's references to itself are edges, and so are two references from one row to one other table. */
export function proposeGraphs(
  builder: DescriptorBuilder,
  references: readonly ProposedReference[],
  endpointsByTable: ReadonlyMap<Table, EdgeEndpoints>,
): void {
  const graphsByVertexTable = new Map(
    [...builder.graphs.values()].map((graph) => [graph.vertices.table, graph]),
  );
  for (const [key, incoming] of groupBy(references, (reference) => reference.key)) {
    if (key.column.statistics.nullCount > 0) continue;
    const edges = [...groupBy(incoming, ({ source }) => source.table)].flatMap(([table, tableReferences]) =>
      table === key.table
        ? tableReferences.map((reference) => describeHierarchy(reference))
        : describePair(builder, tableReferences, endpointsByTable.get(table)),
    );
    const vertices = { table: key.table.name, key: key.column.name };
    const existingGraph = graphsByVertexTable.get(vertices.table);
    if (existingGraph?.vertices.key === vertices.key) existingGraph.edges.push(...edges);
    else if (edges.length > 0) builder.addGraph(vertices.table, vertices, edges);
  }
}

function describeHierarchy({ source, key, hasDanglingValues }: ProposedReference): EdgeDescriptor {
  return {
    table: source.table.name,
    from: key.column.name,
    to: source.column.name,
    label: formatLabel(source.column.name),
    dangling: hasDanglingValues ? 'drop' : undefined,
  };
}

function describePair(
  builder: DescriptorBuilder,
  references: readonly ProposedReference[],
  endpoints?: EdgeEndpoints,
): EdgeDescriptor[] {
  const columns = references
    .map(({ source }) => source)
    .filter(({ column }) => !AUDIT_COLUMN.test(column.name));
  if (columns.length < 2) return [];
  const pair = endpoints?.columns.every((endpoint) => columns.includes(endpoint))
    ? endpoints.columns
    : orderEndpoints([columns[0], columns[1]]);
  const hasDanglingValues = references.some(
    (reference) => reference.hasDanglingValues && pair.includes(reference.source),
  );
  return [{ ...describeEdges(builder, pair), dangling: hasDanglingValues ? 'drop' : undefined }];
}

function describeEdges(
  builder: DescriptorBuilder,
  [source, target]: EdgeEndpoints['columns'],
): EdgeDescriptor {
  const { table } = source;
  const labels = table.schema.find(
    ({ name, type, statistics }) =>
      LABEL_COLUMN.test(name) &&
      type.kind === 'string' &&
      statistics.nullCount === 0 &&
      statistics.distinctCount <= MAX_PROPOSED_LABELS,
  );
  return {
    table: table.name,
    from: source.column.name,
    to: target.column.name,
    ...(labels ? { labelColumn: labels.name } : { label: formatLabel(table.name) }),
    undirected: builder.edgeLists.get(table.name)?.undirected || undefined,
  };
}

/** Adds the graph of an edge list that has no table of vertices, with one derived from its endpoints. */
export function addEdgeListGraph(builder: DescriptorBuilder, { columns }: EdgeEndpoints): void {
  const { name } = columns[0].table;
  const isText = columns.some((endpoint) => endpoint.isText);
  const vertexTable = builder.addDerivedVertices(
    name === 'edges' ? 'vertices' : `${name}_vertices`,
    columns.map(({ column }) => [name, column.name]),
  );
  for (const { column, declaredType } of columns) {
    const type = isText && column.type.kind !== 'string' ? 'string' : declaredType;
    if (type) builder.setColumnType(name, column.name, type);
    builder.addReference(name, column.name, vertexTable, 'id');
  }
  builder.addGraph(name, { table: vertexTable, key: 'id' }, [describeEdges(builder, columns)]);
}
