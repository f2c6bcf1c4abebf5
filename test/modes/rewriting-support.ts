import assert from 'node:assert/strict';
import type { ParsedQuery } from '../../harness/frontend/parsed-query.ts';
import { bindQuery } from '../../harness/frontend/query.ts';
import { chooseRewrites } from '../../harness/modes/rewriting/choose.ts';
import { runSharedSets } from '../../harness/modes/rewriting/query-set.ts';
import type { RewriteOptions } from '../../harness/modes/rewriting/rules.ts';
import { createSharedStatement } from '../../harness/modes/rewriting/statement.ts';
import type { Client } from '../../harness/router/client.ts';
import { assertAnswer } from '../engines/suite/answers.ts';

/** For the engine suite's fixture, whose posts have NULL and dangling authors. */
export const QUERY_SETS = {
  CGMRR: 'from post; (city, price, sum); (city, price, {avg, count}); (city, price, min) / min > 1',
  CGRR: 'from post; (author, price, avg); (author, score, max); (author, age ° author, sum)',
  CMORR: 'from post; (city, price, avg); (author, price, avg); (city ^ author, price, avg); (ε, price, avg)',
  BRR: 'from post; (city ° author, price, avg); (active ° author, price, avg); (name ° boss ° author, price, avg)',
};

/** CMORR packs these keys into one integer. */
export const PACKED_SET =
  'from post; (id, price, avg); ("order", price, avg); (age ° author, price, avg); (id ^ "order" ^ age ° author, price, avg)';

/** Checks each forced rewrite's answers against the reference's, and gives the rules used for each query. */
export async function verifyRewrites(
  client: Client,
  queries: readonly ParsedQuery[],
  options: RewriteOptions = {},
) {
  const answers = await runSharedSets(client, queries, { force: true, ...options });
  const batches = [...answers].map(([query, { batch }]) => ({ query, batch }));
  // These small results are rolled up in process by default, so also test the roll-up in the engine.
  for (const rewrite of chooseRewrites(queries, client.dataset, { force: true, ...options })) {
    const { plan, split } = createSharedStatement(rewrite, false);
    const parts = split((await client.answer({ id: 'shared', bind: () => plan })).batch);
    batches.push(...rewrite.members.map(({ query }, index) => ({ query, batch: parts[index] })));
  }
  for (const { query, batch } of batches) {
    const expected = await client.router.runOn(query, 'reference');
    assertAnswer(batch, expected.batch, bindQuery(query, client.dataset));
    assert.deepEqual(batch.schema, expected.batch.schema);
  }
  return queries.map((query) => answers.get(query)?.sharing.rules.join('+'));
}
