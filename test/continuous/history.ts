import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getTable } from '../../harness/catalog/dataset.ts';
import { createBatchFromRows, getBatchRows, jsonRowsOf } from '../../harness/common/batch.ts';
import { createSeededRandom } from '../../harness/common/random.ts';
import { quoteString } from '../../harness/common/sql-text.ts';
import type { Value } from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import type { OpenedDataset } from '../../harness/ingest/opened-dataset.ts';
import type { Update } from '../../harness/modes/continuous/sources/json-updates.ts';
import { getFixtureDescriptorPath } from '../engines/suite/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';

const UPDATED_TABLES = ['person', 'post', 'link', 'odd', 'track'];
const KEYED_TABLES = ['person', 'post'];
const WEIGHTED_TABLES = [...UPDATED_TABLES, 'link', 'link', 'person'];

/** Random batches for the engines' fixture, and the dataset as it is after each, loaded afresh from files. */
export async function createFixtureHistory(seed: number, batchSizes: readonly number[]) {
  const descriptor = await getFixtureDescriptorPath();
  const first = await openDataset(descriptor);
  const random = createSeededRandom('history', seed);
  const pickRandom = <Item>(items: readonly Item[]) => items[Math.floor(random() * items.length)];
  const text = readFileSync(descriptor, 'utf8')
    .replaceAll(' from: ', ' dangling: drop, from: ')
    .replace(/path: ((\w+)\.\w+)/g, (match, file, name) =>
      UPDATED_TABLES.includes(name) ? match : `path: ${JSON.stringify(join(dirname(descriptor), file))}`,
    );
  return withSession(async (session) => {
    const original = new Map<string, Value[][]>();
    for (const name of UPDATED_TABLES)
      original.set(
        name,
        getBatchRows(await session.fetch(`FROM ${quoteString(getTable(first, name).file)}`)),
      );
    const currentRows = new Map([...original].map(([name, rows]) => [name, [...rows]]));

    const createRandomUpdate = (): Update | undefined => {
      const table = pickRandom(WEIGHTED_TABLES);
      const [rows, pool] = [currentRows.get(table) ?? [], original.get(table) ?? []];
      const toJsonRow = (row: Value[]) =>
        jsonRowsOf(createBatchFromRows(getTable(first, table).schema, [row]))[0];
      if (random() < 0.45 && rows.length > 0) {
        const row = pickRandom(rows);
        // A graph without a label would refuse the queries that name it.
        if (table === 'link' && rows.filter((other) => other[2] === row[2]).length === 1) return undefined;
        rows.splice(rows.indexOf(row), 1);
        return KEYED_TABLES.includes(table)
          ? { op: 'delete', table, key: toJsonRow(row)[0] }
          : { op: 'delete', table, row: toJsonRow(row) };
      }
      const row = pool[0].map((_, column) => pickRandom(pool)[column]);
      const existingIndex = KEYED_TABLES.includes(table)
        ? rows.findIndex((other) => other[0] === row[0])
        : -1;
      rows[existingIndex < 0 ? rows.length : existingIndex] = row;
      return { op: existingIndex < 0 ? 'insert' : 'update', table, row: toJsonRow(row) };
    };

    const steps: { updates: Update[]; dataset: OpenedDataset }[] = [];
    for (const size of batchSizes) {
      const updates = Array.from({ length: size }, createRandomUpdate).filter(
        (update) => update !== undefined,
      );
      const directory = createScratchDirectory({ 'dataset.yaml': text });
      for (const [name, rows] of currentRows) {
        await session.storeBatch('state', createBatchFromRows(getTable(first, name).schema, rows));
        await session.run(`COPY state TO ${quoteString(join(directory, `${name}.parquet`))}`);
      }
      steps.push({ updates, dataset: await openDataset(directory) });
    }
    return { first, steps };
  });
}
