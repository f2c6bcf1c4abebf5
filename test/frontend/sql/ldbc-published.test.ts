import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { jsonRowsOf } from '../../../harness/common/batch.ts';
import { resolvePackagePath } from '../../../harness/common/paths.ts';
import { quoteString } from '../../../harness/common/sql-text.ts';
import type { DuckDBSession } from '../../../harness/duckdb/session.ts';
import { withParameters } from '../../../harness/frontend/parameters/resolver.ts';
import { parseSqlQueries } from '../../../harness/frontend/sql/read.ts';
import { type Client, connect } from '../../../harness/router/client.ts';
import { resolveExternalDataPath } from '../../support/files.ts';
import {
  drawParameters,
  locatePublishedQuery,
  normalizeRows,
  openPublishedDatabase,
  readPublishedText,
} from '../../support/ldbc-published.ts';

const { HIFUN_TEST_LDBC, HIFUN_TEST_DATA, HIFUN_TEST_LDBC_SCALE = 'sf0.1' } = process.env;

/** Their recursive steps read the whole frontier, to search from both ends. */
const REFUSED_QUERIES = ['interactive-complex-13', 'interactive-complex-14', 'bi-15', 'bi-19', 'bi-20'];

async function parseWithViews(suite: string, path: string) {
  const views = readFileSync(resolvePackagePath('datasets', 'ldbc', 'views', `${suite}.sql`), 'utf8');
  const [query] = await parseSqlQueries(views + readPublishedText(path), path);
  return query;
}

/** With DuckDB's own division. FLOAT is the one change, since it has 32 bits there. */
async function runOriginalText(
  session: DuckDBSession,
  suite: string,
  path: string,
  values: Record<string, unknown>,
) {
  await session.run(`SET search_path = '${suite},bi'`);
  const format = (value: unknown): string => {
    if (typeof value !== 'string') return Array.isArray(value) ? `[${value.map(format)}]` : String(value);
    return quoteString(value) + (/^\d{4}-\d\d-\d\dT/.test(value) ? '::TIMESTAMP' : '');
  };
  const text = readPublishedText(path).replace(/(?<![:\w]):(\w+)/g, (match, name) =>
    name in values ? format(values[name]) : match,
  );
  return jsonRowsOf(await session.fetch(text.replaceAll('::float', '::double')));
}

(HIFUN_TEST_LDBC && HIFUN_TEST_DATA ? describe : describe.skip)("LDBC's published SQL", function () {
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
    it(`gives DuckDB's answers for parameter set ${index}`, async () => {
      const parameterSets = await drawParameters(session, index);
      parameterSets['bi-10'] = { ...parameterSets['bi-3'], ...parameterSets['interactive-short-1'] };
      for (const [name, values] of Object.entries(parameterSets)) {
        const { suite, sql } = locatePublishedQuery(name);
        if (REFUSED_QUERIES.includes(name) || (suite === 'lsqb' && index > 0)) continue;
        const query = withParameters(await parseWithViews(suite, sql), values);
        const { rows } = await client.query(query);
        const expectedRows = await runOriginalText(session, suite, sql, values);
        assert.deepEqual({ name, rows: normalizeRows(rows) }, { name, rows: normalizeRows(expectedRows) });
      }
    });
  }

  it('refuses the searches from both ends by name', async () => {
    const parameters = {
      person1Id: 1,
      person2Id: 2,
      city1Id: 1,
      city2Id: 2,
      company: 'a',
      startDate: '2012-01-01',
      endDate: '2012-02-01',
    };
    for (const name of REFUSED_QUERIES) {
      const { suite, sql } = locatePublishedQuery(name);
      const query = await parseWithViews(suite, sql);
      await assert.rejects(
        client.query(withParameters(query, parameters)),
        { code: 'unsupported_recursion' },
        name,
      );
    }
  });
});
