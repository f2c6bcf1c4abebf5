import assert from 'node:assert/strict';
import { join as joinPath } from 'node:path';
import fc from 'fast-check';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { concatBatches, createBatchFromRows } from '../../harness/common/batch.ts';
import { estimateBatchBytes } from '../../harness/common/memory-budget.ts';
import { INTEGER, STRING } from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { bindQuery, queriesOf, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { Client, type ConnectOptions, connect } from '../../harness/router/client.ts';
import type { Strategy } from '../../harness/router/strategies/strategy.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import {
  aggregate,
  buildQuery,
  filter,
  join,
  map,
  type Step,
  sort,
  traverse,
} from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';
import { createScratchDirectory } from '../support/files.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';
import { createSkewedJoin } from '../support/skewed-join.ts';

const ROW_COUNT = 400_000;
const LAST_ID = ROW_COUNT - 1;
const MAX_INT64 = 2n ** 63n - 1n;
const resources = { threads: 1, memoryBytes: 128 * 2 ** 20 };
const allVertices = traverse('star', {
  start_vertex_filter: { column: 'id', value: 1 },
  edge_label: 'E',
  direction: 'OUT',
  max_hops: 1,
});

/** A self-join of the first `rowCount` rows on a constant column, which has `rowCount` squared rows. */
function createPairs(rowCount: number) {
  const rows = filter('t', `id < ${rowCount}`).fields('id', 'grp');
  return join(rows, 'INNER', rows, ['grp', 'grp']);
}

