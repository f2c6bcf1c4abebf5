import type { Vector } from '../../common/batch.ts';
import { compareValues, type Value } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import type {
  FilterNode,
  ProjectNode,
  SortKey,
  SortNode,
  UndirectedNode,
  UnnestNode,
  ValuesNode,
} from '../../plan/nodes.ts';
import { createEvaluator, type Evaluator } from './evaluate.ts';
import { checkSize, visitRows } from './limits.ts';
import { appendColumns, createLazyRelation, type Relation, readColumns, selectRows } from './relation.ts';

function createRelationEvaluator(input: Relation, expression: Expression): Promise<Evaluator> {
  return createEvaluator(expression, async (name) => {
    const cells = await input.column(name);
    return (row) => cells[row];
  });
}

export async function selectMatchingRows(
  input: Relation,
  predicate: Expression,
  checkAbort: () => Promise<void>,
): Promise<number[]> {
  const test = await createRelationEvaluator(input, predicate);
  const rows: number[] = [];
  await visitRows(input.rowCount, checkAbort, (row) => test(row) === true && rows.push(row));
  return rows;
}

export async function executeFilter(
  { predicate }: FilterNode,
  input: Relation,
  checkAbort: () => Promise<void>,
): Promise<Relation> {
  return selectRows(input, await selectMatchingRows(input, predicate, checkAbort));
}

export function executeProjection(
  { schema, expressions }: ProjectNode,
  input: Relation,
  checkAbort: () => Promise<void>,
): Relation {
  return createLazyRelation(input.rowCount, async (name) => {
    const expression = expressions[schema.findIndex((column) => column.name === name)];
    if (expression.kind === 'column') return input.column(expression.name);
    const evaluate = await createRelationEvaluator(input, expression);
    const cells: Value[] = [];
    await visitRows(input.rowCount, checkAbort, (row) => cells.push(evaluate(row)));
    return cells;
  });
}

export function executeUnion(inputs: readonly Relation[]): Relation {
  const rowCount = inputs.reduce((total, input) => total + input.rowCount, 0);
  return createLazyRelation(rowCount, async (name) => {
    const parts = await Promise.all(inputs.map((input) => input.column(name)));
    return ([] as Value[]).concat(...parts.map((part) => Array.from(part)));
  });
}

/** Returns a function that orders two rows of `input` by `keys`. */
export async function createRowComparator(
  input: Relation,
  keys: readonly SortKey[],
): Promise<(first: number, second: number) => number> {
  const columns = await readColumns(
    input,
    keys.map(({ column }) => column),
  );
  return (first, second) => {
    for (let index = 0; index < keys.length; index++) {
      const [left, right] = [columns[index][first], columns[index][second]];
      const sign = compareValues(left, right);
      const isReversed = left === null || right === null ? keys[index].nullsFirst : keys[index].descending;
      if (sign !== 0) return isReversed ? -sign : sign;
    }
    return 0;
  };
}

export async function executeSort({ keys, limit, offset }: SortNode, input: Relation): Promise<Relation> {
  const rows = Array.from({ length: input.rowCount }, (_, row) => row);
  return selectRows(
    input,
    rows
      .sort(await createRowComparator(input, keys))
      .slice(offset)
      .slice(0, limit),
  );
}

export function executeValues({ schema, rows }: ValuesNode): Relation {
  return createLazyRelation(rows.length, (name) => {
    const index = schema.findIndex((column) => column.name === name);
    return Promise.all(rows.map(async (row) => (await createEvaluator(row[index], Promise.reject))(0)));
  });
}

export async function executeUnnest(
  node: UnnestNode,
  input: Relation,
  checkAbort: () => Promise<void>,
): Promise<Relation> {
  const getList = await createRelationEvaluator(input, node.list);
  const rows: number[] = [];
  const elements: Value[] = [];
  const indexes: number[] = [];
  await visitRows(input.rowCount, checkAbort, (row) => {
    const list = (getList(row) ?? []) as Value[];
    checkSize(rows.length + list.length, 'rows of an unnested list');
    list.forEach((element, index) => {
      rows.push(row);
      elements.push(element);
      indexes.push(index);
    });
  });
  return appendColumns(selectRows(input, rows), node.schema.slice(node.input.schema.length), [
    elements,
    indexes,
  ]);
}

export async function executeUndirected(
  { source, target }: UndirectedNode,
  input: Relation,
): Promise<Relation> {
  const [sources, targets] = await readColumns(input, [source, target]);
  const rows = Array.from({ length: input.rowCount }, (_, row) => row).filter(
    (row) =>
      sources[row] !== null && targets[row] !== null && compareValues(sources[row], targets[row]) !== 0,
  );
  const reversed = selectRows(input, rows);
  const column = (name: string): Promise<Vector> =>
    reversed.column(name === source ? target : name === target ? source : name);
  return executeUnion([input, { rowCount: rows.length, column }]);
}
