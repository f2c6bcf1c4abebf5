// Stores the graphs of all scenarios as tables of one dataset, so that each engine is opened once.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Dataset, Table } from '../../harness/catalog/dataset.ts';
import { ensureCachedDirectory } from '../../harness/common/cached-directory.ts';
import { quoteString } from '../../harness/common/sql-text.ts';
import {
  BOOLEAN,
  type Column,
  compareValues,
  createListType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  toExact,
  type Value,
  type ValueType,
} from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { createColumnReference, createLiteral, type Expression } from '../../harness/plan/expression.ts';
import type { EdgeTable, PropertyGraph, VertexTable } from '../../harness/plan/property-graph.ts';
import { createScratchDirectory } from '../support/files.ts';
import type { Element, Property } from './setup.ts';

/** `shared` puts nodes in one table unless a property's type differs. `labels` has a table for each set of labels. */
export type Layout = 'shared' | 'labels';

const TABLE_FILE = 'table.parquet';

interface TableData {
  name: string;
  rowCount: number;
  columns: (Column & { values: Value[] })[];
}

function getPropertyType(value: Property): ValueType {
  if (Array.isArray(value)) return createListType(getPropertyType(value[0] ?? 0n));
  if (value instanceof Date) return DATE;
  return { bigint: INTEGER, number: DOUBLE, string: STRING, boolean: BOOLEAN }[typeof value as 'string'];
}

function encodeProperty(value: Property | undefined): Value {
  if (value instanceof Date) return value.getTime() / 86_400_000;
  return typeof value === 'bigint' ? toExact(value) : ((value as Value) ?? null);
}

/** Groups elements with equal keys in which each property has one type. */
function groupElements(elements: Element[], getKey: (element: Element) => string): Element[][] {
  const groups: { key: string; types: Record<string, string>; members: Element[] }[] = [];
  for (const element of elements) {
    const key = getKey(element);
    const types = Object.entries(element.properties).map(([name, value]) => [
      name,
      JSON.stringify(getPropertyType(value)),
    ]);
    let group = groups.find(
      (other) => other.key === key && types.every(([name, type]) => (other.types[name] ?? type) === type),
    );
    if (!group) {
      group = { key, types: {}, members: [] };
      groups.push(group);
    }
    Object.assign(group.types, Object.fromEntries(types));
    group.members.push(element);
  }
  return groups.map(({ members }) => members);
}

export class DatasetBuilder {
  readonly #tables: TableData[] = [];
  readonly #graphs: PropertyGraph[] = [];

  addGraph(elements: Element[], layout: Layout): PropertyGraph {
    const getLabelKey = ({ labels }: Element) => (layout === 'labels' ? String(labels.toSorted()) : '');
    const locations = new Map<Element | undefined, { table: string; key: number }>();
    const locate = (node?: Element) => locations.get(node) as { table: string; key: number };
    const vertexTables = groupElements(
      elements.filter(({ source }) => !source),
      getLabelKey,
    ).map((nodes): VertexTable => {
      const { table, labels, properties } = this.#addTable(nodes);
      for (const [key, node] of nodes.entries()) locations.set(node, { table: table.name, key });
      return { table: table.name, key: 'id', labels, properties };
    });
    const getEdgeKey = (edge: Element) =>
      [getLabelKey(edge), locate(edge.source).table, locate(edge.target).table].join();
    const edgeTables = groupElements(
      elements.filter(({ source }) => source),
      getEdgeKey,
    ).flatMap((edges) => {
      const { table, labels, properties } = this.#addTable(edges);
      const [source, target] = (['source', 'target'] as const).map((column) => {
        table.columns.push({
          name: column,
          type: INTEGER,
          values: edges.map((edge) => locate(edge[column]).key),
        });
        return { column, vertexTable: locate(edges[0][column]).table, isValidated: true };
      });
      return [...labels].map(
        ([type, predicate]): EdgeTable => ({
          type,
          table: table.name,
          key: 'id',
          source,
          target,
          predicate,
          properties,
        }),
      );
    });
    this.#graphs.push({ vertexTables, edgeTables });
    return { vertexTables, edgeTables };
  }

