import assert from 'node:assert/strict';
import { getTable } from '../../../harness/catalog/dataset.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import { isOrdered } from '../../../harness/plan/walk.ts';
import { EngineUnderTest } from '../../engines/suite/engine-under-test.ts';
import { openFixture } from '../../engines/suite/fixture.ts';
import { createRandomSelect } from '../../support/random-sql.ts';
import { assertSameRows, bindSql, openSqlOracle } from '../../support/sql-oracle.ts';

describe('random SELECT statements', () => {
  const reference = new EngineUnderTest('reference', openFixture);
  const duckdb = new EngineUnderTest('duckdb', openFixture);
  const adjacency = new EngineUnderTest('adjacency', openFixture);
  const seed = Number(process.env.HIFUN_TEST_SEED ?? 1);
  const queryCount = Number(process.env.HIFUN_TEST_QUERIES ?? 100);

  it(`agree between reference, duckdb, adjacency and the original text (seed ${seed})`, async () => {
    const { dataset } = reference;
    const tables = ['person', 'post', 'link'].map((name) => getTable(dataset, name));
    const oracle = await openSqlOracle(dataset);
    const failures = [];
    let comparedCount = 0;
    for (let index = 0; index < queryCount; index++) {
      const text = createRandomSelect(tables, seed, index);
      // DuckDB refuses some correlated outer joins, which then compare only the engines.
      const original = await oracle.fetch(text).catch(() => undefined);
      let stage = 'reference';
      try {
        const plan = await bindSql(text, dataset);
        const expected = await reference.runPlan(plan);
        if (original) assertSameRows(expected, original, isOrdered(plan));
        stage = 'duckdb';
        const optimizedPlan = optimize(plan, dataset);
        assertSameRows(await duckdb.runPlan(optimizedPlan), expected, isOrdered(plan));
        stage = 'adjacency';
        if (adjacency.supportsPlan(optimizedPlan))
          assertSameRows(await adjacency.runPlan(optimizedPlan), expected, isOrdered(plan));
      } catch (error) {
        failures.push(`${stage}, statement ${index}: ${text}\n${(error as Error).message.slice(0, 400)}`);
      }
      if (original) comparedCount++;
    }
    oracle.close();
    assert.equal(failures.length, 0, failures.join('\n\n'));
    assert.ok(comparedCount > 0.8 * queryCount, `DuckDB ran only ${comparedCount} statements`);
  });
});
