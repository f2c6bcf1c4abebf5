import assert from 'node:assert/strict';
import fc from 'fast-check';
import { getColumnVector } from '../../harness/common/batch.ts';
import { getColumnNames } from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { encodeGroupKeys, findPossibleGroups } from '../../harness/modes/progressive/group-domain.ts';
import { ignoreDataError, TableSummaries } from '../../harness/modes/progressive/table-summaries.ts';
import {
  computeExpressionRange,
  createRange,
  isBounded,
} from '../../harness/modes/progressive/value-range.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { isUniqueKey } from '../../harness/optimizer/properties/dependencies.ts';
import { createAggregate } from '../../harness/plan/aggregates.ts';
import type { PlanNode } from '../../harness/plan/nodes.ts';
import { getColumn, listNodes } from '../../harness/plan/walk.ts';
import { buildPlan } from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';

const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 40);
const SEED = Number(process.env.HIFUN_TEST_SEED ?? 1);

/** Calls `checkNode` on every node of random plans. It returns how many assertions it made. */
async function checkRandomPlans(checkNode: (node: PlanNode, summaries: TableSummaries) => Promise<number>) {
  const dataset = await openFixture();
  let assertionCount = 0;
  await withSession(async (session) => {
    const summaries = new TableSummaries(dataset, session);
    const property = fc.asyncProperty(createQueryArbitrary(dataset), async (query) => {
      for (const node of listNodes(optimize(await buildPlan(query, dataset), dataset)))
        assertionCount += (await checkNode(node, summaries).catch(ignoreDataError)) ?? 0;
    });
    await fc.assert(property, { seed: SEED, numRuns: QUERY_COUNT, endOnFailure: true });
  });
  assert.ok(assertionCount >= QUERY_COUNT / 4, `only ${assertionCount} assertions were made`);
}

describe('the worst-case analysis of random plans', function () {
  this.timeout(QUERY_COUNT * 5000);

  it('lists every group that an aggregate can have', () =>
    checkRandomPlans(async (node, summaries) => {
      if (node.kind === 'scan') return 0;
      const names = getColumnNames(node.schema);
      const grouped = createAggregate(node, [...new Set([names[0], names[names.length - 1]])]);
      const expectedGroups = encodeGroupKeys(await summaries.fetchRows(grouped));
      let assertionCount = 0;
      for (const appliesPredicates of [false, true]) {
        const possibleGroups = await findPossibleGroups(grouped, summaries, appliesPredicates);
        if (!possibleGroups) continue;
        const listed = new Set(possibleGroups);
        assert.deepEqual(
          expectedGroups.filter((group) => !listed.has(group)),
          [],
        );
        assertionCount++;
      }
      return assertionCount;
    }));

  it('calls a key unique only if it is', () =>
    checkRandomPlans(async (node, summaries) => {
      const keys = getColumnNames(node.schema).slice(0, 2);
      if (!isUniqueKey(node, keys, { dataset: summaries.dataset })) return 0;
      const counts = await summaries.fetchRows(createAggregate(node, keys, [{ func: 'count' }]));
      assert.ok(Array.from(counts.vectors[keys.length]).every((count) => count === 1));
      return 1;
    }));

  it('bounds every value of an expression', () =>
    checkRandomPlans(async (node, summaries) => {
      if (node.kind !== 'project' || node.expressions.every(({ kind }) => kind === 'column')) return 0;
      const [input, output] = [await summaries.fetchRows(node.input), await summaries.fetchRows(node)];
      const getColumnRange = async (name: string) =>
        createRange(Array.from(getColumnVector(input, name)), getColumn(input, name).type);
      let assertionCount = 0;
      for (const [index, expression] of node.expressions.entries()) {
        const range = await computeExpressionRange(expression, getColumnRange);
        const values = Array.from(output.vectors[index]).filter((value) => value !== null);
        if (!isBounded(range) || values.length === 0) continue;
        const [low, high] = createRange(values, expression.type);
        const tolerance = 1e-9 * Math.max(1, ...range.map(Math.abs));
        assert.ok(
          low >= range[0] - tolerance && high <= range[1] + tolerance,
          `${[low, high]} exceeds ${range}`,
        );
        assertionCount++;
      }
      return assertionCount;
    }));
});
