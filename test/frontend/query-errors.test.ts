import assert from 'node:assert/strict';
import { join as joinPath } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { InputError } from '../../harness/common/errors.ts';
import { bindQuery, parseQueries, readQueries } from '../../harness/frontend/query.ts';
import {
  aggregate,
  buildPlan,
  buildQuery,
  createColumnTest,
  filter,
  join,
  map,
  pick,
  type Step,
  sort,
  traverse,
  union,
} from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';

const createTraversal = (keys: object, graph = 'social') =>
  traverse(graph, {
    start_vertex_filter: 'id = 1',
    edge_label: 'KNOWS',
    direction: 'OUT',
    max_hops: 1,
    ...keys,
  });
const createScanQuery = (...operations: object[]) => ({
  operations: operations.map((keys) => ({ type: 'FILTER', source: 'person', ...keys })),
});
const createNestedPredicate = (levels: number, wrap: (inner: unknown) => unknown): unknown =>
  levels === 0 ? 'active' : wrap(createNestedPredicate(levels - 1, wrap));

const ERROR_CASES: readonly [string, Step | object, string, RegExp][] = [
  ['an unknown table', filter('persons'), 'unknown_table', /Did you mean "person"/],
  ['a graph as a table', filter('social'), 'unknown_table', /only a TRAVERSAL/],
  ['an unknown graph', createTraversal({}, 'socail'), 'unknown_graph', /Did you mean "social"/],
  ['an unknown label', createTraversal({ edge_label: ['KNOWS', 'FOLLOW'] }), 'unknown_label', /"FOLLOWS"/],
  ['a name in another case', pick('person', 'Name'), 'unknown_column', /Did you mean "name"/],
  ['a column that was dropped', filter(pick('person', 'id'), 'age > 1'), 'unknown_column', /"age"/],
  ['a field that is not returned', createTraversal({}).fields('name'), 'unknown_column', /"name"/],
  ['an unknown join key', join('person', 'INNER', 'post', ['id', 'autor']), 'unknown_column', /"author"/],
  [
    'a right column after SEMI',
    join('person', 'SEMI', 'post', ['id', 'author']).fields('score'),
    'unknown_column',
    /score/,
  ],
  ['an unknown sort key', sort('person', ['ages']), 'unknown_column', /"age"/],
  [
    'a field too many for the functions',
    aggregate('post', [], ['COUNT', '*']).fields('a', 'b'),
    'unknown_column',
    /"b"/,
  ],
  ['an unknown key', createTraversal({ max_hop: 2 }), 'unknown_key', /Did you mean "max_hops"/],
  ["another type's key", createScanQuery({ op_id: 'a', sort: {} }), 'unknown_key', /operation "a".*"sort"/],
  ['an unknown type', createScanQuery({ op_id: 'a', type: 'FILTR' }), 'invalid', /Did you mean "FILTER"/],
  [
    'an unknown operator',
    filter('person', createColumnTest('name', 'LIEK', 'A%')),
    'invalid',
    /Did you mean "LIKE"/,
  ],
  ['no operator', filter('person', { column: 'id', value: 1 }), 'invalid', /"operator"/],
  ['no value', filter('person', createColumnTest('id', '=')), 'invalid', /needs a "value"/],
  [
    'two predicates in one',
    filter('person', { ...createColumnTest('id', '=', 1), not: 'active' }),
    'invalid',
    /exactly one/,
  ],
  ['IN without a list', filter('person', createColumnTest('id', 'IN', 1)), 'invalid', /list/],
  ['= with a list', filter('person', createColumnTest('id', '=', [1])), 'invalid', /single value/],
  [
    'a number that is not finite',
    filter('person', createColumnTest('rating', '<', Number.NaN)),
    'invalid',
    /finite/,
  ],
  ['a lone surrogate', filter('person', createColumnTest('name', '=', '\ud83d')), 'invalid', /surrogate/],
  ['no direction', createTraversal({ direction: undefined }), 'invalid', /direction/],
  ['no start', createTraversal({ start_vertex_filter: undefined }), 'invalid', /start_from/],
  ['negative hops', createTraversal({ max_hops: -1 }), 'invalid', /max_hops/],
  ['a join without keys', join('person', 'INNER', 'post'), 'invalid', /CROSS/],
  [
    'key lists of two lengths',
    join('person', 'INNER', 'post', [['id', 'city'], 'id']),
    'invalid',
    /2 column/,
  ],
  ['SUM of rows', aggregate('post', [], ['SUM', '*']), 'invalid', /only COUNT/],
  [
    'misaligned union columns',
    union(pick('post', 'id', 'author'), [pick('post', 'author', 'id')]),
    'invalid',
    /position/,
  ],
  ['a word beside a number', filter('person', createColumnTest('age', '=', 'old')), 'type_mismatch', /"old"/],
  [
    'a number beside a string',
    filter('station', createColumnTest('code', '=', 7)),
    'type_mismatch',
    /quotes/,
  ],
  [
    'a day that does not exist',
    filter('person', createColumnTest('born', '=', '2023-02-29')),
    'type_mismatch',
    /ISO/,
  ],
  ['LIKE on a number', filter('person', createColumnTest('age', 'LIKE', '1%')), 'type_mismatch', /"age"/],
  ['a predicate that is a number', filter('person', 'age + 1'), 'type_mismatch', /boolean/],
  ['keys of two types', join('person', 'FULL', 'post', ['id', 'city']), 'type_mismatch', /"id".*"city"/],
  ['SUM of strings', aggregate('post', [], ['SUM', 'city']), 'type_mismatch', /SUM/],
  [
    'starts of another type',
    createTraversal({ start_from: { source: 'post', column: 'city' } }),
    'type_mismatch',
    /vertex keys/,
  ],
  ['a field twice', pick('person', 'id', 'id'), 'duplicate_column', /"id"/],
  ['a rename onto a column', map('person', { rename: { name: 'city' } }), 'duplicate_column', /"city"/],
  [
    'an alias that is a key',
    aggregate('post', ['city'], ['COUNT', '*', 'city']),
    'duplicate_column',
    /"city"/,
  ],
  ['a distance named as a field', createTraversal({ distance_as: 'id' }), 'duplicate_column', /"id"/],
  ['an id twice', createScanQuery({ op_id: 'a' }, { op_id: 'a' }), 'duplicate_operation', /"a"/],
  [
    'an unknown dependency',
    createScanQuery({ op_id: 'a1' }, { op_id: 'z', depends_on: ['a2'] }),
    'unknown_operation',
    /"a1"/,
  ],
  [
    'a cycle of sources',
    createScanQuery({ op_id: 'a', source: 'b' }, { op_id: 'b', source: 'a' }),
    'cycle',
    /a -> b -> a/,
  ],
  ['an operation that reads itself', createScanQuery({ op_id: 'a', source: 'a' }), 'cycle', /a -> a/],
  [
    'a cycle through depends_on',
    createScanQuery({ op_id: 'a', depends_on: ['b'] }, { op_id: 'b', source: 'a' }),
    'cycle',
    /a -> b -> a/,
  ],
  [
    'a later source',
    createScanQuery({ op_id: 'a', source: 'b' }, { op_id: 'b' }),
    'unknown_table',
    /Move "b" above "a"/,
  ],
  [
    'an error in an unused operation',
    createScanQuery({ op_id: 'a', fields: ['x'] }, { op_id: 'b' }),
    'unknown_column',
    /operation "a"/,
  ],
  [
    'too many operations',
    createScanQuery(...Array.from({ length: 501 }, (_, n) => ({ op_id: `s${n}` }))),
    'too_large',
    /500 operations/,
  ],
  ['too many hops', createTraversal({ max_hops: 100_001 }), 'too_large', /100000 hops/],
  [
    'too long a list',
    filter('person', createColumnTest('id', 'IN', new Array(100_001).fill(1))),
    'too_large',
    /IN list/,
  ],
  [
    'too deep a predicate',
    filter(
      'person',
      createNestedPredicate(202, (not) => ({ not })),
    ),
    'too_large',
    /nesting/,
  ],
  ['too deep an expression', filter('person', `age${' + 1'.repeat(200)} > 0`), 'too_large', /nesting/],
  [
    'too many brackets',
    filter('person', `${'('.repeat(2000)}active${')'.repeat(2000)}`),
    'too_large',
    /nesting/,
  ],
  ['too long an expression', filter('person', `active${' '.repeat(100_000)}`), 'too_large', /characters/],
  [
    'an exponentially growing expression',
    filter(
      'person',
      createNestedPredicate(40, (inner) => `nullif(${inner}, true)`),
    ),
    'too_large',
    /terms/,
  ],
];

