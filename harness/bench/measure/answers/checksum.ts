import { createHash } from 'node:crypto';
import type { Batch, Vector } from '../../../common/batch.ts';
import { sha256 } from '../../../common/hash.ts';
import { formatTypeName, getDecimalScale, type Value } from '../../../common/values.ts';
import type { AnswerCheck, Checksum } from '../samples.ts';
import { computeCanonicalOrder, createIdentityOrder, getExactColumnIndexes } from './canonical-order.ts';

export type Agreement = Exclude<AnswerCheck['verdict'], 'unconfirmed'>;

/** Rows hashed per block, so that buffer and string sizes do not grow with the result. */
const BLOCK_ROWS = 16_384;

const TAGS = { null: 0, number: 1, string: 2, bigint: 3, notANumber: 4, nested: 5 } as const;

/** If `ordered`, the overall `sha256` depends on row order. The per-column hashes never do. */
export function computeChecksum(batch: Batch, ordered: boolean): Checksum {
  const { schema, rowCount, vectors } = batch;
  const types = schema.map(({ type }) => `${type.kind}:${getDecimalScale(type)}`);
  const hashColumns = (order: Uint32Array): string[] =>
    vectors.map((vector, index) => hashCells(types[index], vector, order));
  const combineHashes = (hashes: readonly string[], indexes: readonly number[]): string =>
    sha256(JSON.stringify([rowCount, indexes.map((index) => [schema[index].name, hashes[index]])]));
  const order = computeCanonicalOrder(batch);
  const unorderedHashes = hashColumns(order);
  const columns = schema.map((column, index) => {
    const columnBatch = { schema: [column], rowCount, vectors: [vectors[index]] };
    const hash =
      schema.length === 1
        ? unorderedHashes[0]
        : hashCells(types[index], vectors[index], computeCanonicalOrder(columnBatch));
    return { name: column.name, type: formatTypeName(column.type), sha256: hash };
  });
  const exactIndexes = getExactColumnIndexes(batch);
  return {
    rowCount,
    sha256: combineHashes(ordered ? hashColumns(createIdentityOrder(batch)) : unorderedHashes, [
      ...schema.keys(),
    ]),
    exactSha256: combineHashes(unorderedHashes, exactIndexes),
    doubleSums: vectors
      .filter((_, index) => !exactIndexes.includes(index))
      .map((vector) => computeWeightedSums(vector, order)),
    columns,
  };
}

/** Compares two results by checksum, for when their rows are unavailable (such as across runs). */
export function compareChecksums(left: Checksum, right: Checksum): Agreement {
  if (left.sha256 === right.sha256) return 'exact';
  const areSumsClose = (): boolean =>
    left.doubleSums.length > 0 &&
    left.doubleSums.length === right.doubleSums.length &&
    left.doubleSums.every(
      ([sum, magnitude], index) => Math.abs(sum - right.doubleSums[index][0]) <= computeTolerance(magnitude),
    );
  return left.exactSha256 === right.exactSha256 && areSumsClose() ? 'tolerance' : 'wrong';
}

/** Maximum difference between two doubles of this `magnitude`. The absolute term covers sums that cancel to near 0. */
export function computeTolerance(magnitude: number): number {
  return 1e-9 * magnitude + 1e-12;
}

/** The weights vary with the row, so that values in the wrong rows change the sums. */
function computeWeightedSums(vector: Vector, order: Uint32Array): [number, number] {
  let [sum, magnitude] = [0, 0];
  for (let index = 0; index < order.length; index++) {
    const term = Number(vector[order[index]]) * (1 + (index % 97) / 97);
    if (!Number.isFinite(magnitude + Math.abs(term))) continue;
    sum += term;
    magnitude += Math.abs(term);
  }
  return [sum, magnitude];
}

function formatNestedCell(cell: Value): string {
  if (Array.isArray(cell)) return `[${cell.map(formatNestedCell).join()}]`;
  return typeof cell === 'string' ? JSON.stringify(cell) : String(cell);
}

/** Each block is hashed as a type tag per cell, a double per cell (its value or string length), then the strings. */
function hashCells(type: string, vector: Vector, order: Uint32Array): string {
  const hash = createHash('sha256').update(type);
  for (let start = 0; start < order.length; start += BLOCK_ROWS) {
    const blockRowCount = Math.min(BLOCK_ROWS, order.length - start);
    const tags = new Uint8Array(blockRowCount);
    const numbers = new Float64Array(blockRowCount);
    let texts = '';
    for (let index = 0; index < blockRowCount; index++) {
      const cell = vector[order[start + index]];
      if (cell === null) {
        tags[index] = TAGS.null;
      } else if (typeof cell === 'string' || typeof cell === 'bigint' || typeof cell === 'object') {
        const text = typeof cell === 'object' ? formatNestedCell(cell) : String(cell);
        tags[index] =
          typeof cell === 'string' ? TAGS.string : typeof cell === 'bigint' ? TAGS.bigint : TAGS.nested;
        numbers[index] = text.length;
        texts += text;
      } else if (Number.isNaN(cell)) {
        tags[index] = TAGS.notANumber;
      } else {
        tags[index] = TAGS.number;
        numbers[index] = Number(cell) + 0;
      }
    }
    hash.update(tags).update(numbers).update(texts);
  }
  return hash.digest('hex');
}
