import type { DatasetSchema } from '../../plan/dataset-schema.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { NameAllocator } from '../binder/names.ts';
import type { ParameterResolver } from '../parsed-query.ts';
import { createAnswer } from './clauses/projection.ts';
import { bindQuery } from './clauses/query.ts';
import { Derivations } from './derivations.ts';
import { GraphView } from './graph-view.ts';
import type { Source } from './parse.ts';
import { Relation } from './relation.ts';
import { Scope, type Statement } from './scope.ts';
import { type Query, type Span, walkSyntax } from './syntax.ts';

/** Each adds a few levels to the plan, which is traversed recursively. */
const MAX_CLAUSES_AND_NODES = 200;

const MAX_COLUMNS = 500;

export interface BindOptions {
  readonly source: Source;
  readonly dataset: DatasetSchema;
  readonly parameters: ParameterResolver;
  readonly allowUnknownNames: boolean;
}

export function bindStatement(
  query: Query,
  { source, dataset, parameters, allowUnknownNames }: BindOptions,
): PlanNode {
  checkSize(query, source);
  const graph = new GraphView(dataset, query, source, allowUnknownNames);
  const names = new NameAllocator();
  const statement: Statement = {
    source,
    parameters,
    graph,
    names,
    derivations: new Derivations(),
    bindSubquery: (subquery, scope, ignoresDuplicates) =>
      bindQuery(subquery, { createScope: () => scope.createChild(), needsReturn: false, ignoresDuplicates }),
  };
  const createScope = (relation = new Relation(graph, names)): Scope =>
    new Scope(statement, relation, new Map(), new Map());
  const { relation, outputs } = bindQuery(query, { createScope: () => createScope(), needsReturn: true });
  return createAnswer(outputs, createScope(relation));
}

function checkSize(query: Query, source: Source): void {
  let count = 0;
  walkSyntax(query, (node) => {
    if ('branches' in node && !node.kind) count += (node as Query).branches.flat().length;
    if ('nodes' in node) count += (node.nodes as unknown[]).length;
    if ('items' in node && (node.items as unknown[]).length > MAX_COLUMNS)
      throw source.createLimitError(`${MAX_COLUMNS} columns`, node as unknown as Span);
    if (count <= MAX_CLAUSES_AND_NODES) return true;
    throw source.createLimitError(`${MAX_CLAUSES_AND_NODES} clauses and node patterns`, node as Query);
  });
}
