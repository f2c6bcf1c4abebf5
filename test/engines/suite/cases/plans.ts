import { BOOLEAN, DOUBLE, INTEGER, STRING, type Value } from '../../../../harness/common/values.ts';
import { createFilter, selectColumns } from '../../../../harness/plan/build.ts';
import { createLiteral, type Expression } from '../../../../harness/plan/expression.ts';
import { type ExpandNode, type PlanNode, ROW_ID } from '../../../../harness/plan/nodes.ts';
import {
  buildAggregate,
  buildComparison,
  buildExpand,
  buildJoin,
  buildProjection,
  buildScan,
  buildSort,
  buildUnnest,
  buildValues,
  buildWindow,
  callFunction,
  INTEGER_LIST,
  PAIR,
  parseSortKeys,
  readColumn,
  renameColumns,
} from '../build-plan.ts';
import { BIGGER_ID } from '../fixture.ts';

/** A rule, a plan, and its rows. These plans are built directly, since no JSON query produces them. */
export type PlanCase = readonly [string, PlanNode, readonly (readonly Value[])[]];

const createInteger = (value: number | bigint) => createLiteral(value, INTEGER);
const createVariable = (name: string): Expression => ({ kind: 'variable', name, type: INTEGER });
const multiply = (left: Expression, right: Expression): Expression => ({
  kind: 'arithmetic',
  operator: '*',
  left,
  right,
  type: INTEGER,
});

const scores = buildValues({ team: STRING, score: INTEGER }, [
  ['a', 3],
  ['a', 1],
  ['a', 3],
  ['a', null],
  [null, 2],
]);
const keys = buildValues({ key: INTEGER }, [[1], [2], [null]]);
const otherKeys = buildValues({ other: INTEGER }, [[1], [1], [null]]);
const lists = buildValues({ factor: INTEGER, list: INTEGER_LIST }, [
  [2, [3, null, 4]],
  [5, []],
  [7, null],
]);
const pairs = buildValues({ pair: PAIR }, [[[1, null]], [[1, 'a']], [[1, null]], [null]]);
const [key, factor, list] = [readColumn(keys, 'key'), readColumn(lists, 'factor'), readColumn(lists, 'list')];
const onKey = { left: 'key', right: 'other' };

/** A diamond with a parallel edge, an edge back to its top, and a loop. The direct edge from 1 to 4 is the costliest. */
const edges = buildValues({ from: INTEGER, to: INTEGER, id: STRING, weight: DOUBLE }, [
  [1, 3, 'a', 1],
  [1, 2, 'c', 1],
  [1, 2, 'b', 1],
  [2, 4, 'e', 1],
  [3, 4, 'd', 1],
  [4, 5, 'f', 0],
  [5, 1, 'g', 1],
  [5, 5, 'h', 0],
  [1, 5, 'i', 9],
  [1, null, 'j', 1],
]);
const edgeColumns = { source: 'from', target: 'to', id: 'id' };

function expandFrom(
  start: number,
  end: number | undefined,
  options: Pick<ExpandNode, 'mode' | 'outputs'> & Partial<ExpandNode>,
) {
  const input = buildValues({ start: INTEGER, end: INTEGER }, [
    [start, end ?? null],
    [null, 1],
  ]);
  const plan = buildExpand({
    input,
    start: 'start',
    end: end === undefined ? undefined : 'end',
    edges,
    edgeColumns,
    minHops: 0,
    ...options,
  });
  return selectColumns(
    plan,
    plan.schema.slice(2).map(({ name }) => name),
  );
}

const linkScan = buildScan('link', { src: INTEGER, dst: INTEGER });
const [src, dst] = linkScan.schema.map(({ name }) => readColumn(linkScan, name));
const links = buildProjection(createFilter(linkScan, [buildComparison(src, '=', createInteger(3))]), {
  src,
  dst,
  origin: src,
});
const weighted = { ...edgeColumns, weight: 'weight' };
const bosses = buildScan('person', { id: INTEGER, boss: INTEGER });

