import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RaceEntry } from '../../harness/explorer/messages.ts';
import { startExplorer } from '../../harness/explorer/server.ts';
import { parseJsonLines } from '../support/hifun.ts';
import { createSkewedJoin } from '../support/skewed-join.ts';
import { getAuthorization } from './fixture.ts';

describe('a run-time fallback in the explorer', () => {
  it("is reported with the answer, and is never timed as the declining engine's plan", async () => {
    const dataset = createSkewedJoin();
    const text = readFileSync(join(dataset, 'q.yaml'), 'utf8');
    const server = await startExplorer({
      datasets: [dataset],
      engines: ['duckdb', 'adjacency'],
      resources: { memoryBytes: 2 ** 27, threads: 1 },
    });
    try {
      const response = await fetch(new URL('api/job', server.url), {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...getAuthorization(server.url) },
        body: JSON.stringify({ action: 'race', dataset, text, routing: 'always_graph' }),
      });
      const { answer, race, error } = Object.assign({}, ...parseJsonLines((await response.text()).trim()));
      assert.deepEqual([error, answer?.fallback?.engine], [undefined, 'adjacency']);
      const chosen = race.lanes.find(({ role }: RaceEntry) => role === 'chosen');
      assert.deepEqual([race.verdict, chosen.status, chosen.timing], ['undecided', 'unsupported', undefined]);
      assert.match(chosen.reason, /adjacency declined at run time/);
    } finally {
      await server.close();
    }
  });
});
