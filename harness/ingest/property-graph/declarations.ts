import type { Graph, Table } from '../../catalog/dataset.ts';
import type { Path } from '../../common/document.ts';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import type { DatasetDefinition } from '../dataset-definition.ts';
import type { EdgeTableDescriptor, PropertyGraphDescriptor, VertexTableDescriptor } from './descriptor.ts';

interface Declaration {
  readonly table: Table;
  /** The location of the declaration, or of its key at `path`. */
  getLocation(...path: Path): Place;
}

export interface VertexDeclaration extends Declaration, VertexTableDescriptor {
  readonly key: string;
}

export interface EndpointDeclaration {
  readonly column: string;
  readonly vertices: VertexDeclaration;
  /** The unique column of the vertex table that `column` matches. */
  readonly targetColumn: string;
}

export interface EdgeDeclaration extends Declaration, Omit<EdgeTableDescriptor, 'table' | 'from' | 'to'> {
  readonly from: EndpointDeclaration;
  readonly to: EndpointDeclaration;
  /** Whether it is in the descriptor's `propertyGraph`. */
  readonly isExplicit?: boolean;
}

type Tables = ReadonlyMap<string, Table>;
type VertexDeclarations = ReadonlyMap<string, VertexDeclaration>;

/**
 * Completes the built-in and the declared property graph with the defaults: any other table is a vertex table unless it
 * only holds edges, and any other edges of `graphs` and any other reference are edge types.
 */
export function listDeclarations(
  definition: DatasetDefinition,
  builtIn: PropertyGraphDescriptor,
  tables: Tables,
  graphs: ReadonlyMap<string, Graph>,
): { vertices: VertexDeclaration[]; edges: EdgeDeclaration[] } {
  const vertices = declareVertices(definition, builtIn, tables);
  const { getLocation, propertyGraph } = definition;
  const declareEdges =
    (isExplicit: boolean) =>
    (descriptor: EdgeTableDescriptor, index: number): EdgeDeclaration => {
      const locate = (...path: Path): Place =>
        getLocation(isExplicit ? ['propertyGraph', 'edges', index, ...path] : []);
      return { ...resolveEdges(descriptor, tables, vertices, locate), isExplicit };
    };
  const edges = [
    ...(builtIn.edges ?? []).map(declareEdges(false)),
    ...(propertyGraph?.edges ?? []).map(declareEdges(true)),
  ];
  const joinsColumns = ({ table, from, to }: EdgeDeclaration, other: EdgeDeclaration): boolean =>
    table === other.table &&
    [from.column, to.column].sort().join('\0') === [other.from.column, other.to.column].sort().join('\0');
  const declaredEdges = [...edges];
  for (const candidate of listGraphEdges(definition, graphs, tables, vertices)) {
    const isRepeated = (other: EdgeDeclaration): boolean =>
      joinsColumns(candidate, other) &&
      other.from.column === candidate.from.column &&
      other.from.vertices === candidate.from.vertices &&
      other.type === candidate.type &&
      other.typeColumn === candidate.typeColumn;
    if (!declaredEdges.some((other) => joinsColumns(candidate, other)) && !edges.some(isRepeated))
      edges.push(candidate);
  }
  const namedEdges = [...edges];
  for (const candidate of listReferenceEdges(vertices))
    if (!namedEdges.some((other) => joinsColumns(candidate, other))) edges.push(candidate);
  return { vertices: [...vertices.values()], edges };
}

function requireTable(tables: Tables, name: string, location: Place): Table {
  const table = tables.get(name);
  if (!table) throw createUnknownNameError('table', name, tables.keys(), location);
  return table;
}

function declareVertices(
  { propertyGraph = {}, graphs, getLocation }: DatasetDefinition,
  builtIn: PropertyGraphDescriptor,
  tables: Tables,
): VertexDeclarations {
  for (const name of Object.keys(propertyGraph.vertices ?? {}))
    requireTable(tables, name, getLocation(['propertyGraph', 'vertices', name]));
  for (const [index, name] of (propertyGraph.exclude ?? []).entries())
    requireTable(tables, name, getLocation(['propertyGraph', 'exclude', index]));
  const descriptors = new Map(Object.entries(builtIn.vertices ?? {}));
  for (const [name, descriptor] of Object.entries(propertyGraph.vertices ?? {}))
    descriptors.set(name, { ...descriptors.get(name), ...descriptor });
  const excluded = new Set([...(builtIn.exclude ?? []), ...(propertyGraph.exclude ?? [])]);
  const graphKeys = new Map(
    [...graphs.values()].reverse().map(({ vertices }) => [vertices.table, vertices.key]),
  );
  const references = [...tables.values()].flatMap((table) => table.references);
  const edgeDescriptors = [
    ...(builtIn.edges ?? []),
    ...(propertyGraph.edges ?? []),
    ...[...graphs.values()].flatMap(({ edges }) => edges),
  ];
  const edgeTables = new Set(edgeDescriptors.map(({ table }) => table));
  const endpointTables = new Set([
    ...graphKeys.keys(),
    ...references.map(({ targetTable }) => targetTable),
    ...edgeDescriptors.flatMap(({ table, from, to }) =>
      [from, to].flatMap((endpoint) => (typeof endpoint === 'string' ? [] : (endpoint?.table ?? table))),
    ),
  ]);
  const declarations = new Map<string, VertexDeclaration>();
  for (const [name, table] of tables) {
    const descriptor = descriptors.get(name);
    const holdsOnlyEdges = edgeTables.has(name) && !endpointTables.has(name);
    if (!descriptor && (excluded.has(name) || holdsOnlyEdges || table.isInternal)) continue;
    const referencedColumn = table.schema.find(
      (column) =>
        column.statistics.nullCount === 0 &&
        references.some(
          ({ targetTable, targetColumn }) => targetTable === name && targetColumn === column.name,
        ),
    );
    const primaryKey = table.primaryKey.length === 1 ? table.primaryKey[0] : undefined;
    declarations.set(name, {
      ...descriptor,
      table,
      key: descriptor?.key ?? graphKeys.get(name) ?? primaryKey ?? referencedColumn?.name ?? ROW_ID,
      getLocation: (...path) =>
        getLocation(descriptor ? ['propertyGraph', 'vertices', name, ...path] : ['tables', name]),
    });
  }
  return declarations;
}

