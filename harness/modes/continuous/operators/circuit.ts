import { getColumnNames } from '../../../common/values.ts';
import type { Engine } from '../../../engines/engine.ts';
import type { GraphDescriptor } from '../../../ingest/descriptor.ts';
import { getPassThroughColumn, hasColumn } from '../../../plan/build.ts';
import { createColumnReference } from '../../../plan/expression.ts';
import {
  type AggregateNode,
  type ExpandNode,
  type PlanNode,
  ROW_ID,
  type TraversalNode,
} from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import { buildJoinGraph, type Field, type JoinEdge } from '../join/join-graph.ts';
import { type JoinOptions, MultiJoin } from '../join/multi-join.ts';
import { Dictionary } from '../store/dictionary.ts';
import { createWatchError } from '../watch-error.ts';
import { IncrementalAggregate } from './aggregate.ts';
import {
  type BufferingOperator,
  type ChangeStream,
  createFilterStream,
  createProjectionStream,
  createRenameStream,
  createUnionStream,
  createUnnestStream,
  getColumnIndexes,
} from './change-stream.ts';
import { ConstantRows } from './constant-rows.ts';
import { subscribeToEdges } from './edges.ts';
import { EngineMerge } from './engine-merge.ts';
import { BFS_COLUMNS, IncrementalBfs, ROLES, UNREACHABLE } from './incremental-bfs.ts';
import { LiveTable, type TableShape } from './live-table.ts';
import { OuterJoin } from './outer-join.ts';
import { RowNumbering } from './row-numbering.ts';

/** The tables and graphs that plans may read. */
export interface CircuitCatalog {
  readonly tables: ReadonlyMap<string, TableShape>;
  readonly graphs: ReadonlyMap<string, GraphDescriptor>;
  /** The plan of each derived table. A table without a plan cannot be maintained. */
  readonly derived: ReadonlyMap<string, PlanNode | undefined>;
}

export interface CircuitOptions extends JoinOptions {
  /** A SQL engine that aggregates each batch. */
  readonly engine?: Engine;
}

/** The operators of some plans over one set of tables. */
export class Circuit {
  readonly dictionary = new Dictionary();
  /** Only the tables that some operator reads. */
  readonly tables = new Map<string, LiveTable>();
  /** In topological order. */
  readonly bufferingOperators: BufferingOperator[] = [];
  /** True while the initial rows load. They are aggregated in process even if `options.engine` is set. */
  isLoading = true;
  readonly catalog: CircuitCatalog;
  readonly #options: CircuitOptions;
  readonly #streams = new Map<PlanNode, ChangeStream>();
  readonly #numberedTables = new Map<string, ChangeStream>();

  constructor(catalog: CircuitCatalog, options: CircuitOptions) {
    this.catalog = catalog;
    this.#options = options;
  }

  getTable(name: string): LiveTable {
    const shape = this.catalog.tables.get(name) as TableShape;
    const table = this.tables.get(name) ?? new LiveTable(this.dictionary, shape);
    this.tables.set(name, table);
    return table;
  }

  /** The largest table comes last. Joins then search from it, and need no index on it until another one changes. */
  getTablesInLoadOrder(getSize: (name: string) => number): [string, LiveTable][] {
    return [...this.tables].sort(([left], [right]) => getSize(left) - getSize(right));
  }

  /** `node` is part of a plan from `createWatchPlan`. Throws an UnsupportedError that names what cannot be maintained. */
  getStream(node: PlanNode): ChangeStream {
    const stream = this.#streams.get(node) ?? this.#buildStream(node);
    this.#streams.set(node, stream);
    return stream;
  }

  #buildStream(node: PlanNode): ChangeStream {
    switch (node.kind) {
      case 'scan':
        return hasColumn(node, ROW_ID) ? this.#buildNumberedScan(node.table) : this.#buildScan(node.table);
      case 'filter':
        return createFilterStream(this.getStream(node.input), node.predicate);
      case 'project':
        return node.expressions.every(({ kind }) => kind === 'column')
          ? createRenameStream(
              this.getStream(node.input),
              (name) => getPassThroughColumn(node, name) as string,
            )
          : createProjectionStream(this.getStream(node.input), getColumnNames(node.schema), node.expressions);
      case 'union': {
        const [names, columns] = [getColumnNames(node.schema), node.schema.map(createColumnReference)];
        return createUnionStream(
          node.inputs.map((input) => createProjectionStream(this.getStream(input), names, columns)),
        );
      }
      case 'join': {
        if (node.joinType !== 'inner') {
          return new OuterJoin(this.dictionary, node, this.getStream(node.left), this.getStream(node.right));
        }
        const { graph, outputs } = buildJoinGraph(node);
        const inputs = graph.inputs.map((input) => this.getStream(input));
        const join = new MultiJoin(this.dictionary, { ...graph, inputs }, this.#options);
        return createRenameStream(join, (name) => outputs.get(name) as string);
      }
      case 'aggregate':
        return this.#buildAggregate(node);
      case 'traversal':
        return this.#buildTraversal(node);
      case 'expand':
        return this.#buildSearch(node);
      case 'unnest':
        return createUnnestStream(this.getStream(node.input), node);
      case 'values': {
        const rows = new ConstantRows(node);
        this.bufferingOperators.push(rows);
        return rows;
      }
      case 'sort':
        throw node.origin
          ? createWatchError('SORT', 'Watch its source, and sort a snapshot.', node.origin)
          : createWatchError('ORDER BY or LIMIT', 'Remove the clause, and sort a snapshot.');
      case 'input':
        throw createWatchError('a federated source', undefined, node.origin);
      case 'window':
      case 'undirected':
        throw createWatchError(`a ${node.kind} node`);
    }
  }

