import { getColumnNames, isNested, type Schema } from '../../common/values.ts';
import { listCallColumns } from '../../plan/aggregate-calls.ts';
import { selectColumns } from '../../plan/build.ts';
import { collectReferencedColumns } from '../../plan/expression.ts';
import type { ExpandNode, JoinNode, PlanNode, UnnestNode, WindowNode } from '../../plan/nodes.ts';
import { getInputs, isSemiOrAntiJoin, listNodes } from '../../plan/walk.ts';

type ColumnNames = ReadonlySet<string>;

/** Drops every column that nothing reads. The root keeps its schema. */
export function pruneColumns(root: PlanNode): PlanNode {
  const pruned = new Map<PlanNode, PlanNode>();
  for (const [node, requiredColumns] of computeRequiredColumns([root])) {
    const inputs = getInputs(node).map((input) => pruned.get(input) as PlanNode);
    pruned.set(node, rebuildNode(node, inputs, requiredColumns));
  }
  return pruned.get(root) as PlanNode;
}

/** Maps each node, in topological order, to its columns on which the outputs of `roots` depend. */
export function computeRequiredColumns(roots: readonly PlanNode[]): Map<PlanNode, ColumnNames> {
  const requiredByNode = new Map(
    roots.flatMap((root) => listNodes(root)).map((node) => [node, new Set<string>()]),
  );
  const getRequiredColumns = (node: PlanNode): Set<string> => requiredByNode.get(node) as Set<string>;
  for (const root of roots) for (const { name } of root.schema) getRequiredColumns(root).add(name);

  for (const [node, requiredColumns] of [...requiredByNode].reverse()) {
    const inputColumns = getRequiredInputColumns(node, requiredColumns);
    getInputs(node).forEach((input, index) => {
      const names =
        node.kind === 'expand' && index === 1
          ? new Set(Object.values(getRetainedEdgeColumns(node, requiredColumns)))
          : inputColumns;
      const required = getRequiredColumns(input);
      for (const { name } of input.schema) if (names.has(name)) required.add(name);
    });
  }
  return requiredByNode;
}

function getRequiredInputColumns(node: PlanNode, requiredColumns: ColumnNames): ColumnNames {
  switch (node.kind) {
    case 'scan':
    case 'input':
    case 'values':
      return requiredColumns;
    case 'unnest':
      return collectReferencedColumns(node.list, new Set(requiredColumns));
    case 'undirected':
      return new Set([...requiredColumns, node.source, node.target]);
    case 'expand':
      return new Set([...requiredColumns, node.start, node.end ?? node.start]);
    case 'window':
      return getRequiredWindowColumns(node, requiredColumns);
    case 'filter':
      return collectReferencedColumns(node.predicate, new Set(requiredColumns));
    case 'project': {
      const inputColumns = new Set<string>();
      for (const index of getRetainedIndexes(node.schema, requiredColumns))
        collectReferencedColumns(node.expressions[index], inputColumns);
      return inputColumns;
    }
    case 'join': {
      if (isUnusedMarkJoin(node, requiredColumns)) return requiredColumns;
      const inputColumns = collectReferencedColumns(node.condition, new Set(requiredColumns));
      for (const { left, right } of node.keys) inputColumns.add(left).add(right);
      return inputColumns;
    }
    case 'aggregate':
      return new Set([
        ...node.groupBy,
        ...getRetainedCallIndexes(node, requiredColumns).flatMap((index) =>
          listCallColumns(node.calls[index]),
        ),
      ]);
    case 'union':
      return new Set(getRetainedColumns(node.schema, requiredColumns).map(({ name }) => name));
    case 'sort':
      return new Set(node.keys.map(({ column }) => column));
    case 'traversal':
      return new Set(node.startFrom ? [node.startFrom.column] : []);
  }
}

