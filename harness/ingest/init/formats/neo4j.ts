import { groupBy } from '../../../common/group-by.ts';
import { quoteIdentifier, quoteString } from '../../../common/sql-text.ts';
import type { EdgeDescriptor, TableDescriptor } from '../../descriptor.ts';
import {
  type DescriptorBuilder,
  formatEdgeType,
  formatLabel,
  formatPaths,
  formatVertexLabel,
} from '../descriptor-builder.ts';
import { getExtension, splitCells, type TextSample } from '../text-sample.ts';
import { groupByHeader, type HeaderGroup } from './header-files.ts';
import { getFields, type HeaderField, type ImportHeader, isRelationshipHeader } from './neo4j-header.ts';

interface ImportTable {
  readonly name: string;
  /** The stem of its file names. `name` differs from it after a name collision. */
  readonly stem: string;
  readonly header: ImportHeader;
}

interface Vertices {
  readonly table: string;
  readonly key: string;
}

/** Adds the files of `neo4j-admin import`, with a graph for each ID space, and returns the other samples. */
export function addNeo4jFiles(builder: DescriptorBuilder, samples: readonly TextSample[]): TextSample[] {
  const groups = groupByHeader(samples);
  const tables: ImportTable[] = [];
  for (const group of groups) {
    const { name: stem, header, isImportFormat, headerFile, hasInlineHeader } = group;
    if (hasInlineHeader && group.files.every(({ lines }) => lines.length === 1))
      builder.warnings.push(`${headerFile.path} is a header, and no file of rows is named like it`);
    if (isImportFormat)
      tables.push({ name: builder.addDeclaredTable(stem, describeGroup(group)), stem, header });
    else builder.addTable(stem, describeGroup(group));
  }
  const relationships = tables.filter(({ header }) => isRelationshipHeader(header));
  const nodes = tables.filter(({ header }) => getFields(header, 'ID').length > 0);
  const spaces = findIdSpaces(builder, nodes, relationships);
  addRelationships(builder, relationships, spaces);
  addPropertyGraph(builder, nodes, relationships, spaces);
  const usedSamples = new Set(groups.flatMap(({ files, headerFile }) => [headerFile, ...files]));
  return samples.filter((sample) => !usedSamples.has(sample));
}

function describeGroup({ header, files, hasInlineHeader, isImportFormat }: HeaderGroup): TableDescriptor {
  const lines = files[0].lines.slice(Number(hasInlineHeader));
  const rows = lines.map((line) => splitCells(line, header.delimiter));
  // Neo4j's ids are text. They are left to inference only where that gives a 64-bit integer or text.
  const needsText = ({ role }: HeaderField, index: number): boolean =>
    /ID$/.test(role ?? '') && rows.some((row) => /^-?\d+[-./,]\d[-./\d]*$|^\d{19,}$/.test(row[index] ?? ''));
  const types = header.fields.flatMap((field, index) => {
    const type = field.type ?? (needsText(field, index) ? 'string' : undefined);
    return type ? [[field.name, type]] : [];
  });
  const usesApostrophes =
    !lines.some((line) => line.includes('"')) && rows.some((row) => row.some((cell) => /^'.*'$/.test(cell)));
  const keyColumns = isImportFormat ? getFields(header, 'ID').map(({ name }) => name) : [];
  return {
    path: formatPaths(files.map(({ path }) => path)),
    format: files.every(({ path }) => getExtension(path) === 'csv') ? undefined : 'csv',
    options: {
      header: hasInlineHeader,
      delimiter: header.delimiter,
      quote: usesApostrophes ? "'" : undefined,
      columnNames: header.fields.map(({ name }) => name),
    },
    columns: types.length > 0 ? Object.fromEntries(types) : undefined,
    primaryKey: keyColumns.length > 1 ? keyColumns : keyColumns[0],
  };
}

function getEndpoints({ header }: ImportTable): [start: HeaderField, end: HeaderField] {
  return [getFields(header, 'START_ID')[0], getFields(header, 'END_ID')[0]];
}

