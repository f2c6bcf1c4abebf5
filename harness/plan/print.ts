import { quoteIdentifier, quoteString } from '../common/sql-text.ts';
import { formatValue } from '../common/value-text.ts';
import {
  formatTypeName,
  getColumnNames,
  isNested,
  type StructType,
  type Value,
  type ValueType,
} from '../common/values.ts';
import type { Expression, ExpressionOf } from './expression.ts';
import {
  type AggregateCall,
  type ExpandNode,
  type PlanNode,
  ROW_ID,
  type SortKey,
  type TraversalNode,
  type WindowCall,
} from './nodes.ts';
import { findSharedNodes, getInputs } from './walk.ts';

const PLAIN_IDENTIFIER = /^(?!(?:null|true|false|nan|infinity)$)[a-z_]\w*$/i;
const SELF_DELIMITING_KINDS = new Set<Expression['kind']>([
  'column',
  'literal',
  'parameter',
  'variable',
  'field',
  'cast',
  'case',
  'call',
  'comprehension',
  'reduce',
]);

/**
 * Formats a plan as one line per node, with inputs indented under their consumer. A shared node is expanded once, with
 * a label such as `#1`. Names and strings are quoted as in SQL, and the caller must escape control characters.
 */
export function formatPlan(root: PlanNode): string[] {
  const sharedNodes = findSharedNodes(root);
  const labels = new Map<PlanNode, string>();
  const formatSubplan = (node: PlanNode, indent: string): string[] => {
    if (labels.has(node)) return [`${indent}Reuse ${labels.get(node)}`];
    if (sharedNodes.has(node)) labels.set(node, `#${labels.size + 1}`);
    return [
      indent + joinClauses(labels.get(node), formatNode(node)),
      ...getInputs(node).flatMap((input) => formatSubplan(input, `${indent}  `)),
    ];
  };
  return formatSubplan(root, '');
}

function formatNode(node: PlanNode): string {
  const names = getColumnNames(node.schema);
  switch (node.kind) {
    case 'scan':
      return `Scan ${formatName(node.table)} ${formatNames(names)}`;
    case 'input':
      return `Input ${formatName(node.remote?.name ?? node.slot)} ${formatNames(names)}`;
    case 'filter':
      return `Filter ${formatExpression(node.predicate)}`;
    case 'project':
      return `Project ${node.expressions.map((item, index) => formatAlias(formatExpression(item), names[index])).join(', ')}`;
    case 'join': {
      const conditions = node.keys.map(
        ({ left, right, nullsEqual }) =>
          `${formatName(left)} ${nullsEqual ? 'IS NOT DISTINCT FROM' : '='} ${formatName(right)}`,
      );
      if (node.condition) conditions.push(formatOperand(node.condition));
      return joinClauses(
        `Join ${node.joinType}`,
        node.joinType === 'mark' && `AS ${formatName(names[names.length - 1])}`,
        conditions.length > 0 && `ON ${conditions.join(' AND ')}`,
      );
    }
    case 'aggregate': {
      const { groupBy } = node;
      const calls = node.calls.map((call, index) =>
        formatAlias(formatAggregateCall(call), names[groupBy.length + index]),
      );
      return joinClauses(
        'Aggregate',
        calls.join(', '),
        groupBy.length > 0 && `GROUP BY ${formatNames(groupBy)}`,
      );
    }
    case 'union':
      return 'Union all';
    case 'sort':
      return joinClauses(
        `Sort ${formatSortKeys(node.keys)}`,
        node.limit !== undefined && `LIMIT ${node.limit}`,
        Boolean(node.offset) && `OFFSET ${node.offset}`,
      );
    case 'traversal':
      return formatTraversal(node);
    case 'values':
      return joinClauses(
        `Values ${formatNames(names)}`,
        node.rows.map((row) => `(${row.map(formatExpression).join(', ')})`).join(', '),
      );
    case 'unnest':
      return `Unnest ${formatExpression(node.list)} AS ${formatNames(names.slice(node.input.schema.length))}`;
    case 'window': {
      const calls = node.calls.map((call, index) =>
        formatAlias(formatWindowCall(call), names[node.input.schema.length + index]),
      );
      return joinClauses(
        `Window ${calls.join(', ')}`,
        node.partitionBy.length > 0 && `PARTITION BY ${formatNames(node.partitionBy)}`,
        formatOrderBy(node.orderBy),
      );
    }
    case 'undirected':
      return `Undirected ${formatNames([node.source, node.target])}`;
    case 'expand':
      return formatExpand(node);
  }
}

function formatSortKeys(keys: readonly SortKey[]): string {
  return keys
    .map(({ column, descending, nullsFirst }) =>
      joinClauses(formatName(column), descending && 'DESC', nullsFirst && 'NULLS FIRST'),
    )
    .join(', ');
}

function formatOrderBy(keys: readonly SortKey[] = []): string | false {
  return keys.length > 0 && `ORDER BY ${formatSortKeys(keys)}`;
}

function formatArgument(column: string | undefined): string {
  return column === undefined ? '*' : formatName(column);
}

function formatAggregateCall({ func, column, distinct, orderBy }: AggregateCall): string {
  return `${func}(${joinClauses(distinct && 'DISTINCT', formatArgument(column), formatOrderBy(orderBy))})`;
}

