import assert from 'node:assert/strict';
import { type Dataset, getTable } from '../../harness/catalog/dataset.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { runInContainer } from '../../harness/ingest/generators/container-program.ts';
import { createDatagenGenerator } from '../../harness/ingest/generators/ldbc.ts';
import { isDatasetCached, openDataset } from '../../harness/ingest/open-dataset.ts';
import { formatParquetScan } from '../../harness/ingest/readers/scan-sql.ts';
import { createScratchDirectory, describeExternal } from '../support/files.ts';
import { assertNoDockerResources, waitUntilRunning, withEnvironment } from './support.ts';

/** With nothing on PATH, the image is used. */
const openTpch = (parameters: object, threads = 2) =>
  withEnvironment({ PATH: createScratchDirectory() }, () =>
    openDataset('tpch', {
      parameters: { scale: 0.01, ...parameters },
      resources: { threads, memoryBytes: 2 ** 30 },
    }),
  );

function queryScalar(dataset: Dataset, sql: string) {
  const tables = [...dataset.tables].map(
    ([name, { file }]) => `${name} AS (FROM ${formatParquetScan([file])})`,
  );
  return withSession(async (session) =>
    Number(Object.values((await session.records(`WITH ${tables} ${sql}`))[0])[0]),
  );
}

/** Each counts the rows that break a rule of TPC-H. */
const VIOLATION_QUERIES = [
  'FROM lineitem ANTI JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey',
  'FROM orders ANTI JOIN customer ON o_custkey = c_custkey',
  'FROM orders WHERE o_custkey % 3 = 0',
  'FROM lineitem WHERE l_quantity NOT BETWEEN 1 AND 50 OR l_discount NOT BETWEEN 0 AND 0.1',
  'FROM lineitem JOIN part ON l_partkey = p_partkey WHERE l_extendedprice <> l_quantity * p_retailprice',
  `FROM orders JOIN (
     SELECT l_orderkey, sum(trunc(trunc(l_extendedprice * (1 - l_discount), 2) * (1 + l_tax), 2)) AS total
     FROM lineitem GROUP BY 1
   ) ON l_orderkey = o_orderkey WHERE total <> o_totalprice`,
];

describe('TPC-H from its image', () => {
  after(() => assertNoDockerResources());

  it('has the standard rows, names its image, and is cached by its parameters', async () => {
    const dataset = await openTpch({});
    assert.equal(getTable(dataset, 'lineitem').rowCount, 60_175);
    assert.match(dataset.provenance, /derived from TPC-H.*hifun-local\/tpch \(sha256:/);
    assert.equal(await isDatasetCached('tpch', { parameters: { scale: 0.01 } }), true);
    assert.equal(await isDatasetCached('tpch', { parameters: { scale: 0.01, skew: 3 } }), false);
  });

  it("keeps TPC-H's rules, with and without skew", async () => {
    for (const dataset of [await openTpch({}), await openTpch({ skew: 1 })]) {
      for (const rule of VIOLATION_QUERIES)
        assert.equal(await queryScalar(dataset, `SELECT count(*) ${rule}`), 0, rule);
    }
  });

  it('skews keys and measures by a Zipf law', async () => {
    const dataset = await openTpch({ skew: 1 });
    const columns = [
      ['lineitem', 'l_partkey', 2000],
      ['lineitem', 'l_quantity', 50],
      ['lineitem', 'l_discount', 11],
      ['orders', 'o_custkey', 1000],
    ] as const;
    for (const [table, column, values] of columns) {
      const harmonic = Array.from({ length: values }, (_, rank) => 1 / (rank + 1)).reduce(
        (sum, term) => sum + term,
      );
      for (const rank of [1, 2, 5]) {
        const sql = `SELECT count(*) FROM ${table} GROUP BY ${column} ORDER BY 1 DESC LIMIT 1 OFFSET ${rank - 1}`;
        const expected = getTable(dataset, table).rowCount / rank / harmonic;
        assert.ok(
          Math.abs((await queryScalar(dataset, sql)) - expected) < 4 * Math.sqrt(expected),
          `${column} ${rank}`,
        );
      }
    }
  });

  it('gives the same rows for a seed on any number of threads, and others for another', async () => {
    const { fingerprint } = await openTpch({ skew: 1 });
    const regenerated = await withEnvironment({ HIFUN_CACHE: createScratchDirectory() }, () =>
      openTpch({ skew: 1 }, 1),
    );
    assert.equal(regenerated.fingerprint, fingerprint);
    assert.notEqual((await openTpch({ skew: 1, seed: 2 })).fingerprint, fingerprint);
  });
});

describe('a generator in a container', () => {
  it('is stopped and removed when the signal aborts', async () => {
    const controller = new AbortController();
    const program = { image: { name: 'base' }, command: ['sleep', '600'], verify: async () => {} };
    const running = runInContainer(program, createScratchDirectory(), controller);
    await waitUntilRunning(process.pid);
    controller.abort(new Error('enough'));
    await assert.rejects(running, /enough/);
    await assertNoDockerResources();
  });
});

describe("LDBC's generator, through stand-ins", () => {
  after(() => assertNoDockerResources());

  describeExternal('with its sample output', () => {
    it('gives the initial snapshot, and says what wrote it', async () => {
      const dataset = await openDataset('ldbc', { parameters: { scale: 0.003 } });
      assert.deepEqual(
        ['person', 'knows'].map((name) => getTable(dataset, name).rowCount),
        [50, 83],
      );
      assert.match(dataset.provenance, /LDBC SNB data.*hifun-local\/ldbc.*a stand-in/);
    });
  });

  it('never passes the sample off as another scale', () =>
    assert.rejects(
      openDataset('ldbc', { parameters: { scale: 1 } }),
      /only the sample of scale factor 0.003/,
    ));

  it('reports an exit code of 0 without data, with the end of the log', () =>
    assert.rejects(
      createDatagenGenerator({ name: 'ldbc-silent' }).generate(
        createScratchDirectory(),
        { scale: 0.1, seed: 1 },
        {},
      ),
      /ended without its data: there is no initial snapshot. Its log ends:\s+ERROR SparkContext/,
    ));
});
