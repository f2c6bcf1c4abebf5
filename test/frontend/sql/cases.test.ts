import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolvePackagePath } from '../../../harness/common/paths.ts';
import { getColumnNames } from '../../../harness/common/values.ts';
import type { DuckDBSession } from '../../../harness/duckdb/session.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import { listRequiredCapabilities } from '../../../harness/plan/capabilities.ts';
import { isOrdered } from '../../../harness/plan/walk.ts';
import { EngineUnderTest } from '../../engines/suite/engine-under-test.ts';
import { openFixture } from '../../engines/suite/fixture.ts';
import { assertSameRows, bindSql, openSqlOracle } from '../../support/sql-oracle.ts';

const DIRECTORY = resolvePackagePath('test', 'frontend', 'sql', 'cases');

/**
 * Blank lines separate the cases of a file. A case must give the names, types and rows that DuckDB gives for its text.
 * These comment lines may follow the text:
 *   -- equals: SQL       the text for DuckDB, where it cannot run the case itself
 *   -- parameters: JSON
 *   -- plan: a, !b       capabilities that the bound plan requires and does not require
 *   -- error: CODE LINE:COLUMN TEXT   a refusal, whose message has TEXT
 *   -- raises: CODE      a failure at run time
 */
function readCases(file: string) {
  const blocks = readFileSync(join(DIRECTORY, file), 'utf8').trim().split('\n\n');
  return blocks.map((block) => {
    const [text, ...lines] = block.split(/\n-- (?=(?:equals|parameters|plan|error|raises): )/);
    return { text, ...Object.fromEntries(lines.map((line) => line.split(/: (.*)/s, 2))) };
  });
}

describe('SQL statements', () => {
  const reference = new EngineUnderTest('reference', openFixture);
  const duckdb = new EngineUnderTest('duckdb', openFixture);
  const adjacency = new EngineUnderTest('adjacency', openFixture);
  let oracle: DuckDBSession;
  before(async () => {
    oracle = await openSqlOracle(reference.dataset);
  });
  after(() => oracle?.close());

  for (const file of readdirSync(DIRECTORY)) {
    describe(file, () => {
      for (const { text, equals = text, parameters = '{}', plan: capabilities, error, raises } of readCases(
        file,
      )) {
        it(text.replace(/\s+/g, ' ').slice(0, 150), async () => {
          const binding = bindSql(text, reference.dataset, JSON.parse(parameters));
          if (error) {
            const [code, location, ...words] = error.split(' ');
            const actual = await binding.then(
              () => assert.fail('the statement was accepted'),
              (thrown) => thrown,
            );
            assert.equal(
              `${actual.code} ${actual.place?.line}:${actual.place?.column}`,
              `${code} ${location}`,
              actual.stack,
            );
            return assert.ok(actual.message.includes(words.join(' ')), actual.message);
          }
          const plan = await binding;
          for (const capability of capabilities?.split(', ') ?? []) {
            const isRequired = listRequiredCapabilities(plan).includes(capability.replace('!', ''));
            assert.equal(isRequired, !capability.startsWith('!'), capability);
          }
          const optimizedPlan = optimize(plan, duckdb.dataset);
          const runs = [() => reference.runPlan(plan), () => duckdb.runPlan(optimizedPlan)];
          if (adjacency.supportsPlan(optimizedPlan)) runs.push(() => adjacency.runPlan(optimizedPlan));
          if (raises) {
            for (const run of runs) await assert.rejects(run, { code: raises });
            return;
          }
          const expected = await oracle.fetch(equals);
          for (const run of runs) assertSameRows(await run(), expected, isOrdered(plan));
          assert.deepEqual(
            plan.schema.map(({ type }) => type.kind),
            expected.schema.map(({ type }) => type.kind),
          );
          if (equals === text) assert.deepEqual(getColumnNames(plan.schema), getColumnNames(expected.schema));
        });
      }
    });
  }
});
