import { aggregate, filter, join, map, pick } from '../build-query.ts';
import { BIG_ID, BIGGER_ID } from '../fixture.ts';
import { type Case, createColumnRows } from './case.ts';

const joinByAuthor = (type: string, condition?: string) =>
  join('person', type, 'post', ['id', 'author'], condition);
const MATCHED_ROWS = [
  [1, 10],
  [1, 11],
  [2, 12],
  [5, 1],
  [BIGGER_ID, 15],
];
const UNMATCHED_PERSONS = [
  [3, null],
  [4, null],
  [6, null],
  [BIG_ID, null],
];
const UNMATCHED_POSTS = [
  [null, 13],
  [null, 14],
];

const twoPersons = filter('person', 'id IN (1, 4)').fields('id', 'city');
const somePosts = filter('post', 'id IN (1, 10, 13)').fields('city', 'id');
const counts = aggregate('post', ['author'], ['COUNT', '*', 'posts']);
const ann = filter('person', 'id = 1').fields('id', 'name');

export const JOINS: readonly Case[] = [
  ['INNER skips NULL and dangling references', joinByAuthor('INNER').fields('id', 'id_right'), MATCHED_ROWS],
  [
    'LEFT keeps rows without a match',
    joinByAuthor('LEFT').fields('id', 'id_right'),
    [...MATCHED_ROWS, ...UNMATCHED_PERSONS],
  ],
  [
    'RIGHT keeps rows without a match',
    joinByAuthor('RIGHT').fields('id', 'id_right'),
    [...MATCHED_ROWS, ...UNMATCHED_POSTS],
  ],
  [
    'FULL keeps both',
    joinByAuthor('FULL').fields('id', 'id_right'),
    [...MATCHED_ROWS, ...UNMATCHED_PERSONS, ...UNMATCHED_POSTS],
  ],
  ['SEMI gives a row once', joinByAuthor('SEMI').fields('id'), createColumnRows(1, 2, 5, BIGGER_ID)],
  [
    'ANTI is not spoilt by a NULL on the right',
    joinByAuthor('ANTI').fields('id'),
    createColumnRows(3, 4, 6, BIG_ID),
  ],
  [
    'ANTI keeps a NULL key',
    join('post', 'ANTI', 'person', ['author', 'id']).fields('id'),
    createColumnRows(13, 14),
  ],
  [
    'SEMI keeps duplicates of the left',
    join('odd', 'SEMI', 'post', ['select', 'order']).fields('_id'),
    createColumnRows(7, 7, 8),
  ],
  [
    'a NULL or dangling reference keeps its row and its value',
    filter(join('post', 'LEFT', 'person', ['author', 'id']), 'name IS NULL').fields('id', 'author'),
    [
      [13, null],
      [14, 77],
    ],
  ],
  [
    'a table joins itself by a reference',
    join('person', 'INNER', 'person', ['boss', 'id']).fields('id', 'id_right'),
    [
      [2, 1],
      [3, 1],
      [5, 2],
      [6, 6],
      [BIG_ID, BIGGER_ID],
      [BIGGER_ID, 5],
    ],
  ],
  [
    'NULL joins nothing, and keys of one name merge',
    join(twoPersons, 'INNER', somePosts, ['city', 'city']),
    [[1, 'Oslo', 10]],
    ['id', 'city', 'id_right'],
  ],
  [
    'under LEFT a merged key is the left one',
    join(twoPersons, 'LEFT', somePosts, ['id', 'id']),
    [
      [1, 'Oslo', null],
      [4, null, null],
    ],
    ['id', 'city', 'city_right'],
  ],
  [
    'under RIGHT a merged key is the right one',
    join(twoPersons, 'RIGHT', somePosts, ['id', 'id']),
    [
      [1, 'Oslo', null],
      [10, null, 'Oslo'],
      [13, null, null],
    ],
    ['id', 'city', 'city_right'],
  ],
  [
    'under FULL a merged key is either',
    join(twoPersons, 'FULL', somePosts, ['id', 'id']).fields('id'),
    createColumnRows(1, 4, 10, 13),
  ],
  [
    'a suffix that clashes again is repeated',
    join(join(ann, 'INNER', ann, ['id', 'id']), 'INNER', ann, ['id', 'id']),
    [[1, 'Ann', 'Ann', 'Ann']],
    ['id', 'name', 'name_right', 'name_right_right'],
  ],
  [
    'a right column that clashes with nothing keeps its name',
    join(ann, 'INNER', pick('odd', 'select', 'name', 'name_right'), ['id', 'select']),
    [
      [1, 'Ann', 1, 'Ann', 'r'],
      [1, 'Ann', 1, 'Ann', 'r'],
    ],
    ['id', 'name', 'select', 'name_right_right', 'name_right'],
  ],
  [
    'every key of a list must match',
    join('person', 'INNER', 'post', [
      ['id', 'city'],
      ['author', 'city'],
    ]).fields('id', 'city', 'id_right'),
    [
      [1, 'Oslo', 10],
      [BIGGER_ID, 'Lima', 15],
    ],
  ],
  [
    'decimals of two scales join by value',
    join('person', 'INNER', 'post', ['balance', 'price']).fields('id', 'id_right'),
    [
      [1, 10],
      [6, 1],
    ],
  ],
  [
    'an integer joins a decimal by value',
    join('person', 'INNER', 'post', ['age', 'price']).fields('id', 'id_right'),
    [
      [1, 14],
      [5, 14],
    ],
  ],
  [
    'a double joins an integer',
    join('post', 'SEMI', 'person', ['score', 'id']).fields('id'),
    createColumnRows(13),
  ],
  [
    'dates join',
    join(filter('person', 'id = 1'), 'INNER', 'person', ['born', 'born']).fields('id_right'),
    createColumnRows(1, 6),
  ],
  [
    'a condition is part of ON, and drops no left row',
    filter(joinByAuthor('LEFT', 'score > 2 AND age < 30'), 'id < 4').fields('id', 'id_right'),
    [
      [1, null],
      [2, 12],
      [3, null],
    ],
  ],
  [
    'a filter after an outer join is not part of ON',
    filter(joinByAuthor('LEFT'), 'score IS NULL AND id < 4').fields('id', 'id_right'),
    [
      [1, 11],
      [3, null],
    ],
  ],
  [
    'a condition under FULL parts a pair into two rows',
    join(twoPersons, 'FULL', somePosts, ['id', 'id'], 'city = city_right').fields('id'),
    createColumnRows(1, 1, 4, 10, 13),
  ],
  ['SEMI with a condition', joinByAuthor('SEMI', 'city <> city_right').fields('id'), createColumnRows(1, 2)],
  [
    'ANTI with an unknown condition',
    joinByAuthor('ANTI', 'city = city_right').fields('id'),
    createColumnRows(2, 3, 4, 5, 6, BIG_ID),
  ],
  [
    'a NULL on the left does not hide a match from the condition',
    join(twoPersons, 'LEFT', 'link', ['id', 'src'], "city IS NULL OR kind = 'knows'").fields('id', 'dst'),
    [
      [1, 6],
      [4, BIGGER_ID],
    ],
  ],
  [
    'a join may have a condition alone',
    join(twoPersons, 'LEFT', somePosts, [], 'id_right < id').fields('id', 'id_right'),
    [
      [1, null],
      [4, 1],
    ],
  ],
  [
    'CROSS pairs every row',
    join(twoPersons, 'CROSS', pick('odd', '_id')).fields('id', '_id'),
    [
      [1, 7],
      [1, 7],
      [1, 8],
      [4, 7],
      [4, 7],
      [4, 8],
    ],
  ],
  ['CROSS with an empty table is empty', join(twoPersons, 'CROSS', 'nothing'), []],
  [
    'LEFT with an empty table',
    join(twoPersons, 'LEFT', 'nothing', ['id', 'id']).fields('id', 'label'),
    [
      [1, null],
      [4, null],
    ],
  ],
  [
    'RIGHT from an empty table',
    join('nothing', 'RIGHT', twoPersons, ['id', 'id']).fields('id'),
    createColumnRows(1, 4),
  ],
  [
    'ANTI with an empty table',
    join(twoPersons, 'ANTI', 'nothing', ['id', 'id']).fields('id'),
    createColumnRows(1, 4),
  ],
  [
    'a missing count is NULL, and not 0',
    join(twoPersons, 'LEFT', counts, ['id', 'author']).fields('id', 'posts'),
    [
      [1, 2],
      [4, null],
    ],
  ],
  [
    'a count is a key',
    join(filter(counts, 'author < 3'), 'LEFT', 'person', ['posts', 'id']).fields('author', 'name'),
    [
      [1, "O'Neil"],
      [2, 'Ann'],
    ],
  ],
  [
    'a constant on the missing side is NULL',
    join(twoPersons, 'LEFT', map('post', { compute: { one: '1', known: 'coalesce(score, 0)' } }), [
      'id',
      'id',
    ]).fields('id', 'one', 'known'),
    [
      [1, 1, 8],
      [4, null, null],
    ],
  ],
  [
    'an operation is read twice',
    join(counts, 'INNER', aggregate(counts, [], ['MAX', 'posts', 'most']), ['posts', 'most']).fields(
      'author',
    ),
    createColumnRows(1),
  ],
  [
    'repeated edges multiply in a join',
    aggregate(join('link', 'INNER', 'link', ['dst', 'src']), [], ['COUNT', '*']),
    createColumnRows(26),
  ],
];
