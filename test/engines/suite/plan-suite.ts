import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createBatchFromRows } from '../../../harness/common/batch.ts';
import { BOOLEAN, formatTypeName, INTEGER, STRING, type Value } from '../../../harness/common/values.ts';
import { createFilter } from '../../../harness/plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../../harness/plan/expression.ts';
import type { PlanNode } from '../../../harness/plan/nodes.ts';
import { assertAnswer } from './answers.ts';
import {
  buildComparison,
  buildProjection,
  buildScan,
  buildValues,
  callFunction,
  createSchema,
  readColumn,
} from './build-plan.ts';
import { FUNCTION_CASES, type FunctionCase, INEXACT_FUNCTION_CASES } from './cases/functions.ts';
import {
  ERROR_CASES,
  EXPLOSIVE_PLAN,
  PLAN_CASES,
  type PlanCase,
  UNREACHED_ERROR_CASE,
} from './cases/plans.ts';
import { ignoreOverflow } from './edge-case-suite.ts';
import type { EngineUnderTest } from './engine-under-test.ts';
import { checkWholeAndAfterExchange } from './exchanges.ts';
import { createPlanArbitrary } from './random-plans.ts';

/** The nodes and functions that only Cypher and SQL produce. An engine may decline any, but must not be wrong. */
export function definePlanTests(subject: EngineUnderTest, reference: EngineUnderTest, planCount: number) {
  const defineCase = ([rule, plan, rows]: PlanCase) =>
    it(rule, async function () {
      if (!(await subject.checkAnswer(plan, createBatchFromRows(plan.schema, rows)))) this.skip();
    });
  for (const [topic, cases] of Object.entries(PLAN_CASES)) describe(topic, () => void cases.map(defineCase));

  describe('functions', () => {
    for (const functionCase of [...FUNCTION_CASES, ...INEXACT_FUNCTION_CASES]) {
      it(`${functionCase[0]}(${functionCase[1].map(formatTypeName).join(', ')})`, async function () {
        if (!(await checkFunction(subject, functionCase))) this.skip();
      });
    }
    const texts = buildValues({ text: STRING }, [['ab'], ['abc'], [null]]);
    const isMatch = callFunction(
      'regexp_full_match',
      BOOLEAN,
      readColumn(texts, 'text'),
      createLiteral('a|a\\w', STRING),
    );
    defineCase(['regexp_full_match(string)', buildProjection(texts, { isMatch }), [[true], [false], [null]]]);
  });

  describe('errors', () => {
    defineCase(UNREACHED_ERROR_CASE);
    for (const [rule, plan, error] of ERROR_CASES) {
      it(rule, async function () {
        if (!subject.supportsPlan(plan)) this.skip();
        const run = subject.runPlan(plan);
        // An engine may decline at run time, and the router then falls back.
        if ((await run.catch(({ code }) => code)) === 'unsupported') this.skip();
        await assert.rejects(run, error);
      });
    }
    it('stops an explosive expansion', async function () {
      if (!subject.supportsPlan(EXPLOSIVE_PLAN)) this.skip();
      const context = { inputs: new Map(), signal: AbortSignal.timeout(50), timeoutMs: 50 };
      await assert.rejects(subject.runPlan(EXPLOSIVE_PLAN, context), { name: 'TimeoutError' });
    });
  });

  it('runs one plan with other parameter values', async function () {
    const people = buildScan('person', { id: INTEGER, name: STRING });
    const name: Expression = { kind: 'parameter', slot: 'name', value: 'Ann', type: STRING };
    const minId: Expression = { kind: 'parameter', slot: 'minId', value: 9, type: INTEGER };
    const plan = createFilter(people, [
      buildComparison(readColumn(people, 'name'), '=', name),
      buildComparison(readColumn(people, 'id'), '>=', minId),
    ]);
    if (!subject.supportsPlan(plan)) this.skip();
    for (const [value, id] of [["O'Neil", 2], ['Ann', 1], ["' OR true --"], [null]] as [Value, number?][]) {
      const parameters = new Map([
        ['name', value],
        ['minId', 1],
      ]);
      for (const prefersSingleBatch of [true, false]) {
        const answer = await subject.runPlan(plan, { inputs: new Map(), parameters, prefersSingleBatch });
        assertAnswer(answer, createBatchFromRows(plan.schema, id ? [[id, value]] : []), plan);
      }
    }
  });

  it('equals the reference on random plans, whole and after an exchange', async () => {
    const seed = Number(process.env.HIFUN_TEST_SEED ?? 1);
    const failures: string[] = [];
    for (const [index, plan] of fc.sample(createPlanArbitrary(), { seed, numRuns: planCount }).entries()) {
      try {
        const expected = await reference.runPlan(plan).catch(ignoreOverflow);
        if (expected) await checkWholeAndAfterExchange(subject, reference, plan, expected, index);
      } catch (error) {
        failures.push(`seed ${seed}, plan ${index}: ${String(error).slice(0, 800)}`);
      }
    }
    assert.ok(failures.length === 0, `${failures.length} plans failed:\n${failures.join('\n\n')}`);
  });
}

/** Passes the operands as columns of an exchange, as literals and as parameters, since engines fold constants. */
async function checkFunction(subject: EngineUnderTest, [name, types, type, ...rows]: FunctionCase) {
  const schema = createSchema({ ...types, result: type } as never);
  const input: PlanNode = { kind: 'input', slot: 'slot0', schema, estimatedRows: rows.length };
  const check = (source: PlanNode, operands: Expression[], checkedRows: readonly (readonly Value[])[]) => {
    const plan = buildProjection(source, { result: callFunction(name, type, ...operands) });
    const expected = createBatchFromRows(
      plan.schema,
      checkedRows.map((row) => row.slice(-1)),
    );
    return subject.checkAnswer(
      plan,
      expected,
      new Map([['slot0', createBatchFromRows(schema, checkedRows)]]),
    );
  };
  // Enough rows that no engine inlines them.
  const isSupported = await check(
    input,
    schema.slice(0, -1).map(createColumnReference),
    Array(30).fill(rows).flat(),
  );
  for (const row of isSupported ? rows : []) {
    for (const kind of ['literal', 'parameter'] as const)
      await check(
        input,
        types.map((operandType, index) => ({
          kind,
          slot: `p${index}`,
          value: row[index],
          type: operandType,
        })),
        [row],
      );
  }
  return isSupported;
}
