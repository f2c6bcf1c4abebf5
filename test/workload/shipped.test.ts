import assert from 'node:assert/strict';
import { expandWorkload } from '../../harness/bench/workload/workload.ts';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { computeReferenceAnswers } from './answers.ts';

function expandShipped(name: string, dataset: Dataset) {
  return expandWorkload([resolvePackagePath('datasets', name, 'templates.yaml')], dataset, {
    seed: 1,
    queriesPerTemplate: 6,
  });
}

/** Every template runs, and at most a tenth of the answers are empty. */
async function checkTemplates(name: string, dataset: Dataset) {
  const { queries, skipped } = await expandShipped(name, dataset);
  assert.deepEqual(skipped, []);
  const shapes = new Set(queries.map(({ shape }) => shape));
  assert.ok(shapes.size >= 20, `${shapes.size} shapes`);
  const answers = await computeReferenceAnswers(queries, dataset);
  const emptyQueryIds = queries.filter((_, index) => answers[index].rowCount === 0).map(({ id }) => id);
  assert.ok(emptyQueryIds.length <= queries.length / 10, `empty answers: ${emptyQueryIds}`);
}

describe('shipped templates', () => {
  it('can be narrowed to some, by id', async () => {
    const dataset = await openDataset('social', { parameters: { scale: 0.02 } });
    const expandTemplates = (...only: string[]) =>
      expandWorkload([resolvePackagePath('datasets', 'social', 'templates.yaml')], dataset, {
        seed: 1,
        only,
      });
    const { queries } = await expandTemplates('friends', 'timeline');
    assert.deepEqual([...new Set(queries.map(({ template }) => template))], ['friends', 'timeline']);
    await assert.rejects(expandTemplates('frends'), {
      code: 'unknown_template',
      message: /Did you mean "friends"/,
    });
  });

  for (const name of ['social', 'road', 'commerce', 'wordnet']) {
    it(`${name} has 20 shapes, whose answers are rarely empty`, async () => {
      await checkTemplates(name, await openDataset(name, { parameters: { scale: 0.02 } }));
    });
  }
});

describe('templates for data derived from TPC-H', () => {
  const keys = [1, 2, 3, 4, 5, 6];
  const formatRows = (line: (key: number) => string) => keys.map((key) => `${line(key)}|\n`).join('');
  const formatLineItem = (order: number, line: number, part: number) =>
    `${order}|${part}|${part}|${line}|3|30.00|0.05|0.02|N|O|1995-02-0${order}|1995-03-01|1995-03-02|NONE|AIR|c`;

  it('have 20 shapes, whose answers are rarely empty', async () => {
    const directory = createScratchDirectory({
      'region.tbl': formatRows((key) => `${key}|R${key}|c`),
      'nation.tbl': formatRows((key) => `${key}|N${key}|${key}|c`),
      'supplier.tbl': formatRows((key) => `${key}|S${key}|a|${key}|10-100|5.00|c`),
      'customer.tbl': formatRows((key) => `${key}|C${key}|a|${key}|10-100|5.00|BUILDING|c`),
      'part.tbl': formatRows((key) => `${key}|P${key}|M|Brand#1|TIN|${key}|BOX|10.00|c`),
      'partsupp.tbl': formatRows((key) => `${key}|${key}|100|4.00|c`),
      'orders.tbl': formatRows((key) => `${key}|${key}|O|60.00|1995-01-0${key}|1-URGENT|Clerk|0|c`),
      'lineitem.tbl': formatRows(
        (key) => `${formatLineItem(key, 1, key)}|\n${formatLineItem(key, 2, (key % keys.length) + 1)}`,
      ),
    });
    await checkTemplates('tpch', await openDataset(directory));
  });
});

describeExternal('templates for LDBC SNB data', () => {
  it('have 20 shapes, whose answers are rarely empty', async () => {
    await checkTemplates(
      'ldbc',
      await openDataset(resolveExternalDataPath('data/ldbc/hadoop-merge-foreign')),
    );
  });

  it('are skipped if the directory lacks their tables', async () => {
    const { queries, skipped } = await expandShipped(
      'ldbc',
      await openDataset(resolveExternalDataPath('data/ldbc/hadoop-sf0.1-partial')),
    );
    assert.ok(skipped.length > 0);
    assert.ok(new Set(queries.map(({ shape }) => shape)).size >= 15);
  });
});
