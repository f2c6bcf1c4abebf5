import type { Batch } from '../../common/batch.ts';

const MAX_SLICE_ROWS = 4096;

/** Splits `batches` into non-empty batches of at most MAX_SLICE_ROWS rows. */
export async function* splitBatches(batches: AsyncIterable<Batch> | Iterable<Batch>): AsyncGenerator<Batch> {
  for await (const batch of batches) {
    for (let start = 0; start < batch.rowCount; start += MAX_SLICE_ROWS) {
      const rowCount = Math.min(MAX_SLICE_ROWS, batch.rowCount - start);
      if (rowCount === batch.rowCount) yield batch;
      else
        yield {
          ...batch,
          rowCount,
          vectors: batch.vectors.map((cells) => Array.prototype.slice.call(cells, start, start + rowCount)),
        };
    }
  }
}
