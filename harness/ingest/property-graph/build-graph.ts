import type { Graph } from '../../catalog/dataset.ts';
import { InputError } from '../../common/errors.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { formatTypeName, getColumnNames, type Value } from '../../common/values.ts';
import { getVisibleSchema } from '../../plan/dataset-schema.ts';
import { collectReferencedColumns, type Expression } from '../../plan/expression.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import type { EdgeEndpoint, EdgeTable, PropertyGraph, VertexTable } from '../../plan/property-graph.ts';
import type { IngestContext } from '../ingest-context.ts';
import { countDanglingValues } from '../tables/dangling-values.ts';
import { checkKey, requireColumn } from '../tables/keys.ts';
import type { LoadedTable } from '../tables/store-table.ts';
import { restrictBuiltInGraph } from './built-in.ts';
import { type EdgeDeclaration, listDeclarations, type VertexDeclaration } from './declarations.ts';
import { createLabelPredicate, createProperties, readLabelValues } from './element-expressions.ts';
import { findEndpointLabels } from './endpoint-labels.ts';
import { MAPPED_ENDPOINTS, needsKeyMapping, storeMappedEdges } from './mapped-edges.ts';

interface BuildContext {
  readonly ingestContext: IngestContext;
  readonly loadedTables: ReadonlyMap<string, LoadedTable>;
  /** Internal tables, for edges whose columns do not hold vertex keys. */
  readonly mappedTables: LoadedTable[];
  readonly notes: string[];
  readonly edges: readonly EdgeDeclaration[];
}

export interface BuiltPropertyGraph extends Pick<BuildContext, 'mappedTables' | 'notes'> {
  readonly graph: PropertyGraph;
  /** Why each missing label or edge type of a built-in graph is missing. */
  readonly absent: ReadonlyMap<string, string>;
}

export async function buildPropertyGraph(
  ingestContext: IngestContext,
  loadedTables: ReadonlyMap<string, LoadedTable>,
  graphs: ReadonlyMap<string, Graph>,
): Promise<BuiltPropertyGraph> {
  const { datasetDefinition } = ingestContext;
  const tables = new Map([...loadedTables].map(([name, { table }]) => [name, table]));
  const builtIn = restrictBuiltInGraph(
    datasetDefinition.builtInPropertyGraph ?? {},
    tables,
    datasetDefinition.absent,
  );
  const { vertices, edges } = listDeclarations(datasetDefinition, builtIn.descriptor, tables, graphs);
  const context: BuildContext = { ingestContext, loadedTables, mappedTables: [], notes: [], edges };
  const vertexTables: VertexTable[] = [];
  const edgeTables: EdgeTable[] = [];
  for (const declaration of vertices) vertexTables.push(await buildVertexTable(ingestContext, declaration));
  for (const declaration of edges) edgeTables.push(...(await buildEdgeTables(context, declaration)));
  const { mappedTables, notes } = context;
  return { graph: { vertexTables, edgeTables }, mappedTables, notes, absent: builtIn.absent };
}

async function buildVertexTable(
  ingestContext: IngestContext,
  declaration: VertexDeclaration,
): Promise<VertexTable> {
  const { table, key, label, labelColumn, labelValues, getLocation } = declaration;
  if (key !== ROW_ID)
    await checkKey(ingestContext, table, { columns: [key], role: 'vertex key', place: getLocation('key') });
  const columns = getColumnNames(getVisibleSchema(table)).filter((name) => name !== labelColumn);
  const properties = createProperties(declaration, columns);
  const fixedLabels = [label ?? (labelColumn === undefined ? table.name : [])].flat();
  const labels = new Map<string, Expression | undefined>(fixedLabels.map((name) => [name, undefined]));
  if (labelColumn !== undefined) {
    for (const [name, predicate] of await createPredicates(
      ingestContext,
      declaration,
      'labelColumn',
      labelColumn,
      labelValues,
    ))
      if (!labels.has(name)) labels.set(name, predicate);
  } else if (labelValues)
    throw new InputError('invalid', '`labelValues` needs a `labelColumn`', {
      place: getLocation('labelValues'),
    });
  return { table: table.name, key, labels, properties };
}

