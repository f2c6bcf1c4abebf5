import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatValue } from '../../harness/common/value-text.ts';
import { TIMESTAMP, toExact } from '../../harness/common/values.ts';

describe('timestamp formatting', () => {
  it('matches Date.toISOString, with three more digits for microseconds', () => {
    const dates = fc.date({ noInvalidDate: true });
    const property = fc.property(dates, fc.constantFrom(0, 1, 20, 999), (date, micros) => {
      const value = toExact(BigInt(date.getTime()) * 1000n + BigInt(micros));
      const suffix = micros === 0 ? 'Z' : `${String(micros).padStart(3, '0')}Z`;
      assert.equal(formatValue(value, TIMESTAMP), date.toISOString().replace('Z', suffix));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