function resolveEdges(
  { from, to, ...descriptor }: EdgeTableDescriptor,
  tables: Tables,
  vertexDeclarations: VertexDeclarations,
  getLocation: Declaration['getLocation'],
): EdgeDeclaration {
  const table = requireTable(tables, descriptor.table, getLocation('table'));
  if ((descriptor.type === undefined) === (descriptor.typeColumn === undefined))
    throw new InputError('invalid', 'edges need either `type` or `typeColumn`', { place: getLocation() });
  if (from === undefined && to === undefined)
    throw new InputError('invalid', 'edges need `from`, `to` or both', { place: getLocation() });
  const resolveEndpoint = (endpoint: EdgeTableDescriptor['from'], side: string): EndpointDeclaration => {
    const place = getLocation(side);
    const column = typeof endpoint === 'object' ? endpoint.column : endpoint;
    const names = table.schema.map(({ name }) => name);
    if (column !== undefined && !names.includes(column))
      throw createUnknownNameError('column', column, names, place);
    const reference = table.references.find((candidate) => candidate.column === column);
    const isOwnKey = column === undefined || column === vertexDeclarations.get(table.name)?.key;
    const targetName =
      typeof endpoint === 'object'
        ? endpoint.table
        : (reference?.targetTable ?? (isOwnKey ? table.name : undefined));
    if (targetName === undefined) {
      throw new InputError('invalid', `column "${column}" of table "${table.name}" has no reference`, {
        place,
        suggestion: `Name its vertex table, as in \`${side}: { column: ${JSON.stringify(column)}, table: TABLE }\`.`,
      });
    }
    const vertices = vertexDeclarations.get(requireTable(tables, targetName, place).name);
    if (!vertices)
      throw new InputError('invalid', `table "${targetName}" is excluded from the graph`, { place });
    const targetColumn = reference?.targetTable === targetName ? reference.targetColumn : vertices.key;
    if (column !== undefined && targetColumn === ROW_ID) {
      throw new InputError('invalid', `table "${targetName}" has no key for column "${column}" to match`, {
        place,
        suggestion: 'Give it a `primaryKey` of one column, or a `key` under `propertyGraph.vertices`.',
      });
    }
    return { column: column ?? vertices.key, vertices, targetColumn };
  };
  return {
    ...descriptor,
    table,
    from: resolveEndpoint(from, 'from'),
    to: resolveEndpoint(to, 'to'),
    getLocation,
  };
}

function listGraphEdges(
  definition: DatasetDefinition,
  graphs: ReadonlyMap<string, Graph>,
  tables: Tables,
  vertexDeclarations: VertexDeclarations,
): EdgeDeclaration[] {
  return [...definition.graphs].flatMap(([name, { vertices: vertexDescriptor, edges }]) => {
    const vertices = vertexDeclarations.get(vertexDescriptor.table);
    if (!vertices || !graphs.has(name)) return [];
    return edges.flatMap(({ table, from, to, label, labelColumn }, index): EdgeDeclaration[] =>
      definition.propertyGraph?.exclude?.includes(table)
        ? []
        : [
            {
              table: tables.get(table) as Table,
              type: label,
              typeColumn: labelColumn,
              from: { column: from, vertices, targetColumn: vertexDescriptor.key },
              to: { column: to, vertices, targetColumn: vertexDescriptor.key },
              getLocation: () => definition.getLocation(['graphs', name, 'edges', index]),
            },
          ],
    );
  });
}

function listReferenceEdges(vertexDeclarations: VertexDeclarations): EdgeDeclaration[] {
  return [...vertexDeclarations.values()].flatMap((source) =>
    source.table.references.flatMap(({ column, targetTable, targetColumn }): EdgeDeclaration[] => {
      const vertices = vertexDeclarations.get(targetTable);
      if (!vertices) return [];
      const from = { column: source.key, vertices: source, targetColumn: source.key };
      const to = { column, vertices, targetColumn };
      return [{ table: source.table, type: column, from, to, getLocation: () => source.getLocation() }];
    }),
  );
}
