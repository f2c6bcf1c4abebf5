import { getColumnNames } from '../../common/values.ts';
import type { ExpandNode, PlanNode } from '../../plan/nodes.ts';
import type { Context, Relation, Steps } from './context.ts';
import { createCountField, createPropertyField, type Field, getField, type Property } from './field.ts';
import { isUnique } from './layout.ts';
import { runExpandHopByHop } from './paths.ts';
import { isPattern } from './pattern-plans.ts';
import { PatternBuilder } from './patterns.ts';
import { Pipeline } from './pipeline.ts';
import { computeSyntaxKey } from './printer.ts';
import {
  createCall,
  createIsNull,
  createOperation,
  createVariable,
  listSyntaxNodes,
  type PathPattern,
  type RelationshipPattern,
  rewriteSyntax,
} from './syntax.ts';

/** The edges of an expansion as one relationship type, between the nodes whose `key` is the vertex. */
interface Hop extends Pick<RelationshipPattern, 'types' | 'direction'> {
  readonly key: Property;
  readonly filter: PathPattern['filter'];
}

const MAX_PATH_LENGTH = 2 ** 40;

/** A variable-length pattern where that gives exactly the plan's paths, and otherwise a statement for each hop. */
export function* compileExpand(context: Context, node: ExpandNode): Steps<Relation> {
  const { input, mode, minHops, maxHops, outputs } = node;
  const { dialect } = context;
  const hop = outputs.every((output) => output === 'end' || output === 'length')
    ? findHop(context, node)
    : undefined;
  if (hop && mode !== 'cheapest') {
    // An engine that is given no hints must find the starts in a list, or in a filter on their table.
    if (!dialect.plansJoins && !(isSingleScan(input) && context.getRowCount(input) < 2))
      yield* context.evaluate(input);
    const path = { mode, minHops, maxHops: maxHops ?? dialect.maxPathHops, filter: hop.filter };
    const isTruncated = maxHops === undefined && path.maxHops !== undefined;
    const canVerify = mode === 'shortest' && node.end !== undefined && context.getRowCount(input) < 100;
    if (dialect.matchesPaths(path, context.getRowCount(input)) && (canVerify || !isTruncated)) {
      const inputRowCount = isTruncated ? (yield* context.evaluate(input)).rowCount : 0;
      const relation = matchPaths(context, node, yield* context.compileRelation(input), hop, path);
      if (relation && !isTruncated) return relation;
      // If every row has its path, the limit on hops has excluded none.
      const batch = relation && (yield* context.fetch(relation, node));
      if (batch?.rowCount === inputRowCount)
        return yield* context.compileRelation(context.materialize(batch));
    }
  }
  return yield* context.compileRelation(context.materialize(yield* runExpandHopByHop(context, node)));
}

function isSingleScan(node: PlanNode): boolean {
  return node.kind === 'filter' || node.kind === 'project' ? isSingleScan(node.input) : node.kind === 'scan';
}

/** Matches `edges` alone, to see whether that is one relationship with predicates on its own properties. */
function findHop(context: Context, { edges, edgeColumns, mode }: ExpandNode): Hop | undefined {
  if (!isPattern(edges)) return undefined;
  const pipeline = new Pipeline();
  const builder = new PatternBuilder(context, pipeline, true);
  const fields = builder.attach(edges);
  const endpoints = [edgeColumns.source, edgeColumns.target].map((name) => getField(fields, name));
  const [from, to] = endpoints.map((field) => (builder.scans.followReference(field) ?? field).property);
  const { patterns, where } = pipeline.openMatch;
  const [{ nodes, relationship }] = patterns;
  if (patterns.length > 1 || !relationship || !from || !to) return undefined;
  const variables = nodes.map(({ variable }) => variable);
  const id = mode === 'trail' ? getField(fields, edgeColumns.id as string).property : from;
  const isBetweenKeys =
    from.table === to.table &&
    from.column === to.column &&
    from.variable !== to.variable &&
    [from, to].every(({ variable }) => variables.includes(variable)) &&
    isUnique(context.dataset, from.table, from.column);
  // The row of a reference is the node that holds it.
  const rowVariable = relationship.variable ?? variables[0];
  const hasRowId =
    id &&
    (mode !== 'trail' || (id.variable === rowVariable && isUnique(context.dataset, id.table, id.column)));
  const impliedKeys = endpoints.map((field) => computeSyntaxKey(createOperation('NOT', createIsNull(field))));
  const predicates = where.filter((predicate) => !impliedKeys.includes(computeSyntaxKey(predicate)));
  const readsNodes = listSyntaxNodes(predicates).some(
    (each) => each.kind === 'variable' && variables.includes(each.name),
  );
  if (!isBetweenKeys || !hasRowId || readsNodes || (predicates.length > 0 && !relationship.variable))
    return undefined;
  const direction =
    relationship.direction === 'OUT' && from.variable !== variables[0] ? 'IN' : relationship.direction;
  const filter =
    predicates.length > 0
      ? { variable: rowVariable, predicate: createOperation('AND', ...predicates) }
      : undefined;
  return { types: relationship.types, direction, key: from, filter };
}

