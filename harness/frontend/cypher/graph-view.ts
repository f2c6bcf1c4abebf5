import { createUnknownNameError } from '../../common/errors.ts';
import { BOOLEAN, type Column, INTEGER } from '../../common/values.ts';
import type { DatasetSchema, TableSchema } from '../../plan/dataset-schema.ts';
import { collectReferencedColumns, createLiteral, type Expression } from '../../plan/expression.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import type { EdgeEndpoint, EdgeTable, VertexTable } from '../../plan/property-graph.ts';
import { getColumn } from '../../plan/walk.ts';
import type { Source } from './parse.ts';
import { findNames, type Identifier, type LabelExpression, type Query } from './syntax.ts';
import type { ElementTable, ElementType } from './types.ts';

export type Vertices = ElementTable<VertexTable>;
export type Edges = ElementTable<EdgeTable>;
export type Endpoint = 'source' | 'target';

/** A predicate over a table's columns, or its value if that is the same for every row. */
export type RowTest = Expression | boolean;

/** The property graph of a dataset, as one query sees it. */
export class GraphView {
  readonly vertexTables: readonly Vertices[];
  readonly edgeTables: readonly Edges[];
  readonly #dataset: DatasetSchema;
  readonly #source: Source;
  readonly #allowUnknownNames: boolean;
  readonly #mentionedNames: ReadonlySet<string>;
  readonly #mentionedColumns = new Map<string, Set<string>>();

  constructor(dataset: DatasetSchema, query: Query, source: Source, allowUnknownNames: boolean) {
    this.#dataset = dataset;
    this.#source = source;
    this.#allowUnknownNames = allowUnknownNames;
    this.#mentionedNames = findNames(query);
    const describe = <Table extends VertexTable | EdgeTable>(
      table: Table,
      index: number,
    ): ElementTable<Table> => ({
      ...table,
      index,
      keyType: this.getColumn(table.table, table.key).type,
    });
    this.vertexTables = dataset.propertyGraph.vertexTables.map(describe);
    this.edgeTables = dataset.propertyGraph.edgeTables.map(describe);
  }

  getColumn(table: string, name: string): Column {
    const { type } =
      name === ROW_ID ? { type: INTEGER } : getColumn(this.#dataset.tables.get(table) as TableSchema, name);
    return { name, type };
  }

  getEndpointTable(edges: Edges, endpoint: Endpoint): Vertices {
    return this.vertexTables.find(({ table }) => table === edges[endpoint].vertexTable) as Vertices;
  }

  /** Whether each edge is stored in the row of its `endpoint`, as a reference is. */
  isStoredAt(edges: Edges, endpoint: Endpoint): boolean {
    const { table, key } = this.getEndpointTable(edges, endpoint);
    return table === edges.table && key === edges[endpoint].column;
  }

  /** The columns behind the properties, labels and types that the query names. One scan of a row reads them all. */
  getMentionedColumns(tableName: string): ReadonlySet<string> {
    let columns = this.#mentionedColumns.get(tableName);
    if (columns) return columns;
    columns = new Set();
    for (const table of [...this.vertexTables, ...this.edgeTables]) {
      if (table.table !== tableName) continue;
      for (const [name, expression] of [...table.properties, ...('labels' in table ? table.labels : [])])
        if (this.#mentionedNames.has(name)) collectReferencedColumns(expression, columns);
      if ('type' in table && this.#mentionedNames.has(table.type))
        for (const column of listEdgeColumns(table)) columns.add(column);
    }
    this.#mentionedColumns.set(tableName, columns);
    return columns;
  }

  /** Throws for a label, or a relationship type, that the graph lacks. */
  checkLabels(labels: LabelExpression, kind: ElementType['kind']): void {
    if (labels.kind === 'notLabel') this.checkLabels(labels.operand, kind);
    else if (labels.kind !== 'label') for (const operand of labels.operands) this.checkLabels(operand, kind);
    else if (kind === 'node')
      this.#checkName(
        'label',
        labels,
        this.vertexTables.flatMap((table) => [...table.labels.keys()]),
      );
    else
      this.#checkName(
        'relationship type',
        labels,
        this.edgeTables.map(({ type }) => type),
      );
  }

  /** Throws for a property that no candidate table has. A pattern that matches nothing may name any of the graph's. */
  checkProperty(key: Identifier, { kind, tables }: ElementType): void {
    const candidates: readonly ElementTable[] =
      tables.length > 0 ? tables : kind === 'node' ? this.vertexTables : this.edgeTables;
    this.#checkName(
      'property',
      key,
      candidates.flatMap(({ properties }) => [...properties.keys()]),
    );
  }

  #checkName(kind: string, identifier: Identifier, knownNames: readonly string[]): void {
    const { name } = identifier;
    if (this.#allowUnknownNames || knownNames.includes(name)) return;
    throw (
      (kind !== 'property' && this.#dataset.absent.get(name)) ||
      createUnknownNameError(kind, name, knownNames, this.#source.getLocation(identifier))
    );
  }
}

/** The columns that decide whether a row is an edge, and which one. */
export function listEdgeColumns({ key, source, target, predicate }: EdgeTable): string[] {
  return [key, source.column, target.column, ...collectReferencedColumns(predicate)];
}

/** Whether a row of `table` has `labels`, given that it is the `endpoint` of an edge. */
export function createLabelTest(
  table: ElementTable,
  labels: LabelExpression | undefined,
  endpoint?: EdgeEndpoint,
): RowTest {
  if (!labels) return true;
  if (labels.kind === 'label' && endpoint?.labels?.includes(labels.name)) return true;
  if (labels.kind === 'label' && endpoint?.excludedLabels?.includes(labels.name)) return false;
  if (labels.kind === 'label')
    return 'type' in table
      ? table.type === labels.name
      : table.labels.has(labels.name) && (table.labels.get(labels.name) ?? true);
  if (labels.kind === 'notLabel') {
    const operand = createLabelTest(table, labels.operand, endpoint);
    return typeof operand === 'boolean' ? !operand : { kind: 'not', operand, type: BOOLEAN };
  }
  const decisive = labels.kind === 'anyLabel';
  const tests = labels.operands.map((operand) => createLabelTest(table, operand, endpoint));
  if (tests.includes(decisive)) return decisive;
  const operands = [...new Set(tests)].filter((test) => typeof test !== 'boolean');
  return operands.length > 1
    ? { kind: decisive ? 'or' : 'and', operands, type: BOOLEAN }
    : (operands[0] ?? !decisive);
}

export function toPredicate(test: RowTest): Expression {
  return typeof test === 'boolean' ? createLiteral(test, BOOLEAN) : test;
}
