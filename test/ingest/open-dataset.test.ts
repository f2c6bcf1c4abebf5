import assert from 'node:assert/strict';
import { truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { getGraph, getTable } from '../../harness/catalog/dataset.ts';
import { getNeighborDegreeSum, getVertexDegree } from '../../harness/catalog/degrees.ts';
import { isDatasetCached, openDataset } from '../../harness/ingest/open-dataset.ts';
import { openDatasetFiles, readParquetRows, readTableContent } from './support.ts';

function openGraph(people: string, links: string, edges: object = {}) {
  const tables = { person: { path: 'p.csv' }, link: { path: 'l.csv', references: { a: 'person.id' } } };
  const g = {
    vertices: { table: 'person', key: 'id' },
    edges: [{ table: 'link', from: 'a', to: 'b', label: 'L', ...edges }],
  };
  return openDatasetFiles({ tables, graphs: { g } }, { 'p.csv': `id\n${people}`, 'l.csv': `a,b\n${links}` });
}

describe('openDataset', () => {
  it('stores edges sorted and once, with statistics and degrees', async () => {
    const dataset = await openGraph('30\n10\n-20\n9007199254740993\n', '30,-20\n10,30\n10,30\n10,\n');
    const { edgeFile, labelStatistics } = getGraph(dataset, 'g');
    assert.deepEqual(await readParquetRows(edgeFile), [
      [0, 10, 30, 1, 0],
      [0, 30, -20, 0, 2],
    ]);
    assert.deepEqual(labelStatistics[0].degrees.OUT, {
      mean: 0.5,
      max: 1,
      deviation: 0.5,
      activeShare: 0.5,
      growth: [1, 0.5],
    });
    assert.deepEqual(
      [30, -20, 9007199254740993n, 5].map((key) => getVertexDegree(dataset, 'g', 0, 'BOTH', key)),
      [2, 1, 0, undefined],
    );
    assert.equal(getNeighborDegreeSum(dataset, 'g', 0, 'BOTH', 10), 2);
  });

  it('reads ids as text where their key is text', async () => {
    const dataset = await openGraph('007\n7\n8\n', '7,8\n', { undirected: true });
    assert.deepEqual((await readTableContent(dataset, 'link')).columns, ['a:string', 'b:string']);
    assert.deepEqual(
      ['007', '7', '8'].map((key) => getVertexDegree(dataset, 'g', 0, 'IN', key)),
      [0, 1, 1],
    );
    assert.equal(getGraph(dataset, 'g').labelStatistics[0].symmetric, true);
  });

  it('accepts a graph without edges', async () => {
    assert.equal(getGraph(await openGraph('1\n', ''), 'g').labelStatistics[0].edgeCount, 0);
  });

  it('rejects duplicate keys, and dangling edges without `dangling: drop`', async () => {
    await assert.rejects(openGraph('1\n1\n', '1,1\n'), /1 repeated value, such as 1/);
    await assert.rejects(openGraph('1\n', '1,1\n1,9\n'), /1 edge .* such as 1 -> 9.*dangling: drop/);
    assert.match(
      (await openGraph('1\n', '1,1\n1,9\n', { dangling: 'drop' })).origin.notes[0],
      /left out 1 edge/,
    );
  });

  it('derives tables in a fixed order, and from the dataset alone', async () => {
    const openDerivedTable = (sql: string) =>
      openDatasetFiles({ tables: { d: { sql }, t: { path: 't.csv' } } }, { 't.csv': 'k,n\nb,1\na,2\nb,3\n' });
    const dataset = await openDerivedTable('SELECT k, sum(n) AS total FROM t GROUP BY k');
    assert.deepEqual(await readTableContent(dataset, 'd'), {
      columns: ['k:string', 'total:integer'],
      rows: [
        ['a', 2],
        ['b', 4],
      ],
    });
    await assert.rejects(
      openDerivedTable(`FROM read_csv('${dataset.origin.files[0]}')`),
      /dataset\.yaml.*disabled/,
    );
  });

  it('gives a copy in another directory the same fingerprint', async () => {
    const [first, copy] = [await openGraph('1\n2\n', '1,2\n'), await openGraph('1\n2\n', '1,2\n')];
    assert.notEqual(copy.name, first.name);
    assert.equal(copy.fingerprint, first.fingerprint);
  });

  it('gives similar but unequal tables different fingerprints', async () => {
    const contents = [
      'money,text\n0.00,CustomeA numberA\n1,b\n',
      'money,text\n-0.01,CustomeA numberA\n1,b\n',
      'money,text\n0.00,CustomeJ numberD\n1,b\n',
      'money,text\n1,CustomeA numberA\n0.00,b\n',
      'money,text\n1,b\n0.00,CustomeA numberA\n',
      'money,text\n1,""\n',
      'money,text\n1,\n',
    ];
    const table = { path: 't.csv', columns: { money: 'decimal(38,2)' }, options: { keepEmptyStrings: true } };
    const datasets = await Promise.all(
      contents.map((content) => openDatasetFiles({ tables: { t: table } }, { 't.csv': content })),
    );
    assert.equal(new Set(datasets.map(({ fingerprint }) => fingerprint)).size, contents.length);
  });

  it('detects an edit, a new part and a truncated cache file', async () => {
    const first = await openDatasetFiles(
      { tables: { t: { path: 'parts/*.csv' } } },
      { 'parts/1.csv': 'n\n1\n' },
    );
    const { source, files } = first.origin;
    const readRowsAfter = async (change: () => void) => {
      await setTimeout(40);
      await openDataset(source);
      assert.equal(await isDatasetCached(source), true);
      change();
      return (await readTableContent(await openDataset(source), 't')).rows.flat();
    };
    assert.deepEqual(await readRowsAfter(() => truncateSync(getTable(first, 't').file, 9)), [1]);
    assert.deepEqual(await readRowsAfter(() => writeFileSync(files[0], 'n\n2\n')), [2]);
    assert.deepEqual(
      await readRowsAfter(() => writeFileSync(join(dirname(files[0]), '2.csv'), 'n\n3\n')),
      [2, 3],
    );
    assert.notEqual((await openDataset(source)).fingerprint, first.fingerprint);
  });
});
