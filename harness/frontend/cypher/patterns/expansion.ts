import { type Column, createListType, DOUBLE, INTEGER, isNumeric } from '../../../common/values.ts';
import { createColumnReference, type Expression } from '../../../plan/expression.ts';
import type { ExpandNode, PathOutput, PlanNode } from '../../../plan/nodes.ts';
import { getFreeColumns, isCorrelated } from '../../binder/correlation.ts';
import { createProjection } from '../../binder/relations.ts';
import { convertElement, mergeElementTypes } from '../elements.ts';
import type { Scope } from '../scope.ts';
import type { Query, Span } from '../syntax.ts';
import { getEncoding, type NodeType, type RelationshipType, type Typed } from '../types.ts';
import type { StepPredicate } from './path-predicates.ts';
import { getNameHint, listInlinePredicates, type QueryEdge } from './query-graph.ts';
import { removeAcyclicStarts } from './reachability.ts';
import { getNodeType, scanEdges } from './scans.ts';

/** The directed edges of an expansion, from the pattern's left to its right. */
interface Steps {
  readonly plan: PlanNode;
  readonly columns: ExpandNode['edgeColumns'];
  readonly nodeType: NodeType;
  readonly relationshipType: RelationshipType;
}

export interface ExpansionOptions {
  readonly start: Typed<NodeType>;
  readonly end?: Typed<NodeType>;
  /** Whether `start` is the pattern's right node. */
  readonly isReversed: boolean;
  readonly needsEdges: boolean;
  readonly predicates: readonly StepPredicate[];
}

/** The requested outputs, whose lists are in the pattern's order. */
export interface Expansion extends Partial<Record<PathOutput, Expression>> {
  readonly nodeType: NodeType;
  readonly relationshipType: RelationshipType;
}

/** Extends each row of `scope` by the paths of the variable-length `edge`. */
export function expandEdge(edge: QueryEdge, scope: Scope, options: ExpansionOptions): Expansion {
  const { isReversed, needsEdges } = options;
  const { selector, over, variable } = edge.path;
  const { min: minHops = 1, max: maxHops } = edge.hops ?? {};
  if (selector === 'cheapest' && maxHops !== undefined)
    throw scope.source.createUnsupportedError(
      'cheapestPath with a maximum length',
      edge.pattern,
      'Write * or *0.. as its length.',
    );
  const steps = over ? bindDerivedSteps(over, edge, scope, options) : scanSteps(edge, scope, options);
  const { nodeType, relationshipType, columns } = steps;
  // Edges that depend on the row make the expansion a subquery.
  const { relation } = isCorrelated(scope.relation.plan, steps.plan) ? scope.createChild() : scope;
  const search = edge.search === 'cyclic' && getFreeColumns(steps.plan).size > 0 ? undefined : edge.search;
  const outputTypes = {
    end: !options.end && getEncoding(nodeType),
    length: (variable || options.end || search === 'cyclic') && INTEGER,
    cost: variable && selector === 'cheapest' && DOUBLE,
    vertices: variable && createListType(getEncoding(nodeType)),
    edges: needsEdges && !over && createListType(getEncoding(relationshipType)),
  };
  const outputs = Object.entries(outputTypes).flatMap(([output, type]): [PathOutput, Column][] =>
    type
      ? [[output as PathOutput, scope.statement.names.createColumn(`${getNameHint(edge)}.${output}`, type)]]
      : [],
  );
  const endpoints = [options.start, ...(options.end ? [options.end] : [])];
  const [start, end] = relation.materialize(
    endpoints.map((node) => convertElement(node, nodeType).expression),
  );
  const input = relation.plan;
  const node: ExpandNode = {
    kind: 'expand',
    input,
    start: start.name,
    end: end?.name,
    edges: steps.plan,
    edgeColumns: isReversed ? { ...columns, source: columns.target, target: columns.source } : columns,
    mode: selector ?? (search ? 'shortest' : 'trail'),
    minHops: search === 'cyclic' ? 0 : minHops,
    maxHops,
    outputs: outputs.map(([output]) => output),
    schema: [...input.schema, ...outputs.map(([, column]) => column)],
  };
  relation.plan = search === 'cyclic' ? removeAcyclicStarts(node, scope.statement.names) : node;
  if (relation !== scope.relation) scope.relation.joinSubquery(relation, 'inner');
  const values = outputs.map(([output, column]): [PathOutput, Expression] => {
    const value = createColumnReference(column);
    const isList = isReversed && value.type.kind === 'list';
    return [
      output,
      isList ? { kind: 'call', name: 'list_reverse', operands: [value], type: value.type } : value,
    ];
  });
  return { ...Object.fromEntries(values), nodeType, relationshipType };
}

