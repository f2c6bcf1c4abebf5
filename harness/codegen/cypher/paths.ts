import { type Batch, getColumnVector } from '../../common/batch.ts';
import { groupBy } from '../../common/group-by.ts';
import { CELL_BYTES } from '../../common/memory-budget.ts';
import { compareValues, type Scalar, type Value } from '../../common/values.ts';
import { toMapKey } from '../../execution/value-key.ts';
import { selectColumns } from '../../plan/build.ts';
import type { ExpandNode, PathOutput, PlanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { Context, Steps } from './context.ts';
import { isPattern } from './pattern-plans.ts';

const PATH_BYTES = 64;
/** The search checks for cancellation after extending this many paths. */
const CANCELLATION_INTERVAL = 2048;
/** No query's column name holds a NUL. */
const FRONTIER_COLUMN = '\0frontier';

interface Edge {
  readonly end: Value;
  readonly id: Value;
}

interface Path extends Edge {
  readonly search: Search;
  readonly length: number;
  readonly prefix?: Path;
}

/** The state of one distinct start. */
interface Search {
  readonly rows: readonly number[];
  /** `rows` by their required end, if they have one. */
  readonly rowsByEnd?: Map<Scalar, number[]>;
  /** Absent for trails. */
  readonly distances?: Map<Scalar, number>;
  /** The search for shortest paths stops at 0. */
  unreachedEndCount: number;
}

/** Extends all paths breadth first. The engine reads the edges of each frontier, and the harness keeps the paths. */
export function* runExpandHopByHop(context: Context, node: ExpandNode): Steps<Batch> {
  const { mode, minHops, maxHops = Number.POSITIVE_INFINITY, schema } = node;
  const input = yield* context.evaluate(node.input);
  const adjacency = new Map<Scalar, Edge[]>();
  const vectors = schema.map((): Value[] => []);
  let paths = createStartPaths(node, input);
  for (let length = 0; paths.length > 0; length++) {
    for (const path of length >= minHops ? paths : []) {
      const rows = path.search.rowsByEnd
        ? (path.search.rowsByEnd.get(toMapKey(path.end)) ?? [])
        : path.search.rows;
      context.memoryBudget?.reserve(
        'the result of expand',
        rows.length * (schema.length + length) * CELL_BYTES,
      );
      for (const row of rows) {
        let index = 0;
        for (const vector of input.vectors) vectors[index++].push(vector[row]);
        for (const output of node.outputs) vectors[index++].push(getOutput(path, output));
      }
    }
    if (length === maxHops) break;
    const prefixes = mode === 'trail' ? paths : paths.filter(({ search }) => search.unreachedEndCount > 0);
    yield* fetchEdges(context, node, prefixes, adjacency);
    paths = [];
    for (const [index, prefix] of prefixes.entries()) {
      if (index % CANCELLATION_INTERVAL === CANCELLATION_INTERVAL - 1) yield;
      const pathCount = paths.length;
      for (const edge of adjacency.get(toMapKey(prefix.end)) ?? []) {
        if (
          mode === 'trail'
            ? !hasEdge(prefix, edge.id)
            : visitVertex(prefix, edge.end, mode === 'all_shortest')
        )
          paths.push({ end: edge.end, id: edge.id, search: prefix.search, length: length + 1, prefix });
      }
      context.memoryBudget?.reserve('the paths of expand', (paths.length - pathCount) * PATH_BYTES);
    }
  }
  return { schema, rowCount: vectors[0].length, vectors };
}

function createStartPaths({ start, end, mode }: ExpandNode, input: Batch): Path[] {
  const starts = getColumnVector(input, start);
  const ends = end === undefined ? undefined : getColumnVector(input, end);
  const allRows = Array.from({ length: input.rowCount }, (_, row) => row).filter(
    (row) => starts[row] !== null,
  );
  return [...groupBy(allRows, (row) => toMapKey(starts[row]))].map(([key, startRows]) => {
    const rowsByEnd = ends && groupBy(startRows, (row) => toMapKey(ends[row]));
    const distances = mode === 'trail' ? undefined : new Map([[key, 0]]);
    const unreachedEndCount = rowsByEnd ? rowsByEnd.size - Number(rowsByEnd.has(key)) : 1;
    const search = { rows: startRows, rowsByEnd, distances, unreachedEndCount };
    return { end: starts[startRows[0]], id: null, search, length: 0 };
  });
}

function hasEdge(path: Path, id: Value): boolean {
  for (let step = path; step.prefix; step = step.prefix) if (compareValues(step.id, id) === 0) return true;
  return false;
}

/** Whether `prefix` and `vertex` form the first shortest path, or with `keepsTies` any shortest path. */
function visitVertex({ search, length }: Path, vertex: Value, keepsTies: boolean): boolean {
  const key = toMapKey(vertex);
  const distance = search.distances?.get(key);
  if (distance !== undefined) return keepsTies && distance === length + 1;
  search.distances?.set(key, length + 1);
  if (search.rowsByEnd?.has(key)) search.unreachedEndCount--;
  return true;
}

function getOutput(path: Path, output: PathOutput): Value {
  if (output === 'end') return path.end;
  if (output === 'length' || output === 'cost') return path.length;
  const steps: Path[] = [];
  for (let step: Path | undefined = path; step; step = step.prefix) steps.push(step);
  steps.reverse();
  return output === 'vertices' ? steps.map(({ end }) => end) : steps.slice(1).map(({ id }) => id);
}

/** Adds the edges from the ends of `paths` to `adjacency`, in the order in which the plan breaks ties. */
function* fetchEdges(
  context: Context,
  node: ExpandNode,
  paths: readonly Path[],
  adjacency: Map<Scalar, Edge[]>,
): Steps<void> {
  const { source, target, id } = node.edgeColumns;
  const frontier = new Map(paths.map(({ end }) => [toMapKey(end), end]));
  for (const key of frontier.keys()) if (adjacency.has(key)) frontier.delete(key);
  if (frontier.size === 0) return;
  const schema = [{ name: FRONTIER_COLUMN, type: getColumn(node.edges, source).type }];
  const left = context.materialize({ schema, rowCount: frontier.size, vectors: [[...frontier.values()]] });
  const columns = [...new Set([source, target, id ?? source])];
  for (const key of frontier.keys()) adjacency.set(key, []);
  for (const right of node.edges.kind === 'union' ? node.edges.inputs : [node.edges]) {
    const keys = [{ left: FRONTIER_COLUMN, right: source }];
    const join: PlanNode = {
      kind: 'join',
      joinType: 'inner',
      left,
      right,
      keys,
      schema: [...schema, ...right.schema],
    };
    const batch = yield* context.evaluate(isPattern(right) ? selectColumns(join, columns) : right);
    const [sources, targets, ids] = [source, target, id ?? source].map((name) =>
      getColumnVector(batch, name),
    );
    for (let row = 0; row < batch.rowCount; row++) {
      const key = toMapKey(sources[row]);
      if (targets[row] !== null && frontier.has(key))
        adjacency.get(key)?.push({ end: targets[row], id: ids[row] });
    }
  }
  for (const key of frontier.keys())
    adjacency
      .get(key)
      ?.sort((first, second) => compareValues(first.end, second.end) || compareValues(first.id, second.id));
}
