import assert from 'node:assert/strict';
import { join } from 'node:path';
import { quoteString } from '../../harness/common/sql-text.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { bindQuery, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';

const TABLES = `
CREATE TABLE customer AS SELECT n * 30 AS c_custkey, 'Customer#' || n AS c_name, n % 9 AS c_nationkey,
  (n * 137.25 - 900)::DECIMAL(15,2) AS c_acctbal, ['BUILDING', 'MACHINERY'][n % 2 + 1] AS c_mktsegment FROM range(50) t(n);
CREATE TABLE orders AS SELECT n AS o_orderkey, n * n % 47 * 30 AS o_custkey, (n * 777.77)::DECIMAL(15,2) AS o_totalprice,
  ['F', 'O'][n % 2 + 1] AS o_orderstatus, ['1-URGENT', '2-HIGH', '5-LOW'][n % 3 + 1] AS o_orderpriority FROM range(300) t(n);`;

const JOIN_CLAUSE = 'FROM orders JOIN customer ON o_custkey = c_custkey';

const EQUIVALENT_SQL = {
  q_tpch_001: `SELECT c_name, sum(o_totalprice) AS total_spent ${JOIN_CLAUSE} WHERE c_nationkey = 7 GROUP BY 1`,
  q_tpch_003: `SELECT c_nationkey, avg(o_totalprice) AS avg_total ${JOIN_CLAUSE} GROUP BY 1`,
  q_tpch_004: `SELECT c_mktsegment, max(o_totalprice) AS max_total ${JOIN_CLAUSE} GROUP BY 1`,
  q_tpch_005: `SELECT c_name, count(*) AS urgent_count ${JOIN_CLAUSE} WHERE o_orderpriority = '1-URGENT' GROUP BY 1`,
  q_synth_004: `SELECT o_orderkey, o_custkey, o_totalprice ${JOIN_CLAUSE} WHERE c_custkey < 1000`,
  q_synth_006: `SELECT count(*) AS total_orders, avg(o_totalprice) AS avg_price FROM orders
    WHERE o_orderstatus = 'F' AND o_totalprice > 100000`,
  q_synth_007: 'SELECT c_custkey, c_name, c_acctbal FROM customer WHERE c_acctbal >= 0',
};

function openShop() {
  const directory = createScratchDirectory({
    'dataset.yaml':
      'name: shop\ntables: { customer: { path: customer.parquet }, orders: { path: orders.parquet } }',
  });
  return withSession(async (session) => {
    await session.run(TABLES);
    for (const table of ['customer', 'orders']) {
      await session.run(`COPY ${table} TO ${quoteString(join(directory, `${table}.parquet`))}`);
    }
    return openDataset(join(directory, 'dataset.yaml'));
  });
}

for (const engine of ['reference', 'duckdb']) {
  describeExternal(`the original router's customer and orders queries on ${engine}`, () => {
    const subject = new EngineUnderTest(engine, openShop);
    const bindNamedQuery = async (name: string) => {
      const queries = await readQueries(resolveExternalDataPath('cases', 'original', 'needs-own-data.json'));
      return bindQuery(queries.filter(({ id }) => id === name)[0], subject.dataset);
    };

    it('equal the same queries in SQL', () =>
      withSession(async (session) => {
        await session.run(TABLES);
        for (const [name, sql] of Object.entries(EQUIVALENT_SQL)) {
          const [plan, expected] = [
            subject.preparePlan(await bindNamedQuery(name)),
            await session.fetch(sql),
          ];
          assert.ok(expected.rowCount > 0);
          assertAnswer(await subject.runPlan(plan), expected, plan);
        }
      }));

    it('refuses the one that groups by a column that it dropped', () =>
      assert.rejects(bindNamedQuery('q_tpch_002'), {
        code: 'unknown_column',
        message: /:3:\d+: operation "s3".*"c_name"/,
      }));
  });
}
