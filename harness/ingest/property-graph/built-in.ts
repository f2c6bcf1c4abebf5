import type { Table } from '../../catalog/dataset.ts';
import type { EdgeTableDescriptor, PropertyGraphDescriptor, VertexTableDescriptor } from './descriptor.ts';

/**
 * Restricts a built-in graph to the tables and columns that the directory has. `absent` gives the reason for each label
 * and edge type that is then missing.
 */
export function restrictBuiltInGraph(
  { vertices = {}, edges = [], exclude = [] }: PropertyGraphDescriptor,
  tables: ReadonlyMap<string, Table>,
  absentTables: ReadonlyMap<string, string>,
): { descriptor: PropertyGraphDescriptor; absent: Map<string, string> } {
  const absent = new Map<string, string>();
  const presentVertices: Record<string, VertexTableDescriptor> = {};
  for (const [name, descriptor] of Object.entries(vertices)) {
    const table = tables.get(name);
    if (table) presentVertices[name] = omitMissingColumns(descriptor, table);
    else {
      for (const label of [descriptor.label ?? [], Object.keys(descriptor.labelValues ?? {})].flat())
        absent.set(label, `label "${label}" is absent, since ${absentTables.get(name)}`);
    }
  }
  const isPresent = ({ table, from, to }: EdgeTableDescriptor): boolean =>
    [from, to].every(
      (endpoint) =>
        endpoint === undefined || tables.get(table)?.references.some(({ column }) => column === endpoint),
    );
  const presentEdges = edges.filter(isPresent);
  for (const { type, table } of edges) {
    if (type === undefined || presentEdges.some((edge) => edge.type === type)) continue;
    const reason = absentTables.get(table) ?? 'the directory has no files for one of its ends';
    absent.set(type, `relationship type "${type}" is absent, since ${reason}`);
  }
  const omittedTables = edges.filter((edge) => !isPresent(edge)).map(({ table }) => table);
  return {
    descriptor: { vertices: presentVertices, edges: presentEdges, exclude: [...exclude, ...omittedTables] },
    absent,
  };
}

function omitMissingColumns(descriptor: VertexTableDescriptor, { schema }: Table): VertexTableDescriptor {
  const hasColumn = (column: string): boolean => schema.some(({ name }) => name === column);
  const { properties, lists = {} } = descriptor;
  return {
    ...descriptor,
    properties: Array.isArray(properties)
      ? properties.filter(hasColumn)
      : properties &&
        Object.fromEntries(Object.entries(properties).filter(([, column]) => hasColumn(column))),
    lists: Object.fromEntries(Object.entries(lists).filter(([column]) => hasColumn(column))),
  };
}
