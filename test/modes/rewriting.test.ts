import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { parseQueries, queriesOf, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { chooseRewrites } from '../../harness/modes/rewriting/choose.ts';
import { explainRewrites, getSharedSets, queryAll } from '../../harness/modes/rewriting/query-set.ts';
import { RULES } from '../../harness/modes/rewriting/rules.ts';
import { type Client, connect } from '../../harness/router/client.ts';
import { getFixtureDescriptorPath, openFixture } from '../engines/suite/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';
import { PACKED_SET, QUERY_SETS, verifyRewrites } from './rewriting-support.ts';

const parseScript = (text: string) => parseQueries(text, 'set.hifun');

describe('rewriting', () => {
  let client: Client;
  let routedClient: Client;
  before(async () => {
    client = await connect(await openFixture(), { engine: 'duckdb' });
    routedClient = await connect(await openFixture());
  });
  after(() => Promise.all([client.close(), routedClient.close()]));

  for (const [rule, text] of Object.entries(QUERY_SETS)) {
    it(`applies ${rule} alone, and not when it is switched off`, async () => {
      const queries = await parseScript(text);
      assert.deepEqual(new Set(await verifyRewrites(client, queries, { rules: [rule] })), new Set([rule]));
      const otherRuleResults = await verifyRewrites(client, queries, {
        rules: RULES.filter((other) => other !== rule),
      });
      assert.ok(otherRuleResults.every((appliedRules) => !appliedRules?.split('+').includes(rule)));
    });
  }

  it('preserves the results of random query sets', async () => {
    const key = fc.constantFrom(
      ...['city', 'author', '"order"', 'score', 'id % 2', 'price > 2', 'city ° author', 'active ° author'],
      ...['year ° born ° author', 'boss ° author', 'name ° boss ° author', 'coalesce(author.age, 0)', '7'],
    );
    const condition = fc.constantFrom(
      '',
      '',
      '/ id > 10',
      '/ id < 0',
      '/ author.age >= 30',
      '/ author.city IS NULL',
    );
    const query = fc.record({
      keys: fc.uniqueArray(key, { maxLength: 2 }),
      ownCondition: fc.option(condition, { freq: 2 }),
      measure: fc.constantFrom('price', 'price', 'score', 'author', 'balance ° author', 'price * score'),
      operation: fc.constantFrom('sum', 'avg', 'avg', 'count', 'min', 'max'),
      form: fc.constantFrom('Q', 'Q', 'Q / ans >= 2.25', '(ε, Q, {max, count})'),
    });
    const seenRules = new Set<string>();
    await fc.assert(
      fc.asyncProperty(
        condition,
        fc.array(query, { minLength: 2, maxLength: 5 }),
        fc.subarray([...RULES], { minLength: 2 }),
        fc.boolean(),
        async (commonCondition, specs, rules, isRouted) => {
          const lines = specs.map(({ keys, ownCondition: queryCondition, measure, operation, form }) =>
            form.replace(
              'Q',
              `(${keys.join(' ^ ') || 'ε'} ${queryCondition ?? commonCondition}, ${measure}, ${operation})`,
            ),
          );
          const queries = await parseScript(`from post\n${lines.join('\n')}`);
          for (const item of queries) client.check(item);
          const appliedRules = await verifyRewrites(isRouted ? routedClient : client, queries, { rules });
          assert.equal(
            appliedRules.filter(Boolean).length,
            getSharedSets(client, queries, { rules, force: true }).flatMap((set) => set.queries).length,
          );
          for (const rule of appliedRules.flatMap((item) => item?.split('+') ?? [])) seenRules.add(rule);
        },
      ),
      { seed: 7, numRuns: 120 },
    );
    assert.deepEqual(seenRules, new Set(RULES));
  });

  it('rolls few groups up in process, and many in the engine', async () => {
    for (const [keys, inProcess] of [
      [['rest', 'n % 5'], true],
      [['rest', 'n % 1000'], false],
    ] as const) {
      const queries = await parseScript(
        `from many; ${keys.map((key) => `(${key}, n, {avg, max}) / max > 59000`).join('; ')}`,
      );
      const options = { force: true, rules: ['CMORR'] };
      assert.equal((await explainRewrites(client, queries, options))[0].rolledUpInProcess, inProcess);
      assert.deepEqual(await verifyRewrites(client, queries, options), ['CMORR', 'CMORR']);
    }
  });

  it('counts 0 and averages NULL over no rows, and sums past 64 bits', async () => {
    for (const text of [
      'from nothing; (ε, id, {count, avg, sum}); (label, id, {count, avg, sum})',
      'from wide; (ε, {n, sum}, {amount, {sum, avg}}); (n > 0, {n, sum}, {amount, {sum, avg}})',
    ]) {
      assert.deepEqual(await verifyRewrites(client, await parseScript(text)), ['CMORR', 'CMORR']);
    }
  });

  it('rewrites JSON queries with inner joins that repeat rows, sorts and limits', async () => {
    const createGroupedQuery = (
      id: string,
      source: string,
      key: string,
      func: string,
      ...rest: object[]
    ) => ({
      query_id: id,
      operations: [
        {
          op_id: 'j',
          type: 'JOIN',
          source: 'many',
          join: {
            right_source: source,
            left_key: 'rest',
            right_key: source === 'link' ? 'src' : 'id',
            join_type: 'INNER',
          },
        },
        {
          op_id: 'a',
          type: 'AGGREGATE',
          source: 'j',
          aggregate: { group_by: [key], functions: [{ func, column: 'n', alias: 'v' }] },
        },
        ...rest,
      ],
    });
    const sort = {
      op_id: 's',
      type: 'SORT',
      source: 'a',
      sort: { by: [{ column: 'v', direction: 'DESC' }], limit: 4 },
      fields: ['city'],
    };
    const queries = await queriesOf([
      createGroupedQuery('a', 'link', 'kind', 'AVG'),
      createGroupedQuery('b', 'person', 'city', 'AVG', sort),
    ]);
    assert.deepEqual(await verifyRewrites(client, queries), ['BRR', 'BRR']);
    const distinctQueries = await queriesOf(
      ['kind', 'dst'].map((key) => createGroupedQuery(key, 'link', key, 'COUNT_DISTINCT')),
    );
    assert.deepEqual(await verifyRewrites(client, distinctQueries), [undefined, undefined]);
  });

  it('combines keys only if the group count is far below the row count', async () => {
    const getAppliedFlags = async (keys: string[]) => {
      const queries = await parseScript(`from many\n${keys.map((key) => `(${key}, n, sum)`).join('\n')}`);
      return (await explainRewrites(client, queries, { rules: ['CMORR'] })).map((item) => item.applied);
    };
    assert.deepEqual(await getAppliedFlags(['n % 100', 'n % 101', 'n % 103', 'n % 107']), [false]);
    const lowCardinalityQueries = await parseScript(
      'from many; (rest, n, sum); (rest, n, min); (rest, n, max)',
    );
    assert.equal(getSharedSets(client, lowCardinalityQueries, {}).length, 1);
    assert.equal(getSharedSets(client, lowCardinalityQueries, { rules: [] }).length, 0);
  });

  it('adds no query to a set that would then be declined', async () => {
    const queries = await readQueries(resolvePackagePath('datasets', 'commerce', 'sales.hifun'));
    assert.deepEqual(
      chooseRewrites(queries, await openDataset('commerce'), {}).map(({ members }) =>
        members.map(({ query }) => query.id).join(' '),
      ),
      ['units takings', 'by_category by_department by_origin by_launch', 'returns best_year'],
    );
  });

  it('shares a grouping on a small table, and rolls nothing up there', async () => {
    assert.equal(getSharedSets(client, await parseScript(QUERY_SETS.CGMRR), {}).length, 1);
    assert.equal(getSharedSets(client, await parseScript(QUERY_SETS.BRR), {}).length, 0);
  });

  it('caches a rewrite for the same queries and options only', async () => {
    const queries = await parseScript(QUERY_SETS.CGMRR);
    const sets = getSharedSets(client, queries, {});
    assert.equal(getSharedSets(client, [...queries], {}), sets);
    assert.notEqual(getSharedSets(routedClient, queries, {}), sets);
    assert.deepEqual(getSharedSets(client, queries.slice(0, 2), {})[0].queries, queries.slice(0, 2));
    assert.deepEqual(getSharedSets(client, queries, { rules: ['BRR'] }), []);
  });

  it('groups by integer keys packed into one, with negative values, NULLs and dangling references', async () => {
    const queries = await parseScript(PACKED_SET);
    assert.match(
      (await explainRewrites(client, queries, { force: true, rules: ['CMORR'] }))[0].stages[0].statements[0],
      /coalesce.* \* .*GROUP BY \w+\.c0\)/,
    );
    assert.deepEqual(
      new Set(await verifyRewrites(client, queries, { rules: ['CMORR'] })),
      new Set(['CMORR']),
    );
  });

  it('isolates a failing query from those merged with it', async () => {
    const queries = await parseScript(
      'from wide; a = (n, n, count); b = (n, n * n * n, sum); c = (n, nope, sum); d = (n, n, max)',
    );
    assert.equal(getSharedSets(client, queries, { force: true })[0].queries.length, 3);
    const results = await queryAll(client, queries, { force: true });
    assert.deepEqual(
      results.map((item) => ('error' in item ? item.error.code : item.rows.length)),
      [2, 'overflow', 'unknown_column', 2],
    );
  });

  it('shows in the query and explain commands, with times that add up', async () => {
    const file = join(
      createScratchDirectory({ 'q.hifun': `${QUERY_SETS.CGMRR}; from person; lone = (city, age, sum)` }),
      'q.hifun',
    );
    const flags = [file, '--dataset', await getFixtureDescriptorPath(), '--force-rewrite'];
    const lines = parseJsonLines(
      (await runHifun(['query', ...flags, '--format', 'jsonl', '--repeat', '2'])).stdout,
    );
    assert.deepEqual(
      lines.map(({ rewritten }) => rewritten?.rules),
      [['CGMRR'], ['CGMRR'], ['CGMRR'], undefined],
    );
    assert.ok(Math.abs(3 * lines[0].elapsed_ms - lines[0].rewritten.elapsed_ms) < 0.001);
    assert.match(
      (await runHifun(['explain', ...flags, '--rules', 'cgrr'])).stdout,
      /^Rewritten: query-1, query-2, query-3 by CGRR.*\nStep 1/,
    );
  });
});
