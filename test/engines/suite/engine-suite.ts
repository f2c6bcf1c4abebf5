import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import type { EngineOptions } from '../../../harness/engines/engine.ts';
import { bindQuery, readQueries } from '../../../harness/frontend/query.ts';
import { openDataset } from '../../../harness/ingest/open-dataset.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import { describeExternal, resolveExternalDataPath } from '../../support/files.ts';
import { createBatchFromLiterals } from './answers.ts';
import { aggregate, buildPlan, filter, join } from './build-query.ts';
import { EXPRESSIONS } from './cases/expressions.ts';
import { FILTERS } from './cases/filters.ts';
import { AGGREGATES, BAGS_AND_ORDER } from './cases/groups.ts';
import { JOINS } from './cases/joins.ts';
import { NULL_SAFE_CONDITIONS } from './cases/null-safe-conditions.ts';
import { NUMBER_RANGES, OVERFLOWS } from './cases/number-ranges.ts';
import { TRAVERSALS } from './cases/traversals.ts';
import { describeEdgeCases } from './edge-case-suite.ts';
import { EngineUnderTest } from './engine-under-test.ts';
import { checkWholeAndAfterExchange, defineExchangeTests } from './exchanges.ts';
import { openFixture } from './fixture.ts';
import { definePlanTests } from './plan-suite.ts';
import { createQueryArbitrary } from './random-queries.ts';

export interface SuiteOptions extends Partial<EngineOptions> {
  /** The maximum fraction of the fixture's plans that may be unsupported. A wrong result is never allowed. */
  readonly maxUnsupportedFraction?: number;
  /** The same for the external cases. */
  readonly maxExternalUnsupportedFraction?: number;
  /** The same for the queries on extreme values. */
  readonly maxDeclinedEdgeCaseFraction?: number;
  /** The same for the plans that only Cypher and SQL produce. By default all may be unsupported. */
  readonly maxDeclinedPlanFraction?: number;
  /** HIFUN_TEST_QUERIES and HIFUN_TEST_SEED set this and the seed, for a longer search. */
  readonly randomQueries?: number;
  /** For a slow engine: runs only every nth fixture case and external case, unless HIFUN_TEST_WHOLE is set. */
  readonly caseStride?: number;
}

const CASES_BY_TOPIC = {
  filters: FILTERS,
  expressions: EXPRESSIONS,
  joins: JOINS,
  aggregates: AGGREGATES,
  'bags and order': BAGS_AND_ORDER,
  traversals: TRAVERSALS,
  'NULL-safe conditions': NULL_SAFE_CONDITIONS,
  'number ranges': NUMBER_RANGES,
};

/** The tests that every engine must pass. */
export function defineEngineSuite(name: string, options: SuiteOptions = {}) {
  const {
    maxUnsupportedFraction = 0,
    maxExternalUnsupportedFraction = 0,
    maxDeclinedEdgeCaseFraction = Math.max(maxUnsupportedFraction, 0.15),
    maxDeclinedPlanFraction = 1,
    randomQueries = 150,
    caseStride = 1,
    ...engineOptions
  } = options;
  const isSelected = (_: unknown, index: number) =>
    !!process.env.HIFUN_TEST_WHOLE || index % caseStride === 0;

  describe(`${name} on the fixture`, () => {
    const subject = new EngineUnderTest(name, openFixture, engineOptions);
    const reference = new EngineUnderTest('reference', openFixture);
    for (const [topic, cases] of Object.entries(CASES_BY_TOPIC)) {
      describe(topic, () => {
        for (const [rule, query, rows, columns] of cases.filter(isSelected)) {
          it(rule, async function () {
            const plan = await buildPlan(query, subject.dataset);
            if (columns)
              assert.deepEqual(
                plan.schema.map((column) => column.name),
                columns,
              );
            if (
              !(await subject.checkAnswer(
                subject.preparePlan(plan),
                createBatchFromLiterals(plan.schema, rows),
              ))
            )
              this.skip();
          });
        }
      });
    }
    describe('overflow', () => {
      for (const [title, query] of Object.entries(OVERFLOWS).filter(isSelected)) {
        it(`fails on ${title}`, async () =>
          subject.checkOverflow(subject.preparePlan(await buildPlan(query, subject.dataset))));
      }
    });
    describe('exchanges', () => defineExchangeTests(subject, reference));
    describe('control', () => defineControlTests(subject));
    describe('coverage', () => {
      it('supports the required fraction of the cases above', () =>
        subject.assertMaxUnsupportedFraction(maxUnsupportedFraction));
      it('equals the reference on random queries, whole and after an exchange', async () => {
        await checkRandomQueries(subject, reference, Number(process.env.HIFUN_TEST_QUERIES ?? randomQueries));
        subject.assertMaxUnsupportedFraction(maxUnsupportedFraction);
      });
    });
  });

  const queryCount = Number(process.env.HIFUN_TEST_QUERIES ?? randomQueries);
  describe(`${name} on plans`, () => {
    const subject = new EngineUnderTest(name, openFixture, engineOptions);
    definePlanTests(subject, new EngineUnderTest('reference', openFixture), queryCount);
    it('supports the required fraction of the plans above', () =>
      subject.assertMaxUnsupportedFraction(maxDeclinedPlanFraction));
  });
  describeEdgeCases(name, { queryCount, maxDeclinedFraction: maxDeclinedEdgeCaseFraction }, engineOptions);

  for (const directory of ['awkward', 'original']) {
    describeExternal(`${name} on the ${directory} cases`, () => {
      const open = () => openDataset(resolveExternalDataPath('cases', directory, 'dataset.yaml'));
      const subject = new EngineUnderTest(name, open, engineOptions);
      it('gives every expected answer', async () => {
        await checkExternalCases(subject, directory, isSelected);
        subject.assertMaxUnsupportedFraction(maxExternalUnsupportedFraction);
      });
    });
  }
}

