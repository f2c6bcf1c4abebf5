import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { getGraph, getTable } from '../../../harness/catalog/dataset.ts';
import type { Batch } from '../../../harness/common/batch.ts';
import type { HifunError } from '../../../harness/common/errors.ts';
import { quoteIdentifier } from '../../../harness/common/sql-text.ts';
import { getColumnNames } from '../../../harness/common/values.ts';
import type { EngineOptions } from '../../../harness/engines/engine.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import type { PlanNode } from '../../../harness/plan/nodes.ts';
import { buildPlan, buildQuery, filter, map, traverse } from './build-query.ts';
import { type EdgeCaseFixture, openEdgeCaseFixture } from './edge-case-fixture.ts';
import { EngineUnderTest } from './engine-under-test.ts';
import { checkWholeAndAfterExchange } from './exchanges.ts';
import { applyRandomForm, Choices, createRandomExpression } from './random-expressions.ts';
import { createQueryArbitrary, type QueryProfile } from './random-queries.ts';

interface EdgeCaseOptions extends Pick<QueryProfile, 'narrowsJoins'> {
  readonly queryCount: number;
  readonly maxDeclinedFraction: number;
}

/** Random queries with reserved names, extreme values and join conditions across both sides. */
export function describeEdgeCases(
  name: string,
  { queryCount, maxDeclinedFraction, narrowsJoins }: EdgeCaseOptions,
  engineOptions: Partial<EngineOptions>,
) {
  describe(`${name} on edge cases`, () => {
    const seed = Number(process.env.HIFUN_TEST_SEED ?? 1);
    const open = async () => (await openEdgeCaseFixture(seed)).dataset;
    const subject = new EngineUnderTest(name, open, engineOptions);
    const reference = new EngineUnderTest('reference', open);

    /** Runs `check` on every query that binds, and reports all the failures. */
    async function checkAll(
      queries: fc.Arbitrary<object>,
      check: (plan: PlanNode, index: number) => Promise<void>,
    ) {
      const failures: string[] = [];
      for (const [index, query] of fc.sample(queries, { seed, numRuns: queryCount }).entries()) {
        try {
          const plan = await buildPlan(query, subject.dataset).catch(ignoreRangeError);
          if (plan) await check(plan, index);
        } catch (error) {
          const text = inspect(query, { depth: null, breakLength: Number.POSITIVE_INFINITY, compact: true });
          failures.push(`seed ${seed}, query ${index}: ${text}\n${String(error).slice(0, 800)}`);
        }
      }
      assert.ok(failures.length === 0, `${failures.length} queries failed:\n${failures.join('\n\n')}`);
      subject.assertMaxUnsupportedFraction(maxDeclinedFraction);
    }

    it('reads every column under its reserved name', async () => {
      for (const table of subject.dataset.tables.keys()) {
        const plan = await buildPlan(filter(table), subject.dataset);
        await subject.checkAnswer(subject.preparePlan(plan), await reference.runPlan(plan));
      }
      subject.assertMaxUnsupportedFraction(1);
    });

    it('gives the value of the reference, or its overflow, for random expressions', async () => {
      await checkAll(createExpressionQueries(await openEdgeCaseFixture(seed)), async (plan) => {
        const expected = await reference.runPlan(plan).catch(ignoreOverflow);
        if (expected) await subject.checkAnswer(subject.preparePlan(plan), expected);
        else await subject.checkOverflow(subject.preparePlan(plan));
      });
    });

    it('equals the reference on random queries, whole and after an exchange', async () => {
      const { dataset, profile } = await openEdgeCaseFixture(seed);
      await checkAll(
        createQueryArbitrary(dataset, { ...profile, narrowsJoins }),
        async (boundPlan, index) => {
          // An engine need not compute a value that no row of the answer depends on, so it need not overflow here.
          const expected = await reference.runPlan(boundPlan).catch(ignoreOverflow);
          if (!expected) return;
          await checkWholeAndAfterExchange(
            subject,
            reference,
            optimize(boundPlan, subject.dataset),
            expected,
            index,
          );
        },
      );
    });
  });
}

/** One or two nested forms on a single vertex, so that one row's overflow hides no other row's value. */
function createExpressionQueries({ dataset, profile }: EdgeCaseFixture) {
  const [{ name, labels }] = profile.graphs;
  const { vertexTable, key } = getGraph(dataset, name);
  const { schema } = getTable(dataset, vertexTable);
  const fields = schema.map((column) => ({ name: column.name, kind: column.type.kind }));
  return fc.noBias(fc.array(fc.nat(5039), { minLength: 10, maxLength: 10 })).map((numbers) => {
    const choices = new Choices(numbers);
    const vertex = traverse(name, {
      start_vertex_filter: `${quoteIdentifier(key)} = ${choices.pickOne([1, 2, 1, 2, 3, 0, 2n ** 63n - 1n, -(2n ** 63n)])}`,
      edge_label: labels[0],
      direction: 'OUT',
      max_hops: 0,
      return_fields: getColumnNames(schema),
    });
    const inner = createRandomExpression(choices, profile.values, fields);
    const { text } =
      inner.kind === 'rounded' || choices.oneIn(3)
        ? inner
        : applyRandomForm(choices, profile.values, { ...inner, text: `(${inner.text})` }, fields);
    return buildQuery(map(vertex, { compute: { result: text } }).fields('result'));
  });
}

export function ignoreOverflow(error: HifunError): Batch | undefined {
  if (error.code === 'overflow') return undefined;
  throw error;
}

/** The binder refuses a constant or a scale that no type holds, before any engine sees it. */
export function ignoreRangeError(error: HifunError) {
  if (error.code === 'type_mismatch' && /does not fit|decimal places/.test(error.message)) return undefined;
  throw error;
}
