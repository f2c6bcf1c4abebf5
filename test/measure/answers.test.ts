import assert from 'node:assert/strict';
import fc from 'fast-check';
import { compareChecksums, computeChecksum } from '../../harness/bench/measure/answers/checksum.ts';
import { ExpectedAnswer } from '../../harness/bench/measure/answers/expected-answer.ts';
import { createBatchFromRows } from '../../harness/common/batch.ts';
import {
  createDecimalType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  type Value,
  type ValueType,
} from '../../harness/common/values.ts';

const createBatch = (types: ValueType[], rows: Value[][]) =>
  createBatchFromRows(
    types.map((type, index) => ({ name: `c${index}`, type })),
    rows,
  );

const compareRows = (types: ValueType[], expected: Value[][], actual: Value[][], ordered = false) =>
  new ExpectedAnswer(createBatch(types, expected), ordered).compare(createBatch(types, actual));

const hashRows = (types: ValueType[], rows: Value[][], ordered = false) =>
  computeChecksum(createBatch(types, rows), ordered).sha256;

describe('answer checks', () => {
  const types = [INTEGER, STRING, DOUBLE];
  const row = fc.tuple(
    fc.constantFrom<Value>(null, 0, 1, 2n ** 53n, 2n ** 53n + 1n, 2n ** 90n + 2n ** 32n, 2n ** 90n),
    fc.constantFrom<Value>(null, '', 'a', 'ab', 'é', '0'),
    fc.constantFrom<Value>(null, 0, 1.5, Number.NaN, Infinity, -Infinity),
  );
  const formatBag = (rows: Value[][]) =>
    rows
      .map((cells) => cells.map((cell) => `${typeof cell}:${cell}`).join())
      .sort()
      .join('\n');

  it('gives all row permutations the same checksum', () => {
    const rowsAndPermutation = fc
      .array(row, { maxLength: 40 })
      .chain((rows) => fc.tuple(fc.constant(rows), fc.shuffledSubarray(rows, { minLength: rows.length })));
    const property = fc.property(rowsAndPermutation, ([rows, otherRows]) => {
      assert.deepEqual(
        computeChecksum(createBatch(types, otherRows), false),
        computeChecksum(createBatch(types, rows), false),
      );
      assert.equal(compareRows(types, rows, otherRows), 'exact');
    });
    fc.assert(property, { seed: 1 });
  });

  it('distinguishes multisets if and only if they differ', () => {
    const mutationArbitrary = fc.tuple(fc.array(row, { maxLength: 8 }), row, fc.nat(2), row);
    const property = fc.property(mutationArbitrary, ([rest, first, column, donor]) => {
      const [rows, otherRows] = [
        [first, ...rest],
        [...rest, first.with(column, donor[column])],
      ];
      const isSame = formatBag(rows) === formatBag(otherRows);
      assert.equal(hashRows(types, rows) === hashRows(types, otherRows), isSame);
      assert.equal(compareRows(types, rows, otherRows), isSame ? 'exact' : 'wrong');
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });

  it('distinguishes types, duplicate counts and string boundaries', () => {
    assert.equal(
      new Set([INTEGER, DATE, DOUBLE, createDecimalType(9, 2)].map((type) => hashRows([type], [[1]]))).size,
      4,
    );
    assert.equal(hashRows([createDecimalType(9, 2)], [[1]]), hashRows([createDecimalType(38, 2)], [[1]]));
    assert.notEqual(hashRows([STRING], [['ab'], ['c']], true), hashRows([STRING], [['a'], ['bc']], true));
    assert.equal(compareRows([INTEGER], [[1], [1], [2]], [[1], [2], [2]]), 'wrong');
    assert.equal(hashRows([DOUBLE], [[-0]]), hashRows([DOUBLE], [[0]]));
  });

  it('names the columns that differ, and none if only the pairing does', () => {
    const pairTypes = [INTEGER, STRING];
    const expected = new ExpectedAnswer(
      createBatch(pairTypes, [
        [1, 'a'],
        [2, 'b'],
      ]),
      false,
    );
    assert.deepEqual(
      expected.check(
        createBatch(pairTypes, [
          [2, 'x'],
          [1, 'a'],
        ]),
      ).differingColumns,
      ['c1'],
    );
    const swappedCheck = expected.check(
      createBatch(pairTypes, [
        [1, 'b'],
        [2, 'a'],
      ]),
    );
    assert.deepEqual([swappedCheck.verdict, swappedCheck.differingColumns], ['wrong', []]);
  });

  it('tolerates and flags rounding error in doubles, but not in decimals', () => {
    assert.equal(compareRows([DOUBLE], [[0.1 + 0.2]], [[0.3]]), 'tolerance');
    assert.equal(compareRows([DOUBLE], [[0.300001]], [[0.3]]), 'wrong');
    assert.equal(compareRows([DOUBLE], [[null]], [[0]]), 'wrong');
    assert.equal(compareRows([createDecimalType(18, 2)], [[10 ** 15]], [[10 ** 15 + 1]]), 'wrong');
    const [low, high] = [0.3, 0.1 + 0.2];
    assert.equal(
      compareRows(
        [DOUBLE, DOUBLE],
        [
          [low, 7],
          [high, 5],
        ],
        [
          [high, 7],
          [low, 5],
        ],
      ),
      'tolerance',
    );
  });

  it('compares a sorted answer in order, except for rows swapped by rounding error', () => {
    assert.equal(compareRows([INTEGER], [[1], [2]], [[2], [1]], true), 'wrong');
    assert.notEqual(hashRows([INTEGER], [[1], [2]], true), hashRows([INTEGER], [[2], [1]], true));
    const pairTypes = [STRING, DOUBLE];
    assert.equal(
      compareRows(
        pairTypes,
        [
          ['a', 0.3],
          ['b', 0.3],
        ],
        [
          ['b', 0.3],
          ['a', 0.1 + 0.2],
        ],
        true,
      ),
      'tolerance',
    );
    assert.equal(
      compareRows(
        pairTypes,
        [
          ['a', 0.3],
          ['b', 1],
        ],
        [
          ['b', 1],
          ['a', 0.1 + 0.2],
        ],
        true,
      ),
      'wrong',
    );
  });

  it('compares the checksums of two runs, also in their doubles', () => {
    const createChecksum = (first: number, second: number) =>
      computeChecksum(
        createBatch(
          [STRING, DOUBLE],
          [
            ['a', first],
            ['b', second],
          ],
        ),
        false,
      );
    assert.equal(compareChecksums(createChecksum(0.3, 1), createChecksum(0.3, 1)), 'exact');
    assert.equal(compareChecksums(createChecksum(0.3, 1), createChecksum(0.1 + 0.2, 1)), 'tolerance');
    assert.equal(compareChecksums(createChecksum(0.3, 1), createChecksum(1, 0.3)), 'wrong');
  });
});
