import { createUnknownNameError } from '../../common/errors.ts';
import { BOOLEAN, type Column, formatTypeName, INTEGER, isSameType } from '../../common/values.ts';
import { type GraphSchema, getVisibleSchema, type TableSchema } from '../../plan/dataset-schema.ts';
import { createColumnReference, createLiteral } from '../../plan/expression.ts';
import { checkLimit } from '../../plan/limits.ts';
import type { PlanNode, TraversalNode } from '../../plan/nodes.ts';
import { checkDistinctNames, findColumn } from '../binder/columns.ts';
import { createTypeMismatchError, describeExpression } from '../binder/widen.ts';
import { bindPredicate } from './predicate.ts';
import { applyFields } from './project.ts';
import type { OperationOf } from './schema.ts';
import type { Scope } from './scope.ts';

type TraversalSpec = OperationOf<'TRAVERSAL'>['traversal'];

export function bindTraversal(
  { source, traversal, fields }: OperationOf<'TRAVERSAL'>,
  scope: Scope,
): PlanNode {
  const {
    start_vertex_filter: filter,
    start_from: from,
    min_hops: minHops = 0,
    max_hops: maxHops,
  } = traversal;
  const { dataset, origin } = scope;
  const graph = scope.withLocation(['source'], () => {
    const graphSchema = dataset.graphs.get(source);
    if (!graphSchema)
      throw dataset.absent.get(source) ?? createUnknownNameError('graph', source, dataset.graphs.keys());
    return graphSchema;
  });
  if (filter === undefined && !from) {
    throw scope.createInvalidError(['traversal'], 'the traversal needs start_vertex_filter or start_from');
  }
  scope.withLocation(['traversal', 'max_hops'], () => checkLimit('hops', maxHops));
  const vertexSchema = getVisibleSchema(dataset.tables.get(graph.vertexTable) as TableSchema);
  const returnedFields = traversal.return_fields?.length ? traversal.return_fields : [graph.key];
  const schema = returnedFields.map((name, index) =>
    scope.resolveColumn(vertexSchema, name, ['traversal', 'return_fields', index]),
  );
  if (traversal.distance_as !== undefined) schema.push({ name: traversal.distance_as, type: INTEGER });
  scope.withLocation(['traversal', 'return_fields'], () => checkDistinctNames(schema));
  const node: TraversalNode = {
    kind: 'traversal',
    graph: source,
    labels: resolveLabels(traversal, graph, scope),
    direction: traversal.direction,
    minHops: Math.min(minHops, maxHops),
    maxHops,
    startFilter:
      filter === undefined
        ? undefined
        : bindPredicate(filter, vertexSchema, scope, ['traversal', 'start_vertex_filter']),
    startFrom: from && bindStartFrom(from, findColumn(vertexSchema, graph.key), scope),
    fields: returnedFields,
    distanceAs: traversal.distance_as,
    schema,
    origin,
  };
  if (minHops <= maxHops) return applyFields(node, fields, scope);
  return applyFields(
    { kind: 'filter', input: node, predicate: createLiteral(false, BOOLEAN), schema, origin },
    fields,
    scope,
  );
}

function resolveLabels({ edge_label }: TraversalSpec, graph: GraphSchema, scope: Scope): string[] {
  if (edge_label === '*' && !graph.labels.includes('*') && graph.labels.length > 0)
    return graph.labels.toSorted();
  const labels = typeof edge_label === 'string' ? [edge_label] : edge_label;
  labels.forEach((label, index) => {
    scope.withLocation(['traversal', 'edge_label', index], () => {
      if (!graph.labels.includes(label)) throw createUnknownNameError('label', label, graph.labels);
    });
  });
  return labels.length === 1 ? labels : [...new Set(labels)].sort();
}

function bindStartFrom(
  { source, column }: NonNullable<TraversalSpec['start_from']>,
  key: Column,
  scope: Scope,
): TraversalNode['startFrom'] {
  const input = scope.resolveSource(source, ['traversal', 'start_from', 'source']);
  scope.withLocation(['traversal', 'start_from', 'column'], () => {
    const startColumn = createColumnReference(findColumn(input.schema, column));
    if (isSameType(startColumn.type, key.type)) return;
    throw createTypeMismatchError(
      `${describeExpression(startColumn)} cannot hold vertex keys, which have the type ${formatTypeName(key.type)}`,
    );
  });
  return { input, column };
}