export const PLAN_CASES: Record<string, readonly PlanCase[]> = {
  'values and nested types': [
    [
      'VALUES may have no rows',
      buildAggregate(buildValues({ n: INTEGER }, []), [], { func: 'count' }),
      [[0]],
    ],
    [
      'VALUES may hold computed cells',
      {
        kind: 'values',
        schema: keys.schema,
        rows: [2, 0].map((divisor) => [
          { ...multiply(createInteger(7), createInteger(divisor)), operator: '%' } as Expression,
        ]),
      },
      [[1], [null]],
    ],
    [
      'structs with a NULL field are one group',
      buildAggregate(pairs, ['pair'], { func: 'count' }),
      [
        [[1, null], 2],
        [[1, 'a'], 1],
        [null, 1],
      ],
    ],
    [
      'a NULL field sorts last within its struct',
      buildSort(pairs, parseSortKeys('-pair'), 3),
      [[[1, null]], [[1, null]], [[1, 'a']]],
    ],
    [
      'a field of a NULL struct is NULL',
      buildProjection(pairs, {
        n: { kind: 'field', operand: readColumn(pairs, 'pair'), index: 0, type: INTEGER },
      }),
      [[1], [1], [1], [null]],
    ],
    [
      'a comprehension filters, maps and reads columns',
      buildProjection(lists, {
        products: {
          kind: 'comprehension',
          list,
          variable: 'x',
          predicate: buildComparison(createVariable('x'), '!=', createInteger(3)),
          result: multiply(createVariable('x'), factor),
          type: INTEGER_LIST,
        },
      }),
      [[[8]], [[]], [null]],
    ],
    [
      'a fold may exceed 64 bits',
      buildProjection(lists, {
        product: {
          kind: 'reduce',
          list,
          variable: 'x',
          accumulator: 'total',
          initial: createInteger(2n ** 62n),
          result: multiply(
            createVariable('total'),
            callFunction('coalesce', INTEGER, createVariable('x'), factor),
          ),
          type: INTEGER,
        },
      }),
      [[24n * 2n ** 62n], [2n ** 62n], [null]],
    ],
    [
      'unnest numbers the elements from 0',
      selectColumns(buildUnnest(lists, list, true), ['xxxxxx0', 'xxxxxx1']),
      [
        [3, 0],
        [null, 1],
        [4, 2],
      ],
    ],
    [
      'unnest repeats a row whose element is not read',
      selectColumns(buildUnnest(lists, list), ['factor']),
      [[2], [2], [2]],
    ],
  ],
  'row ids': [
    [
      'a row id is the position in the file, however the table is stored',
      buildSort(buildScan('post', { [ROW_ID]: INTEGER, id: INTEGER }), [], 3, 4),
      [
        [4, 14],
        [5, 15],
        [6, 1],
      ],
    ],
  ],
  'mark joins and null-safe keys': [
    [
      'a mark is never NULL, and repeats no row',
      buildJoin(keys, 'mark', otherKeys, [onKey]),
      [
        [1, true],
        [2, false],
        [null, false],
      ],
    ],
    [
      'a mark join on a condition',
      buildJoin(keys, 'mark', otherKeys, [], buildComparison(readColumn(otherKeys, 'other'), '<', key)),
      [
        [1, false],
        [2, true],
        [null, false],
      ],
    ],
    [
      'a mark join on a null-safe key',
      buildJoin(keys, 'mark', otherKeys, [{ ...onKey, nullsEqual: true }]),
      [
        [1, true],
        [2, false],
        [null, true],
      ],
    ],
    [
      'a null-safe full join',
      buildJoin(keys, 'full', otherKeys, [{ ...onKey, nullsEqual: true }]),
      [
        [1, 1],
        [1, 1],
        [2, null],
        [null, null],
      ],
    ],
    [
      'a struct key matches a NULL field',
      buildAggregate(
        buildJoin(pairs, 'inner', renameColumns(pairs, '2'), [{ left: 'pair', right: 'pair2' }]),
        [],
        { func: 'count' },
      ),
      [[5]],
    ],
  ],
  'sorts and ordered aggregates': [
    ['a limit and an offset may sum to 2^31', buildSort(keys, [], 2 ** 31 - 1, 1), [[2], [null]]],
    ['an offset may exceed 32 bits', buildSort(keys, [], undefined, 2 ** 32), []],
    ['NULLS FIRST with an offset', buildSort(keys, parseSortKeys('-key^'), undefined, 1), [[2], [1]]],
    [
      'collect skips NULLs, and keeps first occurrences',
      buildAggregate(
        scores,
        [],
        { func: 'collect', column: 'score' },
        { func: 'collect', column: 'score', distinct: true, orderBy: parseSortKeys('team') },
        { func: 'first', column: 'score', orderBy: parseSortKeys('team^') },
      ),
      [[[1, 2, 3, 3], [1, 3, 2], 2]],
    ],
    [
      'collect of no rows is empty',
      buildAggregate(
        buildScan('nothing', { id: INTEGER }),
        [],
        { func: 'collect', column: 'id' },
        { func: 'first', column: 'id' },
      ),
      [[[], null]],
    ],
    [
      'distinct sums and averages',
      buildAggregate(
        scores,
        ['team'],
        { func: 'sum', column: 'score', distinct: true },
        { func: 'avg', column: 'score', distinct: true },
      ),
      [
        ['a', 4, 2],
        [null, 2, 2],
      ],
    ],
    [
      'the sample variance of one value is NULL',
      buildAggregate(
        buildValues({ g: BOOLEAN, x: DOUBLE }, [
          [true, 1],
          [true, 3],
          [false, 5],
        ]),
        ['g'],
        { func: 'var_samp', column: 'x' },
        { func: 'var_pop', column: 'x' },
      ),
      [
        [true, 2, 1],
        [false, null, 0],
      ],
    ],
  ],
  windows: [
    [
      'ranks within partitions',
      buildWindow(
        scores,
        ['team'],
        parseSortKeys('-score'),
        { func: 'row_number' },
        { func: 'rank' },
        { func: 'dense_rank' },
      ),
      [
        ['a', 3, 1, 1, 1],
        ['a', 3, 2, 1, 1],
        ['a', 1, 3, 3, 2],
        ['a', null, 4, 4, 3],
        [null, 2, 1, 1, 1],
      ],
    ],
    [
      'a range frame includes ties, and a rows frame orders them by all columns',
      buildWindow(
        scores,
        [],
        parseSortKeys('team'),
        { func: 'sum', column: 'score', frame: { unit: 'range', end: 0 } },
        { func: 'sum', column: 'score', frame: { unit: 'rows', end: 0 } },
        { func: 'first_value', column: 'score', frame: { unit: 'rows', start: -1, end: -1 } },
      ),
      [
        ['a', 1, 7, 1, null],
        ['a', 3, 7, 4, 1],
        ['a', 3, 7, 7, 3],
        ['a', null, 7, 7, 3],
        [null, 2, 9, 9, null],
      ],
    ],
  ],
  paths: [
    [
      'only the endpoints of a stored undirected edge are swapped',
      { kind: 'undirected', input: links, source: 'dst', target: 'src', schema: links.schema },
      [
        [3, 1, 3],
        [1, 3, 3],
        [3, 3, 3],
        [3, 4, 3],
        [4, 3, 3],
      ],
    ],
    [
      'undirected edges repeat neither a loop nor a row with a NULL endpoint',
      ((input) => ({ kind: 'undirected', input, source: 'a', target: 'b', schema: input.schema }) as const)(
        buildValues({ a: INTEGER, b: INTEGER }, [
          [1, 2],
          [3, 3],
          [4, null],
        ]),
      ),
      [
        [1, 2],
        [2, 1],
        [3, 3],
        [4, null],
      ],
    ],
    [
      'a trail may repeat a vertex but no edge',
      expandFrom(5, 5, { mode: 'trail', maxHops: 3, outputs: ['edges'] }),
      [[[]], [['h']], [['g', 'i']], [['h', 'g', 'i']], [['g', 'i', 'h']]],
    ],
    ['unbounded trails end', expandFrom(2, 3, { mode: 'trail', minHops: 5, outputs: ['length'] }), [[5]]],
    [
      'a reference is followed around a loop once',
      expandFrom(6, undefined, {
        mode: 'trail',
        edges: bosses,
        edgeColumns: { source: 'id', target: 'boss', id: 'id' },
        outputs: ['length'],
      }),
      [[0], [1]],
    ],
    [
      'a reference is followed backward',
      expandFrom(2, undefined, {
        mode: 'trail',
        minHops: 1,
        maxHops: 9,
        edges: bosses,
        edgeColumns: { source: 'boss', target: 'id', id: 'id' },
        outputs: ['vertices'],
      }),
      [[[2, 5]], [[2, 5, BIGGER_ID]], [[2, 5, BIGGER_ID, BIGGER_ID - 1n]]],
    ],
    [
      'minHops filters shortest paths by distance',
      expandFrom(1, undefined, { mode: 'shortest', minHops: 2, maxHops: 3, outputs: ['end', 'length'] }),
      [[4, 2]],
    ],
    [
      'unbounded distances',
      expandFrom(2, undefined, { mode: 'shortest', outputs: ['end', 'length'] }),
      [
        [2, 0],
        [4, 1],
        [5, 2],
        [1, 3],
        [3, 4],
      ],
    ],
    [
      'the least vertices and then edges break a tie',
      expandFrom(1, 4, { mode: 'shortest', outputs: ['edges'] }),
      [[['b', 'e']]],
    ],
    [
      'parallel edges give distinct shortest paths',
      expandFrom(1, 4, { mode: 'all_shortest', outputs: ['vertices'] }),
      [[[1, 2, 4]], [[1, 2, 4]], [[1, 3, 4]]],
    ],
    [
      'a cheapest path may have more hops, but no loop of weight 0',
      expandFrom(1, 5, { mode: 'cheapest', edgeColumns: weighted, outputs: ['cost', 'vertices'] }),
      [[2, [1, 2, 4, 5]]],
    ],
    [
      'an unreachable end has no path',
      expandFrom(1, 9, { mode: 'cheapest', edgeColumns: weighted, outputs: ['cost'] }),
      [],
    ],
  ],
};

