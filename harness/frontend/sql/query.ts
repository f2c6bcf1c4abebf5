import type { DatasetSchema } from '../../plan/dataset-schema.ts';
import { checkLimit } from '../../plan/limits.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { NameAllocator } from '../binder/names.ts';
import { createProjection } from '../binder/relations.ts';
import type { ParameterResolver } from '../parsed-query.ts';
import { checkStatement } from './check-syntax.ts';
import type { Binding, Environment, Statement, View } from './environment.ts';
import { locateError, withLocation } from './errors.ts';
import { bindFrom } from './from.ts';
import { bindRecursiveCte } from './recursion.ts';
import { createSort, deduplicateNames, type Relation, renameRelation } from './relation.ts';
import { bindSelect } from './select.ts';
import { bindSetOperation } from './set-operations.ts';
import { applyShortestPathVariants } from './shortest-paths.ts';
import { type CteSyntax, findFirstLocated, type QuerySyntax, readsTable, type SyntaxNode } from './syntax.ts';

export function bindStatement(
  statement: Statement,
  dataset: DatasetSchema,
  parameters?: ParameterResolver,
): PlanNode {
  checkStatement(statement);
  let operationCount = 0;
  const binding: Binding = {
    dataset,
    parameters,
    names: new NameAllocator(),
    shortestPathVariants: new Map(),
    countOperation: () => checkLimit('tables and subqueries in a SQL statement', ++operationCount),
    bindQuery,
  };
  const datasetViews = (dataset.views ?? new Map()) as ReadonlyMap<string, View>;
  const relation = bindQuery(statement.query, { binding, statement, datasetViews, ctes: new Map() });
  const { plan, columns, ordering } = deduplicateNames(relation, (name) => name);
  const isSorted = plan.kind === 'sort' && ordering?.every((key, index) => key === plan.keys[index]);
  const sorted = ordering && !isSorted ? createSort(plan, ordering) : plan;
  return applyShortestPathVariants(
    createProjection(
      sorted,
      columns.map(({ name, value }) => [name, value]),
    ),
    binding.shortestPathVariants,
  );
}

function bindQuery(query: QuerySyntax, outer: Environment): Relation {
  try {
    outer.binding.countOperation();
    const environment = query.cte_map.map.reduce(
      (current, { key, value }) => defineCte(key, value, current),
      outer,
    );
    if (query.type === 'SELECT_NODE')
      return bindSelect(query, bindFrom(query.from_table, environment), environment);
    const isRecursive = query.type === 'RECURSIVE_CTE_NODE';
    const operation = isRecursive ? ({ setop_type: 'UNION', setop_all: query.union_all } as const) : query;
    const operands = (isRecursive ? [query.left, query.right] : query.children).map((child) =>
      bindQuery(child, environment),
    );
    const relation = bindSetOperation(operation, operands, outer.binding.names);
    if (query.modifiers.length === 0) return relation;
    const select_list = relation.columns.map(
      (column): SyntaxNode => ({ class: 'RESOLVED', type: 'RESOLVED', alias: column.name, column }),
    );
    return bindSelect({ select_list, modifiers: query.modifiers }, relation, environment);
  } catch (error) {
    throw locateError(error, findFirstLocated(query), outer.statement.locate);
  }
}

/** A CTE is bound at its first use, and its plan is shared by the others. */
function defineCte(name: string, cte: CteSyntax, environment: Environment): Environment {
  const { aliases, query_node: query } = cte;
  const key = name.toLowerCase();
  let relation: Relation | undefined;
  const getRelation = (): Relation => {
    if (relation && cte.materialized !== 'CTE_MATERIALIZE_NEVER') return relation;
    if (query.type === 'RECURSIVE_CTE_NODE' && readsTable(query.right, key)) {
      const inner = query.cte_map.map.reduce(
        (current, entry) => defineCte(entry.key, entry.value, current),
        environment,
      );
      relation = withLocation(findFirstLocated(query.right), environment.statement.locate, () =>
        bindRecursiveCte(query, aliases, inner),
      );
    } else relation = deduplicateNames(renameRelation(bindQuery(query, environment), aliases));
    return relation;
  };
  return { ...environment, ctes: new Map(environment.ctes).set(key, getRelation) };
}
