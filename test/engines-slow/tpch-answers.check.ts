// HIFUN_TPCH_SF1=DIRECTORY HIFUN_TEST_DATA=DIRECTORY npx mocha test/engines-slow/tpch-answers.check.ts
// The first directory holds the .tbl files of scale factor 1, as `tpchgen-cli -s 1` or dbgen writes them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { withParameters } from '../../harness/frontend/parameters/resolver.ts';
import { bindQuery, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { resolveExternalDataPath } from '../support/files.ts';

/** The answers are printed to two decimal places. */
const ROUNDING_TOLERANCE = 0.00501;
/** Query 17's published figure is matched to a few cents only. */
const QUERY_17_TOLERANCE = 0.04;

function readPublishedRows(queryNumber: number) {
  const text = readFileSync(
    resolveExternalDataPath('data', 'tpch-sf1-answers', `q${queryNumber}.out`),
    'utf8',
  );
  const [, ...lines] = text.split('\n').filter((line) => line.trim() !== '');
  return lines.map((line) => line.split('|').map((cell) => cell.trim()));
}

async function readSqlQuery(queryNumber: number) {
  const stem = resolvePackagePath('datasets', 'tpch', 'queries', `q${String(queryNumber).padStart(2, '0')}`);
  const [query] = await readQueries(`${stem}.sql`);
  return withParameters(query, JSON.parse(readFileSync(`${stem}.params.json`, 'utf8')));
}

async function readJsonQuery(queryNumber: number) {
  return (await readQueries(resolvePackagePath('datasets', 'tpch', 'queries.yaml')))[queryNumber - 1];
}

describe('the 22 queries at scale factor 1 on duckdb', function () {
  this.timeout(900_000);
  const subject = new EngineUnderTest('duckdb', () => {
    assert.ok(
      process.env.HIFUN_TPCH_SF1 && process.env.HIFUN_TEST_DATA,
      'Set HIFUN_TPCH_SF1 and HIFUN_TEST_DATA',
    );
    return openDataset(process.env.HIFUN_TPCH_SF1);
  });
  const cases = ['SQL', 'JSON'].flatMap((language) =>
    Array.from({ length: 22 }, (_, index) => [language, index + 1] as const),
  );
  for (const [language, queryNumber] of cases) {
    it(`${language} query ${queryNumber} gives the TPC's answer, in its order`, async () => {
      const query = await (language === 'SQL' ? readSqlQuery(queryNumber) : readJsonQuery(queryNumber));
      const plan = optimize(bindQuery(query, subject.dataset), subject.dataset);
      const rows = jsonRowsOf(await subject.runPlan(plan));
      const published = readPublishedRows(queryNumber);
      assert.equal(rows.length, published.length);
      for (const [index, row] of rows.entries()) {
        const cells = row.map((cell, column) => {
          const expected = published[index][column];
          if (['string', 'date'].includes(plan.schema[column].type.kind)) return String(cell).trim();
          const error = Math.abs(Number(cell) - Number(expected));
          return cell !== null && error <= (queryNumber === 17 ? QUERY_17_TOLERANCE : ROUNDING_TOLERANCE)
            ? expected
            : cell;
        });
        assert.deepEqual(cells, published[index]);
      }
    });
  }
});