const raiseError = callFunction(
  'raise',
  BOOLEAN,
  createLiteral('bad_key', STRING),
  createLiteral("it's: too large", STRING),
);
const buildGuardedFilter = (limit: number) =>
  createFilter(keys, [
    buildComparison(key, '<', createInteger(limit)),
    {
      kind: 'case',
      branches: [{ when: buildComparison(key, '=', createInteger(2)), result: raiseError }],
      otherwise: createLiteral(true, BOOLEAN),
      type: BOOLEAN,
    },
  ]);

export const UNREACHED_ERROR_CASE: PlanCase = [
  'a row that does not reach `raise` does not fail',
  buildGuardedFilter(2),
  [[1]],
];

/** A rule, a plan, and the error that it must fail with. */
export const ERROR_CASES: readonly (readonly [string, PlanNode, { code: string; reason?: string }])[] = [
  [
    '`raise` gives its code and message',
    buildGuardedFilter(3),
    { code: 'bad_key', reason: "it's: too large" },
  ],
  [
    'a negative weight is an error',
    expandFrom(1, undefined, {
      mode: 'cheapest',
      edges: buildValues({ from: INTEGER, to: INTEGER, id: STRING, weight: DOUBLE }, [[1, 2, 'a', -1]]),
      edgeColumns: weighted,
      outputs: ['cost'],
    }),
    { code: 'negative_weight' },
  ],
];

/** About 10^17 trails. */
export const EXPLOSIVE_PLAN = buildAggregate(
  expandFrom(0, undefined, {
    mode: 'trail',
    edges: buildProjection(
      createFilter(buildScan('many', { n: INTEGER, rest: INTEGER }), [
        buildComparison({ kind: 'column', name: 'n', type: INTEGER }, '<', createInteger(133)),
      ]),
      {
        from: createInteger(0),
        to: { kind: 'column', name: 'rest', type: INTEGER },
        id: { kind: 'column', name: 'n', type: INTEGER },
      },
    ),
    outputs: ['length'],
  }),
  [],
  { func: 'count' },
);
