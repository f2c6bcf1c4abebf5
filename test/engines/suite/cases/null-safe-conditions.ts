import { filter, join, map, traverse } from '../build-query.ts';
import { type Case, createColumnRows } from './case.ts';

/** Persons 1 (active), 2 (not active) and 3 (NULL), at 0, 1 and 2 hops. */
const traversal = traverse('social', {
  start_vertex_filter: 'id = 1',
  edge_label: 'KNOWS',
  direction: 'OUT',
  max_hops: 2,
  return_fields: ['id', 'active'],
  distance_as: 'hops',
});

/** The station at `position` 1, 2 or 3 is the partner of each. */
const joinStations = (type: string, condition: string) =>
  join(traversal, type, 'station', ['id', 'position'], condition);

const ONLY_FIRST_MATCHED = [
  [1, 's1'],
  [2, null],
  [3, null],
];

export const NULL_SAFE_CONDITIONS: readonly Case[] = [
  [
    'IS NOT DISTINCT FROM across an inner join keeps each pair once',
    join(traversal, 'INNER', 'station', ['hops', 'position'], 'position IS NOT DISTINCT FROM hops').fields(
      'id',
      'code',
    ),
    [
      [1, 's0'],
      [2, 's1'],
      [3, 's2'],
    ],
  ],
  ...['active IS TRUE', 'coalesce(active, false)', 'CASE WHEN position > 0 THEN active END'].map(
    (condition): Case => [
      `a left join on ${condition} pads the other rows`,
      joinStations('LEFT', condition).fields('id', 'code'),
      ONLY_FIRST_MATCHED,
    ],
  ),
  [
    'a semi join on IS NOT FALSE keeps NULL',
    joinStations('SEMI', 'active IS NOT FALSE').fields('id'),
    createColumnRows(1, 3),
  ],
  [
    'an anti join on IS NOT FALSE drops NULL',
    joinStations('ANTI', 'active IS NOT FALSE').fields('id'),
    createColumnRows(2),
  ],
  [
    'a computed NULL-safe test filters a join',
    filter(
      map(joinStations('INNER', 'position > hops'), {
        compute: { same: 'active IS NOT DISTINCT FROM (position = 1)' },
      }),
      'same',
    ).fields('id'),
    createColumnRows(1, 2),
  ],
];
