import assert from 'node:assert/strict';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { Client, connect } from '../../harness/router/client.ts';
import type { Strategy } from '../../harness/router/strategies/strategy.ts';
import { buildQuery, filter, map } from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';

describe('the client', () => {
  it('multiplies decimals past 18 digits, whole and streamed', async () => {
    const filterStep = filter('person', 'balance > 1000000');
    const query = buildQuery(map(filterStep, { compute: { grown: 'balance * 1.0000001' } }).fields('grown'));
    const client = await connect(await openFixture());
    try {
      assert.deepEqual((await client.query(query)).rows, [['10000000999.989999999']]);
      const streamedRows = [];
      for await (const batch of (await client.stream(query)).batches) streamedRows.push(...jsonRowsOf(batch));
      assert.deepEqual(streamedRows, [['10000000999.989999999']]);
    } finally {
      await client.close();
    }
  });

  it('reports streaming latency to strategy.observe, unless an engine started during the query', async () => {
    const observedTimes: number[] = [];
    const strategy: Strategy = {
      decide: (profile, { sql }) => ({ assignment: profile.map(() => sql) }),
      observe: (_profile, _assignment, ms) => observedTimes.push(ms),
    };
    const policy = { strategy, strategyName: 'listening', engines: { sql: 'duckdb', graph: [] } };
    const client = new Client(await openFixture(), policy, {});
    try {
      await client.query(buildQuery(filter('person').fields('id')));
      const { batches, elapsedMs } = await client.stream(buildQuery(filter('person').fields('id')));
      for await (const _ of batches) assert.equal(observedTimes.length, 0);
      assert.deepEqual(observedTimes, [elapsedMs()]);
    } finally {
      await client.close();
    }
  });
});
