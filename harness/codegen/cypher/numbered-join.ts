import { type Batch, concatBatches, getColumnVector } from '../../common/batch.ts';
import { INTEGER, type Schema } from '../../common/values.ts';
import { createAggregate } from '../../plan/aggregates.ts';
import type { JoinNode, PlanNode } from '../../plan/nodes.ts';
import { isSemiOrAntiJoin } from '../../plan/walk.ts';
import type { Context, Steps } from './context.ts';

// No query's column name holds a NUL.
const LEFT_ROW_NUMBER = '\0left';
const RIGHT_ROW_NUMBER = '\0right';

/**
 * Any outer, semi, anti or mark join. Cypher has no full join, and no subquery over an exchange input. So the
 * engine runs the inner join on numbered rows, and the returned row numbers identify the matched rows.
 */
export function* runNumberedJoin(context: Context, node: JoinNode): Steps<Batch> {
  const leftRows = yield* context.evaluate(node.left);
  const rightRows = node.joinType === 'full' ? yield* context.evaluate(node.right) : undefined;
  const left = context.materialize(addRowNumbers(leftRows, LEFT_ROW_NUMBER));
  const right = rightRows ? context.materialize(addRowNumbers(rightRows, RIGHT_ROW_NUMBER)) : node.right;
  const inner: PlanNode = {
    ...node,
    joinType: 'inner',
    left,
    right,
    schema: [...left.schema, ...right.schema],
  };
  if (isSemiOrAntiJoin(node) || node.joinType === 'mark') {
    const matches = yield* context.evaluate(createAggregate(inner, [LEFT_ROW_NUMBER]));
    if (node.joinType === 'mark') {
      const marks = new Array<boolean>(leftRows.rowCount).fill(false);
      for (const row of Array.from(matches.vectors[0])) marks[row as number] = true;
      return { ...leftRows, schema: node.schema, vectors: [...leftRows.vectors, marks] };
    }
    return selectByMatch(leftRows, matches, LEFT_ROW_NUMBER, node.joinType === 'semi', node.schema);
  }
  const pairs = yield* context.evaluate(inner);
  const parts = [
    { ...pairs, schema: node.schema, vectors: node.schema.map(({ name }) => getColumnVector(pairs, name)) },
    selectByMatch(leftRows, pairs, LEFT_ROW_NUMBER, false, node.schema),
  ];
  if (rightRows) parts.push(selectByMatch(rightRows, pairs, RIGHT_ROW_NUMBER, false, node.schema));
  return concatBatches(node.schema, parts);
}

function addRowNumbers({ schema, rowCount, vectors }: Batch, name: string): Batch {
  const numbers = Int32Array.from({ length: rowCount }, (_, row) => row);
  return { schema: [...schema, { name, type: INTEGER }], rowCount, vectors: [...vectors, numbers] };
}

/** Selects the matched rows of `side` if `keepMatched`, else the unmatched ones, NULL-extended to `schema`. */
function selectByMatch(
  side: Batch,
  matches: Batch,
  name: string,
  keepMatched: boolean,
  schema: Schema,
): Batch {
  const matchedNumbers = new Set(Array.from(getColumnVector(matches, name)));
  const rows = Array.from({ length: side.rowCount }, (_, row) => row).filter(
    (row) => matchedNumbers.has(row) === keepMatched,
  );
  const vectors = schema.map((column) => {
    const cells = getColumnVector(side, column.name);
    return rows.map((row) => (cells ? cells[row] : null));
  });
  return { schema, rowCount: rows.length, vectors };
}
