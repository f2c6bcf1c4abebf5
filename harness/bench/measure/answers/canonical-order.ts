import type { Batch, Vector } from '../../../common/batch.ts';
import { compareValues, type Value } from '../../../common/values.ts';

const floatBits = new DataView(new ArrayBuffer(8));

/** Indexes of the columns whose values do not depend on the order of summation. */
export function getExactColumnIndexes({ schema }: Batch): number[] {
  return schema.flatMap(({ type }, index) => (type.kind === 'double' ? [] : [index]));
}

/**
 * Returns row indexes in an order that depends only on the values. Rows are sorted by a 32-bit hash of their non-double
 * cells (a typed array sorts several times faster than a comparator), then by value with doubles last, so two results
 * that differ only by rounding get the same order.
 */
export function computeCanonicalOrder(batch: Batch): Uint32Array {
  const { rowCount, vectors } = batch;
  const exactVectors = getExactColumnIndexes(batch).map((index) => vectors[index]);
  const keys = new BigUint64Array(rowCount);
  const keyWords = new Uint32Array(keys.buffer);
  for (let row = 0; row < rowCount; row++) keyWords[2 * row] = row;
  for (const vector of exactVectors) {
    for (let row = 0; row < rowCount; row++)
      keyWords[2 * row + 1] = mixCell(keyWords[2 * row + 1], vector[row]);
  }
  keys.sort();
  const order = new Uint32Array(rowCount);
  for (let index = 0; index < rowCount; index++) order[index] = keyWords[2 * index];
  const compare = createRowComparator([
    ...exactVectors,
    ...vectors.filter((vector) => !exactVectors.includes(vector)),
  ]);
  for (let start = 0, end = 1; start < rowCount; start = end++) {
    while (end < rowCount && keyWords[2 * end + 1] === keyWords[2 * start + 1]) end++;
    if (end - start > 1) order.subarray(start, end).sort(compare);
  }
  return order;
}

export function createIdentityOrder({ rowCount }: Batch): Uint32Array {
  const order = new Uint32Array(rowCount);
  for (let row = 0; row < rowCount; row++) order[row] = row;
  return order;
}

function createRowComparator(vectors: readonly Vector[]): (left: number, right: number) => number {
  return (left, right) => {
    for (const vector of vectors) {
      const difference = compareValues(vector[left], vector[right]);
      if (difference !== 0) return difference;
    }
    return 0;
  };
}

function mixCell(hash: number, cell: Value): number {
  if (cell === null) return mixWord(hash, -1);
  if (typeof cell === 'object') return cell.reduce(mixCell, mixWord(hash, cell.length));
  if (typeof cell === 'string') {
    let cellHash = hash;
    for (let index = 0; index < cell.length; index++) cellHash = mixWord(cellHash, cell.charCodeAt(index));
    return mixWord(cellHash, cell.length);
  }
  // Adding zero turns -0 into 0.
  floatBits.setFloat64(0, Number(cell) + 0);
  const cellHash = mixWord(mixWord(hash, floatBits.getInt32(0)), floatBits.getInt32(4));
  return typeof cell === 'bigint' ? mixWord(cellHash, Number(BigInt.asIntN(32, cell))) : cellHash;
}

function mixWord(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}