const TWO_QUERIES = `- query_id: bad
  operations:
    - op_id: adults
      type: FILTER
      source: person
      predicate:
        and:
          - age > 17
          - { column: ctiy, operator: "=", value: Oslo }
- query_id: good
  description: Still runs
  operations: [{ op_id: all, type: FILTER, source: post }]
- operations:
    - { op_id: broken, type: JOIN, source: post }
`;

describe('query errors', () => {
  let dataset: Dataset;
  before(async () => {
    dataset = await openFixture();
  });

  for (const [title, query, code, message] of ERROR_CASES) {
    it(`refuses ${title}`, () =>
      assert.rejects(buildPlan(query, dataset), { name: 'InputError', code, message }));
  }

  it('gives the file, line, operation and nearest name, and still binds the other queries', async () => {
    const [bad, good, unnamed] = await parseQueries(TWO_QUERIES, 'two.yaml');
    assert.throws(() => bindQuery(bad, dataset), {
      message: 'two.yaml:9:23: operation "adults": unknown column "ctiy". Did you mean "city"?',
    });
    assert.deepEqual(
      [good.id, good.description, bindQuery(good, dataset).kind],
      ['good', 'Still runs', 'scan'],
    );
    assert.equal(unnamed.id, 'query-3');
    assert.throws(() => bindQuery(unnamed, dataset), {
      message: /^two.yaml:14:7: operation "broken": .*'join'/,
    });
  });

  it('refuses a whole file that is empty, truncated, not a query or repeats an id', async () => {
    const query = JSON.stringify(buildQuery(filter('post')));
    const texts = {
      '': 'invalid',
      '[]': 'invalid',
      '[1]': 'invalid',
      [query.slice(0, -2)]: 'syntax',
      [`[${query}, ${query}]`]: 'duplicate_query',
    };
    for (const [text, code] of Object.entries(texts)) {
      await assert.rejects(parseQueries(text, 'q.json'), { code, message: /^q\.json/ });
    }
  });

  it('refuses a self-referencing predicate', async () => {
    const text = 'operations: [{ op_id: a, type: FILTER, source: person, predicate: &p { or: [*p, *p] } }]';
    await assert.rejects(async () => bindQuery((await parseQueries(text, 'q.yaml'))[0], dataset), InputError);
  });

  it("gives the dataset's own error for a table that it lacks", async () => {
    // Mocha loads this file as CommonJS, but the lazily imported binder checks `instanceof` against the ES module.
    const errors = await import('../../harness/common/errors.ts');
    const absent = new Map([
      ['forum', new errors.InputError('absent_table', 'the directory has no forum files')],
    ]);
    await assert.rejects(buildPlan(filter('forum'), { ...dataset, absent }), {
      code: 'absent_table',
      message: /operation "s1"/,
    });
  });

  it('reads a file with a BOM and CRLF, and keeps large integers exact', async () => {
    const text = JSON.stringify(
      buildQuery(filter('person', createColumnTest('id', '=', 0))),
      null,
      '\t',
    ).replace('"value": 0', '"value": 9007199254740993');
    const directory = createScratchDirectory({ 'q.json': `\ufeff${text.replaceAll('\n', '\r\n')}` });
    const plan = bindQuery((await readQueries(joinPath(directory, 'q.json')))[0], dataset);
    assert.deepEqual(plan, await buildPlan(filter('person', 'id = 9007199254740993'), dataset));
  });
});
