import assert from 'node:assert/strict';

import type { DuckDBSession } from '../../harness/duckdb/session.ts';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { type Client, connect } from '../../harness/router/client.ts';
import { resolveExternalDataPath } from '../support/files.ts';
import {
  drawParameters,
  locatePublishedQuery,
  normalizeRows,
  openPublishedDatabase,
  readPublishedText,
  runPublishedSql,
} from '../support/ldbc-published.ts';

const { HIFUN_TEST_LDBC, HIFUN_TEST_DATA, HIFUN_TEST_LDBC_SCALE = 'sf0.1' } = process.env;

(HIFUN_TEST_LDBC && HIFUN_TEST_DATA ? describe : describe.skip)("LDBC's published Cypher", function () {
  this.timeout(600_000);
  let session: DuckDBSession;
  let client: Client;

  before(async () => {
    const directory = resolveExternalDataPath('data', 'snb', HIFUN_TEST_LDBC_SCALE);
    session = await openPublishedDatabase(directory);
    client = await connect(directory, { engine: 'duckdb' });
  });

  after(async () => {
    await client.close();
    session.close();
  });

  for (const index of [0, 1, 2]) {
    it(`gives the published SQL's answers for parameter set ${index}`, async () => {
      for (const [name, parameters] of Object.entries(await drawParameters(session, index))) {
        const { suite, cypher, sql } = locatePublishedQuery(name);
        if (suite === 'lsqb' && index > 0) continue;
        const [query] = parseCypherQueries(readPublishedText(cypher), cypher);
        const usedParameters = Object.entries(parameters).filter(([key]) =>
          query.parameterNames?.includes(key),
        );
        const { rows } = await client.query(query, { parameters: Object.fromEntries(usedParameters) });
        const expectedRows = await runPublishedSql(session, suite, sql, parameters);
        assert.deepEqual({ name, rows: normalizeRows(rows) }, { name, rows: normalizeRows(expectedRows) });
      }
    });
  }
});
