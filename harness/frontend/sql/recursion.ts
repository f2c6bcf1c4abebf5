import { InputError } from '../../common/errors.ts';
import { BOOLEAN, createListType, INTEGER } from '../../common/values.ts';
import { createFilter } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { PathOutput, PlanNode } from '../../plan/nodes.ts';
import { isCorrelated } from '../binder/correlation.ts';
import { createDependentJoin } from '../binder/decorrelate.ts';
import { createCall } from '../binder/functions.ts';
import type { NameAllocator } from '../binder/names.ts';
import {
  createProjection,
  createSingleRow,
  materializeExpressions,
  type NamedExpression,
} from '../binder/relations.ts';
import type { Environment } from './environment.ts';
import { add, createIf, createRaise } from './functions/build.ts';
import { createSqlCast } from './functions/casts.ts';
import { analyzeStep, createRecursionError, type Step, type Traversal } from './recursion-analysis.ts';
import {
  createDistinct,
  deduplicateNames,
  getValues,
  projectRelation,
  type Relation,
  renameRelation,
} from './relation.ts';
import { type QuerySyntaxOf, readsTable } from './syntax.ts';

/** Up to this depth bound, a recursion that enumerates walks becomes one join for each level. */
const MAX_UNROLLED_LEVELS = 32;

/**
 * Lowers a recursive CTE whose step follows edges. Its rows are the anchor's, and the step applied once to every state
 * that an `expand` reaches from them.
 */
export function bindRecursiveCte(
  query: QuerySyntaxOf<'RECURSIVE_CTE_NODE'>,
  aliases: readonly string[],
  environment: Environment,
): Relation {
  const { binding } = environment;
  const { names } = binding;
  const name = query.cte_name.toLowerCase();
  if (query.modifiers.length > 0) throw createRecursionError('has ORDER BY or LIMIT');
  if (readsTable(query.left, name) && !environment.ctes.has(name) && query.left.type !== 'SELECT_NODE')
    throw createRecursionError('reads itself in more than one branch');
  const first = deduplicateNames(renameRelation(binding.bindQuery(query.left, environment), aliases));
  const anchor = projectRelation(
    first.plan,
    first.columns.map((column) => [column.name, column.value]),
    names,
  ).plan;
  const { schema } = anchor;
  const toRelation = (plan: PlanNode): Relation => ({
    plan,
    columns: first.columns.map((column, index) => ({
      name: column.name,
      value: createColumnReference(plan.schema[index]),
    })),
  });
  const applyStep = (states: PlanNode, target = schema): PlanNode => {
    const step = binding.bindQuery(query.right, {
      ...environment,
      ctes: new Map(environment.ctes).set(name, () => toRelation(states)),
    });
    if (step.columns.length !== schema.length)
      throw new InputError(
        'invalid',
        `the sides of UNION have ${schema.length} and ${step.columns.length} column(s)`,
      );
    const values = getValues(step).map((value, index) => createSqlCast(value, schema[index].type));
    return {
      ...createProjection(
        step.plan,
        values.map((value, index) => [target[index].name, value]),
      ),
      schema: target,
    };
  };
  const deduplicate = (plan: PlanNode): PlanNode => (query.union_all ? plan : createDistinct(plan));
  const createUnion = (inputs: readonly PlanNode[]): PlanNode => ({ kind: 'union', inputs, schema });

  const step = analyzeStep(anchor, applyStep, query.union_all, binding);
  const { traversal, maxLevels = Number.POSITIVE_INFINITY } = step;
  const traverse = (mode: 'shortest' | 'trail', edges: Traversal): PlanNode =>
    deduplicate(createUnion([anchor, applyStep(expandStates(anchor, step, edges, mode, names))]));
  if (typeof traversal !== 'string' && !query.union_all && !step.counter)
    return toRelation(traverse('shortest', traversal));

  let plan: PlanNode;
  if (maxLevels <= MAX_UNROLLED_LEVELS) {
    const levels = [deduplicate(anchor)];
    while (levels.length <= maxLevels) levels.push(deduplicate(applyStep(levels[levels.length - 1])));
    plan = levels.length === 1 ? levels[0] : createUnion(levels);
  } else if (typeof traversal === 'string') throw createRecursionError(traversal);
  else plan = traverse('trail', traversal);
  if (typeof traversal !== 'string') {
    const { counter } = step;
    const depth = counter && { column: schema[counter.index].name, initialValue: counter.initialValue };
    binding.shortestPathVariants.set(plan, { plan: traverse('shortest', traversal), depth });
  }
  return toRelation(plan);
}

/** The rows from which the step continues. A column that it does not read keeps the anchor value. */
function expandStates(
  anchor: PlanNode,
  { counter, maxLevels }: Step,
  traversal: Traversal,
  mode: 'shortest' | 'trail',
  names: NameAllocator,
): PlanNode {
  const key = anchor.schema[traversal.keyIndex];
  const {
    plan: edges,
    columns: [source, target],
  } = materializeExpressions(traversal.edges, [traversal.source, traversal.target], names);
  const outputs: PathOutput[] = [
    'end',
    ...(counter ? (['length'] as const) : []),
    ...(mode === 'trail' ? (['edges'] as const) : []),
  ];
  const columns = outputs.map((output) =>
    names.createColumn(
      output,
      output === 'end' ? key.type : output === 'length' ? INTEGER : createListType(key.type),
    ),
  );
  const getOutput = (output: PathOutput): Expression =>
    createColumnReference(columns[outputs.indexOf(output)]);
  const expandFrom = (input: PlanNode, start: string): PlanNode => ({
    kind: 'expand',
    input,
    start,
    edges,
    // With its source as an edge's id, a trail leaves no vertex twice. Without cycles, those are all the walks.
    edgeColumns: { source: source.name, target: target.name, ...(mode === 'trail' && { id: source.name }) },
    mode,
    minHops: 0,
    maxHops: maxLevels === undefined ? undefined : Math.max(0, maxLevels - 1),
    outputs,
    schema: [...input.schema, ...columns],
  });
  const starts = createFilter(anchor, traversal.anchorPredicates);
  const startName = names.allocate('start');
  let paths = isCorrelated(starts, edges)
    ? createDependentJoin(
        {
          joinType: 'inner',
          left: starts,
          right: expandFrom(
            createProjection(createSingleRow(names), [[startName, createColumnReference(key)]]),
            startName,
          ),
        },
        names,
      )
    : expandFrom(starts, key.name);
  if (mode === 'trail') {
    const hasCycle = createCall('list_contains', [getOutput('edges'), getOutput('end')], BOOLEAN);
    const message = `a recursive CTE reached a cycle: use UNION without a depth column, or bound the depth to at most ${MAX_UNROLLED_LEVELS}`;
    paths = createFilter(paths, [
      createIf(
        hasCycle,
        createRaise('unsupported_recursion', message, BOOLEAN),
        createLiteral(true, BOOLEAN),
      ),
    ]);
  }
  const states = anchor.schema.map((column, index): NamedExpression => {
    const value = createColumnReference(column);
    if (index === counter?.index) return [names.allocate(column.name), add(value, getOutput('length'))];
    return [names.allocate(column.name), index === traversal.keyIndex ? getOutput('end') : value];
  });
  return createProjection(paths, states);
}