/** Maps each ID space that a relationship uses to its vertex table. ID spaces with composite ids are omitted. */
function findIdSpaces(
  builder: DescriptorBuilder,
  nodes: readonly ImportTable[],
  relationships: readonly ImportTable[],
): Map<string, Vertices> {
  const nodesBySpace = groupBy(nodes, ({ header }) => getFields(header, 'ID')[0].idSpace);
  const endpoints = relationships.flatMap((table) => getEndpoints(table).map((field) => ({ table, field })));
  const spaces = new Map<string, Vertices>();
  for (const [idSpace, spaceEndpoints] of groupBy(endpoints, ({ field }) => field.idSpace)) {
    const members = nodesBySpace.get(idSpace) ?? [];
    const keys = members.flatMap(({ header }) => getFields(header, 'ID').map(({ name }) => name));
    const derivedName = idSpace ? `${idSpace}_nodes` : 'all_nodes';
    if (keys.length > members.length) {
      builder.warnings.push(
        `table "${members[0].name}" has several :ID columns, and a vertex key is one column, so its relationships are only tables. Join the columns in a table with \`sql\`.`,
      );
    } else if (members.length === 1) spaces.set(idSpace, { table: members[0].name, key: keys[0] });
    else if (members.length > 1) {
      const selects = members.map(
        ({ name }, index) =>
          `SELECT ${quoteIdentifier(keys[index])} AS id, ${quoteString(name)} AS node_table FROM ${quoteIdentifier(name)}`,
      );
      const table = builder.addDeclaredTable(derivedName, {
        sql: selects.join(' UNION ALL '),
        primaryKey: 'id',
      });
      spaces.set(idSpace, { table, key: 'id' });
    } else {
      const columns = spaceEndpoints.map(({ table, field }) => [table.name, field.name] as const);
      spaces.set(idSpace, { table: builder.addDerivedVertices(derivedName, columns), key: 'id' });
    }
  }
  return spaces;
}

/** The separator of array values and of labels in Neo4j's import files. */
const LIST_SEPARATOR = ';';

/** States each node file as a vertex table, and each relationship file as edges between the files of its ID spaces. */
function addPropertyGraph(
  { formatGraph }: DescriptorBuilder,
  nodes: readonly ImportTable[],
  relationships: readonly ImportTable[],
  spaces: ReadonlyMap<string, Vertices>,
): void {
  const describeLists = ({ fields }: ImportHeader): { lists?: Record<string, string> } => {
    const lists = fields
      .filter(({ isList, role }) => isList || role === 'LABEL')
      .map(({ name }) => [name, LIST_SEPARATOR]);
    return lists.length > 0 ? { lists: Object.fromEntries(lists) } : {};
  };
  for (const { name, stem, header } of nodes) {
    const [labelField] = getFields(header, 'LABEL');
    const labels = labelField ? { labelColumn: labelField.name } : { label: formatVertexLabel(stem) };
    formatGraph.vertices.set(name, { ...labels, ...describeLists(header) });
  }
  const listMembers = ({ idSpace }: HeaderField): string[] => {
    const table = spaces.get(idSpace)?.table;
    const members = nodes
      .filter(({ header }) => getFields(header, 'ID')[0].idSpace === idSpace)
      .map(({ name }) => name);
    if (table === undefined || members.length < 2) return table === undefined ? [] : [table];
    // The union of the files' ids has none of their properties.
    if (!formatGraph.exclude.includes(table)) formatGraph.exclude.push(table);
    return members;
  };
  for (const table of relationships) {
    const [start, end] = getEndpoints(table);
    const [typeField] = getFields(table.header, 'TYPE');
    const [, middle = table.stem] = /^\p{Lu}[^_]*_(.+)_\p{Lu}[^_]*$/u.exec(table.stem) ?? [];
    const type = typeField ? { typeColumn: typeField.name } : { type: formatEdgeType(middle) };
    for (const source of listMembers(start)) {
      for (const target of listMembers(end)) {
        const [from, to] = [
          { column: start.name, table: source },
          { column: end.name, table: target },
        ];
        formatGraph.edges.push({ ...type, table: table.name, from, to, ...describeLists(table.header) });
      }
    }
  }
}

function addRelationships(
  builder: DescriptorBuilder,
  relationships: readonly ImportTable[],
  spaces: ReadonlyMap<string, Vertices>,
): void {
  const edgesByVertices = new Map<Vertices, EdgeDescriptor[]>();
  const crossSpaceTables: string[] = [];
  for (const table of relationships) {
    const [start, end] = getEndpoints(table);
    for (const { name, idSpace } of [start, end]) {
      const target = spaces.get(idSpace);
      if (target) builder.addReference(table.name, name, target.table, target.key);
    }
    const vertices = spaces.get(start.idSpace);
    if (start.idSpace !== end.idSpace) crossSpaceTables.push(`"${table.name}"`);
    if (start.idSpace !== end.idSpace || !vertices) continue;
    const [typeField] = getFields(table.header, 'TYPE');
    // `Person_knows_Person` has the type KNOWS.
    const [, first, type, last] = /^([^_]+)_(.+)_([^_]+)$/.exec(table.stem) ?? [];
    const label = formatLabel(first && first === last ? type : table.stem);
    const edges = edgesByVertices.get(vertices) ?? [];
    edges.push({
      table: table.name,
      from: start.name,
      to: end.name,
      ...(typeField ? { labelColumn: typeField.name } : { label }),
    });
    edgesByVertices.set(vertices, edges);
  }
  for (const [vertices, edges] of edgesByVertices) builder.addGraph(vertices.table, vertices, edges);
  if (crossSpaceTables.length === 0) return;
  builder.warnings.push(
    `a graph has one ID space, so relationships between two are edges only for Cypher, and otherwise tables with references: ${crossSpaceTables.join(', ')}`,
  );
}
