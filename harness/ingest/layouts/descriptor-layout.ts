import type { Document } from '../../common/document.ts';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import { parseTypeName } from '../../common/type-names.ts';
import type { ValueType } from '../../common/values.ts';
import type { Reference } from '../../plan/dataset-schema.ts';
import type { Layout, TableDefinition } from '../dataset-definition.ts';
import type { Descriptor, GraphDescriptor, TableDescriptor } from '../descriptor.ts';
import type { FileFingerprints } from '../file-fingerprints.ts';
import { createFileSource, IGNORE, type KeyLocator } from './file-source.ts';

/** Adds a descriptor's tables and graphs to `baseLayout`. Paths are relative to `baseDirectory`. */
export async function createDescriptorLayout(
  { content, getLocation }: Document<Descriptor>,
  baseLayout: Layout,
  baseDirectory: string,
  fileFingerprints?: FileFingerprints,
): Promise<Layout> {
  const tableDescriptors = Object.entries(content.tables ?? {});
  const tableNames = [
    ...baseLayout.tables.map(({ name }) => name),
    ...tableDescriptors.map(([name]) => name),
  ];
  const tables = [...baseLayout.tables];
  for (const [name, table] of tableDescriptors) {
    const getKeyLocation: KeyLocator = (...path) => getLocation(['tables', name, ...path]);
    if (baseLayout.tables.some((builtIn) => builtIn.isInternal && builtIn.name === name))
      throw new InputError('invalid', `the layout already has a table "${name}"`, {
        place: getKeyLocation(),
        suggestion: 'Choose another name.',
      });
    if ((table.path === undefined) === (table.sql === undefined)) {
      throw new InputError('invalid', `table "${name}" needs either \`path\` or \`sql\``, {
        place: getKeyLocation(),
      });
    }
    tables.push({
      name,
      source:
        table.sql === undefined
          ? await createFileSource(name, table, baseDirectory, getKeyLocation, fileFingerprints)
          : { sql: table.sql },
      types: parseColumnTypes(table, getKeyLocation),
      options: table.options ?? {},
      primaryKey: [table.primaryKey ?? []].flat(),
      references: Object.entries(table.references ?? {}).map(([column, target]) =>
        parseReference(target, column, tableNames, getKeyLocation('references', column)),
      ),
    } satisfies TableDefinition);
  }
  const graphs = Object.entries(content.graphs ?? {});
  for (const [name, graph] of graphs)
    checkGraph(graph, tableNames, (...path) => getLocation(['graphs', name, ...path]));
  return {
    ...baseLayout,
    tables,
    propertyGraph: content.propertyGraph,
    graphs: new Map([...baseLayout.graphs, ...graphs]),
  };
}

function parseColumnTypes(
  { columns = {} }: TableDescriptor,
  getKeyLocation: KeyLocator,
): Map<string, ValueType> {
  return new Map(
    Object.entries(columns)
      .filter(([, name]) => name !== IGNORE)
      .map(([column, name]) => {
        const type = parseTypeName(name);
        if (type) return [column, type];
        throw new InputError('unknown_type', `unknown type "${name}"`, {
          place: getKeyLocation('columns', column),
          suggestion:
            'Use integer, double, string, boolean, date, timestamp or "decimal(15,2)", with at most 38 digits.',
        });
      }),
  );
}

/** Parses `TABLE.COLUMN`. Names may contain dots, so the longest table name that is a prefix of `target` is used. */
export function parseReference(
  target: string,
  column: string,
  tableNames: readonly string[],
  location: Place,
): Reference {
  const [targetTable] = tableNames
    .filter((name) => target.startsWith(`${name}.`))
    .sort((left, right) => right.length - left.length);
  if (targetTable) return { column, targetTable, targetColumn: target.slice(targetTable.length + 1) };
  if (target.includes('.')) throw createUnknownNameError('table', target.split('.')[0], tableNames, location);
  throw new InputError('invalid', `the reference "${target}" must have the form TABLE.COLUMN`, {
    place: location,
  });
}

function checkGraph(
  { vertices, edges }: GraphDescriptor,
  tableNames: readonly string[],
  getKeyLocation: KeyLocator,
): void {
  if (!tableNames.includes(vertices.table))
    throw createUnknownNameError('table', vertices.table, tableNames, getKeyLocation('vertices', 'table'));
  for (const [index, { table, label, labelColumn }] of edges.entries()) {
    if (!tableNames.includes(table))
      throw createUnknownNameError('table', table, tableNames, getKeyLocation('edges', index, 'table'));
    if ((label === undefined) === (labelColumn === undefined)) {
      throw new InputError('invalid', 'edges need either `label` or `labelColumn`', {
        place: getKeyLocation('edges', index),
      });
    }
  }
}
