import type { DatasetSchema } from '../../plan/dataset-schema.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { NameAllocator } from '../binder/names.ts';
import type { ParameterResolver } from '../parsed-query.ts';
import type { Locator } from './errors.ts';
import type { Relation } from './relation.ts';
import type { Scope } from './scope.ts';
import type { QuerySyntax, SyntaxNode } from './syntax.ts';

/** A parsed SELECT statement, or the query of a view. */
export interface Statement {
  readonly query: QuerySyntax;
  readonly locate: Locator;
  /** The names of the result columns that have no alias. */
  readonly resultNames: ReadonlyMap<SyntaxNode, string>;
  /** The functions that its script calls and that only DuckDB has. */
  readonly unsupportedFunctions: ReadonlySet<string>;
  readonly parameterNames: readonly string[];
  /** The views that were defined before it, by lower-case name. */
  readonly views: ReadonlyMap<string, View>;
}

export interface View extends Statement {
  readonly name: string;
  readonly columnNames: readonly string[];
}

/** A cheaper plan for a recursive CTE, which omits rows that repeat another with a greater or equal depth. */
export interface ShortestPathVariant {
  readonly plan: PlanNode;
  readonly depth?: { readonly column: string; readonly initialValue: number };
}

/** The state of one call of `bind`. */
export interface Binding {
  readonly dataset: DatasetSchema;
  readonly parameters?: ParameterResolver;
  readonly names: NameAllocator;
  readonly shortestPathVariants: Map<PlanNode, ShortestPathVariant>;
  /** Counts a table or a query against the limit on operations. */
  countOperation(): void;
  bindQuery(query: QuerySyntax, environment: Environment): Relation;
}

/** What the names in a query refer to. */
export interface Environment {
  readonly binding: Binding;
  readonly statement: Statement;
  /** The views of the dataset's descriptor, by lower-case name. */
  readonly datasetViews: ReadonlyMap<string, View>;
  /** The CTEs, by lower-case name. */
  readonly ctes: ReadonlyMap<string, () => Relation>;
  readonly outerScope?: Scope;
}
