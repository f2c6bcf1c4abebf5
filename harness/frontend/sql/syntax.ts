import type { Expression } from '../../plan/expression.ts';

// The supported subset of DuckDB's serialized syntax tree. `checkSyntax` refuses all else.

export interface Located {
  /** A byte offset in the statement, or 2^64 for a node that the parser synthesized. */
  readonly query_location?: number;
}

interface Call {
  readonly function_name: string;
  readonly arguments: readonly { readonly name: string; readonly expression: SyntaxNode }[];
  readonly distinct: boolean;
}

export type SyntaxNode = Located & { readonly type: string; readonly alias: string } & (
    | { readonly class: 'COLUMN_REF'; readonly column_names: readonly string[] }
    | { readonly class: 'CONSTANT'; readonly literal: { readonly kind: string; readonly text: string } }
    | { readonly class: 'PARAMETER'; readonly identifier: string }
    | { readonly class: 'POSITIONAL_REFERENCE'; readonly index: number }
    | { readonly class: 'COMPARISON'; readonly left: SyntaxNode; readonly right: SyntaxNode }
    | { readonly class: 'CONJUNCTION' | 'OPERATOR'; readonly children: readonly SyntaxNode[] }
    | {
        readonly class: 'BETWEEN';
        readonly input: SyntaxNode;
        readonly lower: SyntaxNode;
        readonly upper: SyntaxNode;
      }
    | {
        readonly class: 'CASE';
        readonly case_checks: readonly { readonly when_expr: SyntaxNode; readonly then_expr: SyntaxNode }[];
        readonly else_expr: SyntaxNode;
      }
    | {
        readonly class: 'CAST';
        readonly child: SyntaxNode;
        readonly type_expr: TypeSyntax;
        readonly try_cast: boolean;
      }
    | { readonly class: 'LAMBDA'; readonly lhs: SyntaxNode; readonly expr: SyntaxNode }
    | (Call & {
        readonly class: 'FUNCTION';
        readonly filter: SyntaxNode | null;
        readonly order_bys: { readonly orders: readonly OrderSyntax[] };
      })
    | (Call & {
        readonly class: 'WINDOW';
        readonly partitions: readonly SyntaxNode[];
        readonly orders: readonly OrderSyntax[];
        readonly start: string;
        readonly end: string;
        readonly start_expr: SyntaxNode | null;
        readonly end_expr: SyntaxNode | null;
        readonly filter_expr: SyntaxNode | null;
      })
    | {
        readonly class: 'SUBQUERY';
        readonly subquery_type: 'SCALAR' | 'EXISTS' | 'ANY';
        readonly subquery: { readonly node: QuerySyntax };
        readonly child: SyntaxNode | null;
        readonly comparison_type: string;
      }
    | {
        readonly class: 'STAR';
        readonly relation_name: string;
        readonly exclude_list: readonly string[];
        readonly qualified_exclude_list: readonly QualifiedColumn[];
        readonly replace_list: readonly { readonly key: string; readonly value: SyntaxNode }[];
        readonly rename_list: readonly { readonly key: QualifiedColumn; readonly value: string }[];
        /** True for ORDER BY ALL. */
        readonly columns: boolean;
      }
    /** Not from the parser: a column of an expanded `*`. */
    | { readonly class: 'RESOLVED'; readonly column: { readonly name: string; readonly value: Expression } }
  );

export type SyntaxNodeOf<Class extends SyntaxNode['class']> = SyntaxNode & { readonly class: Class };

export interface QualifiedColumn {
  readonly table: string;
  readonly column: string;
}

export interface TypeSyntax {
  readonly class: 'TYPE';
  readonly type_name: string;
  readonly children: readonly (SyntaxNode | TypeSyntax)[];
}

export interface OrderSyntax {
  readonly type: string;
  readonly null_order: string;
  readonly expression: SyntaxNode;
}

export type ModifierSyntax =
  | { readonly type: 'DISTINCT_MODIFIER'; readonly distinct_on_targets: readonly SyntaxNode[] }
  | { readonly type: 'ORDER_MODIFIER'; readonly orders: readonly OrderSyntax[] }
  | {
      readonly type: 'LIMIT_MODIFIER';
      readonly limit: SyntaxNode | null;
      readonly offset: SyntaxNode | null;
    };

export interface CteSyntax {
  readonly aliases: readonly string[];
  readonly materialized?: string;
  readonly query_node: QuerySyntax;
}