function rebuildNode(node: PlanNode, inputs: readonly PlanNode[], requiredColumns: ColumnNames): PlanNode {
  const [input] = inputs;
  switch (node.kind) {
    case 'input':
      return node;
    case 'scan':
      return { ...node, schema: getRetainedColumns(node.schema, requiredColumns) };
    case 'sort':
    case 'undirected':
      return { ...node, input, schema: input.schema };
    case 'values': {
      const indexes = getRetainedIndexes(node.schema, requiredColumns);
      const rows = node.rows.map((row) => indexes.map((index) => row[index]));
      return { ...node, rows, schema: indexes.map((index) => node.schema[index]) };
    }
    case 'unnest': {
      const [element, position] = getAddedColumns(node);
      const withIndex = node.withIndex && requiredColumns.has(position.name);
      return {
        ...node,
        input,
        withIndex,
        schema: [...input.schema, element, ...(withIndex ? [position] : [])],
      };
    }
    case 'window': {
      const calls = filterRequired(node, node.calls, requiredColumns);
      if (calls.length === 0) return input;
      const results = filterRequired(node, getAddedColumns(node), requiredColumns);
      return { ...node, input, calls, schema: [...input.schema, ...results] };
    }
    case 'expand':
      return {
        ...node,
        input,
        edges: inputs[1],
        edgeColumns: getRetainedEdgeColumns(node, requiredColumns),
        outputs: filterRequired(node, node.outputs, requiredColumns),
        schema: [...input.schema, ...filterRequired(node, getAddedColumns(node), requiredColumns)],
      };
    case 'filter': {
      const filter = { ...node, input, schema: input.schema };
      // A filter on a traversal can be the last operator before an exchange, so it drops the unused columns too.
      if (input.origin?.type !== 'TRAVERSAL') return filter;
      return selectColumns(
        filter,
        getRetainedColumns(input.schema, requiredColumns).map(({ name }) => name),
      );
    }
    case 'project': {
      const retainedIndexes = getRetainedIndexes(node.schema, requiredColumns);
      return {
        ...node,
        input,
        schema: retainedIndexes.map((index) => node.schema[index]),
        expressions: retainedIndexes.map((index) => node.expressions[index]),
      };
    }
    case 'join': {
      const [left, right] = inputs;
      if (isUnusedMarkJoin(node, requiredColumns)) return left;
      const addedColumns = node.joinType === 'mark' ? node.schema.slice(-1) : right.schema;
      return {
        ...node,
        left,
        right,
        schema: isSemiOrAntiJoin(node) ? left.schema : [...left.schema, ...addedColumns],
      };
    }
    case 'aggregate': {
      const retainedIndexes = getRetainedCallIndexes(node, requiredColumns);
      const keyCount = node.groupBy.length;
      const schema = [
        ...node.schema.slice(0, keyCount),
        ...retainedIndexes.map((index) => node.schema[keyCount + index]),
      ];
      return { ...node, input, schema, calls: retainedIndexes.map((index) => node.calls[index]) };
    }
    case 'union': {
      const schema = getRetainedColumns(node.schema, requiredColumns);
      const names = getColumnNames(schema);
      return {
        ...node,
        schema,
        inputs: inputs.map((unionInput) => selectColumns(unionInput, names, node.origin)),
      };
    }
    case 'traversal': {
      const fields = getRetainedColumns(node.schema.slice(0, node.fields.length), requiredColumns);
      const distanceAs =
        node.distanceAs !== undefined && requiredColumns.has(node.distanceAs) ? node.distanceAs : undefined;
      const schema = distanceAs === undefined ? fields : [...fields, ...node.schema.slice(-1)];
      const startFrom = node.startFrom && {
        ...node.startFrom,
        input: selectColumns(input, [node.startFrom.column]),
      };
      return { ...node, schema, fields: fields.map(({ name }) => name), distanceAs, startFrom };
    }
  }
}

function isUnusedMarkJoin({ joinType, schema }: JoinNode, requiredColumns: ColumnNames): boolean {
  return joinType === 'mark' && !requiredColumns.has(schema[schema.length - 1].name);
}

function getAddedColumns({ schema, input }: UnnestNode | WindowNode | ExpandNode): Schema {
  return schema.slice(input.schema.length);
}

/** `items` has one entry for each column that `node` adds to its input. */
function filterRequired<Item>(
  node: WindowNode | ExpandNode,
  items: readonly Item[],
  requiredColumns: ColumnNames,
): Item[] {
  return items.filter((_, index) => requiredColumns.has(node.schema[node.input.schema.length + index].name));
}

function getRequiredWindowColumns(node: WindowNode, requiredColumns: ColumnNames): ColumnNames {
  const calls = filterRequired(node, node.calls, requiredColumns);
  if (calls.length === 0) return requiredColumns;
  const breaksTies = calls.some((call) =>
    'frame' in call ? call.frame.unit === 'rows' : call.func === 'row_number',
  );
  if (breaksTies) return new Set(getColumnNames(node.input.schema));
  return new Set([
    ...requiredColumns,
    ...node.partitionBy,
    ...node.orderBy.map(({ column }) => column),
    ...calls.flatMap((call) => ('frame' in call ? (call.column ?? []) : [])),
  ]);
}

/** Outside `trail` mode, edge ids affect only the `edges` output. */
function getRetainedEdgeColumns(node: ExpandNode, requiredColumns: ColumnNames): ExpandNode['edgeColumns'] {
  const { id: _id, ...withoutId } = node.edgeColumns;
  const needsId =
    node.mode === 'trail' || filterRequired(node, node.outputs, requiredColumns).includes('edges');
  return needsId ? node.edgeColumns : withoutId;
}

/** A schema is never empty: if no column is required, as under COUNT(*), one cheap column is retained. */
function getRetainedIndexes(schema: Schema, requiredColumns: ColumnNames): number[] {
  const retainedIndexes: number[] = [];
  for (let index = 0; index < schema.length; index++)
    if (requiredColumns.has(schema[index].name)) retainedIndexes.push(index);
  if (retainedIndexes.length > 0 || schema.length === 0) return retainedIndexes;
  return [
    Math.max(
      0,
      schema.findIndex(({ type }) => type.kind !== 'string' && !isNested(type)),
    ),
  ];
}

function getRetainedColumns(schema: Schema, requiredColumns: ColumnNames): Schema {
  return getRetainedIndexes(schema, requiredColumns).map((index) => schema[index]);
}

function getRetainedCallIndexes(
  { schema, groupBy }: PlanNode & { kind: 'aggregate' },
  requiredColumns: ColumnNames,
): number[] {
  const results = schema.slice(groupBy.length);
  if (groupBy.length > 0 && !results.some(({ name }) => requiredColumns.has(name))) return [];
  return getRetainedIndexes(results, requiredColumns);
}
