import assert from 'node:assert/strict';
import { join } from 'node:path';
import { expandWorkload, type WorkloadOptions } from '../../harness/bench/workload/workload.ts';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { getBatchRows } from '../../harness/common/batch.ts';
import { type HifunError, InputError } from '../../harness/common/errors.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';
import { computeReferenceAnswers } from './answers.ts';

const PERSON_COUNT = 100;
const LARGE_INTEGER = 9007199254740993n;
const INJECTION_TEXT = "x' OR 1 = 1 OR note = '$hops";

const numbers = Array.from({ length: PERSON_COUNT }, (_, index) => index + 1);
const formatCsv = (header: string, lines: string[]) => [header, ...lines, ''].join('\n');

/** Person n has n - 1 edges out. */
const FILES = {
  'dataset.yaml': `
name: fixture
tables:
  person: { path: person.csv }
  link: { path: link.csv }
  odd: { path: odd.csv }
graphs:
  social:
    vertices: { table: person, key: id }
    edges: [{ table: link, from: src, to: dst, label: KNOWS }]`,
  'person.csv': formatCsv(
    'id,age',
    numbers.map((id) => `${id},${1000 - id}`),
  ),
  'link.csv': formatCsv(
    'src,dst',
    numbers.flatMap((id) => numbers.slice(0, id - 1).map((other) => `${id},${other}`)),
  ),
  'odd.csv': formatCsv('big,note,day,debt,nothing', [
    `${LARGE_INTEGER},${INJECTION_TEXT},2024-02-29,-5,`,
    ',,,,',
  ]),
};

const formatFilter = (table: string, predicate: string) =>
  `operations: [{ op_id: kept, type: FILTER, source: ${table}, predicate: ${predicate} }]`;
const template = (...lines: string[]) =>
  `templates:\n  - id: t\n${lines.map((line) => `    ${line}\n`).join('')}`;
const SCAN = 'operations: [{ op_id: all, type: FILTER, source: person }]';

