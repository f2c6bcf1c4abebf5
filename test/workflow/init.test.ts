import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expandWorkload } from '../../harness/bench/workload/workload.ts';
import { getGraph, getTable } from '../../harness/catalog/dataset.ts';
import { bindQuery, queriesOf } from '../../harness/frontend/query.ts';
import { initProject } from '../../harness/ingest/init/init-project.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';

describe('init', () => {
  it('proposes keys, references, edges and templates that bind, and overwrites nothing', async () => {
    const directory = createScratchDirectory({
      'users.csv': 'id,full name,age,manager_id\n1,A,2,\n2,B,3,1\n3,C,3,1\n',
      'follows.csv': 'src,dst\n1,2\n2,3\n',
      'posts/part-0.csv': 'post_id,user_id\n10,1\n',
      'posts/part-1.csv': 'post_id,user_id\n11,1\n',
      'workflow.yaml': 'mine',
    });
    const { dataset, kept } = await initProject(directory);
    const getReferenceColumns = (table: string) =>
      getTable(dataset, table).references.map(({ column }) => column);
    assert.deepEqual(['users', 'follows', 'posts'].map(getReferenceColumns), [
      ['manager_id'],
      ['src', 'dst'],
      ['user_id'],
    ]);
    assert.deepEqual(getTable(dataset, 'posts').primaryKey, ['post_id']);
    assert.deepEqual(getGraph(dataset, 'users_graph').labels, ['FOLLOWS', 'MANAGER_ID']);
    assert.deepEqual(
      kept.map((file) => readFileSync(file, 'utf8')),
      ['mine'],
    );
    const { queries, skipped } = await expandWorkload([join(directory, 'templates.yaml')], dataset, {
      seed: 1,
    });
    assert.deepEqual(skipped, []);
    assert.ok(new Set(queries.map(({ shape }) => shape)).size >= 6);
  });

  it('finds an edge list by its values, and ignores other columns of small integers', async () => {
    const formatLines = (formatLine: (index: number) => string) =>
      Array.from({ length: 100 }, (_, index) => formatLine(index)).join('\n');
    const { dataset } = await initProject(
      createScratchDirectory({
        'papers.csv': `id\n${formatLines(String)}`,
        'citations.csv': `citing,cited\n${formatLines((index) => `${index >> 1},${index % 30}`)}`,
        'ratings.csv': `stars,votes\n${formatLines((index) => `${index % 5},${index}`)}`,
      }),
    );
    assert.deepEqual(getGraph(dataset, 'papers_graph').labels, ['CITATIONS']);
  });

  it('rejects a directory of header-only files, and explains why their columns are text', async () => {
    const directory = createScratchDirectory({ 't.csv': 'id,age\n' });
    await assert.rejects(initProject(directory), /no table has a row/);
    const [query] = await queriesOf({
      operations: [{ op_id: 'old', type: 'FILTER', source: 't', predicate: 'age > 30' }],
    });
    const dataset = await openDataset(directory);
    assert.throws(() => bindQuery(query, dataset), /"t" has no rows to show its types/);
  });
});