/** The predicate of each label or type in the column `name`, which the declaration gives under `descriptorKey`. */
async function createPredicates(
  ingestContext: IngestContext,
  declaration: VertexDeclaration | EdgeDeclaration,
  descriptorKey: string,
  name: string,
  declaredValues?: Readonly<Record<string, Value>>,
): Promise<[string, Expression][]> {
  const { table, lists = {}, getLocation } = declaration;
  const place = getLocation(descriptorKey);
  const column = requireColumn(table, name, place);
  const separator = Object.hasOwn(lists, name) ? lists[name] : undefined;
  const values = declaredValues
    ? Object.entries(declaredValues)
    : [...(await readLabelValues(ingestContext, table, column, separator, place))];
  return values.map(([label, value]) => {
    const kind = typeof value === 'number' ? 'integer' : typeof value;
    if (declaredValues && kind !== column.type.kind) {
      const reason = `the value of label "${label}" has the type ${kind}, and column "${name}" has the type ${formatTypeName(column.type)}`;
      throw new InputError('type_mismatch', reason, { place: getLocation('labelValues', label) });
    }
    return [label, createLabelPredicate(declaration, column, value)];
  });
}

/** One edge table for each type. */
async function buildEdgeTables(context: BuildContext, declaration: EdgeDeclaration): Promise<EdgeTable[]> {
  const { ingestContext, loadedTables, mappedTables } = context;
  const { table, type, typeColumn, from, to } = declaration;
  const rowVertex = [from, to].find(
    ({ column, vertices }) => vertices.table === table && column === vertices.key,
  );
  const columns = getColumnNames(getVisibleSchema(table)).filter(
    (name) => !rowVertex && ![from.column, to.column, typeColumn].includes(name),
  );
  const properties = createProperties(declaration, columns);
  const types: [string, Expression | undefined][] =
    typeColumn === undefined
      ? [[type as string, undefined]]
      : await createPredicates(ingestContext, declaration, 'typeColumn', typeColumn);
  let storage: Pick<EdgeTable, 'table' | 'key' | 'source' | 'target'>;
  if (needsKeyMapping(table, from) || needsKeyMapping(table, to)) {
    const usedColumns = new Set(typeColumn === undefined ? [] : [typeColumn]);
    for (const property of properties.values()) collectReferencedColumns(property, usedColumns);
    const mapped = await storeMappedEdges(
      ingestContext,
      declaration,
      [...usedColumns],
      [...loadedTables.values(), ...mappedTables],
    );
    mappedTables.push(mapped);
    const [source, target] = (['from', 'to'] as const).map((side) => ({
      column: MAPPED_ENDPOINTS[side],
      vertexTable: declaration[side].vertices.table.name,
      isValidated: true,
    }));
    storage = { table: mapped.table.name, key: ROW_ID, source, target };
  } else {
    storage = {
      table: table.name,
      key: rowVertex?.column ?? (table.primaryKey.length === 1 ? table.primaryKey[0] : ROW_ID),
      source: await validateEndpoint(context, declaration, 'from'),
      target: await validateEndpoint(context, declaration, 'to'),
    };
  }
  return types.map(([name, predicate]) => ({
    type: name,
    ...storage,
    ...(predicate && { predicate }),
    properties,
  }));
}

async function validateEndpoint(
  { ingestContext, notes, edges }: BuildContext,
  declaration: EdgeDeclaration,
  side: 'from' | 'to',
): Promise<EdgeEndpoint> {
  const { table, isExplicit } = declaration;
  const { column, vertices } = declaration[side];
  const vertexTable = vertices.table.name;
  const count = await countDanglingValues(ingestContext, [table, column], [vertices.table, vertices.key]);
  // A column may hold the keys of several vertex tables, each with a declaration of its own.
  const isShared = edges.some(
    (other) => other.table === table && other[side].column === column && other[side].vertices !== vertices,
  );
  if (count > 0 && isExplicit && !isShared) {
    notes.push(
      `property graph: left out ${formatCountWithNoun(count, 'edge')} of "${table.name}" whose "${column}" is not in "${vertexTable}.${vertices.key}"`,
    );
  }
  return {
    column,
    vertexTable,
    isValidated: count === 0,
    ...(await findEndpointLabels(ingestContext, declaration, side)),
  };
}
