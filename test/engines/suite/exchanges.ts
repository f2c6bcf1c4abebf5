import assert from 'node:assert/strict';
import type { Batch } from '../../../harness/common/batch.ts';
import { DOUBLE } from '../../../harness/common/values.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import type { PlanNode } from '../../../harness/plan/nodes.ts';
import { listNodes, rewritePlan } from '../../../harness/plan/walk.ts';
import { aggregate, buildPlan, filter, join, map, type Step, sort, traverse } from './build-query.ts';
import type { EngineUnderTest } from './engine-under-test.ts';

/** Replaces each of `cuts` in `plan` with an input node, whose rows `reference` computes. */
export async function insertExchanges(plan: PlanNode, cuts: readonly PlanNode[], reference: EngineUnderTest) {
  const inputs = new Map<string, Batch>();
  for (const [index, cut] of cuts.entries()) inputs.set(`slot${index}`, await reference.runPlan(cut));
  const rest = rewritePlan(plan, (node, original) => {
    const slot = `slot${cuts.indexOf(original)}`;
    const batch = inputs.get(slot);
    return batch ? { kind: 'input', slot, schema: node.schema, estimatedRows: batch.rowCount } : node;
  });
  return { rest, inputs };
}

const knows = { edge_label: 'KNOWS', direction: 'OUT', max_hops: 2, distance_as: 'hops' };
const sums = aggregate('wide', ['n'], ['SUM', 'n', 'total'], ['SUM', 'amount']);
const posts = filter('post');

/** A title, a query, and the kind of node to replace with an exchange. */
const EXCHANGE_CASES: readonly [string, Step, PlanNode['kind']][] = [
  ['every type, with NULLs', filter('person'), 'scan'],
  ['every type, into a sort', sort('person', ['seen']), 'scan'],
  [
    'every type, into a filter',
    filter('person', "balance > 0 AND born < '2001-01-01' AND seen > born AND active"),
    'scan',
  ],
  [
    'a row of NULLs',
    filter('person', 'id = 3').fields('age', 'balance', 'rating', 'born', 'seen', 'active'),
    'filter',
  ],
  ['the widest integers and decimals', filter('wide'), 'scan'],
  ['sums beyond 64 bits', filter(sums, 'total > 0'), 'aggregate'],
  ['awkward names and duplicates', map('odd', { compute: { Name: 'name' } }), 'project'],
  ['no rows', aggregate('nothing', [], ['COUNT', '*'], ['MAX', 'label']), 'scan'],
  ['many chunks', filter('many'), 'scan'],
  ['both sides of a join', join('person', 'LEFT', 'post', ['id', 'author']), 'scan'],
  ['one side of a join', join(filter('person', 'age < 31'), 'INNER', 'post', ['id', 'author']), 'filter'],
  ['rows that are read twice', join(posts, 'INNER', posts, ['city', 'city']), 'scan'],
  [
    'the starts of a traversal',
    traverse('social', { ...knows, start_from: { source: 'post', column: 'author' } }),
    'scan',
  ],
  [
    'the vertices that a traversal reached',
    aggregate(
      join(traverse('social', { ...knows, start_vertex_filter: 'id = 1' }), 'INNER', 'post', [
        'id',
        'author',
      ]),
      ['hops'],
      ['SUM', 'price'],
    ),
    'traversal',
  ],
];

export function defineExchangeTests(subject: EngineUnderTest, reference: EngineUnderTest) {
  for (const [title, query, kind] of EXCHANGE_CASES) {
    it(`imports ${title}`, async function () {
      const plan = optimize(await buildPlan(query, subject.dataset), subject.dataset);
      const cuts = listNodes(plan).filter((node) => node.kind === kind);
      const { rest, inputs } = await insertExchanges(plan, cuts, reference);
      if (!(await subject.checkAnswer(rest, await reference.runPlan(plan), inputs))) this.skip();
    });
  }

  it('imports new rows under the same slot, and doubles to the last bit', async function () {
    const schema = [{ name: 'x', type: DOUBLE }];
    const plan: PlanNode = { kind: 'input', slot: 'slot0', schema, estimatedRows: 3 };
    if (!subject.supportsPlan(plan)) this.skip();
    const edgeCaseValues = [0.1 + 0.2, 1e-300, Number.MAX_VALUE, Number.POSITIVE_INFINITY, Number.NaN];
    for (const cells of [edgeCaseValues, Float64Array.of(1 / 3, 2)]) {
      const batch = { schema, rowCount: cells.length, vectors: [cells] };
      const { vectors } = await subject.runPlan(plan, { inputs: new Map([['slot0', batch]]) });
      assert.deepEqual(Float64Array.from(vectors[0] as number[]).sort(), Float64Array.from(cells).sort());
    }
  });
}

/** Checks `plan` on `subject`, and then again with the inner node that `index` selects replaced by an exchange. */
export async function checkWholeAndAfterExchange(
  subject: EngineUnderTest,
  reference: EngineUnderTest,
  plan: PlanNode,
  expected: Batch,
  index: number,
) {
  await subject.checkAnswer(plan, expected);
  const innerNodes = listNodes(plan).slice(0, -1);
  if (innerNodes.length === 0) return;
  const { rest, inputs } = await insertExchanges(plan, [innerNodes[index % innerNodes.length]], reference);
  await subject.checkAnswer(rest, expected, inputs);
}
