import { posix } from 'node:path';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { Descriptor, EdgeDescriptor, GraphDescriptor, TableDescriptor } from '../descriptor.ts';
import type {
  EdgeTableDescriptor,
  PropertyGraphDescriptor,
  VertexTableDescriptor,
} from '../property-graph/descriptor.ts';

/** Accumulates a descriptor's tables and graphs, and the warnings about them. */
export class DescriptorBuilder {
  readonly tables = new Map<string, TableDescriptor>();
  readonly graphs = new Map<string, GraphDescriptor>();
  /** Tables whose file format states their keys and references, so that none is inferred for them. */
  readonly declaredTables = new Set<string>();
  /** Tables whose file format says that their rows are edges. */
  readonly edgeLists = new Map<string, { readonly undirected: boolean }>();
  /** The part of the property graph that a file format states. Edges of one table are candidates, of which some may be empty. */
  readonly formatGraph = {
    vertices: new Map<string, VertexTableDescriptor>(),
    edges: [] as EdgeTableDescriptor[],
    exclude: [] as string[],
  };
  propertyGraph?: PropertyGraphDescriptor;
  readonly warnings: string[] = [];
  /** In lower case, as the SQL of a derived table ignores case. */
  readonly #usedNames = new Set<string>();

  /** Creates a builder from the user's descriptor, with the format metadata of `detected` for the tables in both. */
  static from({ tables = {}, graphs = {} }: Descriptor, detected: DescriptorBuilder): DescriptorBuilder {
    const builder = new DescriptorBuilder();
    for (const [name, table] of Object.entries(tables)) {
      builder.setTable(name, table);
      if (table.sql !== undefined || detected.declaredTables.has(name)) builder.declaredTables.add(name);
      const edgeList = detected.edgeLists.get(name);
      if (edgeList) builder.edgeLists.set(name, edgeList);
    }
    for (const [name, graph] of Object.entries(graphs)) builder.graphs.set(name, structuredClone(graph));
    const { vertices, edges, exclude } = detected.formatGraph;
    if (
      [...vertices.keys(), ...edges.map(({ table }) => table), ...exclude].every((name) =>
        builder.tables.has(name),
      )
    )
      Object.assign(builder.formatGraph, detected.formatGraph);
    return builder;
  }

  /** Returns the table's name: `preferredName`, or if that is taken, one with its directory or a number. */
  addTable(preferredName: string, table: TableDescriptor): string {
    const directory = posix.basename(posix.dirname([table.path ?? ''].flat()[0]));
    const isFree = (name: string): boolean => !this.#usedNames.has(name.toLowerCase());
    const hasOwnDirectory = directory !== '.' && directory !== preferredName;
    let name = isFree(preferredName) || !hasOwnDirectory ? preferredName : `${directory}_${preferredName}`;
    for (let suffix = 2; !isFree(name); suffix++) name = `${preferredName}_${suffix}`;
    this.setTable(name, table);
    return name;
  }

  addDeclaredTable(preferredName: string, table: TableDescriptor): string {
    const name = this.addTable(preferredName, table);
    this.declaredTables.add(name);
    return name;
  }

  setTable(name: string, table: TableDescriptor): void {
    this.#usedNames.add(name.toLowerCase());
    this.tables.set(name, table);
  }

  /** Adds the table of all ids that occur in the given columns, with the key `id`. */
  addDerivedVertices(
    preferredName: string,
    endpoints: readonly (readonly [table: string, column: string])[],
  ): string {
    const selects = endpoints.map(
      ([table, column]) => `SELECT ${quoteIdentifier(column)} AS id FROM ${quoteIdentifier(table)}`,
    );
    const sql = `SELECT id FROM (${selects.join(' UNION ')}) WHERE id IS NOT NULL`;
    return this.addDeclaredTable(preferredName, { sql, primaryKey: 'id' });
  }

  setPrimaryKey(tableName: string, primaryKey: string): void {
    this.tables.set(tableName, { ...this.tables.get(tableName), primaryKey });
  }

  addReference(tableName: string, column: string, targetTable: string, targetColumn: string): void {
    const table = this.tables.get(tableName);
    const references = { ...table?.references, [column]: `${targetTable}.${targetColumn}` };
    this.tables.set(tableName, { ...table, references });
  }

  setColumnType(tableName: string, column: string, type: string): void {
    const table = this.tables.get(tableName);
    this.tables.set(tableName, { ...table, columns: { ...table?.columns, [column]: type } });
  }

  addGraph(stem: string, vertices: GraphDescriptor['vertices'], edges: EdgeDescriptor[]): void {
    let name = `${stem}_graph`;
    for (let suffix = 2; this.graphs.has(name) || this.tables.has(name); suffix++)
      name = `${stem}_graph_${suffix}`;
    this.graphs.set(name, { vertices, edges });
  }

  /** The tables and graphs as a descriptor has them, without keys whose value is undefined. */
  toDescriptor(): Descriptor {
    const [tables, graphs] = [this.tables, this.graphs].map((entries) =>
      entries.size > 0 ? Object.fromEntries<object>(entries) : undefined,
    );
    return JSON.parse(JSON.stringify({ tables, graphs, propertyGraph: this.propertyGraph }));
  }

  warnUnknownDirection(path: string): void {
    this.warnings.push(
      `${path} does not state a direction, so its edges are directed. If they are not, set \`undirected: true\` on them.`,
    );
  }
}

export function formatPaths(paths: readonly string[]): string | string[] {
  return paths.length === 1 ? paths[0] : [...paths];
}

export function formatLabel(name: string): string {
  return name.toUpperCase().replace(/[^\p{L}\p{N}]+/gu, '_');
}

/** `hasCreator` gives HAS_CREATOR. */
export function formatEdgeType(name: string): string {
  return formatLabel(name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, '_'));
}

/** `order_items` gives OrderItem. */
export function formatVertexLabel(table: string): string {
  const singular = table
    .replace(/(?<=^|_)(vertices|people)$/, (plural) => (plural === 'people' ? 'person' : 'vertex'))
    .replace(/(?<!mov|ser|spec)ies$/, 'y')
    .replace(/(?<=ss|x|ch|sh)es$|(?<=..[^suia])(?<!serie|specie|new)s$/, '');
  return singular.replace(/(?:^|[^\p{L}\p{N}]+)([\p{L}\p{N}])/gu, (_, initial) => initial.toUpperCase());
}

/** `names`, continued as `column3`, `column4` and so on up to `columnCount`. */
export function padColumnNames(names: readonly string[], columnCount: number): string[] {
  return Array.from({ length: columnCount }, (_, index) => names[index] ?? `column${index + 1}`);
}
