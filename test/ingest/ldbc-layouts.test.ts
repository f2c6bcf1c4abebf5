import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { getGraph, getTable } from '../../harness/catalog/dataset.ts';
import { listFiles } from '../../harness/ingest/layouts/find-files.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { readTableContent } from './support.ts';

const CREATED = '2010-01-01T00:00:00.000+00:00';
const LIFESPAN = `${CREATED}|2015-01-01T00:00:00.000+00:00|false`;
const formatPerson = (id: number) => `${id}|Ada|Roe|female|1990-01-01|10.0.0.1|Firefox`;
const formatRows = (formatRow: (id: number) => string) => `${formatRow(7)}\n${formatRow(8)}\n`;
const PERSON_HEADER = 'id|firstName|lastName|gender|birthday|locationIP|browserUsed';

const LAYOUTS = {
  "Spark's merged keys without a header": {
    'dynamic/Person/part-0.csv': '',
    'dynamic/Person/part-1.csv': formatRows((id) => `${CREATED}|${formatPerson(id)}|3|en|a@example.org`),
    'dynamic/Person_knows_Person/part-0.csv': `${CREATED}|7|8\n`,
  },
  "Spark's projected keys, quoted and without a header": {
    'dynamic/Person/part-0.csv': formatRows((id) =>
      `${CREATED}|${formatPerson(id)}|en|a@example.org`.replace(/[^|]+/g, '"$&"'),
    ),
    'dynamic/Person_isLocatedIn_City/part-0.csv': formatRows((id) => `"${CREATED}"|"${id}"|"3"`),
    'dynamic/Person_knows_Person/part-0.csv': `"${CREATED}"|"7"|"8"\n`,
  },
  "Hadoop's without a header": {
    'person_0_0.csv': formatRows(
      (id) => `${id}|Ada|Roe|female|1990-01-01|${CREATED}|10.0.0.1|Firefox|3|en|a@example.org`,
    ),
    'person_knows_person_0_0.csv': `7|8|${CREATED}\n`,
  },
  "the converter's single files": {
    'initial_snapshot/dynamic/Person.csv': `creationdate|${PERSON_HEADER}|islocatedin_city|speaks|email\n${formatRows((id) => `${CREATED}|${formatPerson(id)}|3|en|a@example.org`)}`,
    'initial_snapshot/dynamic/Person_knows_Person.csv': `creationdate|person1id|person2id\n${CREATED}|7|8\n`,
  },
  'raw single files': {
    'raw/dynamic/Person.csv': `creationDate|deletionDate|explicitlyDeleted|${PERSON_HEADER}|city|language|email\n${formatRows((id) => `${LIFESPAN}|${formatPerson(id)}|3|en|a@example.org`)}`,
    'raw/dynamic/Person_knows_Person.csv': `creationDate|deletionDate|explicitlyDeleted|Person1.id|Person2.id\n${LIFESPAN}|7|8\n`,
  },
  'raw single files without a header': {
    'dynamic/Person.csv': formatRows((id) => `${LIFESPAN}|${formatPerson(id)}|3|en|a@example.org`),
    'dynamic/Person_knows_Person.csv': `${LIFESPAN}|7|8\n`,
  },
};

describe('LDBC SNB layouts', () => {
  for (const [title, files] of Object.entries(LAYOUTS)) {
    it(`reads ${title}`, async () => {
      const dataset = await openDataset(createScratchDirectory(files));
      const attributes = [
        'Ada',
        'Roe',
        'female',
        '1990-01-01',
        '2010-01-01T00:00:00.000Z',
        '10.0.0.1',
        'Firefox',
      ];
      assert.deepEqual(
        (await readTableContent(dataset, 'person')).rows,
        [7, 8].map((id) => [id, ...attributes, 3, 'en', 'a@example.org']),
      );
      assert.deepEqual((await readTableContent(dataset, 'knows')).rows, [[7, 8, '2010-01-01T00:00:00.000Z']]);
      assert.equal(getGraph(dataset, 'snb').labelStatistics[0].edgeCount, 2);
    });
  }

  it('leaves out a key whose files and target are both missing, and refuses one whose target exists', async () => {
    const files = {
      'dynamic/Person/part-0.csv': formatRows((id) => `${CREATED}|${formatPerson(id)}|en|a@example.org`),
    };
    const dataset = await openDataset(createScratchDirectory(files));
    const { rowCount, schema } = getTable(dataset, 'person');
    assert.deepEqual([rowCount, schema.some(({ name }) => name === 'cityId')], [2, false]);
    assert.match(dataset.origin.notes.join(), /left out the column "cityId"/);
    const withPlaces = createScratchDirectory({ ...files, 'static/Place/part-0.csv': '3|Oslo|u|City|\n' });
    await assert.rejects(openDataset(withPlaces), /no column "cityId"/);
  });

  it('refuses a headerless file that fits no layout', async () => {
    const directory = createScratchDirectory({ 'dynamic/Forum.csv': `${CREATED}|1|a|2|3|4|5\n` });
    await assert.rejects(openDataset(directory), /Forum\.csv:1: the file has no header and 7 columns/);
  });

  it('reads parts once where their concatenation lies beside them', async () => {
    const row = `${CREATED}|1|Wall|7\n`;
    const dataset = await openDataset(
      createScratchDirectory({ 'dynamic/Forum/part-0.csv': row, 'dynamic/Forum.csv': row }),
    );
    assert.equal(getTable(dataset, 'forum').rowCount, 1);
  });
});

describe("a sample of a generator's rows", () => {
  const formatLine = (number: number) =>
    `1|${number}|1|${number}|5|10.00|0.01|0.02|N|O|1996-01-01|1996-01-02|1996-01-03|NONE|AIR|note|\n`;
  const samples = [
    [
      'basket',
      'lineitem',
      {
        'lineitem.tbl': formatRows((id) => formatLine(id - 6).trim()),
        'part.tbl': '1|a|b|c|d|3|e|9.00|f|\n',
      },
    ],
    [
      'snb',
      'knows',
      {
        'dynamic/Person.csv': `${CREATED}|${formatPerson(7)}|3|en|a@example.org\n`,
        'dynamic/Person_knows_Person.csv': formatRows((id) => `${CREATED}|${id}|9`),
      },
    ],
  ] as const;
  for (const [graph, table, files] of samples) {
    it(`has its tables, and says why the graph ${graph} is absent`, async () => {
      const dataset = await openDataset(createScratchDirectory(files));
      assert.equal(getTable(dataset, table).rowCount, 2);
      assert.equal(dataset.graphs.has(graph), false);
      assert.match(String(dataset.absent.get(graph)), /files are incomplete.*with an end that is not in/);
    });
  }
});

describeExternal('official LDBC SNB output without its headers', () => {
  for (const layout of ['hadoop-merge-foreign', 'spark-gzip-projected']) {
    it(`has the same rows in ${layout}`, async () => {
      const directory = resolveExternalDataPath('data', 'ldbc', layout);
      const files = listFiles(directory)
        .filter((file) => /\.csv(\.gz)?$/.test(file) && !/inserts|deletes/.test(file))
        .map((file) => {
          const text = String(file.endsWith('.gz') ? gunzipSync(readFileSync(file)) : readFileSync(file));
          return [relative(directory, file).replace(/\.gz$/, ''), text.replace(/^.*\n/, '')];
        });
      const headerless = await openDataset(createScratchDirectory(Object.fromEntries(files)));
      assert.equal(headerless.fingerprint, (await openDataset(directory)).fingerprint);
    });
  }
});
