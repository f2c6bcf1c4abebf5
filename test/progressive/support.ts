import { join } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { quoteString } from '../../harness/common/sql-text.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { type ProgressiveOptions, progressiveAnswers } from '../../harness/modes/progressive/progressive.ts';
import type { Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { buildQuery, Step } from '../engines/suite/build-query.ts';
import { createScratchDirectory } from '../support/files.ts';

/** A directory with NAME.parquet for each SELECT. These may call `draw(n, salt)`, which is uniform in (0, 1). */
export function createParquetDirectory(tables: Record<string, string>, files: Record<string, string> = {}) {
  return withSession(async (session) => {
    const directory = createScratchDirectory(files);
    await session.run('CREATE MACRO draw(n, salt) AS (hash(hash(n * 64 + salt)) % 1000003 + 0.5) / 1000003');
    for (const [name, select] of Object.entries(tables)) {
      await session.run(`COPY (${select}) TO ${quoteString(join(directory, `${name}.parquet`))}`);
    }
    return directory;
  });
}

let salesDescriptorPromise: Promise<string> | undefined;

/** The descriptor of sales that are sorted by a day on which their size depends, with rare shops and a long tail. */
export function getSalesDescriptor() {
  salesDescriptorPromise ??= createParquetDirectory(
    {
      sale: `SELECT n // 1000 AS day, floor(draw(n, 1) * 20000)::BIGINT AS customer,
          floor(1 / draw(n, 2))::BIGINT AS shop, n // 50000 AS season, floor(draw(n, 5) ** -2)::BIGINT % 100000 AS product,
          (1 + n / 2000 * draw(n, 3))::DECIMAL(10,2) AS amount, draw(n, 4) ** (-1 / 1.3) AS claim
        FROM range(200000) t(n)`,
      customer: 'SELECT n AS id, n % 4 AS segment FROM range(21000) t(n)',
    },
    {
      'dataset.yaml':
        'name: sales\ntables: { sale: { path: sale.parquet }, customer: { path: customer.parquet } }',
    },
  ).then((directory) => join(directory, 'dataset.yaml'));
  return salesDescriptorPromise;
}

export async function collectSnapshots(query: Step | object, dataset: Dataset, options?: ProgressiveOptions) {
  const [parsed] = await queriesOf(query instanceof Step ? buildQuery(query) : query);
  const snapshots: Snapshot[] = [];
  for await (const snapshot of progressiveAnswers(dataset, parsed, options)) snapshots.push(snapshot);
  return snapshots;
}
