import { createListType, getColumnNames } from '../../common/values.ts';
import type { AggregateCall, AggregateNode, PlanNode, WindowCall, WindowNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { SqlDialect } from './dialect.ts';
import { createList } from './literals.ts';
import {
  appendColumns,
  compileSortKeys,
  getColumnSql,
  type Select,
  type StatementBuilder,
} from './select.ts';
import { type CallClauses, createCall, createInfix, createToken, type SqlExpression } from './syntax.ts';

export function compileAggregate(node: AggregateNode, source: Select, statement: StatementBuilder): Select {
  const input = statement.makeComposable(numberOccurrences(node, statement.makeComposable(source)));
  const groupBy = node.groupBy.map((name) => getColumnSql(input, name));
  const calls = node.calls.map((call, index) =>
    call.func === 'collect' || call.func === 'first'
      ? compileOrderedCall(call, node, input, input.columns.get(getOccurrenceColumn(index)))
      : compileCall(call, { distinct: call.distinct }, node.input, input, statement.dialect),
  );
  return appendColumns({ ...input, columns: new Map(), groupBy }, getColumnNames(node.schema), [
    ...groupBy,
    ...calls,
  ]);
}

export function compileWindow(node: WindowNode, source: Select, statement: StatementBuilder): Select {
  const input = statement.makeComposable(source);
  const partitionBy = node.partitionBy.map((name) => getColumnSql(input, name));
  const keyNames = new Set([...node.partitionBy, ...node.orderBy.map(({ column }) => column)]);
  const tieBreakers = node.input.schema.flatMap(({ name }) =>
    keyNames.has(name) ? [] : [{ column: name, descending: false }],
  );
  const compileWindowCall = (call: WindowCall): SqlExpression => {
    const frame = 'frame' in call ? call.frame : undefined;
    const isPositional = call.func === 'first_value' || call.func === 'last_value';
    const isWholePartition = frame && !isPositional && frame.start === undefined && frame.end === undefined;
    const needsTotalOrder = isPositional || call.func === 'row_number' || frame?.unit === 'rows';
    const orderBy = compileSortKeys(
      needsTotalOrder && frame?.unit !== 'range' ? [...node.orderBy, ...tieBreakers] : node.orderBy,
      input,
    );
    const over = isWholePartition ? { partitionBy, orderBy: [] } : { partitionBy, orderBy, frame };
    if (!('frame' in call)) return { ...createCall(call.func), over };
    const { func, column } = call;
    if (func !== 'first_value' && func !== 'last_value')
      return compileCall({ func, column }, { over }, node.input, input, statement.dialect);
    // A range frame ends among rows that tie, so the call itself orders them.
    const callOrder =
      frame?.unit === 'range' ? compileSortKeys([...node.orderBy, ...tieBreakers], input) : [];
    return { ...createCall(func, getColumnSql(input, column as string)), orderBy: callOrder, over };
  };
  const names = getColumnNames(node.schema).slice(node.input.schema.length);
  return appendColumns(input, names, node.calls.map(compileWindowCall));
}

function compileCall(
  { func, column }: AggregateCall,
  clauses: CallClauses,
  inputNode: PlanNode,
  input: Select,
  dialect: SqlDialect,
): SqlExpression {
  if (column === undefined) return { ...createCall('count', createToken('*')), ...clauses };
  const operand = getColumnSql(input, column);
  if (func === 'count_distinct') return { ...createCall('count', operand), ...clauses, distinct: true };
  return dialect.aggregate(func, operand, getColumn(inputNode, column).type, (name, argument) => ({
    ...createCall(name, argument),
    ...clauses,
  }));
}

function compileOrderedCall(
  call: AggregateCall,
  node: AggregateNode,
  input: Select,
  occurrence: SqlExpression | undefined,
): SqlExpression {
  const operand = getColumnSql(input, call.column as string);
  const isPresent = createInfix(operand, 'IS NOT', null);
  const filter = occurrence ? createInfix(isPresent, 'AND', createInfix(occurrence, '=', 1)) : isPresent;
  const orderBy = call.orderBy?.length ? [...compileSortKeys(call.orderBy, input), { operand }] : undefined;
  if (call.func === 'first')
    return orderBy ? { ...createCall('first', operand), orderBy, filter } : createCall('min', operand);
  const list = { ...createCall('list', operand), distinct: call.distinct && !orderBy, orderBy, filter };
  const emptyList = createList([], createListType(getColumn(node.input, call.column as string).type));
  return createCall('coalesce', orderBy ? list : createCall('list_sort', list), emptyList);
}

/** SQL orders a DISTINCT aggregate only by its operand, so for other orders a window finds each value's first row. */
function numberOccurrences({ calls, groupBy }: AggregateNode, input: Select): Select {
  return calls.reduce((select, { func, column, distinct, orderBy }, index) => {
    if (func !== 'collect' || !distinct || !orderBy?.length) return select;
    const partitionBy = [...groupBy, column as string].map((name) => getColumnSql(input, name));
    const over = { partitionBy, orderBy: compileSortKeys(orderBy, input) };
    return appendColumns(select, [getOccurrenceColumn(index)], [{ ...createCall('row_number'), over }]);
  }, input);
}

function getOccurrenceColumn(callIndex: number): string {
  return `\0\0occurrence${callIndex}`;
}