function defineControlTests(subject: EngineUnderTest) {
  const preparePlan = async (query: object) => subject.preparePlan(await buildPlan(query, subject.dataset));
  const assertUsable = async (id: number) => {
    const plan = await preparePlan(filter('person', { column: 'id', operator: '=', value: id }).fields('id'));
    await subject.checkAnswer(plan, createBatchFromLiterals(plan.schema, [[id]]));
  };

  it('answers calls that overlap', () => Promise.all([1, 2, 3, 4, 5, 6].map(assertUsable)));

  it('throws the reason of a signal that has already aborted', async function () {
    const plan = await preparePlan(filter('person').fields('id'));
    if (!subject.supportsPlan(plan)) this.skip();
    const signal = AbortSignal.abort(new Error('too late'));
    await assert.rejects(
      subject.runPlan(plan, { inputs: new Map(), signal }),
      (error) => error === signal.reason,
    );
    await assertUsable(1);
  });

  it('stops a long query, and stays usable', async function () {
    const pairs = join('many', 'INNER', 'many', ['rest', 'rest'], '(n * n_right + n) % 1000003 = 1000002');
    const plan = await preparePlan(aggregate(pairs, [], ['COUNT', '*']));
    if (!subject.supportsPlan(plan)) this.skip();
    const context = { inputs: new Map(), signal: AbortSignal.timeout(50), timeoutMs: 50 };
    await assert.rejects(subject.runPlan(plan, context), { name: 'TimeoutError' });
    await assertUsable(2);
  });
}

async function checkRandomQueries(subject: EngineUnderTest, reference: EngineUnderTest, numRuns: number) {
  const property = fc.asyncProperty(
    createQueryArbitrary(subject.dataset),
    fc.nat(),
    async (query, position) => {
      const boundPlan = await buildPlan(query, subject.dataset);
      const expected = await reference.runPlan(boundPlan);
      await checkWholeAndAfterExchange(
        subject,
        reference,
        optimize(boundPlan, subject.dataset),
        expected,
        position,
      );
    },
  );
  const seed = Number(process.env.HIFUN_TEST_SEED ?? 1);
  // Shrinking takes thousands of runs, so it is enabled only when HIFUN_TEST_SEED is set.
  await fc.assert(property, { seed, numRuns, endOnFailure: !process.env.HIFUN_TEST_SEED });
}

async function checkExternalCases(
  subject: EngineUnderTest,
  directory: string,
  isSelected: (line: string, index: number) => boolean,
) {
  const queries = await readQueries(resolveExternalDataPath('cases', directory, 'queries.json'));
  const lines = readFileSync(resolveExternalDataPath('cases', directory, 'expected.jsonl'), 'utf8')
    .trim()
    .split('\n');
  assert.equal(lines.length, queries.length);
  const failures: string[] = [];
  for (const { query_id, columns, rows } of lines.filter(isSelected).map((line) => JSON.parse(line))) {
    try {
      const [query] = queries.filter(({ id }) => id === query_id);
      const plan = bindQuery(query, subject.dataset);
      assert.deepEqual(
        plan.schema.map((column) => column.name),
        columns,
      );
      await subject.checkAnswer(subject.preparePlan(plan), createBatchFromLiterals(plan.schema, rows));
    } catch (error) {
      failures.push(`${query_id}: ${String(error).slice(0, 500)}`);
    }
  }
  assert.equal(failures.length, 0, failures.join('\n'));
}
