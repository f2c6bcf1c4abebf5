import assert from 'node:assert/strict';
import { getGraph, getTable } from '../../harness/catalog/dataset.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { readTableContent } from './support.ts';

describe("a generator's output directory", () => {
  it('gives the same LDBC rows in the Hadoop and Spark layouts', async () => {
    const hadoop = createScratchDirectory({
      'dynamic/forum_0_0.csv': 'id|title|creationDate\n2|"A" wall|1000\n',
      'dynamic/forum_1_0.csv': 'id|title|creationDate\n1|B|2000\n',
      'dynamic/forum_hasModerator_person_0_0.csv': 'Forum.id|Person.id\n1|8\n2|9\n',
    });
    const header = 'creationDate|id|title|ModeratorPersonId\n';
    const spark = createScratchDirectory({
      'initial_snapshot/dynamic/Forum/part-0.csv': `${header}1970-01-01T00:00:01.000+00:00|2|"\\"A\\" wall"|9\n`,
      'initial_snapshot/dynamic/Forum/part-1.csv': `${header}1970-01-01T00:00:02.000+00:00|1|B|8\n`,
      'inserts/dynamic/Forum/batch_id=1/part-0.csv': `${header}1970-01-01T00:00:03.000+00:00|3|C|8\n`,
    });
    for (const directory of [hadoop, spark]) {
      const dataset = await openDataset(directory);
      assert.deepEqual((await readTableContent(dataset, 'forum')).rows, [
        [2, '"A" wall', '1970-01-01T00:00:01.000Z', 9],
        [1, 'B', '1970-01-01T00:00:02.000Z', 8],
      ]);
      assert.match(String(dataset.absent.get('snb')), /no person files/);
    }
  });

  it('keeps the rows whose key dbgen repeats at small scales', async () => {
    const openPartsupp = (rows: string) =>
      openDataset(createScratchDirectory({ 'partsupp.tbl': `1|2|3|4.00|x|\n${rows}` }));
    const repeated = await openPartsupp('1|2|5|6.00|y|\n');
    const { rowCount, primaryKey } = getTable(repeated, 'partsupp');
    assert.deepEqual([rowCount, primaryKey], [2, []]);
    assert.match(repeated.origin.notes.join(), /such as 1, 2.*no key/);
    assert.deepEqual(getTable(await openPartsupp('1|3|5|6.00|y|\n'), 'partsupp').primaryKey, [
      'ps_partkey',
      'ps_suppkey',
    ]);
  });

  it('reads .tbl parts with and without a trailing delimiter', async () => {
    const dataset = await openDataset(
      createScratchDirectory({
        'supplier.tbl.1': '1|S| a|0|007|-1.50|x |\n',
        'supplier.tbl.2': '2|T|b|0|008|2.00|y\n',
        'nation.tbl': '0|N|0|z|\n',
      }),
    );
    const { columns, rows } = await readTableContent(dataset, 'supplier');
    assert.equal(columns[5], 's_acctbal:decimal(15,2)');
    assert.deepEqual(rows, [
      [1, 'S', ' a', 0, '007', -1.5, 'x '],
      [2, 'T', 'b', 0, '008', 2, 'y'],
    ]);
    assert.deepEqual(getTable(dataset, 'supplier').references, [
      { column: 's_nationkey', targetTable: 'nation', targetColumn: 'n_nationkey', isValidated: true },
    ]);
  });
});

describeExternal('official LDBC SNB output', () => {
  const runs = [
    [222, 825, 'hadoop-composite-millis', 'hadoop-merge-foreign'],
    [50, 83, 'spark-csv-merged', 'spark-gzip-projected', 'spark-parquet'],
  ] as const;
  for (const [personCount, friendshipCount, ...layouts] of runs) {
    it(`is the same in ${layouts.join(', ')}`, async () => {
      const hashes = new Set<string>();
      for (const layout of layouts) {
        const dataset = await openDataset(resolveExternalDataPath('data', 'ldbc', layout));
        assert.equal(getTable(dataset, 'person').rowCount, personCount);
        assert.equal(getGraph(dataset, 'snb').labelStatistics[0].edgeCount, 2 * friendshipCount);
        // Spark's CSV writer trims the content of messages, and its Parquet writer does not.
        const tables = Object.entries(dataset.origin.tables).filter(
          ([name]) => !['post', 'comment', 'message'].includes(name),
        );
        hashes.add(tables.map(([, { contentHash }]) => contentHash).join());
      }
      assert.equal(hashes.size, 1);
    });
  }
});
