import type { Batch, Vector } from './batch.ts';
import { UnsupportedError } from './errors.ts';
import { isNested } from './values.ts';

/** The size of a number or a pointer in a vector. */
export const CELL_BYTES = 8;
const STRING_HEADER_BYTES = 16;
export const ARRAY_HEADER_BYTES = 48;
const MAX_SAMPLED_STRINGS = 16;
/** A longer string may be an outlier, and extrapolating from it would reject a result that fits. */
const MAX_EXTRAPOLATED_LENGTH = 256;

/** An operator needs more memory than its query has left. */
export class MemoryLimitError extends UnsupportedError {}

/** The memory that one query may hold in this process. Reservations last as long as the query. */
export class MemoryBudget {
  readonly #limitBytes: number;
  #reservedBytes = 0;

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  get availableBytes(): number {
    return this.#limitBytes - this.#reservedBytes;
  }

  reserve(operator: string, bytes: number): void {
    this.assertAvailable(operator, bytes);
    this.#reservedBytes += bytes;
  }

  /** Throws a `MemoryLimitError` that names `operator` if `bytes` more would exceed the limit. */
  assertAvailable(operator: string, bytes: number): void {
    if (bytes <= this.availableBytes) return;
    const [requested, reserved, limit] = [bytes, this.#reservedBytes, this.#limitBytes].map(formatMegabytes);
    throw new MemoryLimitError(
      `${operator} needs another ${requested}, with ${reserved} of the query's ${limit} in use`,
      { suggestion: 'Raise --memory, or resources.memoryMb in a manifest.' },
    );
  }
}

export function formatMegabytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(2))} MB`;
}

/** Estimates the size of `batch` in memory. String lengths are sampled at regular intervals. */
export function estimateBatchBytes({ schema, rowCount, vectors }: Batch): number {
  let bytes = rowCount * vectors.length * CELL_BYTES;
  const stride = Math.ceil(rowCount / MAX_SAMPLED_STRINGS);
  for (let column = 0; column < vectors.length; column++) {
    const { type } = schema[column];
    if (type.kind === 'string') bytes += estimateStringBytes(vectors[column], rowCount, stride);
    else if (isNested(type)) bytes += estimateNestedBytes(vectors[column], rowCount);
  }
  return bytes;
}

function estimateStringBytes(vector: Vector, rowCount: number, stride: number): number {
  let bytes = 0;
  for (let row = 0; row < rowCount; row += stride) {
    const cell = vector[row];
    if (typeof cell !== 'string') continue;
    if (stride > 1 && cell.length > MAX_EXTRAPOLATED_LENGTH) return estimateStringBytes(vector, rowCount, 1);
    bytes += Math.min(stride, rowCount - row) * (STRING_HEADER_BYTES + cell.length);
  }
  return bytes;
}

/** Every cell is read, because list lengths are often skewed. Adjacent cells that share one array count once. */
function estimateNestedBytes(cells: Vector, cellCount: number): number {
  let bytes = 0;
  for (let index = 0; index < cellCount; index++) {
    const cell = cells[index];
    if (typeof cell === 'string') bytes += STRING_HEADER_BYTES + cell.length;
    else if (Array.isArray(cell) && (index === 0 || cell !== cells[index - 1]))
      bytes += ARRAY_HEADER_BYTES + cell.length * CELL_BYTES + estimateNestedBytes(cell, cell.length);
  }
  return bytes;
}