describe('workloads', () => {
  let dataset: Dataset;
  before(async () => {
    dataset = await openDataset(join(createScratchDirectory(FILES), 'dataset.yaml'));
  });

  const expandText = (text: string, options: Partial<WorkloadOptions> = {}, targetDataset = dataset) =>
    expandWorkload([join(createScratchDirectory({ 'w.yaml': text }), 'w.yaml')], targetDataset, {
      seed: 1,
      ...options,
    });
  const runWorkload = async (text: string, options?: Partial<WorkloadOptions>) =>
    (await computeReferenceAnswers((await expandText(text, options)).queries, dataset)).map(getBatchRows);
  const getDrawnIds = async (draw: string, operator = 'IN') => {
    const text = template(
      `draw: { x: ${draw} }`,
      formatFilter('person', `{ column: id, operator: "${operator}", value: $x }`),
    );
    return (await runWorkload(text, { queriesPerTemplate: 8 })).map((rows) =>
      rows.map(([id]) => id as number),
    );
  };

  describe('sweeps', () => {
    const formatSweepTemplate = (sweep: string) =>
      template(`sweep: ${sweep}`, formatFilter('person', 'id = $a * 10 + $b'));
    const ids = async (sweep: string, queriesPerTemplate?: number) =>
      (await runWorkload(formatSweepTemplate(sweep), { queriesPerTemplate })).map(([[id]]) => id as number);

    it('make one query for each point of each grid', async () => {
      const actualIds = await ids('[{ a: [1], b: [1] }, { a: [2, 3], b: [4, 5] }]');
      assert.deepEqual(actualIds.sort(), [11, 24, 25, 34, 35]);
    });

    it('give as many queries as the manifest asks for, or else the template, or else the file', async () => {
      const text = `queries_per_template: 2\n${formatSweepTemplate('{ a: [1, 2, 3], b: [1, 2] }')}`;
      assert.equal((await expandText(text)).queries.length, 2);
      assert.equal((await expandText(`${text}    queries: 3`)).queries.length, 3);
      assert.equal((await expandText(`${text}    queries: 3`, { queriesPerTemplate: 5 })).queries.length, 5);
    });

    it('cover every value with a small sample', async () => {
      const actualIds = await ids('{ a: [1, 2, 3, 4], b: [1, 2, 3, 4] }', 4);
      assert.deepEqual(actualIds.map((id) => Math.floor(id / 10)).sort(), [1, 2, 3, 4]);
      assert.deepEqual(actualIds.map((id) => id % 10).sort(), [1, 2, 3, 4]);
    });

    it('sample grids round-robin, and repeat no query', async () => {
      assert.equal((await ids('[{ a: [1, 2, 3], b: [1, 2, 3] }, { a: [9], b: [9] }]', 2))[1], 99);
      assert.equal((await ids('{ a: [1, 2], b: [1] }', 10)).length, 2);
    });
  });

  describe('draws', () => {
    it('take vertices from a band of degrees in a direction', async () => {
      const drawFromBand = async (settings: string) =>
        (await getDrawnIds(`{ vertices: social, count: 3, ${settings} }`)).flat();
      assert.ok((await drawFromBand('direction: OUT, degree: high')).every((id) => id > 90));
      assert.ok((await drawFromBand('direction: IN, degree: high')).every((id) => id <= 10));
      assert.ok((await drawFromBand('direction: OUT, degree: low')).every((id) => id > 1 && id <= 26));
      assert.deepEqual(await drawFromBand('direction: OUT, degree: hub'), [98, 99, 100]);
    });

    it('give as many values as asked for, or all that there are', async () => {
      assert.deepEqual(
        (await getDrawnIds('{ values: person.id, count: 7 }')).map((ids) => ids.length),
        Array(8).fill(7),
      );
      assert.deepEqual(await getDrawnIds('{ values: person.id, count: 500 }'), [numbers]);
    });

    it('give thresholds and ranges of the stated selectivity', async () => {
      assert.deepEqual(await getDrawnIds('{ quantile: person.id, at: 0.9 }', '>'), [numbers.slice(90)]);
      for (const draw of ['{ range: person.id, share: 0.2 }', '{ range: person.id, rows: 20 }']) {
        const ranges = await getDrawnIds(draw, 'BETWEEN');
        assert.ok(ranges.length > 4 && ranges.every((ids) => ids.length === 20));
      }
    });

    it('depend on the seed, and not on the count or on other templates', async () => {
      const text = template('draw: { x: { values: person.id } }', formatFilter('person', 'id = $x'));
      const { queries } = await expandText(text, { queriesPerTemplate: 3 });
      const largerWorkload = await expandText(text.replace('\n', `\n  - { id: other, ${SCAN} }\n`), {
        queriesPerTemplate: 6,
      });
      assert.deepEqual(largerWorkload.queries.slice(1, 4), queries);
      assert.notDeepEqual((await expandText(text, { queriesPerTemplate: 3, seed: 2 })).queries, queries);
    });

    for (const column of ['big', 'note', 'day', 'debt']) {
      it(`keep "${column}" an exact value, in a predicate and in an expression`, async () => {
        const draw = `draw: { x: { values: odd.${column} }, xs: { values: odd.${column}, count: 2 } }`;
        const forms = [
          `{ column: ${column}, operator: "=", value: $x }`,
          `${column} = $x`,
          `${column} IN $xs`,
        ];
        for (const predicate of forms) {
          const [rows] = await runWorkload(template(draw, formatFilter('odd', predicate)));
          assert.deepEqual(
            rows.map((row) => row.slice(0, 2)),
            [[LARGE_INTEGER, INJECTION_TEXT]],
          );
        }
      });
    }

    it('never become expression text', async () => {
      const mapOperations =
        'operations: [{ op_id: m, type: MAP, source: odd, compute: { a: $x, b: 1-$y }, fields: [a, b] }]';
      const [[row]] = await runWorkload(
        template('draw: { x: { values: odd.note }, y: { values: odd.debt } }', mapOperations),
      );
      assert.deepEqual(row, [INJECTION_TEXT, 6]);
    });
  });

  it('does not substitute a $ in quotes or in values', async () => {
    for (const predicate of [
      "note LIKE '%$hops'",
      '{ column: note, operator: LIKE, value: "%$hops" }',
      '{ column: note, operator: ">", value: $$hops }',
    ]) {
      assert.equal((await runWorkload(template(formatFilter('odd', predicate))))[0].length, 1);
    }
  });

  it('creates a template for each followed_by alternative', async () => {
    const { queries } = await expandText(
      template(
        SCAN,
        'followed_by:',
        '  ages: [{ op_id: d, type: DISTINCT, source: all, fields: [age] }]',
        '  top: [{ op_id: s, type: SORT, source: all, sort: { by: [id] } }]',
      ),
    );
    assert.deepEqual(
      queries.map(({ id, template, shape }) => [id, template, shape]),
      [
        ['t-ages-1', 't-ages', 'group(scan)'],
        ['t-top-1', 't-top', 'sort(scan)'],
      ],
    );
  });

  it('takes plain queries, each as a template', async () => {
    const { queries } = await expandText(
      `- { query_id: named, ${SCAN} }\n- { ${formatFilter('person', 'id = 3')} }`,
    );
    assert.deepEqual(
      queries.map(({ template }) => template),
      ['named', 'query-2'],
    );
    assert.deepEqual(
      (await computeReferenceAnswers(queries, dataset)).map(({ rowCount }) => rowCount),
      [PERSON_COUNT, 1],
    );
  });

  it('skips and lists what needs an absent table or an empty column', async () => {
    const partialDataset = {
      ...dataset,
      absent: new Map([['post', new InputError('absent_table', 'no posts here')]]),
    };
    const text = `templates:
      - { id: reads, ${formatFilter('post', 'id = 1')} }
      - { id: draws, draw: { x: { values: post.id } }, ${SCAN} }
      - { id: empty, draw: { x: { values: odd.nothing } }, ${SCAN} }
      - { id: fine, ${SCAN} }`;
    const { queries, skipped } = await expandText(text, {}, partialDataset);
    assert.deepEqual(
      queries.map(({ id }) => id),
      ['fine-1'],
    );
    assert.deepEqual(skipped, [
      { template: 'reads', reason: 'no posts here' },
      { template: 'draws', reason: 'no posts here' },
      { template: 'empty', reason: 'the column odd.nothing has no value' },
    ]);
  });

  describe('shapes', () => {
    const shape = async (...operations: string[]) =>
      (
        await expandText(
          `operations: [{ op_id: young, type: FILTER, source: person, predicate: age < 950 }, ${operations}]`,
        )
      ).queries[0].shape;
    const formatJoin = (left: string, right: string, type: string) =>
      `{ op_id: j, type: JOIN, source: ${left}, join: { right_source: ${right}, left_key: id, right_key: id, join_type: ${type} } }`;

    it('are equal for near-duplicates', async () => {
      const nestedFilter =
        '{ op_id: m, type: MAP, source: young, fields: [id] }, { op_id: f, type: FILTER, source: m, predicate: id > 1 }';
      assert.equal(await shape(formatJoin('young', 'person', 'INNER')), 'inner(filter(scan),scan)');
      assert.equal(await shape(nestedFilter, formatJoin('person', 'f', 'INNER')), 'inner(filter(scan),scan)');
      assert.equal(
        await shape(formatJoin('young', 'person', 'LEFT')),
        await shape(formatJoin('person', 'young', 'RIGHT')),
      );
    });

    it('differ by join type and wiring', async () => {
      const shapes = [];
      for (const type of ['LEFT', 'SEMI', 'ANTI']) {
        shapes.push(
          await shape(formatJoin('young', 'person', type)),
          await shape(formatJoin('person', 'young', type)),
        );
      }
      assert.equal(new Set(shapes).size, 6);
    });
  });

  describe('errors', () => {
    const longList = `[${numbers}]`;
    const selfJoin =
      'operations: [{ op_id: j, type: JOIN, source: person, join: { right_source: link, left_key: id, right_key: src, join_type: $type } }]';
    const cases: [string, string, number, RegExp][] = [
      ['an unknown key', template(SCAN, 'sweeps: {}'), 4, /Did you mean "sweep"/],
      ['a sweep that is no list', template(SCAN, 'sweep: { hops: 2 }'), 4, /sweep.hops must be array/],
      [
        'an unknown parameter',
        template('sweep: { hops: [1] }', formatFilter('person', 'id = $hop')),
        4,
        /Did you mean "hops"/,
      ],
      ['a draw of no kind', template(SCAN, 'draw: { x: { value: person.id } }'), 4, /one of the keys/],
      [
        'a draw from an unknown column',
        template(SCAN, 'draw: { x: { values: person.aeg } }'),
        4,
        /Did you mean "age"/,
      ],
      [
        'a draw from an unknown table',
        template(SCAN, 'draw: { x: { values: persn.id } }'),
        4,
        /Did you mean "person"/,
      ],
      [
        'an unknown label',
        template(SCAN, 'draw: { x: { vertices: social, label: knows } }'),
        4,
        /Did you mean "KNOWS"/,
      ],
      [
        'a range without a size',
        template(SCAN, 'draw: { x: { range: person.id } }'),
        4,
        /either share or rows/,
      ],
      [
        'a bad value at one point',
        template(SCAN, 'sweep: { d: [low, hihg] }', 'draw: { x: { vertices: social, degree: $d } }'),
        5,
        /Did you mean "high"/,
      ],
      [
        'a name both swept and drawn',
        template(SCAN, 'sweep: { x: [1] }', 'draw: { x: { values: person.id } }'),
        5,
        /both swept and drawn/,
      ],
      [
        'an unknown column in an ending',
        template(SCAN, 'followed_by:', '  e: [{ op_id: m, type: MAP, source: all, fields: [aeg] }]'),
        5,
        /unknown column "aeg"/,
      ],
      ['a misspelt table', template(formatFilter('persn', 'id = 1')), 3, /unknown table "persn"/],
      ['a repeated id', `${template(SCAN)}  - { id: t, ${SCAN} }`, 4, /already has a template "t"/],
      ['a sweep over structure', template('sweep: { type: [SEMI, ANTI] }', selfJoin), 2, /two shapes/],
      [
        'a cyclic alias',
        template('operations: &loop [{ op_id: *loop }]'),
        3,
        /alias \*loop is inside its own anchor/,
      ],
      [
        'a sweep past the limit',
        template(SCAN, `sweep: { a: ${longList}, b: ${longList}, c: ${longList}, d: ${longList} }`),
        4,
        /100000000 points, and the limit is 1000/,
      ],
    ];
    for (const [description, text, line, message] of cases) {
      it(`names the line of ${description}`, async () => {
        await assert.rejects(expandText(text), (error: HifunError) => {
          assert.match(error.message, message);
          assert.deepEqual([error.exitCode, error.place?.line], [2, line]);
          return true;
        });
      });
    }

    it('refuses a workload past the limit', async () => {
      const text = `templates: [${numbers.map((id) => `{ id: t${id}, ${SCAN} }`)}]`;
      await assert.rejects(expandText(text, { queriesPerTemplate: 1000 }), /limit of 20000 queries/);
    });
  });
});
