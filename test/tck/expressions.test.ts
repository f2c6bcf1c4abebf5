import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { FUNCTION_NAMES } from '../../harness/frontend/cypher/expressions/index.ts';
import { describeOutcome, ENGINE_NAMES, loadScenarios, type Outcome } from './runner.ts';

describe('Cypher expressions', () => {
  let runScenarios: (engine: string) => Promise<Outcome[]>;
  before(async () => {
    runScenarios = await loadScenarios(fileURLToPath(new URL('features', import.meta.url)));
  });

  for (const engine of ENGINE_NAMES) {
    it(`give the expected values and errors on ${engine}`, async () => {
      const outcomes = await runScenarios(engine);
      const failures = outcomes.filter(({ status }) => status !== 'passed');
      assert.ok(outcomes.length > 0 && failures.length === 0, failures.map(describeOutcome).join('\n'));
    });
  }

  it('are all in the manual', () => {
    const manual = readFileSync(new URL('../../docs/cypher-functions.md', import.meta.url), 'utf8');
    assert.deepEqual(
      FUNCTION_NAMES.filter((name) => !manual.includes(`\`${name}\``)),
      [],
    );
  });
});
