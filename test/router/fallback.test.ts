import assert from 'node:assert/strict';
import { join } from 'node:path';
import { findMeasuredPlan } from '../../harness/bench/studies/scoring/outcomes.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { UnsupportedError } from '../../harness/common/errors.ts';
import type { ParsedQuery } from '../../harness/frontend/parsed-query.ts';
import { readQueries } from '../../harness/frontend/query.ts';
import { type Client, connect } from '../../harness/router/client.ts';
import { createStrategy, trainModel } from '../../harness/router/model.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';
import { createSkewedJoin } from '../support/skewed-join.ts';
import { createSyntheticObservation, ENGINES } from './observations.ts';

const EXPECTED_ROWS = [[14_208_402_130]];
const resources = { threads: 1, memoryBytes: 128 * 2 ** 20 };

describe('an engine that declines at run time', () => {
  let directory: string;
  let client: Client;
  let query: ParsedQuery;

  before(async () => {
    directory = createSkewedJoin();
    const options = { strategy: 'always_graph', engines: ['duckdb', 'adjacency'], resources };
    client = await connect(join(directory, 'dataset.yaml'), options);
    [query] = await readQueries(join(directory, 'q.yaml'));
  });
  after(() => client.close());

  it('is named in the result, beside the engine that ran', async () => {
    const { rows, engines, fallbacks, fallback } = await client.query(query);
    assert.deepEqual(
      [rows, engines, fallbacks, fallback.engine],
      [EXPECTED_ROWS, ['duckdb'], 2, 'adjacency'],
    );
    assert.match(fallback.reason, /would need more than/);
  });

  it('is named in a stream', async () => {
    const stream = await client.stream(query);
    const rows = [];
    for await (const batch of stream.batches) rows.push(...jsonRowsOf(batch));
    const { engines, fallbacks, fallback } = stream.getExecution();
    assert.deepEqual(
      [rows, engines, fallbacks, fallback.engine],
      [EXPECTED_ROWS, ['duckdb'], 2, 'adjacency'],
    );
  });

  it("gives a strategy the SQL engine's time under the SQL engine", async () => {
    await Promise.all(['duckdb', 'adjacency'].map((engine) => client.router.engine(engine)));
    const calls = [];
    const assignment = ['adjacency', 'adjacency'];
    const strategy = { decide: () => ({ assignment }), observe: (_, ...outcome) => calls.push(outcome) };
    const { elapsedMs } = await client.router.run(query, strategy);
    const [[executedAssignment, ms, declined]] = calls;
    assert.deepEqual(
      [calls.length, executedAssignment, declined],
      [1, ['duckdb', 'duckdb'], { assignment, totalMs: elapsedMs }],
    );
    assert.ok(ms > 0 && ms < elapsedMs);
  });

  it('causes no fallback after the first batch, which would repeat rows', async () => {
    const adjacency = await client.router.engine('adjacency');
    adjacency.execute = async function* ({ schema }) {
      yield { schema, rowCount: 1, vectors: [[1]] };
      throw new UnsupportedError('declined after a batch');
    };
    const batches = (await client.stream(query)).batches[Symbol.asyncIterator]();
    await batches.next();
    await assert.rejects(batches.next(), /declined after a batch/);
    delete adjacency.execute;
  });

  it('is an error if that engine was forced', async () => {
    const forcedClient = await connect(client.dataset, { engine: 'adjacency', resources });
    await assert.rejects(
      forcedClient.query(query).finally(() => forcedClient.close()),
      { code: 'unsupported' },
    );
  });

  it('is reported by query --repeat', async () => {
    const routing = '--strategy always_graph --engines duckdb,adjacency --memory 128';
    const command = `query q.yaml --dataset dataset.yaml ${routing} --repeat 1 --format jsonl`;
    const { stdout, stderr } = await runHifun(command.split(' '), { cwd: directory });
    const [{ rows, engines, fallbacks }] = parseJsonLines(stdout);
    assert.deepEqual([rows, engines, fallbacks], [EXPECTED_ROWS, ['duckdb'], 2]);
    assert.match(stderr, /adjacency declined at run time, so duckdb ran the whole query/);
  });

  it('is no longer chosen by adaptive', () => {
    const observation = createSyntheticObservation('t', [
      { features: { has_traversal: 1, max_hops: 2 }, sqlMs: 10, graphMs: 2 },
    ]);
    const learner = createStrategy(
      trainModel('adaptive', Array(20).fill(observation), { engines: ENGINES, seed: 1 }),
    );
    const sqlMs = findMeasuredPlan(observation, ['duckdb']).plan.ms;
    const choices = Array.from({ length: 200 }, () => {
      const { assignment } = learner.decide(observation.profile, ENGINES);
      const declined = assignment[0] === 'ladybug' ? { assignment, totalMs: 3 * sqlMs } : undefined;
      learner.observe(observation.profile, ['duckdb'], sqlMs, declined);
      return assignment[0];
    });
    assert.equal(choices[0], 'ladybug');
    assert.ok(choices.filter((engine) => engine === 'ladybug').length < 10, String(choices));
  });
});
