import neo4j from 'neo4j-driver';
import { type Dataset, getStoredColumn, getTable } from '../../catalog/dataset.ts';
import { quoteName } from '../../codegen/cypher/printer.ts';
import { getBatchRows } from '../../common/batch.ts';
import { InputError } from '../../common/errors.ts';
import { groupBy } from '../../common/group-by.ts';
import { BOOLEAN, type Value, type ValueType } from '../../common/values.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createLiteral,
  type Expression,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { EdgeTable, VertexTable } from '../../plan/property-graph.ts';
import { duckdb } from '../duckdb/definition.ts';
import type { Engine, EngineOptions } from '../engine.ts';
import type { Connection } from './connection.ts';

/** Every node of the property graph also has this label, by which the harness recognizes its own. */
export const NATIVE_LABEL = 'hifun_native';
const ROWS_PER_TRANSACTION = 10_000;
const TRUE = createLiteral(true, BOOLEAN);

/** Converts to Neo4j's own types: a timestamp is a datetime in UTC, and a decimal is a float. */
export function toNativeValue(value: Value, type: ValueType): unknown {
  if (value === null) return null;
  const items = value as readonly Value[];
  switch (type.kind) {
    case 'integer':
      return BigInt(value as number);
    case 'decimal':
      return Number(value) / 10 ** type.scale;
    case 'date':
    case 'timestamp': {
      const micros = BigInt(value as number) * (type.kind === 'date' ? 86_400_000_000n : 1n);
      const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
      const time = new Date(Number((micros - fraction) / 1000n));
      const date = [time.getUTCFullYear(), time.getUTCMonth() + 1, time.getUTCDate()] as const;
      if (type.kind === 'date') return new neo4j.types.Date(...date);
      const clock = [
        time.getUTCHours(),
        time.getUTCMinutes(),
        time.getUTCSeconds(),
        Number(fraction) * 1000,
      ] as const;
      return new neo4j.types.DateTime(...date, ...clock, 0);
    }
    case 'list':
      return items.map((item) => toNativeValue(item, type.element));
    case 'struct':
      return Object.fromEntries(
        type.fields.map((field, index) => [field.name, toNativeValue(items[index], field.type)]),
      );
    default:
      return value;
  }
}

/** Loads the dataset's property graph through Bolt, under its own labels, types and property names. */
export async function loadPropertyGraph(
  connection: Connection,
  dataset: Dataset,
  { resources }: EngineOptions,
): Promise<void> {
  const { vertexTables, edgeTables } = dataset.propertyGraph;
  for (const label of vertexTables.flatMap(({ labels }) => [...labels.keys()])) {
    if (await connection.queryValue(`MATCH (node:${quoteName(label)}) RETURN count(node) > 0`)) {
      throw new InputError('foreign_data', `the database already has nodes with the label ${label}`, {
        suggestion: 'Use another database, or set `loadDataset: false` to query those nodes.',
      });
    }
  }
  const source = await duckdb.open(dataset, { resources });
  try {
    const nodeIds = new Map<string, Map<Value, Value>>();
    for (const vertices of vertexTables)
      nodeIds.set(vertices.table, await sendVertices(connection, source, dataset, vertices));
    for (const edges of edgeTables) {
      const columns = [edges.source.column, edges.target.column];
      const text = `UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1]
        CREATE (a)-[edge:${quoteName(edges.type)}]->(b) SET edge = row[2]`;
      for await (const elements of readElements(source, dataset, edges, columns, [edges.predicate ?? TRUE])) {
        const rows = elements.flatMap(({ keys, tests: [isEdge], properties }) => {
          const ids = [edges.source, edges.target].map(({ vertexTable }, index) =>
            nodeIds.get(vertexTable)?.get(keys[index]),
          );
          return isEdge && !ids.includes(undefined) ? [[...ids, properties]] : [];
        });
        await connection.queryRows(text, { rows });
      }
    }
  } finally {
    await source.close();
  }
}

/** Returns the id of each key's node. */
async function sendVertices(
  connection: Connection,
  source: Engine,
  dataset: Dataset,
  vertices: VertexTable,
): Promise<Map<Value, Value>> {
  const ids = new Map<Value, Value>();
  const labels = [...vertices.labels.keys()];
  const predicates = [...vertices.labels.values()].map((predicate) => predicate ?? TRUE);
  const formatLabels = ({ tests }: Element): string =>
    [NATIVE_LABEL, ...labels.filter((_, index) => tests[index])].map(quoteName).join(':');
  for await (const elements of readElements(source, dataset, vertices, [vertices.key], predicates)) {
    for (const [labelList, group] of groupBy(elements, formatLabels)) {
      const text = `UNWIND $rows AS row CREATE (node:${labelList}) SET node = row RETURN collect(id(node))`;
      const newIds = (await connection.queryValue(text, {
        rows: group.map(({ properties }) => properties),
      })) as Value[];
      for (const [index, { keys }] of group.entries()) ids.set(keys[0], newIds[index]);
    }
  }
  return ids;
}

interface Element {
  readonly keys: readonly Value[];
  readonly tests: readonly Value[];
  readonly properties: Record<string, unknown>;
}

/** Evaluates `keyColumns`, `predicates` and the properties for each row of a table. */
async function* readElements(
  source: Engine,
  dataset: Dataset,
  { table, properties }: VertexTable | EdgeTable,
  keyColumns: readonly string[],
  predicates: readonly Expression[],
): AsyncGenerator<Element[]> {
  const getColumn = (name: string): PlanNode['schema'][number] => ({
    name,
    type: getStoredColumn(getTable(dataset, table), name).type,
  });
  const expressions = [
    ...keyColumns.map(getColumn).map(createColumnReference),
    ...predicates,
    ...properties.values(),
  ];
  const readColumns = new Set(expressions.flatMap((expression) => [...collectReferencedColumns(expression)]));
  const input: PlanNode = { kind: 'scan', table, schema: [...readColumns].map(getColumn) };
  const schema = expressions.map(({ type }, index) => ({ name: `c${index}`, type }));
  const offset = keyColumns.length + predicates.length;
  for await (const batch of source.execute(
    { kind: 'project', input, expressions, schema },
    { inputs: new Map() },
  )) {
    const elements = getBatchRows(batch).map((row) => ({
      keys: row.slice(0, keyColumns.length),
      tests: row.slice(keyColumns.length, offset),
      properties: Object.fromEntries(
        [...properties].map(([name, { type }], index) => [name, toNativeValue(row[offset + index], type)]),
      ),
    }));
    for (let start = 0; start < elements.length; start += ROWS_PER_TRANSACTION)
      yield elements.slice(start, start + ROWS_PER_TRANSACTION);
  }
}
