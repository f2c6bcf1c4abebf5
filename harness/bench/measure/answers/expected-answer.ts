import type { Batch } from '../../../common/batch.ts';
import { compareValues, isSameType, type Value } from '../../../common/values.ts';
import type { AnswerCheck, Checksum } from '../samples.ts';
import { computeCanonicalOrder, createIdentityOrder } from './canonical-order.ts';
import { type Agreement, computeChecksum, computeTolerance } from './checksum.ts';

/** The expected result of a query. Other results are compared with it value by value. */
export class ExpectedAnswer {
  readonly batch: Batch;
  readonly #ordered: boolean;
  #order?: Uint32Array;
  #checksum?: Checksum;

  constructor(batch: Batch, ordered: boolean) {
    this.batch = batch;
    this.#ordered = ordered;
  }

  get checksum(): Checksum {
    this.#checksum ??= computeChecksum(this.batch, this.#ordered);
    return this.#checksum;
  }

  compare(actual: Batch): Agreement {
    const expected = this.batch;
    if (!hasSameShape(expected, actual)) return 'wrong';
    if (areBatchesIdentical(expected, actual)) return 'exact';
    this.#order ??= computeCanonicalOrder(expected);
    const unorderedVerdict = compareBags(expected, this.#order, actual);
    if (!this.#ordered || unorderedVerdict === 'wrong') return unorderedVerdict;
    // Row order may differ only among rows whose double sort keys are equal within tolerance.
    const isRowInOrder = (row: number): boolean =>
      areRowsClose(expected, row, actual, row) ||
      expected.vectors.some(
        (vector, index) => isDouble(expected, index) && isClose(vector[row], actual.vectors[index][row]),
      );
    return unorderedVerdict === 'tolerance' && createIdentityOrder(actual).every(isRowInOrder)
      ? 'tolerance'
      : 'wrong';
  }

  /** Hashes `actual` only if `verdict` is not `exact`; otherwise it reuses the expected checksum. */
  check(actual: Batch, verdict = this.compare(actual)): AnswerCheck {
    const { rowCount, sha256, columns } =
      verdict === 'exact' ? this.checksum : computeChecksum(actual, this.#ordered);
    const differingColumns = this.checksum.columns
      .filter((column, index) => column.sha256 !== columns[index]?.sha256)
      .map(({ name }) => name);
    return { verdict, rowCount, sha256, differingColumns };
  }
}

/** Whether two batches of one schema hold the same values in the same order. */
function areBatchesIdentical(left: Batch, right: Batch): boolean {
  return left.vectors.every((vector, index) => {
    const other = right.vectors[index];
    for (let row = 0; row < left.rowCount; row++) if (!isSame(vector[row], other[row])) return false;
    return true;
  });
}

function hasSameShape(left: Batch, right: Batch): boolean {
  return (
    left.rowCount === right.rowCount &&
    left.schema.length === right.schema.length &&
    left.schema.every(
      ({ name, type }, index) =>
        name === right.schema[index].name && isSameType(type, right.schema[index].type),
    )
  );
}

function compareBags(expected: Batch, expectedOrder: Uint32Array, actual: Batch): Agreement {
  const actualOrder = computeCanonicalOrder(actual);
  const unequalPositions = new Set<number>();
  for (const [index, vector] of expected.vectors.entries()) {
    const other = actual.vectors[index];
    for (let position = 0; position < expected.rowCount; position++) {
      if (isSame(vector[expectedOrder[position]], other[actualOrder[position]])) continue;
      if (!isDouble(expected, index)) return 'wrong';
      unequalPositions.add(position);
    }
  }
  if (unequalPositions.size === 0) return 'exact';
  // Rounding in one double can reorder rows that differ only in a later one, so those are paired by search.
  const arePositionsClose = (left: number, right: number): boolean =>
    areRowsClose(expected, expectedOrder[left], actual, actualOrder[right]);
  const mismatchedPositions = [...unequalPositions]
    .filter((position) => !arePositionsClose(position, position))
    .sort((left, right) => left - right);
  const unmatchedPositions = new Set(mismatchedPositions);
  const matchRow = (position: number): boolean => {
    for (const other of unmatchedPositions)
      if (arePositionsClose(position, other)) return unmatchedPositions.delete(other);
    return false;
  };
  return mismatchedPositions.every(matchRow) ? 'tolerance' : 'wrong';
}

function areRowsClose(left: Batch, leftRow: number, right: Batch, rightRow: number): boolean {
  return left.vectors.every((vector, index) =>
    (isDouble(left, index) ? isClose : isSame)(vector[leftRow], right.vectors[index][rightRow]),
  );
}

function isDouble({ schema }: Batch, index: number): boolean {
  return schema[index].type.kind === 'double';
}

function isSame(left: Value, right: Value): boolean {
  if (left === right || Object.is(left, right)) return true;
  return typeof left === 'object' && typeof right === 'object' && compareValues(left, right) === 0;
}

function isClose(left: Value, right: Value): boolean {
  if (isSame(left, right)) return true;
  if (typeof left !== 'number' || typeof right !== 'number') return false;
  const tolerance = computeTolerance(Math.min(Math.abs(left), Math.abs(right)));
  return Math.abs(left - right) <= tolerance && Number.isFinite(tolerance);
}
