import assert from 'node:assert/strict';
import { join } from 'node:path';
import { getTable } from '../../harness/catalog/dataset.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { getDefaultResources } from '../../harness/common/resources.ts';
import { quoteIdentifier, quoteString } from '../../harness/common/sql-text.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { duckdb } from '../../harness/engines/duckdb/definition.ts';
import { collectResult } from '../../harness/engines/results.ts';
import { bindQuery, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createDatasetFeed } from '../../harness/modes/continuous/dataset-feed.ts';
import { followFeed } from '../../harness/modes/continuous/follow.ts';
import { omitDataConstraints } from '../../harness/plan/dataset-schema.ts';
import type { PlanNode } from '../../harness/plan/nodes.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';

describeExternal("the LDBC generator's batches", () => {
  it("keep LSQB's counts equal to those of a query on the same rows", async () => {
    const directory = resolveExternalDataPath('data', 'ldbc', 'spark-csv-merged');
    const dataset = await openDataset(directory);
    const files = Array.from({ length: 9 }, (_, index) =>
      resolvePackagePath('datasets', 'lsqb', 'queries', `lsqb-${index + 1}.cypher`),
    );
    const queries = (await Promise.all(files.map((file) => readQueries(file)))).flat();
    const tables = [
      'person',
      'forum',
      'message',
      'knows',
      'forum_member',
      'interest',
      'message_tag',
      'message_like',
      'forum_tag',
    ];
    const scans = tables.map((table) => ({
      id: table,
      bind: (): PlanNode => ({ kind: 'scan', table, schema: getTable(dataset, table).schema }),
    }));
    const feed = await createDatasetFeed(dataset, [...queries, ...scans], { updates: directory });
    assert.equal((await followFeed(feed)).error, undefined);
    const answers = feed.watcher.snapshot();

    const finalTables = new Map(dataset.tables);
    const outputDirectory = createScratchDirectory();
    await withSession(async (session) => {
      for (const [index, name] of tables.entries()) {
        const [file, batch] = [join(outputDirectory, `${name}.parquet`), answers[queries.length + index]];
        const table = getTable(dataset, name);
        await session.storeBatch('state', batch);
        await session.run(
          `COPY (FROM state renamed(${table.schema.map(({ storedName }) => quoteIdentifier(storedName))})) TO ${quoteString(file)}`,
        );
        finalTables.set(name, { ...table, file, rowCount: batch.rowCount });
      }
    });
    const finalDataset = omitDataConstraints({ ...dataset, tables: finalTables, folder: outputDirectory });
    const engine = await duckdb.open(finalDataset, { resources: getDefaultResources(), oneOff: true });
    for (const [index, query] of queries.entries()) {
      const { batch } = await collectResult(engine, bindQuery(query, finalDataset), { inputs: new Map() });
      assert.deepEqual(jsonRowsOf(answers[index]), jsonRowsOf(batch), query.id);
    }
    await engine.close();
    assert.ok(answers.slice(0, queries.length).filter(({ vectors }) => vectors[0][0] !== 0).length >= 8);
  });
});
