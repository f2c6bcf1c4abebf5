import type { Schema } from '../../../common/values.ts';
import { createFilter } from '../../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  type Expression,
} from '../../../plan/expression.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import { appendColumns, createJoin, createProjection } from '../../binder/relations.ts';
import { createComparison, encodeKey, mergeElementTypes } from '../elements.ts';
import { createLabelTest, type Edges, listEdgeColumns, toPredicate, type Vertices } from '../graph-view.ts';
import { readRow, type TableScan } from '../relation.ts';
import type { Scope } from '../scope.ts';
import type { LabelExpression } from '../syntax.ts';
import { getEncoding, type NodeType, type RelationshipType, type Typed } from '../types.ts';
import { getNameHint, type Orientation, type QueryNode } from './query-graph.ts';

/** The edges that match a relationship pattern, with the nodes at the pattern's two ends. */
export interface EdgeScan {
  readonly plan: PlanNode;
  readonly value: Typed<RelationshipType>;
  readonly left: Expression;
  readonly right: Expression;
}

interface EdgeScanOptions {
  readonly hint: string;
  readonly leftType: NodeType;
  readonly rightType: NodeType;
  /** Whether to drop edges with an endpoint that is no vertex. A join with the nodes does that too. */
  readonly checksEndpoints?: boolean;
}

export function getNodeType({ tables }: QueryNode): NodeType {
  return { kind: 'node', tables };
}

export function getRelationshipType(orientations: readonly Orientation[]): RelationshipType {
  return mergeElementTypes<RelationshipType>([
    { kind: 'relationship', tables: orientations.map(({ edges }) => edges) },
  ]);
}

/** The vertices that have the labels of `node`. The caller joins the plan to the relation of `scope`. */
export function scanNodes(
  node: QueryNode,
  labels: LabelExpression,
  scope: Scope,
  columns: readonly string[],
): { plan: PlanNode; value: Typed<NodeType> } {
  const { relation } = scope;
  const type = getNodeType(node);
  const hint = getNameHint(node);
  const scans = node.tables.map((table): TableScan => {
    const test = createLabelTest(table, labels);
    const predicates = test === true ? [] : [toPredicate(test)];
    const scan = relation.createScan(table, hint, collectReferencedColumns(predicates[0], new Set(columns)));
    return {
      ...scan,
      plan: createFilter(
        scan.plan,
        predicates.map((predicate) => readRow(predicate, scan.row)),
      ),
    };
  });
  if (scans.length === 1) {
    relation.addRow(node.tables[0], scans[0]);
    return { plan: scans[0].plan, value: { expression: scans[0].key, type } };
  }
  const column = scope.statement.names.createColumn(hint, getEncoding(type));
  const inputs = scans.map(({ plan, key }, index) =>
    createProjection(plan, [[column.name, encodeKey(key, node.tables[index], type)]]),
  );
  return { plan: createUnion(inputs, [column]), value: { expression: createColumnReference(column), type } };
}

/** The caller joins the plan to the relation of `scope`. */
export function scanEdges(
  orientations: readonly Orientation[],
  scope: Scope,
  options: EdgeScanOptions,
): EdgeScan {
  const { hint, leftType, rightType } = options;
  const type = getRelationshipType(orientations);
  // Both orientations within one vertex table are one undirected scan, which has a loop once.
  const isUndirected = ({ edges, left, right }: Orientation): boolean =>
    left === right && orientations.filter((other) => other.edges === edges).length === 2;
  const branches = orientations
    .filter((orientation) => !isUndirected(orientation) || orientation.leftEndpoint === 'source')
    .map((orientation) => {
      const scan = scanEdgeTable(orientation, isUndirected(orientation), scope, options);
      const { plan, key } = scan;
      if (orientations.length === (isUndirected(orientation) ? 2 : 1))
        scope.relation.addRow(orientation.edges, scan);
      const left = encodeKey(scan.left, orientation.left, leftType);
      const right = encodeKey(scan.right, orientation.right, rightType);
      return { plan, value: { expression: encodeKey(key, orientation.edges, type), type }, left, right };
    });
  if (branches.length === 1) return branches[0];
  const schema = [type, leftType, rightType].map((elementType, index) =>
    scope.statement.names.createColumn(`${hint}${['', '.left', '.right'][index]}`, getEncoding(elementType)),
  );
  const inputs = branches.map(({ plan, value, left, right }) =>
    createProjection(
      plan,
      [value.expression, left, right].map((expression, index) => [schema[index].name, expression]),
    ),
  );
  const [expression, left, right] = schema.map(createColumnReference);
  return { plan: createUnion(inputs, schema), value: { expression, type }, left, right };
}

function scanEdgeTable(
  orientation: Orientation,
  isUndirected: boolean,
  scope: Scope,
  { hint, checksEndpoints }: EdgeScanOptions,
): TableScan & { left: Expression; right: Expression } {
  const { edges, leftEndpoint, rightEndpoint } = orientation;
  const { graph, names } = scope.statement;
  const scan = scope.relation.createScan(edges, hint, listEdgeColumns(edges));
  let plan = createFilter(scan.plan, listEdgePredicates(edges, scan));
  const [left, right] = [leftEndpoint, rightEndpoint].map((endpoint) => {
    const key = scan.row.get(edges[endpoint].column) as Expression;
    if (checksEndpoints && !graph.isStoredAt(edges, endpoint))
      plan = joinVertices(plan, key, graph.getEndpointTable(edges, endpoint), scope);
    return key;
  });
  if (!isUndirected) return { ...scan, plan, left, right };
  // The row keeps its own endpoint columns, which a key or a property may read.
  const [source, target] = ['left', 'right'].map((side) => names.createColumn(`${hint}.${side}`, left.type));
  const input = appendColumns(plan, [
    [source.name, left],
    [target.name, right],
  ]);
  return {
    ...scan,
    plan: { kind: 'undirected', input, source: source.name, target: target.name, schema: input.schema },
    left: createColumnReference(source),
    right: createColumnReference(target),
  };
}

export function listEdgePredicates({ predicate }: Edges, { row }: Pick<TableScan, 'row'>): Expression[] {
  return predicate ? [readRow(predicate, row)] : [];
}

function joinVertices(
  left: PlanNode,
  key: Expression,
  vertices: Vertices,
  { statement: { graph, names } }: Scope,
): PlanNode {
  const keyColumn = graph.getColumn(vertices.table, vertices.key);
  const right = createProjection({ kind: 'scan', table: vertices.table, schema: [keyColumn] }, [
    [names.allocate(vertices.table), createColumnReference(keyColumn)],
  ]);
  const condition = createComparison('=', key, createColumnReference(right.schema[0]));
  return createJoin({ joinType: 'inner', left, right, condition }, names);
}

function createUnion(inputs: readonly PlanNode[], schema: Schema): PlanNode {
  return inputs.length === 0 ? { kind: 'values', rows: [], schema } : { kind: 'union', inputs, schema };
}
