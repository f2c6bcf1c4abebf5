import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createStore } from '../../harness/bench/studies/federation/endpoint-server.ts';
import {
  closeServers,
  createFederation,
  createFileSource,
  getExpectedRows,
  PREFIX,
  runQuery,
  startEndpoint,
  startFragmentsServer,
} from './members.ts';
import { createArbitraries } from './random-cases.ts';

const { splits, queries, options } = createArbitraries(
  fc.constantFrom('1', '2', '"1"', '"x"@en', String.raw`"a \"b\"\n"`),
);

describe('a federation over data split at random', () => {
  after(closeServers);
  const runs = {
    seed: Number(process.env.HIFUN_TEST_SEED ?? 9),
    numRuns: Number(process.env.HIFUN_TEST_QUERIES ?? 90),
    endOnFailure: true,
  };

  it('gives the answer of one store, over three endpoints', async () => {
    const [a, b, c] = await Promise.all(['', '', ''].map((turtle) => startEndpoint(turtle)));
    let nonEmptyCount = 0;
    await fc.assert(
      fc.asyncProperty(splits, queries, options, async (parts, query, plannerOptions) => {
        for (const [index, member] of [a, b, c].entries()) member.store = createStore(PREFIX + parts[index]);
        const expected = getExpectedRows(createStore(PREFIX + parts.join('\n')), query);
        assert.deepEqual(
          await runQuery(await createFederation({ a, b, c }, plannerOptions), query),
          expected,
        );
        nonEmptyCount += Number(expected.length > 0);
      }),
      runs,
    );
    assert.ok(nonEmptyCount > runs.numRuns / 3, `only ${nonEmptyCount} queries had rows`);
  });

  it('gives the answer of one store, over an endpoint, a fragments server and a file', async () => {
    const [a, b] = await Promise.all([startEndpoint(''), startFragmentsServer('')]);
    await fc.assert(
      fc.asyncProperty(splits, queries, options, async (parts, query, plannerOptions) => {
        a.store = createStore(PREFIX + parts[0]);
        b.load([...new Set(parts[1].split('\n'))].join('\n'));
        const federation = await createFederation({ a, b, c: createFileSource(parts[2]) }, plannerOptions);
        assert.deepEqual(
          await runQuery(federation, query),
          getExpectedRows(createStore(PREFIX + parts.join('\n')), query),
        );
      }),
      { ...runs, numRuns: Math.ceil(runs.numRuns / 3) },
    );
  });
});
