import type { Vector } from '../../common/batch.ts';
import { getColumnNames } from '../../common/values.ts';
import type { JoinNode } from '../../plan/nodes.ts';
import { createEvaluator } from './evaluate.ts';
import { groupRowsById, KeyIdAssigner, NO_KEY } from './keys.ts';
import { checkSize } from './limits.ts';
import { appendColumns, NO_ROW, type Relation, readColumns, selectRows } from './relation.ts';

const PAIRS_PER_ABORT_CHECK = 1_000_000;
const NO_ROWS: readonly number[] = [];

/** `checkAbort` is awaited periodically, and throws to stop the join. */
export async function executeJoin(
  node: JoinNode,
  left: Relation,
  right: Relation,
  checkAbort: () => Promise<void>,
): Promise<Relation> {
  const { joinType } = node;
  const leftNames = new Set(getColumnNames(node.left.schema));
  const getCandidates = await buildHashLookup(node, left, right);
  const matchesCondition = await compileJoinCondition(node, leftNames, left, right);
  const isExistenceJoin = joinType === 'semi' || joinType === 'anti' || joinType === 'mark';
  const preservesLeft =
    joinType === 'left' || joinType === 'full' || joinType === 'anti' || joinType === 'mark';
  const leftRows: number[] = [];
  const rightRows: number[] = [];
  const emit = (leftRow: number, rightRow: number): void => {
    leftRows.push(leftRow);
    checkSize(rightRows.push(rightRow), 'rows of a join');
  };

  const isRightMatched = new Uint8Array(right.rowCount);
  let pairCount = 0;
  for (let leftRow = 0; leftRow < left.rowCount; leftRow++) {
    let isMatched = false;
    for (const rightRow of getCandidates(leftRow)) {
      pairCount++;
      if (!matchesCondition(leftRow, rightRow)) continue;
      isMatched = true;
      isRightMatched[rightRow] = 1;
      if (joinType !== 'anti') emit(leftRow, rightRow);
      if (isExistenceJoin) break;
    }
    if (!isMatched && preservesLeft) emit(leftRow, NO_ROW);
    if (pairCount > PAIRS_PER_ABORT_CHECK) {
      pairCount = 0;
      await checkAbort();
    }
  }
  if (joinType === 'right' || joinType === 'full') {
    for (let row = 0; row < right.rowCount; row++) if (!isRightMatched[row]) emit(NO_ROW, row);
  }

  if (joinType === 'mark')
    return appendColumns(left, node.schema.slice(-1), [rightRows.map((row) => row !== NO_ROW)]);
  const [fromLeft, fromRight] = [selectRows(left, leftRows), selectRows(right, rightRows)];
  return {
    rowCount: leftRows.length,
    column: (name) => (leftNames.has(name) ? fromLeft : fromRight).column(name),
  };
}

/** Returns a function from a left row to the right rows with equal keys. The smaller input is the build side. */
async function buildHashLookup(
  { keys }: JoinNode,
  left: Relation,
  right: Relation,
): Promise<(leftRow: number) => readonly number[]> {
  const keyIds = new KeyIdAssigner();
  const sides = { left, right };
  const readKeyColumns = (side: 'left' | 'right'): Promise<Vector[]> =>
    readColumns(
      sides[side],
      keys.map((key) => key[side]),
    );
  const [buildSide, probeSide] =
    left.rowCount < right.rowCount ? (['left', 'right'] as const) : (['right', 'left'] as const);
  const buildColumns = await readKeyColumns(buildSide);
  const buildIds = keyIds.assign(buildColumns, sides[buildSide].rowCount);
  for (const column of buildColumns.filter((_, index) => !keys[index].nullsEqual)) {
    for (let row = 0; row < column.length; row++) if (column[row] === null) buildIds[row] = NO_KEY;
  }
  const probeIds = keyIds.find(await readKeyColumns(probeSide), sides[probeSide].rowCount);
  const [leftIds, rightIds] = buildSide === 'left' ? [buildIds, probeIds] : [probeIds, buildIds];
  const groups = groupRowsById(rightIds);
  return (row) => (leftIds[row] === NO_KEY ? NO_ROWS : (groups[leftIds[row]] ?? NO_ROWS));
}

async function compileJoinCondition(
  { condition }: JoinNode,
  leftNames: ReadonlySet<string>,
  left: Relation,
  right: Relation,
): Promise<(leftRow: number, rightRow: number) => boolean> {
  if (!condition) return () => true;
  let currentRight = NO_ROW;
  const test = await createEvaluator(condition, async (name) => {
    const cells = await (leftNames.has(name) ? left : right).column(name);
    return leftNames.has(name) ? (leftRow) => cells[leftRow] : () => cells[currentRight];
  });
  return (leftRow, rightRow) => {
    currentRight = rightRow;
    return test(leftRow) === true;
  };
}
