import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { bindQuery, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { createBatchFromLiterals } from './suite/answers.ts';
import { EngineUnderTest } from './suite/engine-under-test.ts';

const DESCRIPTOR = readFileSync(resolvePackagePath('datasets', 'lsqb', 'merged-fk.yaml'), 'utf8');

function openExample() {
  const directory = resolveExternalDataPath('data', 'lsqb', 'example');
  const files = readdirSync(directory).map((file) => [file, readFileSync(join(directory, file))]);
  return openDataset(createScratchDirectory({ 'dataset.yaml': DESCRIPTOR, ...Object.fromEntries(files) }));
}

function readPublishedCount(scale: string, query: number) {
  const lines = readFileSync(resolveExternalDataPath('data', 'lsqb', 'expected-output.csv'), 'utf8').split(
    '\n',
  );
  const rows = lines.map((line) => line.trim().split('\t'));
  return rows.find((cells) => cells[2] === scale && Number(cells[3]) === query)?.[5];
}

for (const engine of ['reference', 'duckdb']) {
  describeExternal(`LSQB's example graph on ${engine}`, () => {
    const subject = new EngineUnderTest(engine, openExample);
    for (let number = 1; number <= 9; number++) {
      it(`gives the published count of query ${number}`, async () => {
        const [query] = await readQueries(
          resolvePackagePath('datasets', 'lsqb', 'queries', `lsqb-${number}.cypher`),
        );
        const plan = subject.preparePlan(bindQuery(query, subject.dataset));
        const expected = createBatchFromLiterals(plan.schema, [[readPublishedCount('example', number)]]);
        assert.ok(await subject.checkAnswer(plan, expected));
      });
    }
  });
}
