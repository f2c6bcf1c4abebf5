import { aggregate, createColumnTest, filter, join, traverse } from '../build-query.ts';
import { BIG_ID, BIGGER_ID } from '../fixture.ts';
import { type Case, createColumnRows } from './case.ts';

const createStartFilter = (value: unknown) => ({ start_vertex_filter: { column: 'id', value } });
const traverseSocial = (max_hops: number, keys: object) =>
  traverse('social', { edge_label: 'KNOWS', direction: 'OUT', max_hops, ...keys });
const traverseRail = (value: string, max_hops: number, keys: object = {}) =>
  traverse('rail', {
    start_vertex_filter: { column: 'code', value },
    edge_label: 'NEXT',
    direction: 'OUT',
    max_hops,
    ...keys,
  });
const withDistance = { distance_as: 'hops' };
const startFromAuthors = { start_from: { source: 'post', column: 'author' } };
const oneHopTraversal = traverseSocial(1, createStartFilter(3));

export const TRAVERSALS: readonly Case[] = [
  [
    'the start is included, and a repeated edge counts once',
    traverseSocial(1, createStartFilter(1)),
    createColumnRows(1, 2),
    ['id'],
  ],
  ['no hops give the start', traverseSocial(0, createStartFilter(1)), createColumnRows(1)],
  [
    'a cycle and a self-loop end',
    traverseSocial(99, { ...createStartFilter(1), ...withDistance }),
    [
      [1, 0],
      [2, 1],
      [3, 2],
      [4, 3],
      [BIGGER_ID, 4],
      [5, 5],
    ],
  ],
  [
    'IN follows edges backwards',
    traverseSocial(2, { ...createStartFilter(5), direction: 'IN' }),
    createColumnRows(5, BIGGER_ID, 4),
  ],
  [
    'BOTH takes the shortest way',
    traverseSocial(2, { ...createStartFilter(1), direction: 'BOTH', ...withDistance }),
    [
      [1, 0],
      [2, 1],
      [3, 1],
      [4, 2],
    ],
  ],
  [
    'BOTH may turn at every hop',
    traverseSocial(2, { ...createStartFilter(6), edge_label: ['knows', 'FOLLOWS'], direction: 'BOTH' }),
    createColumnRows(6, BIG_ID, 1, 4, 5),
  ],
  [
    'a label matches exactly',
    traverseSocial(3, { ...createStartFilter(1), edge_label: 'knows' }),
    createColumnRows(1, 6),
  ],
  [
    'a label may hold a quote',
    traverseSocial(1, { ...createStartFilter(2), edge_label: "it's odd" }),
    createColumnRows(2, 6),
  ],
  [
    'a path may mix the labels of a list',
    traverseSocial(2, {
      ...createStartFilter(1),
      edge_label: ['KNOWS', 'FOLLOWS', 'KNOWS'],
      ...withDistance,
    }),
    [
      [1, 0],
      [2, 1],
      [4, 1],
      [3, 2],
      [BIGGER_ID, 2],
    ],
  ],
  [
    'min_hops leaves out a start on a self-loop',
    traverseSocial(1, { ...createStartFilter(3), min_hops: 1 }),
    createColumnRows(1, 4),
  ],
  [
    'min_hops bounds the shortest distance',
    traverseSocial(3, { ...createStartFilter(1), min_hops: 3 }),
    createColumnRows(4),
  ],
  ['min_hops above max_hops leaves nothing', traverseSocial(1, { ...createStartFilter(1), min_hops: 2 }), []],
  [
    'a start above 2^53 is not its neighbour in doubles',
    traverseSocial(1, createStartFilter(BIGGER_ID)),
    createColumnRows(BIGGER_ID, 5),
  ],
  [
    'a start without edges is reached',
    traverseSocial(3, createStartFilter(BIG_ID)),
    createColumnRows(BIG_ID),
  ],
  ['a start that is no vertex reaches nothing', traverseSocial(3, createStartFilter(99)), []],
  [
    'a graph may have no edges',
    traverse('edgeless', { ...createStartFilter(1), edge_label: 'NONE', direction: 'BOTH', max_hops: 2 }),
    createColumnRows(1),
  ],
  [
    'the distance is from the nearest start',
    traverseSocial(2, { start_vertex_filter: createColumnTest('id', 'IN', [1, 2, 4]), ...withDistance }),
    [
      [1, 0],
      [2, 0],
      [4, 0],
      [3, 1],
      [BIGGER_ID, 1],
      [5, 2],
    ],
  ],
  [
    'a start that another start reaches is still at distance 0',
    traverseSocial(1, { start_vertex_filter: 'id < 3', min_hops: 1 }),
    createColumnRows(3),
  ],
  [
    'the start filter applies to starts only',
    traverseSocial(1, { start_vertex_filter: "city = 'Oslo' AND active" }),
    createColumnRows(1, 2),
  ],
  [
    'fields need not hold the key, and then rows repeat',
    traverseSocial(5, { ...createStartFilter(1), return_fields: ['age'] }),
    createColumnRows(30, 17, null, 18, -7, 30),
  ],
  [
    'returned fields keep their types, and the distance comes last',
    traverseSocial(1, {
      ...createStartFilter(1),
      min_hops: 1,
      return_fields: ['seen', 'balance', 'born', 'active'],
      ...withDistance,
    }),
    [['2020-01-01T12:30:00.000001', -0.05, '2000-02-29', false, 1]],
    ['seen', 'balance', 'born', 'active', 'hops'],
  ],
  [
    'the distance alone',
    traverseSocial(1, { ...createStartFilter(3), ...withDistance }).fields('hops'),
    createColumnRows(0, 1, 1),
  ],
  [
    'start_from ignores repeats, NULLs and values that are no vertex',
    traverseSocial(1, { ...startFromAuthors, ...withDistance }),
    [
      [1, 0],
      [2, 0],
      [5, 0],
      [BIGGER_ID, 0],
      [3, 1],
    ],
  ],
  [
    'both kinds of start intersect',
    traverseSocial(1, { ...startFromAuthors, start_vertex_filter: createColumnTest('age', '<', 18) }),
    createColumnRows(2, 3, BIGGER_ID, 5),
  ],
  ['no starts reach nothing', traverseSocial(2, { start_from: { source: 'nothing', column: 'id' } }), []],
  [
    'a traversal starts from a traversal',
    traverseSocial(1, {
      start_from: { source: oneHopTraversal, column: 'id' },
      edge_label: 'FOLLOWS',
      direction: 'IN',
      min_hops: 1,
    }),
    createColumnRows(5),
  ],
  [
    'a traversal starts from an aggregate',
    traverseSocial(1, {
      start_from: { source: aggregate('post', [], ['MAX', 'author', 'last']), column: 'last' },
    }),
    createColumnRows(BIGGER_ID, 5),
  ],
  [
    'a later filter does not cut the path',
    filter(traverseSocial(3, createStartFilter(1)), 'id = 4'),
    createColumnRows(4),
  ],
  [
    'a traversal is joined and grouped',
    aggregate(
      join(traverseSocial(2, { ...createStartFilter(1), ...withDistance }), 'LEFT', 'post', ['id', 'author']),
      ['hops'],
      ['SUM', 'price'],
      ['COUNT', 'author'],
    ),
    [
      [0, 10.625, 2],
      [1, null, 1],
      [2, null, 0],
    ],
  ],
  [
    'two traversals meet',
    join(oneHopTraversal, 'INNER', traverseSocial(1, createStartFilter(1)), ['id', 'id']),
    createColumnRows(1),
  ],
  [
    'a traversal is read twice',
    join(oneHopTraversal, 'ANTI', oneHopTraversal, [], 'id < id_right'),
    createColumnRows(4),
  ],
  ['string keys stay text', traverseRail('007', 2), createColumnRows('007', "it's")],
  ['7 is not 007', traverseRail('7', 2), createColumnRows('7')],
  [
    '45 hops',
    traverseRail('s0', 45, { min_hops: 44, ...withDistance }),
    [
      ['s44', 44],
      ['s45', 45],
    ],
  ],
  [
    '60 hops backwards',
    aggregate(
      traverseRail('s60', 1000, { direction: 'IN', ...withDistance }),
      [],
      ['COUNT', '*'],
      ['MAX', 'hops'],
    ),
    [[61, 60]],
  ],
  [
    '40 hops both ways',
    traverseRail('s20', 40, { direction: 'BOTH', min_hops: 40 }),
    createColumnRows('s60'),
  ],
  [
    'undirected edges go both ways',
    traverseRail('s5', 1, { edge_label: 'BESIDE' }),
    createColumnRows('s4', 's5', 's6'),
  ],
  [
    'string keys start from a result',
    traverse('rail', {
      start_from: { source: filter('track', "here < 's'"), column: 'there' },
      edge_label: 'NEXT',
      direction: 'IN',
      max_hops: 1,
    }),
    createColumnRows('007', "it's"),
  ],
];
