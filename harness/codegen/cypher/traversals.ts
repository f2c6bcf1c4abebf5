import { getGraph, getStoredColumn, getTable } from '../../catalog/dataset.ts';
import { INTEGER, type Value } from '../../common/values.ts';
import { estimateSearch } from '../../optimizer/cardinality/rows.ts';
import { matchValueList } from '../../optimizer/cardinality/selectivity.ts';
import { collectReferencedColumns } from '../../plan/expression.ts';
import type { PlanNode, TraversalNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { Context, Relation, Steps } from './context.ts';
import type { ReachedVertices, Search } from './dialect.ts';
import {
  createCountField,
  createPropertyField,
  getColumnShape,
  getDistinctValues,
  getField,
} from './field.ts';
import { PatternBuilder } from './patterns.ts';
import { Pipeline } from './pipeline.ts';
import { createOperation } from './syntax.ts';

export function* compileTraversal(context: Context, node: TraversalNode): Steps<Relation> {
  let search = createSearch(context, node);
  const valueList = node.startFilter && matchValueList(node.startFilter);
  if (node.startFrom) search = withKeys(search, yield* fetchInputKeys(context, node, search));
  else if (valueList?.column === search.graph.key)
    search = withKeys(search, getDistinctValues(valueList.values));
  let form = context.dialect.chooseSearchForm(search);
  if (!search.keys && (form?.needsKeys ?? true)) {
    const pipeline = new Pipeline();
    search = withKeys(
      search,
      yield* fetchKeys(context, search, pipeline, matchStarts(context, node, search, pipeline)),
    );
    form = context.dialect.chooseSearchForm(search);
  }
  const pipeline = new Pipeline();
  const { vertex, distance } =
    form && search.keys?.length !== 0
      ? form.write(pipeline, () => matchStarts(context, node, search, pipeline))
      : yield* searchHopByHop(context, search, pipeline);
  if (!pipeline.joinedByValue.has(vertex)) pipeline.reachedFrom.set(vertex, vertex);
  const fields = new Map(
    node.fields.map((name) => [name, createPropertyField(vertex, search.vertices, name)]),
  );
  if (distance !== undefined) {
    if (node.minHops > 0) pipeline.addPostFilter(createOperation('>=', distance, node.minHops));
    const field = { ...createCountField(distance, node.maxHops), constant: distance.kind === 'constant' };
    if (node.distanceAs !== undefined) fields.set(node.distanceAs, field);
  }
  return { pipeline, fields };
}

function createSearch({ dataset }: Context, node: TraversalNode): Search {
  const graph = getGraph(dataset, node.graph);
  const vertices = getTable(dataset, graph.vertexTable);
  const labelIndexes = node.labels.map((label) => graph.labels.indexOf(label));
  const symmetric = labelIndexes.every((index) => graph.labelStatistics[index].symmetric);
  const { starts, frontiers } = estimateSearch(node, dataset);
  return {
    graph,
    vertices,
    labelIndexes,
    direction: symmetric ? 'OUT' : node.direction,
    minHops: node.minHops,
    maxHops: Math.min(node.maxHops, vertices.rowCount),
    needsDistance: node.minHops > 0 || node.distanceAs !== undefined,
    starts,
    frontiers,
  };
}

function withKeys(search: Search, keys: readonly Value[]): Search {
  const factor = keys.length / Math.max(search.starts, 1e-9);
  const frontiers = search.frontiers.map((size) => Math.min(size * factor, search.vertices.rowCount));
  return { ...search, keys, starts: keys.length, frontiers };
}

/** The keys that `startFrom` gives and the start filter keeps. */
function* fetchInputKeys(context: Context, node: TraversalNode, search: Search): Steps<Value[]> {
  const { input, column } = node.startFrom as NonNullable<TraversalNode['startFrom']>;
  const distinct: PlanNode = {
    kind: 'aggregate',
    input,
    schema: [getColumn(input, column)],
    groupBy: [column],
    calls: [],
  };
  const source = context.isMaterialized(input) || context.getRowCount(input) < 100 ? input : distinct;
  const { vectors } = yield* context.evaluate(source);
  // A sum can exceed 64 bits, and then matches no vertex key.
  const keys = getDistinctValues(vectors[source.schema.findIndex(({ name }) => name === column)]).filter(
    (key) => typeof key !== 'bigint' || BigInt.asIntN(64, key) === key,
  );
  if (!node.startFilter || keys.length === 0) return keys;
  const pipeline = new Pipeline();
  const vertex = matchKeys(context, search, pipeline, keys);
  filterStarts(context, node, search, pipeline, vertex);
  return yield* fetchKeys(context, search, pipeline, vertex);
}

function matchStarts(context: Context, node: TraversalNode, search: Search, pipeline: Pipeline): string {
  if (search.keys) return matchKeys(context, search, pipeline, search.keys);
  const vertex = pipeline.matchNode(search.vertices.storedName);
  filterStarts(context, node, search, pipeline, vertex);
  return vertex;
}

function filterStarts(
  context: Context,
  { startFilter }: TraversalNode,
  search: Search,
  pipeline: Pipeline,
  vertex: string,
): void {
  const filterColumns = [...collectReferencedColumns(startFilter)];
  const fields = new Map(
    filterColumns.map((name) => [name, createPropertyField(vertex, search.vertices, name)]),
  );
  new PatternBuilder(context, pipeline).addFilter(startFilter, fields);
}

function matchKeys(context: Context, search: Search, pipeline: Pipeline, keys: readonly Value[]): string {
  const { graph, vertices } = search;
  const { storage } = getColumnShape(vertices, graph.key);
  if (!context.dialect.listsKeys(keys.length, storage, vertices.rowCount))
    return bindVertices(context, search, pipeline, keys).vertex;
  const vertex = pipeline.matchNode(vertices.storedName);
  pipeline.addPredicate(
    context.expressions.compileInList(createPropertyField(vertex, vertices, graph.key), keys),
  );
  return vertex;
}

function bindVertices(
  context: Context,
  { graph, vertices }: Search,
  pipeline: Pipeline,
  keys: readonly Value[],
  distances?: readonly number[],
): ReachedVertices {
  const schema = [{ name: 'key', type: getStoredColumn(vertices, graph.key).type }];
  if (distances) schema.push({ name: 'distance', type: INTEGER });
  const vectors = distances ? [keys, distances] : [keys];
  const fields = pipeline.bindBatch(context.dialect, schema, { schema, rowCount: keys.length, vectors });
  const vertex = pipeline.matchNode(vertices.storedName);
  pipeline.addPredicate(
    context.expressions.compileComparison(
      createPropertyField(vertex, vertices, graph.key),
      '=',
      getField(fields, 'key'),
    ),
  );
  pipeline.joinedByValue.add(vertex);
  return { vertex, distance: fields.get('distance')?.syntax };
}

function* fetchKeys(
  context: Context,
  { graph, vertices }: Search,
  pipeline: Pipeline,
  vertex: string,
): Steps<Value[]> {
  const key = createPropertyField(vertex, vertices, graph.key);
  const schema = [{ name: 'key', type: key.type }];
  const { vectors } = yield* context.fetch(
    { pipeline, fields: new Map([['key', key]]) },
    { kind: 'traversal', schema },
  );
  return Array.from(vectors[0]);
}

/** Breadth-first search with one statement per hop. It stops early when the frontier is empty. */
function* searchHopByHop(context: Context, search: Search, result: Pipeline): Steps<ReachedVertices> {
  let frontier = search.keys ?? [];
  const distances = new Map(frontier.map((key) => [key, 0]));
  for (let hop = 1; hop <= search.maxHops && frontier.length > 0; hop++) {
    const pipeline = new Pipeline();
    const from = matchKeys(context, search, pipeline, frontier);
    const to = pipeline.matchNode(search.vertices.storedName);
    context.dialect.matchSearchHop(search, pipeline, from, to);
    pipeline.addWithClause([to], [], true);
    frontier = (yield* fetchKeys(context, search, pipeline, to)).filter((key) => !distances.has(key));
    for (const key of frontier) distances.set(key, hop);
  }
  const distanceValues = search.needsDistance ? [...distances.values()] : undefined;
  return bindVertices(context, search, result, [...distances.keys()], distanceValues);
}
