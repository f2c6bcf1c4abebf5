import assert from 'node:assert/strict';
import type { Batch } from '../../harness/common/batch.ts';
import { estimateBatchBytes } from '../../harness/common/memory-budget.ts';

describe('the estimated size of a batch', () => {
  it('counts the elements of lists, and a shared list once', () => {
    const list = Array.from({ length: 10_000 }, () => 'x'.repeat(100));
    const estimateLists = (cells: unknown[]) =>
      estimateBatchBytes({
        schema: [{ name: 'texts', type: { kind: 'list', element: { kind: 'string' } } }],
        rowCount: cells.length,
        vectors: [cells],
      } as unknown as Batch);
    assert.ok(estimateLists([null, list]) > 1_000_000);
    assert.equal(estimateLists([list, list]), estimateLists([null, list]));
    assert.ok(estimateLists([list, [...list]]) > 2_000_000);
  });

  it('does not extrapolate from one long string in the sample', () => {
    const rowCount = 100_000;
    const estimateWithFirstCell = (cell: string) =>
      estimateBatchBytes({
        schema: [{ name: 'text', type: { kind: 'string' } }],
        rowCount,
        vectors: [Array.from({ length: rowCount }, (_, index) => (index === 0 ? cell : ''))],
      } as unknown as Batch);
    assert.equal(estimateWithFirstCell('x'.repeat(1_000_000)) - estimateWithFirstCell(''), 1_000_000);
  });
});
