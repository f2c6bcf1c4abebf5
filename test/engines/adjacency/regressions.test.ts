import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { INTEGER, STRING } from '../../../harness/common/values.ts';
import { adjacency } from '../../../harness/engines/adjacency/definition.ts';
import { collectResult } from '../../../harness/engines/results.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import { bindSql } from '../../support/sql-oracle.ts';
import { buildJoin, buildProjection, buildScan, callFunction, readColumn } from '../suite/build-plan.ts';
import { EngineUnderTest } from '../suite/engine-under-test.ts';
import { openFixture } from '../suite/fixture.ts';

const NO_INPUTS = { inputs: new Map() };
const HAS_POST = 'EXISTS (SELECT 1 FROM post WHERE post.author = p.id)';
const FULL_JOINS = Array.from(
  { length: 16 },
  (_, index) => `FULL JOIN person p${index + 1} ON p${index + 1}.id = p${index}.id`,
).join(' ');

const QUERIES = {
  'compares a mark with a column': `SELECT id FROM person p WHERE active = ${HAS_POST}`,
  'tests a mark against a list': `SELECT id FROM person p WHERE (${HAS_POST}) IN (false)`,
  'joins on a mark': `SELECT m.n, q.id FROM person q
    JOIN (SELECT n, EXISTS (SELECT 1 FROM post WHERE post.author = n) AS has_post FROM many WHERE rest = 1) m
    ON m.has_post = q.active AND q.id = 1`,
  'computes an aggregate for a bound mark': `SELECT q.id, g.total FROM person q
    JOIN (SELECT has_post, count(*) AS total FROM (SELECT ${HAS_POST} AS has_post FROM person p) m GROUP BY has_post) g
    ON g.has_post = q.active WHERE q.id = 2`,
  'reads a top-k whose key is two columns of a table': `SELECT a.n FROM many a
    JOIN many b ON a.n = b.n AND a.n = b.rest ORDER BY a.n DESC LIMIT 1`,
  'computes a join key that can fail only for the rows of its input': `SELECT d.n, p.id FROM
    (SELECT n, make_date(1990, n, 1) AS day FROM many WHERE n IN (SELECT "order" FROM post)) d
    LEFT JOIN person p ON p.born = d.day`,
  'plans a chain of full joins': `SELECT count(*) FROM person p0 ${FULL_JOINS}`,
};

describe('adjacency', () => {
  const subject = new EngineUnderTest('adjacency', openFixture);
  const reference = new EngineUnderTest('reference', openFixture);
  const createPlan = async (text: string) => optimize(await bindSql(text, subject.dataset), subject.dataset);

  for (const [name, text] of Object.entries(QUERIES)) {
    it(name, async () => {
      const plan = await bindSql(text, subject.dataset);
      const expected = await reference.runPlan(plan);
      for (const variant of [plan, optimize(plan, subject.dataset)])
        assert.ok(await subject.checkAnswer(variant, expected));
    });
  }

  it('joins on a computed column of undirected edges', async () => {
    const links = buildScan('link', { src: INTEGER, dst: INTEGER, kind: STRING });
    const input = buildProjection(links, {
      src: readColumn(links, 'src'),
      dst: readColumn(links, 'dst'),
      size: callFunction('length', INTEGER, readColumn(links, 'kind')),
    });
    const edges = { kind: 'undirected', input, source: 'src', target: 'dst', schema: input.schema } as const;
    const plan = buildJoin(buildScan('person', { id: INTEGER }), 'inner', edges, [
      { left: 'id', right: 'size' },
    ]);
    assert.ok(await subject.checkAnswer(plan, await reference.runPlan(plan)));
  });

  it('declines to collect more values than its memory holds', async () => {
    const plan = await bindSql('SELECT array_agg(p.id) FROM person p, many a, many b', subject.dataset);
    await assert.rejects(subject.runPlan(plan), {
      code: 'unsupported',
      message: /aggregate would need more/,
    });
  });

  it('rejects the running and the waiting query when it is closed', async () => {
    const engine = await adjacency.open(subject.dataset, {
      resources: { threads: 1, memoryBytes: 1e9 },
      settings: { maxInlineMs: 0 },
    });
    const plan = await createPlan('SELECT count(*) FROM many a, many b, many c WHERE a.n + b.n + c.n < 0');
    const rejections = [0, 1].map(() =>
      assert.rejects(collectResult(engine, plan, NO_INPUTS), { message: /closed/ }),
    );
    await setTimeout(200);
    await engine.close();
    await Promise.all(rejections);
  });
});
