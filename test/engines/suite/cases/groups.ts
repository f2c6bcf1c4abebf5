import { aggregate, distinct, filter, join, map, pick, sort, union } from '../build-query.ts';
import { BIG_ID, BIGGER_ID } from '../fixture.ts';
import { type Case, createColumnRows } from './case.ts';

const createDescendingKey = (name: string) => ({ column: name, direction: 'DESC' });
const createCalls = (name: string, ...funcs: string[]) => funcs.map((func) => [func, name]);
const ALL_FUNCTIONS = ['COUNT', 'COUNT_DISTINCT', 'SUM', 'AVG', 'MIN', 'MAX'];
const cities = pick('post', 'city');

export const AGGREGATES: readonly Case[] = [
  [
    'functions skip NULLs, and take their default names',
    aggregate('person', [], ['COUNT', '*'], ...createCalls('age', ...ALL_FUNCTIONS)),
    [[8, 7, 6, 193, 193 / 7, -7, 60]],
    ['COUNT_star', 'COUNT_age', 'COUNT_DISTINCT_age', 'SUM_age', 'AVG_age', 'MIN_age', 'MAX_age'],
  ],
  [
    'over decimals',
    aggregate('post', [], ...createCalls('price', ...ALL_FUNCTIONS)),
    [[6, 6, 44.75, 44.75 / 6, -0.125, 30]],
  ],
  [
    'over doubles',
    aggregate('post', [], ...createCalls('score', ...ALL_FUNCTIONS)),
    [[6, 6, 15.5, 15.5 / 6, -1, 8]],
  ],
  [
    'no rows give one row',
    aggregate('nothing', [], ['COUNT', '*'], ...createCalls('id', ...ALL_FUNCTIONS)),
    [[0, 0, 0, null, null, null, null]],
  ],
  ['no rows give no groups', aggregate('nothing', ['label'], ['COUNT', '*']), []],
  [
    'a group of NULLs sums to NULL',
    aggregate(filter('person', 'id = 3'), ['id'], ...createCalls('balance', ...ALL_FUNCTIONS), [
      'SUM',
      'rating',
    ]),
    [[3, 0, 0, null, null, null, null, null]],
  ],
  [
    'NULL forms a group',
    aggregate('post', ['city'], ['COUNT', '*'], ['COUNT_DISTINCT', 'order'], ['SUM', 'score']),
    [
      ['Oslo', 2, 2, 4],
      ['Lima', 2, 2, 0.5],
      ['Rome', 1, 1, -1],
      [null, 2, 1, 12],
    ],
  ],
  [
    'groups have several keys',
    aggregate(filter('person', 'age BETWEEN 18 AND 45'), ['born', 'active'], ['COUNT', '*']),
    [
      ['1990-01-31', true, 2],
      ['1969-12-31', true, 1],
      ['2024-12-31', false, 1],
    ],
  ],
  [
    'ids above 2^53 stay apart',
    aggregate(filter('person', 'id > 6'), ['id'], ['COUNT', '*']),
    [
      [BIG_ID, 1],
      [BIGGER_ID, 1],
    ],
  ],
  [
    'a sum above 2^53 is exact',
    aggregate('person', [], ['SUM', 'id'], ['MAX', 'id']),
    [[BIG_ID + BIGGER_ID + 21n, BIGGER_ID]],
  ],
  ['a sum above 2^63 is exact', aggregate(filter('wide', 'n > 0'), [], ['SUM', 'n']), [[2n ** 64n - 2n]]],
  [
    'a sum of wide decimals is exact',
    aggregate('wide', [], ['SUM', 'amount']),
    [['12345678901234567890123455.2892']],
  ],
  [
    'MIN and MAX order strings by UTF-8 bytes',
    aggregate('person', [], ...createCalls('name', 'MIN', 'MAX')),
    [['', '😀']],
  ],
  [
    'MIN and MAX of times',
    aggregate('person', [], ...createCalls('born', 'MIN', 'MAX'), ...createCalls('seen', 'MIN', 'MAX')),
    [['1964-07-04', '2024-12-31', '1969-12-31T23:59:59.5', '2024-12-31T23:59:59']],
  ],
  [
    'MIN and MAX of booleans',
    aggregate('person', [], ...createCalls('active', 'MIN', 'MAX')),
    [[false, true]],
  ],
  [
    'fields name the functions that nothing else names',
    aggregate(
      filter('post', 'author = 1'),
      ['author'],
      ['MIN', 'id'],
      ['MAX', 'id'],
      ['COUNT', '*', 'n'],
      ['SUM', 'id'],
    ).fields('n', 'least', 'MAX_id', 'author', 'total'),
    [[2, 10, 11, 1, 21]],
  ],
  [
    'a function takes an expression',
    aggregate(
      'post',
      [],
      { func: 'SUM', expression: 'price * "order"' },
      { func: 'COUNT', expression: 'nullif("order", 2)' },
    ),
    [[102.625, 4]],
  ],
  [
    'a count of rows survives the loss of its keys',
    aggregate('post', ['order'], ['COUNT', '*', 'n']).fields('n'),
    createColumnRows(2, 2, 2, 1),
  ],
  [
    'a filter on a count without keys sees its one row',
    filter(aggregate('nothing', [], ['COUNT', '*', 'n']), '1 = 2 OR n > 0'),
    [],
  ],
  [
    'aggregates stack, with a filter between',
    aggregate(
      filter(aggregate('link', ['src'], ['COUNT', 'dst', 'n']), 'n > 1'),
      [],
      ['SUM', 'n'],
      ['AVG', 'n'],
    ),
    [[9, 3]],
  ],
  [
    'COUNT of a column skips the padding of an outer join',
    aggregate(
      join(filter('person', 'id < 4'), 'LEFT', 'post', ['id', 'author']),
      ['id'],
      ['COUNT', 'author'],
      ['COUNT', '*'],
    ),
    [
      [1, 2, 2],
      [2, 1, 1],
      [3, 0, 1],
    ],
  ],
  [
    'groups span many chunks',
    aggregate(
      filter('many', 'rest < 2'),
      ['rest'],
      ['COUNT_DISTINCT', 'label'],
      ['MAX', 'label'],
      ['MAX', 'n'],
    ),
    [
      [0, 8572, 'row number 9996', 59997],
      [1, 8572, 'row number 9997', 59998],
    ],
  ],
];