function scanSteps(edge: QueryEdge, scope: Scope, { predicates }: ExpansionOptions): Steps {
  const { orientations, pattern, path } = edge;
  const nodeType = mergeElementTypes<NodeType>([
    { kind: 'node', tables: orientations.flatMap(({ left, right }) => [left, right]) },
    getNodeType(edge.left),
    getNodeType(edge.right),
  ]);
  const inner = scope.createChild();
  const hint = getNameHint(edge);
  const { plan, value, left, right } = scanEdges(orientations, inner, {
    hint,
    leftType: nodeType,
    rightType: nodeType,
    checksEndpoints: true,
  });
  inner.relation.join(plan);
  const name = pattern.variable?.name ?? edge.name;
  const stepScope = inner.withVariables(new Map([[name, value]]));
  stepScope.filter(listInlinePredicates(pattern, name));
  filterSteps(
    inner,
    predicates,
    [left, right].map((expression) => ({ expression, type: nodeType })),
    value,
  );
  const weight = path.cost && toWeight(stepScope.bind(path.cost), path.cost, scope);
  return {
    ...selectStepColumns(inner, { source: left, target: right, id: value.expression, weight }),
    nodeType,
    relationshipType: value.type,
  };
}

/** The edges of `cheapestPath(... OVER { query })`. They are not relationships of the graph. */
function bindDerivedSteps(
  query: Query,
  edge: QueryEdge,
  scope: Scope,
  { predicates }: ExpansionOptions,
): Steps {
  const { variable, labels, properties, where, direction } = edge.pattern;
  if (variable || labels || where || properties.length > 0 || predicates.length > 0)
    throw scope.source.createUnsupportedError(
      'a variable, type or predicate on the edges of OVER',
      edge.pattern,
      'Select the edges in its query.',
    );
  const { relation, outputs } = scope.statement.bindSubquery(query, scope.createChild(new Map()), false);
  const [source, target, weight] = [...outputs.values()];
  if (outputs.size !== 3 || source.type.kind !== 'node' || target.type.kind !== 'node')
    throw scope.source.createError(
      'type_mismatch',
      'the query of OVER must return a source node, a target node and a weight',
      query,
    );
  const nodeType = mergeElementTypes([
    source.type,
    target.type,
    getNodeType(edge.left),
    getNodeType(edge.right),
  ]);
  const [left, right] = (direction === 'left' ? [target, source] : [source, target]).map(
    (node) => convertElement(node as Typed<NodeType>, nodeType).expression,
  );
  const { plan, columns } = selectStepColumns(
    { relation, statement: scope.statement },
    { source: left, target: right, weight: toWeight(weight, query, scope) },
  );
  return {
    plan:
      direction === 'both'
        ? {
            kind: 'undirected',
            input: plan,
            source: columns.source,
            target: columns.target,
            schema: plan.schema,
          }
        : plan,
    columns,
    nodeType,
    relationshipType: { kind: 'relationship', tables: [] },
  };
}

function filterSteps(
  scope: Scope,
  predicates: readonly StepPredicate[],
  nodes: readonly Typed[],
  relationship: Typed,
): void {
  for (const { element, variable, term } of predicates)
    for (const value of element === 'node' ? nodes : [relationship])
      scope.withVariables(new Map([[variable, value]])).filter([term]);
}

function toWeight({ expression, type }: Typed, span: Span, { source }: Scope): Expression {
  if (!isNumeric(expression.type) || type.kind !== expression.type.kind)
    throw source.createError(
      'type_mismatch',
      `a weight must be a number, but has the type ${type.kind}`,
      span,
    );
  return type.kind === 'double' ? expression : { kind: 'cast', operand: expression, type: DOUBLE };
}

function selectStepColumns(
  { relation, statement }: Pick<Scope, 'relation' | 'statement'>,
  expressions: { [Role in keyof Steps['columns']]: Expression },
): Pick<Steps, 'plan' | 'columns'> {
  const outputs = Object.entries(expressions).flatMap(([role, expression]) =>
    expression ? [{ role, name: statement.names.allocate(role), expression }] : [],
  );
  return {
    plan: createProjection(
      relation.plan,
      outputs.map(({ name, expression }) => [name, expression]),
    ),
    columns: Object.fromEntries(outputs.map(({ role, name }) => [role, name])) as unknown as Steps['columns'],
  };
}
