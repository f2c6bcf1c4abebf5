import fc from 'fast-check';
import { aggregate, filter, join, map, type Source, sort, traverse, union } from '../suite/build-query.ts';
import { getPersonKey } from './large-dataset.ts';

export const createTraversal = (traversal: object) =>
  traverse('social', { edge_label: 'FOLLOWS', direction: 'OUT', max_hops: 2, ...traversal });

/** Each call is `FUNC expression`, and is named by its position. */
const createAggregate = (source: Source, keys: string[], calls: string[]) =>
  aggregate(
    source,
    keys,
    ...calls.map((call, index) => {
      const [, func, expression] = /(\w+) (.*)/.exec(call) as string[];
      return { func, alias: `result${index}`, ...(expression === '*' ? { column: '*' } : { expression }) };
    }),
  );

const startFilters = fc.constantFrom(
  ...[
    `id = ${getPersonKey(5)}`,
    `id IN (${getPersonKey(1)}, ${getPersonKey(2)}, 4)`,
    'id BETWEEN 100 AND 400 AND age > 9',
  ],
  ...["city = 'c7'", 'age < 40', "name LIKE 'p12%'", 'age IS NULL OR id < 50', 'id < 0'],
);

const searches = fc
  .record({
    start_vertex_filter: startFilters,
    edge_label: fc.constantFrom<string | string[]>('FOLLOWS', 'FOLLOWS', 'MENTORS', 'NEXT', [
      'FOLLOWS',
      'MENTORS',
      'NEXT',
    ]),
    direction: fc.constantFrom('OUT', 'IN', 'BOTH'),
    min_hops: fc.constantFrom(0, 0, 1, 2),
    max_hops: fc.constantFrom(2, 3, 5),
  })
  .map((traversal) =>
    createTraversal({ ...traversal, distance_as: 'hops', return_fields: ['id', 'name', 'city', 'age'] }),
  );

const postFilters = fc
  .constantFrom(
    ...[undefined, undefined, 'score > 20', 'post_id BETWEEN 500 AND 700', 'tag IN (3, 4) AND price < 400'],
    ...[
      "place LIKE '%1'",
      'score * 3 < weight OR huge > 9007199254741500',
      "NOT (score > 0 AND place = 'c3')",
    ],
  )
  .map((predicate) => filter('post', predicate));

const conditions = fc.constantFrom(undefined, undefined, 'score > age', 'place != city');
const AUTHOR_KEYS = ['id', 'author'];

/** Rows that have the columns of a person and of a post. */
const joinQueries = fc.tuple(searches, postFilters, conditions).chain(([firstTraversal, posts, condition]) =>
  fc.constantFrom(
    join(firstTraversal, 'INNER', posts, AUTHOR_KEYS, condition),
    join(firstTraversal, 'LEFT', posts, AUTHOR_KEYS, condition),
    join(posts, 'RIGHT', firstTraversal, AUTHOR_KEYS.toReversed(), condition),
    join(posts, 'INNER', firstTraversal, [
      ['place', 'author'],
      ['city', 'id'],
    ]),
    join(firstTraversal, 'LEFT', join('tag', 'INNER', posts, ['tag_id', 'tag']), AUTHOR_KEYS, condition),
    join(join(firstTraversal, 'LEFT', posts, AUTHOR_KEYS), 'LEFT', 'reply', ['post_id', 'parent']),
    join(join(firstTraversal, 'INNER', posts, AUTHOR_KEYS), 'INNER', 'tag', ['tag', 'tag_id']),
  ),
);

const KEYS = ['id', 'name', 'city', 'hops', 'tag', 'huge', 'place', 'created'];
const CALLS = [
  ...[
    'COUNT place',
    'COUNT score',
    'COUNT_DISTINCT tag',
    'COUNT_DISTINCT score % 7',
    'SUM huge',
    'SUM large',
  ],
  ...['SUM price * (1 - score)', 'SUM large * score', 'AVG price', 'MAX score / age', 'MIN name', 'MAX huge'],
  ...[
    'MIN created',
    'MAX upper(place) || city',
    'SUM CASE WHEN score > age OR tag = 1 THEN price ELSE 0 END',
  ],
  ...['SUM coalesce(score, age) + year(created) - month(created)', 'MAX CASE WHEN tag < 9 THEN weight END'],
];

const aggregateQueries = fc
  .tuple(
    joinQueries,
    fc.shuffledSubarray(KEYS, { maxLength: 3 }),
    fc.shuffledSubarray(CALLS, { maxLength: 4 }),
  )
  .map(([rows, keys, calls]) => createAggregate(rows, keys, ['COUNT *', 'SUM weight', ...calls]));

const createSortQueries = (sources: fc.Arbitrary<Source>, columns: string[]) =>
  fc
    .tuple(
      sources,
      fc.shuffledSubarray(columns, { minLength: 1, maxLength: 2 }),
      fc.constantFrom('ASC', 'DESC'),
      fc.constantFrom(undefined, 1, 25, 900),
    )
    .map(([source, by, direction, limit]) =>
      sort(
        source,
        by.map((column) => ({ column, direction })),
        limit,
      ),
    );

const otherQueries = fc
  .tuple(searches, searches, postFilters, conditions)
  .chain(([firstTraversal, secondTraversal, posts, condition]) => {
    const targets = map(join(firstTraversal, 'INNER', posts, AUTHOR_KEYS), {
      compute: { target: 'score * 5 + 3' },
    });
    return fc.constantFrom(
      ...['SEMI', 'ANTI'].flatMap((type) => [
        join(firstTraversal, type, posts, AUTHOR_KEYS, condition),
        join(firstTraversal, type, posts, ['city', 'place']),
      ]),
      join(posts, 'SEMI', firstTraversal, AUTHOR_KEYS.toReversed(), condition),
      ...['INNER', 'LEFT'].map((type) =>
        join(firstTraversal, type, createAggregate(posts, ['author'], ['COUNT *', 'MAX price']), AUTHOR_KEYS),
      ),
      ...['INNER', 'RIGHT', 'FULL', 'ANTI'].map((type) =>
        join(firstTraversal, type, secondTraversal, [
          ['id', 'age'],
          ['id', 'age'],
        ]),
      ),
      createTraversal({
        start_from: { source: targets, column: 'target' },
        edge_label: 'MENTORS',
        distance_as: 'hops',
      }),
      createTraversal({
        start_from: { source: posts, column: 'author' },
        start_vertex_filter: 'age > 60',
        max_hops: 1,
      }),
      union(firstTraversal, [secondTraversal], true),
    );
  });

/** Queries over `largeDataset`, all of which the engine must accept. */
export const largeQueries = fc.oneof(
  aggregateQueries,
  createSortQueries(aggregateQueries, ['result0', 'result1']),
  createSortQueries(joinQueries, [...KEYS, 'weight']),
  otherQueries,
);
