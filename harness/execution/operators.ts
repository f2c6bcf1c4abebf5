import { type Batch, concatBatches, getColumnVector, type Vector } from '../common/batch.ts';
import { BOOLEAN, type Value } from '../common/values.ts';
import { listCallColumns } from '../plan/aggregate-calls.ts';
import type { Expression } from '../plan/expression.ts';
import type { AggregateNode, PlanNode } from '../plan/nodes.ts';
import { getColumn } from '../plan/walk.ts';
import { createAggregateState } from './aggregate-state.ts';
import { createEvaluator } from './evaluate.ts';
import { compareInOrder, type SortOrder } from './ordering.ts';
import { toMapKey } from './value-key.ts';

export interface VectorSortKey extends SortOrder {
  readonly vector: Vector;
}

/** Executes one operator on small in-memory `inputs`, which need hold only the columns that it reads. */
export function executeOperator(node: PlanNode, inputs: readonly Batch[]): Batch {
  const [input] = inputs;
  switch (node.kind) {
    case 'filter': {
      const matches = evaluateExpression(node.predicate, input);
      return selectRows(
        input,
        listRowIndexes(input).filter((row) => matches[row] === true),
      );
    }
    case 'project': {
      const vectors = node.expressions.map((expression) => evaluateExpression(expression, input));
      return { schema: node.schema, rowCount: input.rowCount, vectors };
    }
    case 'aggregate':
      return executeAggregate(node, input);
    case 'sort': {
      const keys = node.keys.map((key) => ({ ...key, vector: getColumnVector(input, key.column) }));
      return sortBatch(input, keys, node.limit, node.offset);
    }
    case 'union':
      return concatBatches(node.schema, inputs);
    default:
      throw new Error(`A ${node.kind} node cannot be executed in process`);
  }
}

/** Returns `limit` rows of `batch` from `offset` on, in the order of `keys`. */
export function sortBatch(
  batch: Batch,
  keys: readonly VectorSortKey[],
  limit = batch.rowCount,
  offset = 0,
): Batch {
  const rowIndexes = listRowIndexes(batch).sort((left, right) => {
    for (const key of keys) {
      const order = compareInOrder(key.vector[left], key.vector[right], key);
      if (order !== 0) return order;
    }
    return 0;
  });
  return selectRows(batch, rowIndexes.slice(offset, offset + limit));
}

function executeAggregate(node: AggregateNode, input: Batch): Batch {
  const keyVectors = node.groupBy.map((name) => getColumnVector(input, name));
  const { groupIds, firstRows } = assignGroupIds(keyVectors, input.rowCount);
  const results = node.calls.map((call) => {
    const { func, column } = call;
    const state = createAggregateState(
      func,
      column === undefined ? BOOLEAN : getColumn(input, column).type,
      call,
    );
    const vectors = listCallColumns(call).map((name) => getColumnVector(input, name));
    const values: Vector | undefined =
      vectors.length > 1
        ? listRowIndexes(input).map((row) => vectors.map((vector) => vector[row]))
        : vectors[0];
    for (let row = 0; row < input.rowCount; row++) state.add(groupIds[row], values ? values[row] : true);
    return firstRows.map((_, group) => state.finalize(group));
  });
  const keys = keyVectors.map((vector) => firstRows.map((row) => vector[row]));
  return { schema: node.schema, rowCount: firstRows.length, vectors: [...keys, ...results] };
}

/** Numbers the groups from 0, splitting them by one key at a time. Without keys there is one group, even with no rows. */
function assignGroupIds(
  keyVectors: readonly Vector[],
  rowCount: number,
): { groupIds: Int32Array; firstRows: number[] } {
  const groupIds = new Int32Array(rowCount);
  let firstRows = [0];
  for (const vector of keyVectors) {
    const subgroupIds = firstRows.map(() => new Map<Value, number>());
    firstRows = [];
    for (let row = 0; row < rowCount; row++) {
      const idsByValue = subgroupIds[groupIds[row]];
      const key = toMapKey(vector[row]);
      if (!idsByValue.has(key)) idsByValue.set(key, firstRows.push(row) - 1);
      groupIds[row] = idsByValue.get(key) as number;
    }
  }
  return { groupIds, firstRows };
}

function evaluateExpression(expression: Expression, input: Batch): Vector {
  if (expression.kind === 'column') return getColumnVector(input, expression.name);
  const evaluate = createEvaluator<number>(expression, (name) => {
    const vector = getColumnVector(input, name);
    return (row) => vector[row];
  });
  return listRowIndexes(input).map(evaluate);
}

function listRowIndexes({ rowCount }: Batch): number[] {
  const rowIndexes = new Array<number>(rowCount);
  for (let row = 0; row < rowCount; row++) rowIndexes[row] = row;
  return rowIndexes;
}

function selectRows({ schema, vectors }: Batch, rowIndexes: readonly number[]): Batch {
  const selectedVectors = vectors.map((vector) => rowIndexes.map((row) => vector[row]));
  return { schema, rowCount: rowIndexes.length, vectors: selectedVectors };
}
