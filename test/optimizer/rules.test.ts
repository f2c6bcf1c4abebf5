import assert from 'node:assert/strict';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { bindQuery, parseQueries } from '../../harness/frontend/query.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { formatPlan } from '../../harness/plan/print.ts';
import { openOptimizerFixture, scaleStatistics } from './fixture.ts';

/** A query, and the operators of its plan from the root down, without projections and arguments. */
const CASES: Record<string, [query: string, operators: string]> = {
  'removes a join along a reference without dangling values': [
    'SELECT p.age FROM person p JOIN city c ON p.city = c.id',
    'Scan person',
  ],
  'keeps the NULL check of a removed join': [
    'SELECT p.age FROM person p JOIN person b ON p.boss = b.id',
    'Filter, Scan person',
  ],
  'keeps a join along a dangling reference': [
    'SELECT score FROM note JOIN person ON person = id',
    'Join inner, Scan note, Scan person',
  ],
  'merges a self-join on a key': [
    'SELECT a.age, b.boss FROM person a, person b WHERE a.id = b.id',
    'Scan person',
  ],
  'removes an unused lookup': ['SELECT score FROM note LEFT JOIN person ON person = id', 'Scan note'],
  'copies a constant across a join': [
    'SELECT score, age FROM note, person WHERE person = id AND id = 3',
    'Join inner, Filter, Scan note, Filter, Scan person',
  ],
  'turns a left join that keeps only padded rows into an anti join': [
    'SELECT age FROM person LEFT JOIN note ON person = id WHERE person IS NULL',
    'Join anti, Scan person, Scan note',
  ],
  'finds a join key in a disjunction': [
    'SELECT age FROM person, note WHERE (person = id AND age < score) OR (person = id AND boss < score)',
    'Filter, Join inner, Scan person, Scan note',
  ],
  'removes a DISTINCT of unique rows': ['SELECT DISTINCT id, age FROM person', 'Scan person'],
  'limits before a lookup': [
    'SELECT p.id, size FROM person p JOIN city c ON p.city = c.id ORDER BY p.id LIMIT 3',
    'Sort, Join inner, Sort, Scan person, Scan city',
  ],
  'aggregates only the groups that a subquery needs': [
    'SELECT (SELECT sum(score) FROM note WHERE person = id) FROM person WHERE id = 1 OR id = 2',
    'Join left, Filter, Scan person, Aggregate, Join semi, Scan note, Filter, Scan person',
  ],
};

describe('the optimizer rules', () => {
  let dataset: Dataset;
  before(async () => {
    dataset = scaleStatistics(await openOptimizerFixture(), () => 10_000);
  });

  async function formatOptimizedPlan(text: string, file = 'query.sql', isMutable = false) {
    const [query] = await parseQueries(text, file);
    return formatPlan(optimize(bindQuery(query, dataset), dataset, { isMutable })).map((line) => line.trim());
  }
  const listOperators = (lines: string[]) =>
    lines.flatMap((line) => /^(?:Scan|Join) \w+|^(?!Project)\w+/.exec(line)?.[0] ?? []).join(', ');

  for (const [title, [query, operators]] of Object.entries(CASES))
    it(title, async () => assert.equal(listOperators(await formatOptimizedPlan(query)), operators));

  it('keeps a join along a reference if the rows can change', async () => {
    const lines = await formatOptimizedPlan(
      'SELECT p.age FROM person p JOIN city c ON p.city = c.id',
      'query.sql',
      true,
    );
    assert.equal(listOperators(lines), 'Join inner, Scan person, Scan city');
  });

  it('orders a long chain of joins without a cross product', async () => {
    const indexes = Array.from({ length: 24 }, (_, index) => index);
    const tables = indexes.map((index) => `link l${(index * 7) % 24}`);
    const equalities = indexes.slice(1).map((index) => `l${index - 1}.dst = l${index}.src`);
    const lines = await formatOptimizedPlan(
      `SELECT count(*) FROM ${tables.join()} WHERE ${equalities.join(' AND ')}`,
    );
    assert.equal(lines.filter((line) => line.startsWith('Join inner ON')).length, 23);
  });
});