  #buildScan(table: string): ChangeStream {
    if (!this.catalog.derived.has(table)) return this.getTable(table);
    const plan = this.catalog.derived.get(table);
    if (plan) return this.getStream(plan);
    throw createWatchError(
      `the table "${table}", which is derived by SQL`,
      'Write that step as part of the query.',
    );
  }

  /** All scans of `table` share one numbering. */
  #buildNumberedScan(table: string): ChangeStream {
    const { schema } = this.catalog.derived.get(table) ?? (this.catalog.tables.get(table) as TableShape);
    const stream =
      this.#numberedTables.get(table) ??
      new RowNumbering(this.dictionary, this.#buildScan(table), getColumnNames(schema));
    this.#numberedTables.set(table, stream);
    return stream;
  }

  /** A search for the shortest paths from a start that all input rows have in common. */
  #buildSearch(node: ExpandNode): ChangeStream {
    const [input, edges] = [this.getStream(node.input), this.getStream(node.edges)];
    const [vertex, distance] = BFS_COLUMNS;
    const { minHops, maxHops = UNREACHABLE - 2, outputs } = node;
    const startFrom = { input: node.input, column: node.start };
    const bfs = new IncrementalBfs(this.dictionary, {
      startFrom,
      minHops,
      maxHops,
      distanceAs: outputs.includes('length') ? distance : undefined,
    });
    const start = input.getColumnIndex(node.start);
    input.subscribe((row, weight) => {
      for (const role of [ROLES.vertex, ROLES.listed]) bfs.updateRoleCount(role, row[start], weight);
    });
    const [source, target] = getColumnIndexes(edges, [node.edgeColumns.source, node.edgeColumns.target]);
    edges.subscribe((row, weight) => {
      if (row[source] === null || row[target] === null) return;
      bfs.updateRoleCount(ROLES.vertex, row[target], weight);
      bfs.updateEdge(row[source], row[target], weight);
    });
    this.bufferingOperators.push(bfs);
    const fields = new Map<string, Field>(
      node.schema.map(({ name }, index) => {
        const output = outputs[index - node.input.schema.length];
        return [
          name,
          output ? { alias: 1, column: output === 'end' ? vertex : distance } : { alias: 0, column: name },
        ];
      }),
    );
    const columns: JoinEdge['columns'] = node.end === undefined ? [[], []] : [[node.end], [vertex]];
    return new MultiJoin(
      this.dictionary,
      { inputs: [input, bfs], edges: [{ aliases: [0, 1], columns }], fields, conditions: [] },
      {},
    );
  }

  #buildAggregate(node: AggregateNode): ChangeStream {
    const input = this.getStream(node.input);
    const aggregate = new IncrementalAggregate(this.dictionary, node, input);
    const { engine } = this.#options;
    const merge = engine && new EngineMerge(engine, aggregate, node, input);
    input.subscribe((row, weight) => {
      if (merge && !this.isLoading) merge.add(row, weight);
      else aggregate.add(row, weight);
    });
    this.bufferingOperators.push(merge ?? aggregate);
    return aggregate;
  }

  #buildTraversal(node: TraversalNode): ChangeStream {
    const { vertices, edges } = this.catalog.graphs.get(node.graph) as GraphDescriptor;
    const getTableShape = (table: string): TableShape => this.catalog.tables.get(table) as TableShape;
    const rows = this.#buildScan(vertices.table);
    const bfs = new IncrementalBfs(this.dictionary, node);
    const subscribeRole = (role: number, stream: ChangeStream, column: string): void => {
      const position = stream.getColumnIndex(column);
      stream.subscribe((row, weight) => bfs.updateRoleCount(role, row[position], weight));
    };
    subscribeRole(ROLES.vertex, rows, vertices.key);
    if (node.startFilter)
      subscribeRole(ROLES.filtered, createFilterStream(rows, node.startFilter), vertices.key);
    if (node.startFrom)
      subscribeRole(ROLES.listed, this.getStream(node.startFrom.input), node.startFrom.column);
    const keyType = getColumn(getTableShape(vertices.table), vertices.key).type;
    for (const descriptor of edges) {
      if (descriptor.label !== undefined && !node.labels.includes(descriptor.label)) continue;
      const table = {
        descriptor,
        schema: getTableShape(descriptor.table).schema,
        rows: this.#buildScan(descriptor.table),
      };
      subscribeToEdges(table, node, keyType, bfs);
    }
    this.bufferingOperators.push(bfs);

    const [vertex, distance] = BFS_COLUMNS;
    if (node.fields.every((name) => name === vertices.key)) {
      return createRenameStream(bfs, (name) => (name === node.distanceAs ? distance : vertex));
    }
    const fields = new Map<string, Field>(node.fields.map((column) => [column, { alias: 1, column }]));
    if (node.distanceAs !== undefined) fields.set(node.distanceAs, { alias: 0, column: distance });
    const keyEdge = { aliases: [0, 1] as const, columns: [[vertex], [vertices.key]] as [string[], string[]] };
    return new MultiJoin(
      this.dictionary,
      { inputs: [bfs, rows], edges: [keyEdge], fields, conditions: [] },
      {},
    );
  }
}
