import { aggregate, filter, join, map, type Step, sort, traverse, union } from '../build-query.ts';
import { type Case, createColumnRows } from './case.ts';

const [MAX, MIN] = [2n ** 63n - 1n, -(2n ** 63n)];
const NINES = '9'.repeat(38);

/** A traversal gives the row, so that every graph engine accepts the plan. Its `rating` is 1.5. */
const firstPerson = traverse('social', {
  start_vertex_filter: 'id = 1',
  edge_label: 'KNOWS',
  direction: 'OUT',
  max_hops: 0,
  return_fields: ['id', 'rating', 'born'],
});
const extremes = map(firstPerson, {
  compute: { high: `id * ${MAX}`, low: `-id - ${MAX}`, huge: '(rating - 0.5) * 1e308' },
});
const createComputeQuery = (...expressions: string[]) => {
  const names = expressions.map((_, index) => `v${index}`);
  return map(extremes, {
    compute: Object.fromEntries(names.map((name, index) => [name, expressions[index]])),
  }).fields(...names);
};

/** The product overflows for the persons above 2^53, who have no station. */
const CUBE = 'id * id * id > 7';
const joinWithStation = (condition?: string) =>
  join('person', 'INNER', 'station', ['id', 'position'], condition);

export const NUMBER_RANGES: readonly Case[] = [
  [
    'integer arithmetic is exact beyond 64 bits',
    createComputeQuery('high + 1', 'low - 1', 'high * high', '-low', 'abs(low)', 'low % -id'),
    [[MAX + 1n, MIN - 1n, MAX * MAX, -MIN, -MIN, 0]],
  ],
  [
    'a double too large to scale rounds to itself',
    createComputeQuery('round(huge, 2)', 'round(-huge, 38)'),
    [[1e308, -1e308]],
  ],
  [
    'a decimal of many digits is cast to the nearest double',
    createComputeQuery('CAST(id * 9007199254740993.0000001 AS DOUBLE) - 9007199254740000'),
    [[994]],
  ],
  [
    'zeros of both signs tie in a sort',
    sort(map(filter('person', 'id IN (1, 4, 5)'), { compute: { zero: 'rating * 0' } }).fields('zero', 'id'), [
      'zero',
    ]).fields('id'),
    createColumnRows(1, 4, 5),
  ],
  [
    'a filter does not overflow on rows that a join drops',
    filter(joinWithStation(), CUBE).fields('id'),
    createColumnRows(2, 3, 4, 5, 6),
  ],
  [
    'a join condition does not overflow on rows without a partner',
    joinWithStation(CUBE).fields('id'),
    createColumnRows(2, 3, 4, 5, 6),
  ],
  [
    'a computed column does not overflow on rows beyond a limit',
    map(sort('person', ['id'], 2), { compute: { cube: 'id * id * id' } }).fields('cube'),
    createColumnRows(1, 8),
  ],
];

const duplicateRows = (rows: Step) => union(rows, [rows]);

export const OVERFLOWS: Record<string, Step> = {
  'an integer beyond 128 bits': createComputeQuery('low * low * 2'),
  'the absolute value of the least 128-bit integer': createComputeQuery('abs(low * -low * 2)'),
  'a decimal of 39 digits': createComputeQuery(`${NINES} + id`),
  'a sum of 39 digits': aggregate(
    duplicateRows(createComputeQuery(`6${'0'.repeat(37)} + id`)),
    [],
    ['SUM', 'v0'],
  ),
  'a sum beyond 128 bits': aggregate(duplicateRows(createComputeQuery('low * low')), [], ['SUM', 'v0']),
  'a cast of a huge double': createComputeQuery('CAST(floor(huge) AS INTEGER)'),
  'a date out of range': createComputeQuery('year(born + id * 2147483647)'),
};