describe('streaming', () => {
  let directory: string;
  const clients: Client[] = [];

  async function openClient(options: ConnectOptions) {
    clients.push(await connect(joinPath(directory, 'dataset.yaml'), { resources, ...options }));
    return clients.at(-1);
  }

  function createAssigningClient(dataset: Dataset, assign: (fragmentCount: number) => string[]) {
    const strategy: Strategy = { decide: (profile) => ({ assignment: assign(profile.length) }) };
    const engines = { sql: 'duckdb', graph: ['adjacency'] };
    clients.push(new Client(dataset, { strategy, strategyName: 'assigned', engines }, { resources }));
    return clients.at(-1);
  }

  async function openIterator(client: Client, step: Step, signal?: AbortSignal) {
    return (await client.stream(buildQuery(step), { signal })).batches[Symbol.asyncIterator]();
  }

  async function readColumn(client: Client, step: Step) {
    const values = [];
    for await (const { vectors } of (await client.stream(buildQuery(step))).batches)
      values.push(...Array.from(vectors[0]));
    return values;
  }

  before(async () => {
    // Only the last row has a large `n`, so an overflow occurs long after the first batch.
    const lines = Array.from({ length: ROW_COUNT }, (_, id) => `${id},1,${id === LAST_ID ? MAX_INT64 : 1}\n`);
    directory = createScratchDirectory({
      't.csv': `id,grp,n\n${lines.join('')}`,
      'dataset.yaml': `name: t
tables: { t: { path: t.csv, primaryKey: id } }
graphs: { star: { vertices: { table: t, key: id }, edges: [{ table: t, from: grp, to: id, label: E }] } }
`,
      'q.json': JSON.stringify([
        { ...buildQuery(map('t', { compute: { cube: 'n * n * n' } })), query_id: 'cubes' },
        { ...buildQuery(aggregate('t', [], ['COUNT', '*'])), query_id: 'count' },
      ]),
    });
  });
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

  it('yields the first batch of 160 billion rows, and stops when the reader does', async () => {
    const client = await openClient({ engine: 'duckdb' });
    const batches = await openIterator(client, createPairs(ROW_COUNT));
    assert.ok((await batches.next()).value.rowCount > 0);
    await batches.return();
    assert.deepEqual(await readColumn(client, filter('t', 'id = 7').fields('id')), [7]);
  });

  for (const engine of ['duckdb', 'adjacency']) {
    it(`runs another query on ${engine} while a stream is paused, and keeps the stream's rows`, async () => {
      const client = await openClient({ engine });
      const ids = [];
      const { batches } = await client.stream(buildQuery(sort(allVertices.fields('id'), ['id'])));
      for await (const { vectors } of batches) {
        if (ids.length === 0) {
          assert.ok(vectors[0].length < ROW_COUNT);
          const other = sort(filter(allVertices, 'id % 2 = 1').fields('id'), ['id']);
          assert.equal((await client.query(buildQuery(other))).rows.length, ROW_COUNT / 2);
        }
        ids.push(...Array.from(vectors[0]));
      }
      assert.equal(ids.length, ROW_COUNT);
      assert.ok(ids.every((id, index) => id === index));
    });

    it(`throws the signal's reason between batches of ${engine}`, async () => {
      const controller = new AbortController();
      const batches = await openIterator(await openClient({ engine }), allVertices, controller.signal);
      await batches.next();
      controller.abort(new Error('cancelled'));
      await assert.rejects(batches.next(), (error) => error === controller.signal.reason);
    });
  }

  it('equals the reference on random queries and assignments', async () => {
    const dataset = await openFixture();
    let engines: string[];
    const client = createAssigningClient(dataset, (length) =>
      Array.from({ length }, (_, index) => engines[index % engines.length]),
    );
    const choices = fc.array(fc.constantFrom('duckdb', 'adjacency'), { minLength: 4, maxLength: 4 });
    const property = fc.asyncProperty(
      createQueryArbitrary(dataset),
      fc.noBias(choices),
      async (content, chosenEngines) => {
        engines = chosenEngines;
        const [query] = await queriesOf(content);
        const stream = await client.stream(query);
        const batches = [];
        for await (const batch of stream.batches) batches.push(batch);
        const expected = await client.router.runOn(query, 'reference');
        assertAnswer(concatBatches(stream.schema, batches), expected.batch, bindQuery(query, dataset));
      },
    );
    await fc.assert(property, {
      seed: 1,
      numRuns: Number(process.env.HIFUN_TEST_QUERIES ?? 100),
      endOnFailure: true,
    });
  });

  it('repeats no row when 64-bit arithmetic overflows in the last row', async () => {
    const client = await openClient({ engine: 'duckdb' });
    const doubled = { compute: { doubled: 'n * 2' } };
    for (const source of ['t', aggregate('t', ['id'], ['MAX', 'n', 'n'])]) {
      const values = await readColumn(client, map(source, doubled).fields('doubled'));
      assert.equal(values.length, ROW_COUNT);
      assert.deepEqual(
        values.filter((value) => value !== 2),
        [2n * MAX_INT64],
      );
    }
  });

  it('throws an error that DuckDB raises after the first chunk', () =>
    withSession(async (session) => {
      const sql =
        "SELECT CASE WHEN range < 2000000 THEN range ELSE error('late failure') END FROM range(2000001)";
      let rowCount = 0;
      await assert.rejects(async () => {
        for await (const batch of session.streamPipelined(sql)) rowCount += batch.rowCount;
      }, /late failure/);
      assert.ok(rowCount > 0);
    }));

  it('ends a JSON line with the error of a query that fails after its first rows', async () => {
    const command =
      'query q.json --dataset dataset.yaml --engine duckdb --threads 1 --no-rewrite --format jsonl';
    const { stdout, exitCode } = await runHifun(command.split(' '), { cwd: directory });
    const [cubes, count] = parseJsonLines(stdout);
    assert.deepEqual([exitCode, cubes.error.code, count.rows], [1, 'overflow', [[ROW_COUNT]]]);
    assert.ok(cubes.rows.length > 0 && cubes.rows.length < ROW_COUNT);
  });

  describe('the memory budget', () => {
    it('rejects a collected result that exceeds it, and not the same rows in a stream', async () => {
      const client = await openClient({ engine: 'duckdb' });
      const query = buildQuery(createPairs(2500));
      await assert.rejects(client.query(query), {
        code: 'unsupported',
        message: /the collected result needs another [\d.]+ MB, with [\d.]+ MB of the query's 128 MB in use/,
      });
      let rowCount = 0;
      for await (const batch of (await client.stream(query)).batches) rowCount += batch.rowCount;
      assert.equal(rowCount, 2500 ** 2);
    });

    it('stops an exchange that exceeds it, and falls back to the SQL engine', async () => {
      const skewedDirectory = createSkewedJoin();
      const client = createAssigningClient(
        await openDataset(joinPath(skewedDirectory, 'dataset.yaml')),
        () => ['adjacency', 'duckdb'],
      );
      const cells = new Float64Array(2 ** 20);
      (await client.router.engine('adjacency')).execute = async function* ({ schema }) {
        for (;;) yield { schema, rowCount: cells.length, vectors: schema.map(() => cells) };
      };
      const [query] = await readQueries(joinPath(skewedDirectory, 'q.yaml'));
      const { rows, fallback } = await client.query(query);
      assert.deepEqual([rows, fallback.engine], [[[14_208_402_130]], 'adjacency']);
      assert.match(fallback.reason, /^the exchange from adjacency needs another 8 MB, with 128 MB of/);
    });

    it("names adjacency's operator that exceeds it", async () => {
      const client = await openClient({ engine: 'adjacency' });
      const rows = map(filter(allVertices, 'id % 100 = 0'), { compute: { grp: 'id % 2' } }).fields(
        'id',
        'grp',
      );
      await assert.rejects(
        readColumn(client, join(rows, 'INNER', rows, ['grp', 'grp'])),
        // Of its 64 MB, the traversal's result holds 6.
        /adjacency's intermediate result would need more than its 57\.\d+ MB/,
      );
    });

    it('counts the text of strings', () => {
      const schema = [
        { name: 'id', type: INTEGER },
        { name: 'text', type: STRING },
      ];
      const rows = Array.from({ length: 100 }, (_, id) => [id, 'x'.repeat(1000)]);
      assert.equal(estimateBatchBytes(createBatchFromRows(schema, rows)), 100 * (8 + 8 + 16 + 1000));
    });
  });
});