export const BAGS_AND_ORDER: readonly Case[] = [
  [
    'DISTINCT counts NULL once',
    distinct('post').fields('city'),
    createColumnRows('Oslo', 'Lima', 'Rome', null),
  ],
  [
    'DISTINCT compares whole rows',
    distinct('odd').fields('select', 'a "b"'),
    [
      [1, 'x'],
      [2, null],
    ],
  ],
  [
    'UNION keeps duplicates',
    union(pick('odd', 'name'), [pick('nothing', 'label'), filter('person', 'id = 1').fields('name')]),
    createColumnRows('Ann', 'Ann', 'Bob', 'Ann'),
    ['name'],
  ],
  ['UNION may drop them', union(cities, [cities], true), createColumnRows('Oslo', 'Lima', 'Rome', null)],
  [
    'UNION widens its columns',
    union(pick('odd', 'select'), [
      filter('post', 'id = 11').fields('price'),
      filter('person', 'id = 2').fields('balance'),
    ]),
    createColumnRows(1, 1, 2, 0.125, -0.05),
  ],
  [
    'an aggregate reads a UNION',
    aggregate(union(cities, [pick('person', 'city')]), [], ['COUNT', 'city']),
    createColumnRows(12),
  ],
  [
    'SORT puts NULL last, and breaks ties',
    sort('person', ['age']).fields('id'),
    createColumnRows(BIGGER_ID, 2, 4, 1, 5, 6, BIG_ID, 3),
  ],
  [
    'a descending SORT does too',
    sort('person', [createDescendingKey('age')]).fields('id'),
    createColumnRows(BIG_ID, 6, 1, 5, 4, 2, BIGGER_ID, 3),
  ],
  [
    'SORT orders strings by UTF-8 bytes',
    sort('person', ['name']).fields('id'),
    createColumnRows(BIG_ID, 1, BIGGER_ID, 2, 3, 4, 6, 5),
  ],
  [
    'SORT tells ids above 2^53 apart',
    sort('person', [createDescendingKey('id')], 2).fields('id'),
    createColumnRows(BIGGER_ID, BIG_ID),
  ],
  [
    'SORT takes several keys',
    sort('person', ['active', createDescendingKey('seen')], 4).fields('id'),
    createColumnRows(5, BIG_ID, 2, 6),
  ],
  [
    'a limit cuts a tie by the other columns',
    sort('post', ['order'], 3).fields('id'),
    createColumnRows(1, 10, 11),
  ],
  ['a limit of 0 gives no row', sort('post', ['id'], 0), []],
  [
    'a limit may exceed the rows',
    sort('odd', [createDescendingKey('_id')], 99).fields('_id'),
    createColumnRows(8, 7, 7),
  ],
  [
    'a filter comes after the limit',
    filter(sort('post', ['id'], 3), 'id > 10').fields('id'),
    createColumnRows(11),
  ],
  [
    'an aggregate comes after the limit',
    aggregate(sort('post', [createDescendingKey('price')], 2), [], ['SUM', 'price']),
    createColumnRows(40.5),
  ],
  [
    'a join comes after the limit',
    join(sort('post', [createDescendingKey('score')], 2), 'INNER', 'person', ['author', 'id']).fields('name'),
    createColumnRows('😀'),
  ],
  [
    'MAP keeps the order',
    map(sort('many', [createDescendingKey('rest'), createDescendingKey('n')], 2), {
      compute: { n: 'n + 1' },
    }).fields('n'),
    createColumnRows(59997, 59990),
  ],
];
