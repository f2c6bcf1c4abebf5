import { checkLimit } from '../../plan/limits.ts';
import type { Statement } from './environment.ts';
import {
  createUnsupportedError,
  createUnsupportedFeatureError,
  formatNodeTag,
  type Locator,
  locateError,
} from './errors.ts';
import { findFirstLocated } from './syntax.ts';

/**
 * The fields that the binder reads or that do not affect the result, by the kind of node. Any other field must be
 * empty or have a value in `ACCEPTED_VALUES`, so that syntax from a newer DuckDB is refused and not ignored.
 */
const HANDLED_FIELDS = new Map(
  Object.entries({
    COLUMN_REF: 'column_names',
    CONSTANT: 'literal',
    PARAMETER: 'identifier',
    POSITIONAL_REFERENCE: 'index',
    COMPARISON: 'left right',
    CONJUNCTION: 'children',
    OPERATOR: 'children',
    BETWEEN: 'input lower upper',
    CASE: 'case_checks else_expr',
    CAST: 'child type_expr try_cast',
    TYPE: 'type_name children',
    LAMBDA: 'lhs expr syntax_type',
    FUNCTION: 'function_name arguments distinct filter order_bys is_operator',
    WINDOW:
      'function_name arguments distinct filter_expr partitions orders start end start_expr end_expr has_ignore_nulls',
    SUBQUERY: 'subquery child comparison_type column_name_alias',
    STAR: 'relation_name exclude_list qualified_exclude_list replace_list rename_list columns',
    SELECT_NODE:
      'modifiers cte_map select_list from_table where_clause group_expressions group_sets having qualify',
    SET_OPERATION_NODE: 'modifiers cte_map setop_all children',
    RECURSIVE_CTE_NODE: 'modifiers cte_map cte_name union_all left right aliases',
    DISTINCT_MODIFIER: 'distinct_on_targets',
    ORDER_MODIFIER: 'orders',
    LIMIT_MODIFIER: 'limit offset',
    EMPTY: '',
    BASE_TABLE: 'schema_name table_name column_name_alias',
    EXPRESSION_LIST: 'values',
    TABLE_FUNCTION: 'function column_name_alias with_ordinality',
    JOIN: 'left right condition using_columns is_implicit',
    CTE: 'aliases materialized query_node',
    ORDER: 'expression null_order',
  }).map(([kind, fields]) => [
    kind,
    new Set(`class type alias query_location query_location_length qualified_name ${fields}`.split(' ')),
  ]),
);

const ACCEPTED_VALUES: Readonly<Record<string, readonly unknown[] | undefined>> = {
  aggregate_handling: ['STANDARD_HANDLING', 'FORCE_AGGREGATES'],
  setop_type: ['UNION', 'UNION_BY_NAME', 'INTERSECT', 'EXCEPT'],
  subquery_type: ['SCALAR', 'EXISTS', 'ANY'],
  join_type: ['INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI'],
  ref_type: ['REGULAR', 'NATURAL', 'CROSS'],
  limit_type: ['ROW_COUNT'],
  exclude_clause: ['NO_OTHER'],
  nearest_count: [1],
  nearest_order_type: ['ASCENDING'],
};

/** The SQL spelling of a refused field or kind of node. */
const FEATURE_NAMES: Readonly<Record<string, string | undefined>> = {
  sample: 'SAMPLE',
  at_clause: 'AT',
  limit_type: 'a LIMIT in percent',
  exclude_clause: 'EXCLUDE in a window frame',
  ignore_nulls: 'IGNORE NULLS',
  arg_orders: 'ORDER BY in the arguments of a window function',
  key_targets: 'USING KEY',
  expr: 'COLUMNS or a pattern on *',
  export_state: 'EXPORT_STATE',
  schema: 'a qualified function or type name',
  catalog: 'a qualified function or type name',
  catalog_name: 'a catalog name',
  SHOW_REF: 'DESCRIBE, SHOW or SUMMARIZE',
  PIVOT: 'PIVOT or UNPIVOT',
  COLLATE: 'COLLATE',
};

type Fields = Readonly<Record<string, unknown>>;

export function checkStatement({ query, locate }: Statement): void {
  try {
    checkSyntax(query, locate);
  } catch (error) {
    throw locateError(error, findFirstLocated(query), locate);
  }
}

/** Throws for syntax in `value` that the binder does not handle, and for nesting beyond the limit. */
export function checkSyntax(value: unknown, locate: Locator, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  const node = value as Fields;
  const kind = getNodeKind(node);
  try {
    if (kind) checkFields(node, kind);
    checkLimit('levels of nesting', depth);
    for (const field in node) checkSyntax(node[field], locate, depth + (kind ? 1 : 0));
  } catch (error) {
    throw locateError(error, node, locate);
  }
}

function getNodeKind(node: Fields): string | undefined {
  if ('null_order' in node) return 'ORDER';
  return 'query_node' in node ? 'CTE' : ((node.class ?? node.type) as string | undefined);
}

function checkFields(node: Fields, kind: string): void {
  const createError = node.class ? createUnsupportedError : createUnsupportedFeatureError;
  const handledFields = HANDLED_FIELDS.get(kind);
  if (!handledFields) throw createError(FEATURE_NAMES[kind] ?? formatNodeTag(kind));
  for (const field in node) {
    const value = node[field];
    if (!value || handledFields.has(field) || ACCEPTED_VALUES[field]?.includes(value)) continue;
    if (Array.isArray(value) && value.length === 0) continue;
    const isJoinKind = field === 'ref_type' || field === 'join_type';
    throw createError(
      FEATURE_NAMES[field] ??
        (isJoinKind ? `${value} JOIN` : `${formatNodeTag(field)} in ${formatNodeTag(kind)}`),
    );
  }
}
