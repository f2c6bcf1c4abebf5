import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createBatchFromRows } from '../../harness/common/batch.ts';
import { createSeededRandom } from '../../harness/common/random.ts';
import {
  compareValues,
  createDecimalType,
  DOUBLE,
  INTEGER,
  STRING,
  toExact,
  type Value,
  type ValueType,
} from '../../harness/common/values.ts';
import { DuckDBSession } from '../../harness/duckdb/session.ts';
import { createAggregateState } from '../../harness/execution/aggregate-state.ts';
import type { AggregateName } from '../../harness/plan/nodes.ts';

const GROUPS = 3;
const ANY_TYPE: AggregateName[] = ['count', 'count_distinct', 'min', 'max'];
const NUMERIC: AggregateName[] = [...ANY_TYPE, 'sum', 'avg'];

const integers = fc.oneof(
  fc.integer({ min: -3, max: 3 }),
  fc.constantFrom(Number.MAX_SAFE_INTEGER, -Number.MAX_SAFE_INTEGER),
  fc.bigInt({ min: -(2n ** 62n), max: 2n ** 62n }).map(toExact),
);
const doubles = fc.oneof(
  { weight: 20, arbitrary: fc.integer({ min: -999, max: 999 }).map((value) => value / 8) },
  fc.constantFrom(Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY),
);
const CASES: [ValueType, fc.Arbitrary<Value>, AggregateName[]][] = [
  [INTEGER, integers, NUMERIC],
  [createDecimalType(30, 2), integers, NUMERIC],
  [DOUBLE, doubles, NUMERIC],
  [STRING, fc.constantFrom('', 'a', 'B', 'ab', '\uffff', '😀'), ANY_TYPE],
];

describe('aggregate state', () => {
  let session: DuckDBSession;
  before(async () => {
    session = await DuckDBSession.open();
  });
  after(() => session.close());

  async function queryExpectedResults(funcs: AggregateName[], type: ValueType, rows: [number, Value][]) {
    const schema = [
      { name: 'g', type: INTEGER },
      { name: 'v', type },
    ];
    await session.storeBatch('cells', createBatchFromRows(schema, rows));
    const calls = funcs.map((func) => (func === 'count_distinct' ? 'count(DISTINCT v)' : `${func}(v)`));
    const groups = `range(${GROUPS}) LEFT JOIN cells ON g = range GROUP BY range ORDER BY range`;
    return (await session.fetch(`SELECT ${calls.join(', ')} FROM ${groups}`)).vectors;
  }

  for (const [type, values, funcs] of CASES) {
    it(`gives DuckDB's results for ${type.kind} cells, whether added, merged or retracted`, async () => {
      const rows = fc.array(fc.tuple(fc.nat(GROUPS - 1), fc.option(values)), { maxLength: 25, size: 'max' });
      const property = fc.asyncProperty(rows, rows, rows, async (first, second, transientRows) => {
        const expected = await queryExpectedResults(funcs, type, [...first, ...second]);
        for (const [index, func] of funcs.entries()) {
          for (const retractable of [false, true]) {
            const state = createAggregateState(func, type, { retractable });
            const other = createAggregateState(func, type, { retractable });
            const retractedRows = retractable ? transientRows : [];
            for (const [group, value] of retractedRows) state.add(group, value, 2);
            for (const [group, value] of first) state.add(group, value);
            for (const [group, value] of second) other.add(group, value);
            for (let group = 0; group < GROUPS; group++) state.merge(group, other, group);
            for (const [group, value] of [...retractedRows, ...retractedRows]) state.retract(group, value);
            for (let group = 0; group < GROUPS; group++) {
              const [actual, expectedValue] = [state.finalize(group), expected[index][group]];
              if (func === 'avg' && Number.isFinite(expectedValue)) {
                assert.ok(
                  Math.abs(Number(actual) - Number(expectedValue)) <= 1e-14 * Math.abs(Number(expectedValue)),
                );
              } else assert.equal(actual, expectedValue, func);
            }
          }
        }
      });
      await fc.assert(property, { seed: 1, numRuns: 30 });
    });
  }

  it('preserves small addends when a large double is retracted', () => {
    const state = createAggregateState('sum', DOUBLE, { retractable: true });
    for (const value of [0.25, 1e300, 0.5]) state.add(0, value);
    state.retract(0, 1e300);
    assert.equal(state.finalize(0), 0.75);
  });

  it('maintains MIN, MAX and COUNT DISTINCT as groups grow and shrink', () => {
    const random = createSeededRandom('multisets');
    const randomInteger = (limit: number) => Math.floor(random() * limit);
    const funcs = ['min', 'max', 'count_distinct'] as const;
    const states = funcs.map((func) => createAggregateState(func, INTEGER, { retractable: true }));
    const groups: Value[][] = [[], [], []];
    for (let step = 0; step < 9000; step++) {
      const group = randomInteger(groups.length);
      const groupValues = groups[group];
      if (groupValues.length === 0 || randomInteger(10) < (Math.floor(step / 1500) % 2 ? 2 : 8)) {
        const value = randomInteger(9) ? randomInteger(400) - 200 : 2n ** 60n + BigInt(randomInteger(30));
        groupValues.push(value);
        groupValues.sort(compareValues);
        for (const state of states) state.add(group, value);
      } else {
        const [value] = groupValues.splice([0, -1, randomInteger(groupValues.length)][randomInteger(3)], 1);
        for (const state of states) state.retract(group, value);
      }
      assert.deepEqual(
        states.map((state) => state.finalize(group)),
        [groupValues[0] ?? null, groupValues.at(-1) ?? null, new Set(groupValues).size],
      );
    }
  });

  it('throws on a decimal sum overflow, and on retracting from a non-retractable MAX', () => {
    const sum = createAggregateState('sum', createDecimalType(38, 0));
    sum.add(0, 10n ** 37n, 10);
    assert.throws(() => sum.finalize(0), { code: 'overflow' });
    assert.throws(() => createAggregateState('max', INTEGER).retract(0, 1), /retractable/);
  });
});