export type QuerySyntax = {
  readonly modifiers: readonly ModifierSyntax[];
  readonly cte_map: { readonly map: readonly { readonly key: string; readonly value: CteSyntax }[] };
} & (
  | {
      readonly type: 'SELECT_NODE';
      readonly select_list: readonly SyntaxNode[];
      readonly from_table: TableSyntax;
      readonly where_clause: SyntaxNode | null;
      readonly group_expressions: readonly SyntaxNode[];
      readonly group_sets: readonly (readonly number[])[];
      /** `FORCE_AGGREGATES` is GROUP BY ALL. */
      readonly aggregate_handling: string;
      readonly having: SyntaxNode | null;
      readonly qualify: SyntaxNode | null;
    }
  | {
      readonly type: 'SET_OPERATION_NODE';
      readonly setop_type: 'UNION' | 'UNION_BY_NAME' | 'INTERSECT' | 'EXCEPT';
      readonly setop_all: boolean;
      readonly children: readonly QuerySyntax[];
    }
  | {
      readonly type: 'RECURSIVE_CTE_NODE';
      readonly cte_name: string;
      readonly union_all: boolean;
      readonly left: QuerySyntax;
      readonly right: QuerySyntax;
    }
);

export type QuerySyntaxOf<Type extends QuerySyntax['type']> = QuerySyntax & { readonly type: Type };

export type TableSyntax = Located & {
  readonly alias: string;
  readonly column_name_alias?: readonly string[];
} & (
    | { readonly type: 'EMPTY' }
    | { readonly type: 'BASE_TABLE'; readonly schema_name: string; readonly table_name: string }
    | { readonly type: 'SUBQUERY'; readonly subquery: { readonly node: QuerySyntax } }
    | { readonly type: 'EXPRESSION_LIST'; readonly values: readonly (readonly SyntaxNode[])[] }
    | {
        readonly type: 'TABLE_FUNCTION';
        readonly function: SyntaxNodeOf<'FUNCTION'>;
        readonly with_ordinality: string;
      }
    | {
        readonly type: 'JOIN';
        readonly left: TableSyntax;
        readonly right: TableSyntax;
        readonly join_type: 'INNER' | 'LEFT' | 'RIGHT' | 'FULL' | 'SEMI' | 'ANTI';
        readonly ref_type: 'REGULAR' | 'NATURAL' | 'CROSS';
        readonly condition: SyntaxNode | null;
        readonly using_columns: readonly string[];
      }
  );

export type TableSyntaxOf<Type extends TableSyntax['type']> = TableSyntax & { readonly type: Type };

export function getArguments(call: Call): SyntaxNode[] {
  return call.arguments.map(({ expression }) => expression);
}

export function isCallOf(syntax: SyntaxNode, name: string): syntax is SyntaxNodeOf<'FUNCTION'> {
  return syntax.class === 'FUNCTION' && syntax.function_name.toLowerCase() === name;
}

/** Copies `syntax` with each direct subexpression replaced. It does not enter the query of a subquery. */
export function mapChildren(syntax: SyntaxNode, map: (child: SyntaxNode) => unknown): SyntaxNode {
  const mapFields = (object: object): object => {
    const copy: Record<string, unknown> = { ...object };
    for (const field in copy) if (!OPAQUE_FIELDS.has(field)) copy[field] = mapValue(copy[field]);
    return copy;
  };
  const mapValue = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(mapValue);
    return 'class' in value ? map(value as SyntaxNode) : mapFields(value);
  };
  return mapFields(syntax) as SyntaxNode;
}

const OPAQUE_FIELDS = new Set([
  'subquery',
  'type_expr',
  'column',
  'column_names',
  'literal',
  'qualified_name',
]);

/** Calls `visit` on each object in `value`, parents first. It skips the contents of one for which that returns false. */
export function walkSyntax(value: unknown, visit: (node: Partial<SyntaxNode>) => unknown): void {
  if (typeof value !== 'object' || value === null || visit(value) === false) return;
  for (const field in value) walkSyntax(value[field as keyof typeof value], visit);
}

/** The outermost expressions in `roots` that pass `test`, outside the queries of subqueries. */
export function findExpressions(roots: unknown, test: (syntax: SyntaxNode) => boolean): SyntaxNode[] {
  const matches: SyntaxNode[] = [];
  walkSyntax(roots, (node) => {
    if (!node.class) return !('cte_map' in node);
    if (!test(node as SyntaxNode)) return node.class !== 'RESOLVED';
    matches.push(node as SyntaxNode);
    return false;
  });
  return matches;
}

/** Whether `query` names the table `name`, which is in lower case. */
export function readsTable(query: QuerySyntax, name: string): boolean {
  let isRead = false;
  walkSyntax(query, (node) => {
    const table = node as Partial<TableSyntaxOf<'BASE_TABLE'>>;
    isRead ||= table.table_name?.toLowerCase() === name && !table.schema_name;
  });
  return isRead;
}

/** A query has no location of its own. */
export function findFirstLocated(query: QuerySyntax): Located {
  let query_location = Number.POSITIVE_INFINITY;
  walkSyntax(query, (node) => {
    query_location = Math.min(query_location, node.query_location ?? query_location);
  });
  return { query_location };
}
