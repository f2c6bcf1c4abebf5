import assert from 'node:assert/strict';
import { join as joinPath } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { getBatchRows } from '../../harness/common/batch.ts';
import { ContainerGroup } from '../../harness/docker/group.ts';
import { withClient } from '../../harness/engines/postgres/connection.ts';
import { postgres } from '../../harness/engines/postgres/definition.ts';
import { getSchemaName } from '../../harness/engines/postgres/load.ts';
import { collectResult } from '../../harness/engines/results.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { buildPlan, filter } from '../engines/suite/build-query.ts';
import { defineEngineSuite } from '../engines/suite/engine-suite.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';
import { defineDialectEdgeCaseTests } from './dialect-edge-cases.ts';
import { defineStreamTests } from './streams.ts';
import { withEnvironment } from './support.ts';

defineEngineSuite('postgres');
describe('postgres as a stream', () => defineStreamTests(new EngineUnderTest('postgres', openFixture)));

describe("postgres on someone else's server", () => {
  const resources = { threads: 2, memoryBytes: 2 ** 30 };
  const settings = { address: '' };
  let containers: ContainerGroup;
  const runSql = async (text: string, address = settings.address) =>
    (await withClient({ address, password: containers.password }, (client) => client.query(text))).rows;
  const open = (dataset: Dataset) => postgres.open(dataset, { resources, settings });
  const openCsvDataset = (table: string, csv: string) => {
    const files = { 'd.yaml': `{ name: d, tables: { ${table}: { path: t.csv } } }`, 't.csv': csv };
    return openDataset(joinPath(createScratchDirectory(files), 'd.yaml'));
  };

  before(async () => {
    containers = await ContainerGroup.open();
    const address = await postgres.server?.start({
      containers,
      dataset: await openFixture(),
      resources,
      settings: {},
    });
    await runSql("CREATE DATABASE theirs TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'", address);
    settings.address = `${address?.replace(/postgres$/, 'theirs')}`;
    await runSql(
      "CREATE TABLE person AS SELECT 'theirs' AS name; ALTER DATABASE theirs SET DateStyle = German",
    );
    process.env.HIFUN_POSTGRES_PASSWORD = containers.password;
  });
  after(() => {
    delete process.env.HIFUN_POSTGRES_PASSWORD;
    return containers?.close();
  });

  describe('whose collation is English', () =>
    defineDialectEdgeCaseTests(
      new EngineUnderTest('postgres', openFixture, { resources, settings }),
      new EngineUnderTest('reference', openFixture),
    ));

  it('loads a dataset once, and leaves their tables alone', async () => {
    const dataset = await openCsvDataset('person', 'name\nours\n');
    const engines = await Promise.all([open(dataset), open(dataset)]);
    await Promise.all(engines.map((engine) => engine.close()));
    assert.equal(engines.filter(({ indexMs }) => indexMs === 0).length, 1);
    assert.deepEqual(await runSql('TABLE public.person'), [{ name: 'theirs' }]);
  });

  it('refuses a schema of its name that it did not make', async () => {
    const dataset = await openCsvDataset('t', 'a\n1\n');
    await runSql(
      `CREATE SCHEMA ${getSchemaName(dataset)}; CREATE TABLE ${getSchemaName(dataset)}.t AS SELECT 7 AS a`,
    );
    await assert.rejects(open(dataset), { code: 'foreign_data' });
    assert.deepEqual(await runSql(`TABLE ${getSchemaName(dataset)}.t`), [{ a: '7' }]);
  });

  it("holds names and text that are PostgreSQL's own", async () => {
    const dataset = await openCsvDataset('pg_class', 'xmin\n\\.\n\\N\nlast\n');
    const engine = await open(dataset);
    const { batch } = await collectResult(engine, await buildPlan(filter('pg_class'), dataset), {
      inputs: new Map(),
    });
    await engine.close();
    assert.deepEqual(getBatchRows(batch).flat().sort(), ['\\.', '\\N', 'last']);
  });

  it('says where the password comes from, and does not show it', () =>
    withEnvironment({ HIFUN_POSTGRES_PASSWORD: 'hunter2' }, async () => {
      const isExpectedError = ({ message }: Error) =>
        /HIFUN_POSTGRES_PASSWORD/.test(message) && !/hunter2/.test(message);
      await assert.rejects(open(await openFixture()), isExpectedError);
    }));
});
