import { HifunError } from '../../common/errors.ts';
import { compareValues, type Exact, type Scalar, type Value } from '../../common/values.ts';
import type { ExpandNode, PathOutput } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { toHashKey } from './keys.ts';
import { checkSize, createAbortPoller } from './limits.ts';
import { toDouble } from './numbers.ts';
import { appendColumns, type Relation, selectRows } from './relation.ts';

interface Edge {
  readonly target: Value;
  readonly id: Value;
  readonly weight: number;
}

/** A path as a linked list from its end. */
interface Path {
  readonly end: Value;
  readonly length: number;
  readonly cost: number;
  readonly edge?: Edge;
  readonly prefix?: Path;
}

type GetEdges = (vertex: Value) => readonly Edge[];

/** A path takes about as much memory as this many rows of a join. */
const PATH_SIZE = 4;

export async function executeExpand(
  node: ExpandNode,
  input: Relation,
  edges: Relation,
  checkAbort: () => Promise<void>,
): Promise<Relation> {
  const getEdges = await indexEdges(node, edges);
  const starts = await input.column(node.start);
  const ends = node.end === undefined ? undefined : await input.column(node.end);
  const rowsByStart = groupBy(
    Array.from(starts, (_, row) => row),
    (row) => starts[row],
  );
  rowsByStart.delete(null);
  const poll = createAbortPoller(checkAbort);
  const rows: number[] = [];
  const outputs = node.outputs.map((): Value[] => []);
  const listCount = node.outputs.filter((output) => output === 'vertices' || output === 'edges').length;
  let size = 0;
  for (const startRows of rowsByStart.values()) {
    const rowsByEnd = ends && groupBy(startRows, (row) => ends[row]);
    const search = {
      trail: findTrails,
      shortest: findShortest,
      all_shortest: findShortest,
      cheapest: findCheapest,
    }[node.mode];
    for (const path of search({ end: starts[startRows[0]], length: 0, cost: 0 }, getEdges, node)) {
      const pending = poll(path.length + 1);
      if (pending) await pending;
      if (path.length < node.minHops) continue;
      for (const row of rowsByEnd ? (rowsByEnd.get(toHashKey(path.end)) ?? []) : startRows) {
        size += 1 + listCount * (PATH_SIZE + path.length);
        checkSize(size, 'paths and path elements');
        rows.push(row);
        for (const [index, output] of node.outputs.entries()) outputs[index].push(getOutput(path, output));
      }
    }
  }
  return appendColumns(selectRows(input, rows), node.schema.slice(node.input.schema.length), outputs);
}

function groupBy<Item>(items: readonly Item[], getKey: (item: Item) => Value): Map<Scalar, Item[]> {
  const groups = new Map<Scalar, Item[]>();
  for (const item of items) {
    const key = toHashKey(getKey(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

async function indexEdges(node: ExpandNode, edges: Relation): Promise<GetEdges> {
  const { source, target, id, weight } = node.edgeColumns;
  const [sources, targets, ids, weights] = await Promise.all(
    [source, target, id, weight].map((name) => (name === undefined ? [] : edges.column(name))),
  );
  const weightType = weight === undefined ? undefined : getColumn(node.edges, weight).type;
  const list: (Edge & { source: Value })[] = [];
  for (let row = 0; row < edges.rowCount; row++) {
    if (sources[row] === null || targets[row] === null || weights[row] === null) continue;
    const cost = weightType ? toDouble(weights[row] as Exact, weightType) : 1;
    if (cost < 0)
      throw new HifunError('negative_weight', `a cheapest path has an edge of negative weight ${cost}`);
    list.push({ source: sources[row], target: targets[row], id: ids[row] ?? null, weight: cost });
  }
  const edgesBySource = groupBy(list, (edge) => edge.source);
  return (vertex) => edgesBySource.get(toHashKey(vertex)) ?? [];
}

function extendPath(prefix: Path, edge: Edge): Path {
  return { end: edge.target, length: prefix.length + 1, cost: prefix.cost + edge.weight, edge, prefix };
}

function getOutput(path: Path, output: PathOutput): Value {
  if (output !== 'vertices' && output !== 'edges') return path[output];
  const values: Value[] = [];
  for (let step: Path | undefined = path; step; step = step.prefix) {
    if (output === 'vertices') values.push(step.end);
    else if (step.edge) values.push(step.edge.id);
  }
  return values.reverse();
}

function comparePaths(left: Path, right: Path): number {
  return (
    compareValues(left.cost, right.cost) ||
    left.length - right.length ||
    compareValues(getOutput(left, 'vertices'), getOutput(right, 'vertices')) ||
    compareValues(getOutput(left, 'edges'), getOutput(right, 'edges'))
  );
}

/** Depth-first search. */
function* findTrails(start: Path, getEdges: GetEdges, { maxHops = Infinity }: ExpandNode): Generator<Path> {
  const stack = [start];
  for (let path = stack.pop(); path; path = stack.pop()) {
    yield path;
    if (path.length >= maxHops) continue;
    const usedIds = new Set((getOutput(path, 'edges') as Value[]).map(toHashKey));
    for (const edge of getEdges(path.end))
      if (!usedIds.has(toHashKey(edge.id))) stack.push(extendPath(path, edge));
    checkSize(stack.length * PATH_SIZE, 'paths and path elements');
  }
}

/** Breadth-first search. A level holds the paths to the vertices that no earlier level reached. */
function* findShortest(
  start: Path,
  getEdges: GetEdges,
  { mode, maxHops = Infinity }: ExpandNode,
): Generator<Path> {
  const reached = new Set([toHashKey(start.end)]);
  let pathCount = 0;
  for (let level = [start]; level.length > 0; ) {
    yield* level;
    if (level[0].length >= maxHops) return;
    const pathsByEnd = new Map<Scalar, Path[]>();
    for (const prefix of level) {
      for (const edge of getEdges(prefix.end)) {
        const key = toHashKey(edge.target);
        if (reached.has(key)) continue;
        const [path, paths] = [extendPath(prefix, edge), pathsByEnd.get(key)];
        if (!paths) pathsByEnd.set(key, [path]);
        else if (mode === 'all_shortest') {
          paths.push(path);
          checkSize(++pathCount * PATH_SIZE, 'paths and path elements');
        } else if (comparePaths(path, paths[0]) < 0) paths[0] = path;
      }
    }
    for (const key of pathsByEnd.keys()) reached.add(key);
    level = [...pathsByEnd.values()].flat();
  }
}

/** Dijkstra's algorithm. `queue` is sorted, with the best path last. */
function* findCheapest(start: Path, getEdges: GetEdges): Generator<Path> {
  const bestPaths = new Map([[toHashKey(start.end), start]]);
  const queue = [start];
  for (let prefix = queue.pop(); prefix; prefix = queue.pop()) {
    if (bestPaths.get(toHashKey(prefix.end)) !== prefix) continue;
    yield prefix;
    for (const edge of getEdges(prefix.end)) {
      const [path, best] = [extendPath(prefix, edge), bestPaths.get(toHashKey(edge.target))];
      if (best && comparePaths(best, path) <= 0) continue;
      bestPaths.set(toHashKey(path.end), path);
      let [low, high] = [0, queue.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (comparePaths(queue[middle], path) > 0) low = middle + 1;
        else high = middle;
      }
      queue.splice(low, 0, path);
    }
  }
}
