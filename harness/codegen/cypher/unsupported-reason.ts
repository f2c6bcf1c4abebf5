import { type Dataset, getGraph, getStoredColumn, getTable, type Table } from '../../catalog/dataset.ts';
import { formatTypeName, getColumnNames, isNested, type ValueType } from '../../common/values.ts';
import { type Capability, CORE_CAPABILITIES, findMissingCapability } from '../../plan/capabilities.ts';
import { collectReferencedColumns, type Expression, getOperands } from '../../plan/expression.ts';
import type { FunctionName } from '../../plan/functions.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getColumn, getExpressions, listNodes } from '../../plan/walk.ts';
import type { ScalarDialect } from './dialect.ts';
import { getColumnShape } from './field.ts';
import { isRaise, SHARED_FUNCTIONS } from './functions.ts';

const SHARED_CAPABILITIES: readonly Capability[] = [
  'values node',
  'unnest node',
  'undirected node',
  'expand node',
  'trail paths',
  'shortest paths',
  'all_shortest paths',
  'parameter expression',
  'field expression',
  'aggregate collect',
  'aggregate first',
  'distinct aggregate',
  'mark join',
  'null-safe join key',
  'NULLS FIRST',
  'OFFSET',
  'row id',
  'nested types',
];

/** What an engine with `dialect` declares, and its check of a plan. */
export function defineCypherSupport(dialect: ScalarDialect): {
  capabilities: ReadonlySet<Capability>;
  getUnsupportedReason(plan: PlanNode, dataset: Dataset): string | undefined;
} {
  const functionNames = Object.keys({ ...SHARED_FUNCTIONS, ...dialect.functions }) as FunctionName[];
  const iterations = ['variable expression', 'comprehension expression', 'reduce expression'] as const;
  const capabilities = new Set<Capability>([
    ...CORE_CAPABILITIES,
    ...SHARED_CAPABILITIES,
    ...functionNames.map((name) => `function ${name}` as const),
    ...(dialect.iteratesLists ? iterations : []),
  ]);
  return {
    capabilities,
    getUnsupportedReason(plan, dataset): string | undefined {
      const missingCapability = findMissingCapability(plan, capabilities);
      if (missingCapability) return `it does not support ${missingCapability}`;
      return findFirstReason(
        listNodes(plan),
        (node) =>
          checkNode(node, dataset, dialect) ??
          findFirstReason(getExpressions(node), (expression) => checkExpression(expression, dialect)),
      );
    },
  };
}

function checkNode(node: PlanNode, dataset: Dataset, dialect: ScalarDialect): string | undefined {
  const checkColumns = (table: string, columns: readonly string[]): string | undefined =>
    findFirstReason(columns, (name) => checkColumn(getTable(dataset, table), name, dialect));
  switch (node.kind) {
    case 'scan':
      return checkColumns(node.table, getColumnNames(node.schema));
    case 'traversal': {
      const readColumns = [...node.fields, ...collectReferencedColumns(node.startFilter)];
      return checkColumns(getGraph(dataset, node.graph).vertexTable, readColumns);
    }
    case 'expand':
      return node.edgeColumns.weight === undefined ? undefined : 'it does not support weighted paths';
    case 'join':
      return findFirstReason(node.keys, ({ left }) => checkComparison(getColumn(node.left, left).type, true));
    case 'aggregate':
      return findFirstReason(node.calls, ({ func, column }) =>
        column === undefined || ['count', 'collect', 'first'].includes(func)
          ? undefined
          : checkComparison(getColumn(node.input, column).type, false),
      );
    default:
      return undefined;
  }
}

function checkExpression(expression: Expression, dialect: ScalarDialect): string | undefined {
  if (isRaise(expression)) return 'it raises an error only in a branch of CASE';
  const operands = getOperands(expression);
  return (
    dialect.getUnsupportedReason(expression) ??
    checkOperator(expression, operands) ??
    findFirstReason(operands, (operand) =>
      expression.kind === 'case' && isRaise(operand) ? undefined : checkExpression(operand, dialect),
    )
  );
}

function checkOperator(expression: Expression, operands: readonly Expression[]): string | undefined {
  const name = expression.kind === 'call' ? expression.name : expression.kind;
  const type = operands.at(-1)?.type as ValueType;
  if (expression.kind === 'compare') return checkComparison(type, ['=', '!='].includes(expression.operator));
  if (name === 'is_not_distinct') return checkComparison(type, true);
  if (['in', 'greatest', 'least', 'list_contains'].includes(name)) return checkComparison(type, false);
  if (name === 'list_overlaps' && type.kind === 'list') return checkComparison(type.element, false);
  const isUnsupportedCast =
    name === 'cast' ? isNested(type) : name === 'to_string' && type.kind !== 'integer';
  return isUnsupportedCast
    ? `it does not convert ${formatTypeName(type)} to ${formatTypeName(expression.type)}`
    : undefined;
}

/** Cypher's comparisons treat a NULL inside a list or struct differently. */
function checkComparison(type: ValueType, isEquality: boolean): string | undefined {
  const isFlatStruct = type.kind === 'struct' && !type.fields.some((field) => isNested(field.type));
  if (!isNested(type) || (isEquality && isFlatStruct)) return undefined;
  return `it does not compare values of type ${formatTypeName(type)}`;
}

function findFirstReason<Item>(
  items: readonly Item[],
  getReason: (item: Item) => string | undefined,
): string | undefined {
  for (const item of items) {
    const reason = getReason(item);
    if (reason) return reason;
  }
  return undefined;
}

function checkColumn(table: Table, name: string, { lacksWideColumns }: ScalarDialect): string | undefined {
  if (Number.isNaN(getStoredColumn(table, name).statistics.quantiles.at(-1)))
    return `column "${name}" holds NaN, which Cypher does not compare as SQL does`;
  const isTooWide = lacksWideColumns && getColumnShape(table, name).storage === 'wide';
  return isTooWide ? `column "${name}" holds decimals of more than 64 bits` : undefined;
}
