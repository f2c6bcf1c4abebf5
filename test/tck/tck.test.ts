// HIFUN_TEST_ENGINES lists the engines, HIFUN_TEST_SCENARIOS is a pattern of scenario names, HIFUN_TEST_LAYOUT=labels
// stores each set of labels in a table of its own, and HIFUN_TEST_VERBOSE=1 prints the counts and the refusals.
import assert from 'node:assert/strict';
import { describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { describeOutcome, ENGINE_NAMES, loadScenarios, type Outcome } from './runner.ts';

const MIN_PASSED_FRACTION = 0.85;
const COMPLETE_ENGINES = ['reference', 'duckdb'];

/** An outline counts as one scenario, which passes only if all its examples do. */
function countScenarios(outcomes: Outcome[]) {
  return new Set(outcomes.map(({ scenario }) => scenario)).size;
}

describeExternal('the openCypher TCK', function () {
  this.timeout(600_000);
  let runScenarios: (engine: string) => Promise<Outcome[]>;
  before(async () => {
    runScenarios = await loadScenarios(resolveExternalDataPath('data/opencypher-tck'));
  });

  for (const engine of ENGINE_NAMES) {
    it(`passes or refuses each scenario on ${engine}`, async () => {
      const outcomes = await runScenarios(engine);
      const [failed, refused] = ['failed', 'refused'].map((status) =>
        outcomes.filter((outcome) => outcome.status === status),
      );
      const scenarioCount = countScenarios(outcomes);
      const passedCount = scenarioCount - countScenarios([...failed, ...refused]);
      const summary = `${passedCount} of ${scenarioCount} scenarios pass. Of ${outcomes.length} cases, ${refused.length} are refused and ${failed.length} fail.`;
      if (process.env.HIFUN_TEST_VERBOSE)
        console.log([...refused.map(({ name, detail }) => `${name}: ${detail}`), summary].join('\n'));
      assert.ok(failed.length === 0, [summary, ...failed.map(describeOutcome)].join('\n'));
      assert.ok(
        passedCount >= (COMPLETE_ENGINES.includes(engine) ? MIN_PASSED_FRACTION * scenarioCount : 1),
        summary,
      );
    });
  }
});