  #addTable(elements: Element[]) {
    const table: TableData = {
      name: `t${this.#tables.length}`,
      rowCount: elements.length,
      columns: [{ name: 'id', type: INTEGER, values: elements.map((_, index) => index) }],
    };
    this.#tables.push(table);
    const addColumn = (type: ValueType, values: Value[]): Expression => {
      const column = { name: `c${table.columns.length}`, type, values };
      table.columns.push(column);
      return createColumnReference(column);
    };
    const labels = new Map<string, Expression | undefined>();
    for (const label of new Set(elements.flatMap((element) => element.labels))) {
      const flags = elements.map((element) => element.labels.includes(label));
      labels.set(label, flags.includes(false) ? addColumn(BOOLEAN, flags) : undefined);
    }
    const properties = new Map<string, Expression>();
    for (const name of new Set(elements.flatMap((element) => Object.keys(element.properties)))) {
      const values = elements.map((element) => element.properties[name]);
      const type = getPropertyType(values.find((value) => value !== undefined) as Property);
      if (type.kind !== 'list') {
        properties.set(name, addColumn(type, values.map(encodeProperty)));
        continue;
      }
      // Tables hold only scalars, so a list is a column for each index and one for its length.
      const lists = values as (Property[] | undefined)[];
      const operands = Array.from(
        { length: Math.max(...lists.map((list) => list?.length ?? 0)) },
        (_, index) =>
          addColumn(
            type.element,
            lists.map((list) => encodeProperty(list?.[index])),
          ),
      );
      const bounds = [
        createLiteral(0, INTEGER),
        addColumn(
          INTEGER,
          lists.map((list) => list?.length ?? null),
        ),
      ];
      properties.set(name, {
        kind: 'call',
        name: 'list_slice',
        operands: [{ kind: 'call', name: 'list', operands, type }, ...bounds],
        type,
      });
    }
    return { table, labels, properties };
  }

  async build(): Promise<Dataset> {
    const datasetDirectory = createScratchDirectory();
    const tables = this.#tables.map((data) =>
      describeTable(data, join(datasetDirectory, data.name, TABLE_FILE)),
    );
    await withSession(async (session) => {
      for (const { name, rowCount, columns } of this.#tables) {
        await session.storeBatch(name, {
          schema: columns,
          rowCount,
          vectors: columns.map(({ values }) => values),
        });
        await ensureCachedDirectory(join(datasetDirectory, name), (directory) =>
          session.run(`COPY ${name} TO ${quoteString(join(directory, TABLE_FILE))}`),
        );
      }
    });
    const content = JSON.stringify(this.#tables, (_, value) =>
      typeof value === 'bigint' ? String(value) : value,
    );
    return {
      name: 'scenarios',
      tables: new Map(tables.map((table) => [table.name, table])),
      graphs: new Map(),
      absent: new Map(),
      propertyGraph: {
        vertexTables: this.#graphs.flatMap((graph) => graph.vertexTables),
        edgeTables: this.#graphs.flatMap((graph) => graph.edgeTables),
      },
      fingerprint: createHash('sha256').update(content).digest('hex'),
      provenance: 'The graphs of test scenarios.',
      folder: datasetDirectory,
    };
  }
}

function describeTable({ name, rowCount, columns }: TableData, file: string): Table {
  const schema = columns.map(({ name, type, values }) => {
    const sorted = values.filter((value) => value !== null).sort(compareValues);
    const quantiles = sorted.length > 0 ? [sorted[0], sorted[sorted.length - 1]] : [];
    const statistics = {
      nullCount: rowCount - sorted.length,
      distinctCount: new Set(sorted).size,
      width: 8,
      quantiles,
      frequent: [],
    };
    return { name, type, storedName: name, statistics };
  });
  return { name, storedName: name, schema, primaryKey: ['id'], references: [], file, rowCount };
}
