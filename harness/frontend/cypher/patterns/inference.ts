import { createLabelTest, type RowTest, type Vertices } from '../graph-view.ts';
import type { LabelExpression } from '../syntax.ts';
import {
  type Orientation,
  type QueryEdge,
  type QueryGraph,
  type QueryNode,
  SIDES,
  type Side,
} from './query-graph.ts';

/** Removes the candidate tables of nodes and edges that no match can use, until the pattern is arc consistent. */
export function inferTables({ edges }: QueryGraph): void {
  for (const edge of edges.filter(({ hops }) => !hops))
    edge.orientations = edge.orientations.filter((step) =>
      SIDES.every((side) => testEndpoint(edge, step, side) !== false),
    );
  const countCandidates = (): number =>
    edges.reduce(
      (count, { left, right, orientations }) =>
        count + left.tables.length + right.tables.length + orientations.length,
      0,
    );
  for (let previousCount = -1; previousCount !== countCandidates(); ) {
    previousCount = countCandidates();
    for (const edge of edges) if (!edge.path.over) narrowEdge(edge);
  }
}

/** The labels of `node` that remain to be tested, which are none if one of its edges implies them. */
export function getUnprovenLabels(node: QueryNode, { edges }: QueryGraph): LabelExpression {
  const isImplied = edges.some(
    (edge) =>
      !edge.hops &&
      SIDES.some(
        (side) =>
          edge[side] === node && edge.orientations.every((step) => testEndpoint(edge, step, side) === true),
      ),
  );
  return { kind: 'allLabels', operands: isImplied ? [] : node.labels };
}

function testEndpoint(edge: QueryEdge, step: Orientation, side: Side): RowTest {
  return createLabelTest(
    step[side],
    { kind: 'allLabels', operands: edge[side].labels },
    step.edges[step[`${side}Endpoint`]],
  );
}

function narrowEdge(edge: QueryEdge): void {
  const { left, right, hops } = edge;
  const reachable = hops
    ? findReachable(left.tables, edge.orientations, 'left', 'right')
    : new Set(left.tables);
  const reaching = hops
    ? findReachable(right.tables, edge.orientations, 'right', 'left')
    : new Set(right.tables);
  edge.orientations = edge.orientations.filter(
    (step) => reachable.has(step.left) && reaching.has(step.right),
  );
  const emptyPathTables = hops?.min === 0 ? left.tables.filter((table) => right.tables.includes(table)) : [];
  for (const side of SIDES) {
    edge[side].tables = edge[side].tables.filter(
      (table) => emptyPathTables.includes(table) || edge.orientations.some((step) => step[side] === table),
    );
  }
}

function findReachable(
  starts: readonly Vertices[],
  steps: readonly Orientation[],
  from: Side,
  to: Side,
): Set<Vertices> {
  const tables = new Set(starts);
  for (const table of tables) for (const step of steps) if (step[from] === table) tables.add(step[to]);
  return tables;
}