/** Undefined if a start that is no node would have a path of no hops. */
function matchPaths(
  context: Context,
  node: ExpandNode,
  { pipeline, fields }: Relation,
  { types, direction, key: { table, column } }: Hop,
  path: PathPattern,
): Relation | undefined {
  const { dialect, expressions } = context;
  const [start, end] = [node.start, node.end ?? node.start].map((name) => getField(fields, name));
  const isNode = ({ property }: Field): boolean => property?.table === table && property.column === column;
  if (path.minHops === 0 && !isNode(start)) return undefined;
  const patterns = new PatternBuilder(context, pipeline);
  const matchVertex = (field: Field): string => {
    const scan: PlanNode = { kind: 'scan', table: table.name, schema: [{ name: column, type: field.type }] };
    const keys = patterns.attach(scan, [{ column, field, rows: context.getRowCount(node.input) }]);
    return getField(keys, column).property?.variable as string;
  };
  const from = matchVertex(start);
  const boundEnd = node.end !== undefined && dialect.plansJoins ? matchVertex(end) : undefined;
  // GQL selects shortest paths only in a MATCH of their own.
  if (dialect.plansJoins) pipeline.addClauses([]);
  const keptVariables = [...pipeline.scope];
  const to = boundEnd ?? pipeline.matchNode(table.storedName);
  const variable = pipeline.createName('e');
  // The shortest path of at least `minHops` hops is not the shortest path.
  const minHops = path.mode === 'trail' ? path.minHops : Number(!dialect.plansJoins);
  const filter = path.filter && renameVariable(path.filter, pipeline.createName('s'));
  pipeline.matchRelationship(from, { variable, types, direction, path: { ...path, minHops, filter } }, to);
  const length = createCountField(createCall('length', createVariable(variable)), MAX_PATH_LENGTH);
  const needsLength = minHops < path.minHops || node.outputs.includes('length');
  // The MATCH ends here: given a filter on the far end, a planner may search from every node that passes it.
  const [lengthAlias] = pipeline.addWithClause(
    [...new Set([...keptVariables, to])],
    needsLength ? [length] : [],
  );
  const endKey = createPropertyField(to, table, column);
  if (minHops < path.minHops) pipeline.addPostFilter(createOperation('>=', lengthAlias, path.minHops));
  if (node.end !== undefined && !boundEnd)
    pipeline.addPostFilter(expressions.compileComparison(endKey, '=', end));
  pipeline.reachedFrom.set(to, to);
  pipeline.hasUniqueRows &&= path.mode === 'shortest';
  const names = getColumnNames(node.schema).slice(node.input.schema.length);
  const outputs = node.outputs.map(
    (output, index) => [names[index], output === 'end' ? endKey : lengthAlias] as const,
  );
  return { pipeline, fields: new Map([...fields, ...outputs]) };
}

function renameVariable(
  { predicate }: NonNullable<PathPattern['filter']>,
  variable: string,
): PathPattern['filter'] {
  const isRelationship = (name: string): boolean => name.startsWith('e');
  return {
    variable,
    predicate: rewriteSyntax(
      predicate,
      (node) => node.kind === 'variable' && isRelationship(node.name) && createVariable(variable),
    ),
  };
}
