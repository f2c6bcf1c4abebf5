import { createListType, DOUBLE, INTEGER } from '../../common/values.ts';
import type { PathOutput } from '../../plan/nodes.ts';
import { createList } from './literals.ts';
import {
  addElement,
  createEmptyPath,
  defineRecursion,
  extendPath,
  joinEdges,
  limitHops,
  type SearchContext,
  selectEmptyPaths,
} from './path-steps.ts';
import {
  createCall,
  createCast,
  createColumns,
  createEquality,
  createInfix,
  createJoin,
  createName,
  createRelation,
  createSelect,
  createUnion,
  type SqlColumns,
  type SqlExpression,
  type SqlExpressions,
  type SqlQuery,
} from './syntax.ts';

/** In the order in which they break ties between paths. */
const PATH_OUTPUTS = ['length', 'vertices', 'edges', 'cost'] as const;

/** With one edge into each vertex, each end has only one path that does not return to the start. */
export function buildTreePaths(context: SearchContext): string {
  const { node } = context;
  const where = [createInfix(createName('e.target'), '!=', createName('p.start')), ...limitHops(node)];
  return defineRecursion(context, selectEmptyPaths(context, node.outputs), (name) =>
    createSelect(extendPath(node.outputs), joinEdges(context, name), { where }),
  );
}

export function buildUnrolledDistances(context: SearchContext): SqlQuery {
  const { node, statement } = context;
  const { maxHops = 0 } = node;
  const hops = [statement.defineCte('hop', selectEmptyPaths(context, []))];
  while (hops.length <= maxHops) {
    const distinct = hops.length > 1 && hops.length < maxHops;
    hops.push(
      statement.defineCte(
        'hop',
        createSelect(extendPath([]), joinEdges(context, hops[hops.length - 1]), { distinct }),
      ),
    );
  }
  const walks = hops.map((hop) =>
    createSelect(createColumns('p', ['start', 'end', 'length']), createRelation(hop, 'p')),
  );
  const keys = createColumns('w', ['start', 'end']);
  const columns = { ...keys, length: createCall('min', createName('w.length')) };
  return createSelect(columns, createRelation(createUnion(walks), 'w'), { groupBy: Object.values(keys) });
}

export function buildDistances({ node, starts, pairs, edgeName, statement }: SearchContext): SqlQuery {
  const name = statement.createAlias('search');
  const edges = [
    { table: edgeName, vertex: createName('e.source'), neighbor: createName('e.target'), where: [] },
  ];
  const { maxHops = Number.POSITIVE_INFINITY } = node;
  statement.ctes.push(
    ...(statement.dialect.recursion?.define({
      name,
      starts,
      edges,
      maxHops,
      isSymmetric: false,
      perStart: { pairs },
    }) ?? []),
  );
  const [start, end, distance] = ['h.start', 'h.vertex', 'h.distance'].map(createName);
  return createSelect({ start, end, length: createCast(distance, INTEGER) }, createRelation(name, 'h'));
}

/**
 * The best path for each start and end: a breadth-first search, or Bellman-Ford for `cheapest`. A prefix of a best path
 * is a best path, so each round extends only the paths that the last one improved.
 */
