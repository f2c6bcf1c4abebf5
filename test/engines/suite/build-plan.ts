import {
  BOOLEAN,
  createListType,
  DOUBLE,
  INTEGER,
  type Schema,
  STRING,
  type Value,
  type ValueType,
} from '../../../harness/common/values.ts';
import { createAggregate, getAggregateType } from '../../../harness/plan/aggregates.ts';
import { createColumnReference, createLiteral, type Expression } from '../../../harness/plan/expression.ts';
import type { FunctionName } from '../../../harness/plan/functions.ts';
import type {
  AggregateCall,
  ExpandNode,
  JoinKey,
  JoinType,
  PlanNode,
  SortKey,
  WindowCall,
} from '../../../harness/plan/nodes.ts';
import { getColumn } from '../../../harness/plan/walk.ts';

export const INTEGER_LIST = createListType(INTEGER);
export const STRING_LIST = createListType(STRING);
export const PAIR: ValueType = {
  kind: 'struct',
  fields: [
    { name: 'a "b"', type: INTEGER },
    { name: 'select', type: STRING },
  ],
};

export const createSchema = (types: Record<string, ValueType>): Schema =>
  Object.entries(types).map(([name, type]) => ({ name, type }));

export const readColumn = (input: Pick<PlanNode, 'schema'>, name: string) =>
  createColumnReference(getColumn(input, name));

export const callFunction = (name: FunctionName, type: ValueType, ...operands: Expression[]): Expression => ({
  kind: 'call',
  name,
  type,
  operands,
});

export const buildComparison = (
  left: Expression,
  operator: '=' | '!=' | '<' | '>=',
  right: Expression,
): Expression => ({ kind: 'compare', operator, left, right, type: BOOLEAN });

/** `name` for ascending order, `-name` for descending order, and either with `^` after it for NULLS FIRST. */
export const parseSortKeys = (...keys: string[]): SortKey[] =>
  keys.map((key) => ({
    column: key.replace(/^-|\^$/g, ''),
    descending: key.startsWith('-'),
    nullsFirst: key.endsWith('^'),
  }));

export function buildValues(types: Record<string, ValueType>, rows: readonly (readonly Value[])[]): PlanNode {
  const schema = createSchema(types);
  return {
    kind: 'values',
    schema,
    rows: rows.map((row) => row.map((cell, index) => createLiteral(cell, schema[index].type))),
  };
}

export function buildScan(table: string, types: Record<string, ValueType>): PlanNode {
  return { kind: 'scan', table, schema: createSchema(types) };
}

export function buildProjection(input: PlanNode, expressions: Record<string, Expression>): PlanNode {
  const schema = Object.entries(expressions).map(([name, { type }]) => ({ name, type }));
  return { kind: 'project', input, schema, expressions: Object.values(expressions) };
}

/** Appends `suffix` to the name of each column. */
export function renameColumns(input: PlanNode, suffix: string): PlanNode {
  return buildProjection(
    input,
    Object.fromEntries(input.schema.map((column) => [column.name + suffix, createColumnReference(column)])),
  );
}

export function buildJoin(
  left: PlanNode,
  joinType: JoinType,
  right: PlanNode,
  keys: JoinKey[],
  condition?: Expression,
): PlanNode {
  const mark = { name: `${right.schema[0].name} exists`, type: BOOLEAN };
  const added = joinType === 'mark' ? [mark] : joinType === 'semi' || joinType === 'anti' ? [] : right.schema;
  return { kind: 'join', joinType, left, right, keys, condition, schema: [...left.schema, ...added] };
}

export function buildAggregate(input: PlanNode, groupBy: string[], ...calls: AggregateCall[]): PlanNode {
  return createAggregate(input, groupBy, calls);
}

export function buildSort(input: PlanNode, keys: SortKey[], limit?: number, offset?: number): PlanNode {
  const otherKeys = input.schema.filter(({ name }) => !keys.some(({ column }) => column === name));
  const allKeys = [...keys, ...otherKeys.map(({ name }) => ({ column: name, descending: false }))];
  return { kind: 'sort', input, keys: allKeys, limit, offset, schema: input.schema };
}

export function buildUnnest(input: PlanNode, list: Expression, withIndex = false): PlanNode {
  const types = [(list.type as typeof INTEGER_LIST).element, ...(withIndex ? [INTEGER] : [])];
  return { kind: 'unnest', input, list, withIndex, schema: extendSchema(input, types) };
}

export function buildWindow(
  input: PlanNode,
  partitionBy: string[],
  orderBy: SortKey[],
  ...calls: WindowCall[]
): PlanNode {
  const types = calls.map((call) => {
    if (!('column' in call) || call.column === undefined) return INTEGER;
    const { type } = getColumn(input, call.column);
    return call.func === 'first_value' || call.func === 'last_value'
      ? type
      : getAggregateType(call.func, type);
  });
  return { kind: 'window', input, partitionBy, orderBy, calls, schema: extendSchema(input, types) };
}

export function buildExpand(node: Omit<ExpandNode, 'kind' | 'schema'>): PlanNode {
  const { input, start, edges, edgeColumns, outputs } = node;
  const { type } = getColumn(input, start);
  const edgeType = edgeColumns.id === undefined ? INTEGER : getColumn(edges, edgeColumns.id).type;
  const types = {
    end: type,
    length: INTEGER,
    cost: DOUBLE,
    vertices: createListType(type),
    edges: createListType(edgeType),
  };
  return {
    ...node,
    kind: 'expand',
    schema: extendSchema(
      input,
      outputs.map((output) => types[output]),
    ),
  };
}

/** The new names are longer than every name of `input`, and so unique. */
function extendSchema({ schema }: PlanNode, types: readonly ValueType[]): Schema {
  const prefix = 'x'.repeat(Math.max(...schema.map(({ name }) => name.length)));
  return [...schema, ...types.map((type, index) => ({ name: `${prefix}${index}`, type }))];
}
