import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { withParameters } from '../../harness/frontend/parameters/resolver.ts';
import { bindQuery, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { progressiveAnswers } from '../../harness/modes/progressive/progressive.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { getTinyTpchDirectory } from './tiny-tpch.ts';

const queries = await Promise.all(
  Array.from({ length: 22 }, async (_, index) => {
    const stem = resolvePackagePath('datasets', 'tpch', 'queries', `q${String(index + 1).padStart(2, '0')}`);
    const [query] = await readQueries(`${stem}.sql`);
    return withParameters(query, JSON.parse(readFileSync(`${stem}.params.json`, 'utf8')));
  }),
);

describe('the 22 queries of TPC-H on a tiny dataset', () => {
  const subject = new EngineUnderTest('duckdb', async () => openDataset(await getTinyTpchDirectory()));

  for (const query of queries) {
    it(`${query.id} has an answer, which its last snapshot equals`, async () => {
      const plan = subject.preparePlan(bindQuery(query, subject.dataset));
      const expected = await subject.runPlan(plan);
      assert.ok(expected.rowCount > 0 && expected.vectors[0][0] !== null);
      const fractions: number[] = [];
      const options = { partitions: 2, alongside: queries };
      for await (const { progress, batch } of progressiveAnswers(subject.dataset, query, options)) {
        fractions.push(progress);
        if (progress === 1) assertAnswer(batch, expected, plan);
      }
      assert.deepEqual(fractions, [1 / 512, 1]);
    });
  }
});