export function buildBestPaths(context: SearchContext, requestedOutputs = context.node.outputs): string {
  const { node, pairs } = context;
  const isWeighted = node.mode === 'cheapest';
  const needsTieBreak =
    requestedOutputs.includes('edges') || (!isWeighted && requestedOutputs.includes('cost'));
  const outputs = [...requestedOutputs, 'length'] as PathOutput[];
  if (needsTieBreak)
    outputs.push('vertices', ...(node.edgeColumns.id === undefined ? [] : (['edges'] as const)));
  if (isWeighted) outputs.push('cost');
  const ranking = [
    ...new Set([...(isWeighted ? ['cost'] : []), ...PATH_OUTPUTS.filter((name) => outputs.includes(name))]),
  ];
  const createRank = (columns: SqlColumns): SqlExpression => ({
    kind: 'struct',
    operands: ranking.map((name) => columns[name]),
  });

  const buildStep = (name: string): SqlQuery => {
    const known = createRelation({ kind: 'recurring', name }, 'k');
    const matchKnown = (alias: string): SqlExpressions =>
      ['start', 'end'].map((key) => createEquality(`k.${key}`, `${alias}.${key}`));
    const path = extendPath(outputs);
    let from = joinEdges(context, name);
    if (pairs) {
      // A start is finished once it has reached all its ends, at no more than the cost of the path so far.
      const goals = createJoin(
        createRelation(pairs, 'g'),
        isWeighted ? 'LEFT JOIN' : 'ANTI JOIN',
        known,
        ...matchKnown('g'),
      );
      const bound = createCall(
        'max',
        createCall('coalesce', createName('k.cost'), createCast('NaN', DOUBLE)),
      );
      const start = createName('g.start');
      const open = createSelect({ start, ...(isWeighted && { bound }) }, goals, { groupBy: [start] });
      const isWithinBound = isWeighted ? [createInfix(path.cost, '<=', createName('o.bound'))] : [];
      from = createJoin(
        from,
        'JOIN',
        createRelation(open, 'o'),
        createEquality('o.start', 'p.start'),
        ...isWithinBound,
      );
    }
    const keys = { start: path.start, end: path.end };
    const isLengthOnly = ranking.length === 1;
    const best = createCall('min', isLengthOnly ? path.length : createRank(path));
    const candidates = createRelation(
      createSelect({ ...keys, best }, from, { where: limitHops(node), groupBy: Object.values(keys) }),
      'n',
    );
    const getField = (output: string): SqlExpression =>
      isLengthOnly
        ? createName('n.best')
        : createCall('struct_extract', createName('n.best'), `f${ranking.indexOf(output)}`);
    const columns = Object.fromEntries(
      Object.keys(path).map((column) => [
        column,
        column in keys ? createName(`n.${column}`) : getField(column),
      ]),
    );
    if (!isWeighted)
      return createSelect(columns, createJoin(candidates, 'ANTI JOIN', known, ...matchKnown('n')));
    const isBetter = createInfix(createName('n.best'), '<', createRank(createColumns('k', ranking)));
    const where = [createInfix(createInfix(createName('k.start'), 'IS', null), 'OR', isBetter)];
    return createSelect(columns, createJoin(candidates, 'LEFT JOIN', known, ...matchKnown('n')), { where });
  };
  return defineRecursion(context, selectEmptyPaths(context, outputs), buildStep, ['start', 'end']);
}

/** Computes the distances, and then walks back from each end along the edges that decrease the distance. */
export function buildAllShortestPaths(context: SearchContext): SqlQuery {
  const { node, pairs, edgeName } = context;
  const distances = createRelation(buildBestPaths(context, []), 'd');
  const endpoints = ['start', 'end'].map((key) => createEquality(`g.${key}`, `d.${key}`));
  const ends = pairs ? createJoin(distances, 'JOIN', createRelation(pairs, 'g'), ...endpoints) : distances;
  const [vertex, distance] = ['d.end', 'd.length'].map(createName);
  const outputs: PathOutput[] = node.outputs.filter((output) => output !== 'cost');
  const names = ['start', 'end', 'length'];
  const needsCost = node.outputs.includes('cost');
  const seedColumns = {
    ...createEmptyPath(context, outputs, vertex),
    ...createColumns('d', names),
    vertex,
    distance,
  };
  const stepColumns = { ...extendPath(outputs, true), ...createColumns('p', names), vertex, distance };
  // Doubles are added from the start on, as in the other modes.
  const weights = createName('p.weights');
  const seed = createSelect(
    { ...seedColumns, ...(needsCost && { weights: createList([], createListType(DOUBLE)) }) },
    ends,
  );
  const paths = defineRecursion(context, seed, (name) => {
    const incoming = createJoin(
      createRelation(name, 'p'),
      'JOIN',
      createRelation(edgeName, 'e'),
      createEquality('e.target', 'p.vertex'),
    );
    const isCloser = createInfix(distance, '=', createInfix(createName('p.distance'), '-', 1));
    const from = createJoin(
      incoming,
      'JOIN',
      distances,
      createEquality('d.start', 'p.start'),
      createEquality('d.end', 'e.source'),
      isCloser,
    );
    return createSelect(
      { ...stepColumns, ...(needsCost && { weights: addElement(weights, 'e.weight', true) }) },
      from,
    );
  });
  const cost = createCall('coalesce', createCall('list_sum', weights), createCast(0, DOUBLE));
  const columns = { ...createColumns('p', [...names, ...outputs]), ...(needsCost && { cost }) };
  return createSelect(columns, createRelation(paths, 'p'), {
    where: [createInfix(createName('p.distance'), '=', 0)],
  });
}
