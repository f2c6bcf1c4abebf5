import assert from 'node:assert/strict';
import { parseQueries } from '../../harness/frontend/query.ts';
import { connect } from '../../harness/router/client.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { PACKED_SET, QUERY_SETS, verifyRewrites } from '../modes/rewriting-support.ts';

describe('rewriting on servers', () => {
  for (const engine of ['postgres', 'spark']) {
    it(`keeps the answers under each rule on ${engine}`, async function () {
      this.timeout(600_000);
      const client = await connect(await openFixture(), { engine });
      try {
        for (const [rule, text] of [...Object.entries(QUERY_SETS), ['CMORR', PACKED_SET]]) {
          const usedRules = await verifyRewrites(client, await parseQueries(text, 'set.hifun'), {
            rules: [rule],
          });
          assert.deepEqual(new Set(usedRules), new Set([rule]));
        }
      } finally {
        await client.close();
      }
    });
  }
});