function formatWindowCall(call: WindowCall): string {
  if (!('frame' in call)) return `${call.func}()`;
  const { unit, start = '', end = '' } = call.frame;
  return `${call.func}(${formatArgument(call.column)}) ${unit.toUpperCase()} ${start}..${end}`;
}

function formatExpand(node: ExpandNode): string {
  const { source, target, id, weight } = node.edgeColumns;
  const outputs = node.outputs.map((output, index) =>
    formatAlias(output, node.schema[node.input.schema.length + index].name),
  );
  return joinClauses(
    `Expand ${node.mode} [${outputs.join(', ')}] FROM ${formatName(node.start)}`,
    node.end !== undefined && `TO ${formatName(node.end)}`,
    `HOPS ${node.minHops}..${node.maxHops ?? ''} EDGES ${formatName(source)} -> ${formatName(target)}`,
    id !== undefined && `ID ${formatName(id)}`,
    weight !== undefined && `WEIGHT ${formatName(weight)}`,
  );
}

function formatTraversal(node: TraversalNode): string {
  const { startFilter, startFrom, distanceAs } = node;
  return joinClauses(
    `Traversal ${formatName(node.graph)} ${formatNames(node.fields)}`,
    distanceAs !== undefined && `DISTANCE AS ${formatName(distanceAs)}`,
    `${node.direction} ${formatNames(node.labels)} HOPS ${node.minHops}..${node.maxHops}`,
    startFrom && `START FROM ${formatName(startFrom.column)}`,
    startFilter && `START WHERE ${formatExpression(startFilter)}`,
  );
}

export function formatExpression(expression: Expression): string {
  switch (expression.kind) {
    case 'column':
      return formatName(expression.name);
    case 'literal':
      return formatLiteral(expression.value, expression.type);
    case 'compare':
    case 'arithmetic':
      return `${formatOperand(expression.left)} ${expression.operator} ${formatOperand(expression.right)}`;
    case 'and':
    case 'or':
      return expression.operands.map(formatOperand).join(` ${expression.kind.toUpperCase()} `);
    case 'not':
      return `NOT ${formatOperand(expression.operand)}`;
    case 'isNull':
      return `${formatOperand(expression.operand)} IS NULL`;
    case 'cast':
      return `CAST(${formatExpression(expression.operand)} AS ${formatTypeName(expression.type)})`;
    case 'in': {
      const { operand, values } = expression;
      return `${formatOperand(operand)} IN (${values.map((value) => formatLiteral(value, operand.type)).join(', ')})`;
    }
    case 'like':
      return `${formatOperand(expression.operand)} LIKE ${quoteString(expression.pattern)}`;
    case 'case': {
      const branches = expression.branches.map(
        ({ when, result }) => `WHEN ${formatExpression(when)} THEN ${formatExpression(result)}`,
      );
      return `CASE ${branches.join(' ')} ELSE ${formatExpression(expression.otherwise)} END`;
    }
    case 'call':
      return `${expression.name}(${expression.operands.map(formatExpression).join(', ')})`;
    case 'parameter':
      return `$${formatName(expression.slot)}`;
    case 'variable':
      return formatName(expression.name);
    case 'field': {
      const { fields } = expression.operand.type as StructType;
      return `${formatOperand(expression.operand)}.${formatName(fields[expression.index].name)}`;
    }
    case 'comprehension': {
      const filter = expression.predicate ? ` WHERE ${formatExpression(expression.predicate)}` : '';
      return `[${formatIteration(expression)}${filter} | ${formatExpression(expression.result)}]`;
    }
    case 'reduce': {
      const initial = `${formatName(expression.accumulator)} = ${formatExpression(expression.initial)}`;
      return `reduce(${initial}, ${formatIteration(expression)} | ${formatExpression(expression.result)})`;
    }
  }
}

function formatIteration({ variable, list }: ExpressionOf<'comprehension' | 'reduce'>): string {
  return `${formatName(variable)} IN ${formatOperand(list)}`;
}

function formatOperand(expression: Expression): string {
  const text = formatExpression(expression);
  return SELF_DELIMITING_KINDS.has(expression.kind) ? text : `(${text})`;
}

function formatLiteral(value: Value, type: ValueType): string {
  if (value === null) return 'NULL';
  if (isNested(type)) {
    const items = (value as readonly Value[]).map((item, index) =>
      formatLiteral(item, type.kind === 'list' ? type.element : type.fields[index].type),
    );
    return type.kind === 'list' ? `[${items.join(', ')}]` : `struct(${items.join(', ')})`;
  }
  const text = formatValue(value, type);
  if (type.kind === 'date' || type.kind === 'timestamp') return `${type.kind.toUpperCase()} '${text}'`;
  return type.kind === 'string' ? quoteString(text) : text;
}

function formatAlias(expressionText: string, name: string): string {
  return expressionText === formatName(name) ? expressionText : `${expressionText} AS ${formatName(name)}`;
}

function formatName(name: string): string {
  if (name === ROW_ID) return 'ROW_ID()';
  return PLAIN_IDENTIFIER.test(name) ? name : quoteIdentifier(name);
}

function formatNames(names: readonly string[]): string {
  return `[${names.map(formatName).join(', ')}]`;
}

function joinClauses(...clauses: (string | false | undefined)[]): string {
  return clauses.filter(Boolean).join(' ');
}
