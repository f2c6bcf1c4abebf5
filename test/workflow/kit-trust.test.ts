import assert from 'node:assert/strict';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  linkSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join, relative } from 'node:path';
import { create } from 'tar';
import { parse } from 'yaml';
import {
  ALLOWED_DESCRIPTOR_SETTINGS,
  ALLOWED_MANIFEST_SETTINGS,
  findRestrictedSettings,
} from '../../harness/bench/kit/allowed-settings.ts';
import { readKitManifest } from '../../harness/bench/kit/kit-manifest.ts';
import { makeKit } from '../../harness/bench/kit/make-kit.ts';
import { withKit } from '../../harness/bench/kit/open-kit.ts';
import { verifyKit } from '../../harness/bench/kit/verify.ts';
import { buildManifestSchema } from '../../harness/bench/workflow/manifest/schema.ts';
import { DESCRIPTOR_SCHEMA } from '../../harness/ingest/descriptor.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createOutputPath, editKit, KIT_V1, unpackKit, WITHOUT_ADDRESS } from './kit-support.ts';
import { readTextFile } from './project.ts';

const DATASET = { name: 'ring', source: 'data/ring', queries: ['inputs/1-queries.yaml'] };

const STRATEGIES = 'run/tables/strategies.csv';
const CHANGED_FIGURE = {
  [STRATEGIES]: (text: string) => text.replace(/^always_sql,[\d.]+/m, 'always_sql,0.1'),
};

const editManifest = (changes: object, edits = {}) =>
  editKit(KIT_V1, {
    'run/manifest.yaml': (text) => JSON.stringify({ ...parse(text), engines: {}, claims: [], ...changes }),
    ...edits,
  });
const editDescriptor = (descriptor: object) =>
  editManifest({}, { 'data/ring/dataset.yaml': () => JSON.stringify(descriptor) });
const rerun = (kit: string, options = {}) =>
  verifyKit(kit, { rerun: true, out: createOutputPath(), ...options });

/** A value with every key of `schema`. */
function createFullValue({ properties, additionalProperties, items }: Record<string, never>): unknown {
  if (properties)
    return Object.fromEntries(Object.keys(properties).map((key) => [key, createFullValue(properties[key])]));
  if (typeof additionalProperties === 'object') return { any: createFullValue(additionalProperties) };
  return items ? [createFullValue(items)] : {};
}

describe('a kit as untrusted input', () => {
  it('has an allow list that leaves out exactly the settings that reach outside the kit', async () => {
    const listRestricted = (schema: object, allowList: Record<string, string>) => {
      const value = JSON.parse(JSON.stringify(createFullValue(schema as never)).replaceAll('{}', 'null'));
      return findRestrictedSettings({ ...value, profiles: undefined }, allowList)
        .filter((setting) => setting.value !== undefined)
        .map(({ path }) => path.join('.'));
    };
    const spark = ['address', 'master', 'network', 'conf'];
    assert.deepEqual(
      listRestricted(await buildManifestSchema(), ALLOWED_MANIFEST_SETTINGS).sort(),
      [
        'datasets.0.parameters.url',
        'datasets.0.parameters.sha256',
        'engines.settings.neo4j.address',
        'engines.settings.neo4j.database',
        'engines.settings.postgres.address',
        ...spark.flatMap((key) => [`engines.settings.spark.${key}`, `engines.settings.graphframes.${key}`]),
        'plugins',
        'repositories',
        'studies.continuous-peers.ajosc',
      ].sort(),
    );
    assert.deepEqual(listRestricted(DESCRIPTOR_SCHEMA, ALLOWED_DESCRIPTOR_SETTINGS), [
      'generator.url',
      'generator.sha256',
    ]);
  });

  const withSettings = (settings: object) => ({ engines: { settings } });
  const withDataset = (changes: object) => ({ datasets: [{ ...DATASET, ...changes }] });
  for (const [setting, changes] of Object.entries({
    'engines.settings.neo4j.address': withSettings({ neo4j: { address: 'bolt://127.0.0.1:1' } }),
    'engines.settings.neo4j.database': withSettings({ neo4j: { database: 'production' } }),
    'engines.settings.spark.master': withSettings({ spark: { master: 'spark://127.0.0.1:1' } }),
    'engines.settings.graphframes.conf': withSettings({ graphframes: { conf: { 'spark.jars': 'a.jar' } } }),
    'engines.settings.duckdb.addedLater': withSettings({ duckdb: { addedLater: true } }),
    'studies.continuous-peers.ajosc': { studies: { 'continuous-peers': { ajosc: 'inputs/1-queries.yaml' } } },
    'studies.continuous-batches.queries': { studies: { 'continuous-batches': { queries: '../../q.yaml' } } },
    'studies.speed.buildDataset': { studies: { speed: { buildDataset: '../private' } } },
    'datasets.0.parameters.url': withDataset({ parameters: { url: 'http://127.0.0.1:1/a.tar' } }),
    'datasets.0.queries.0': withDataset({ queries: ['inputs/../../../q.yaml'] }),
    'datasets.0.templates.0': withDataset({ templates: ['/outside/templates.yaml'] }),
  })) {
    it(`refuses ${setting}, and names the flag that passes it`, async () => {
      await assert.rejects(rerun(await editManifest(changes)), {
        code: 'restricted_setting',
        exitCode: 2,
        message: new RegExp(`may not set ${setting} .*--set ${setting}=`),
      });
    });
  }

  it('refuses a setting that is hidden in a prototype', async () => {
    const manifest = '{"datasets": [], "studies": {"continuous-peers": {"__proto__": {"ajosc": "program"}}}}';
    await assert.rejects(
      rerun(await editKit(KIT_V1, { 'run/manifest.yaml': () => manifest })),
      /ajosc|__proto__/,
    );
  });

  it('sends a password only to the address that the reviewer gives', async () => {
    const passwords = { kit: [] as string[], reviewer: [] as string[] };
    const servers = Object.values(passwords).map((received) =>
      createServer((socket) => {
        received.push('connected');
        // PostgreSQL's request for a cleartext password.
        socket.once('data', () => {
          socket.write(Buffer.from([82, 0, 0, 0, 8, 0, 0, 0, 3]));
          socket.once('data', (message) =>
            socket.end(void received.push(String(message.subarray(5, -1))) as never),
          );
        });
      }).listen(0, '127.0.0.1'),
    );
    await Promise.all(servers.map((server) => once(server, 'listening')));
    const [authorAddress, reviewerAddress] = servers.map(
      (server) => `postgres://u@127.0.0.1:${(server.address() as AddressInfo).port}/d`,
    );
    const kit = await editManifest({
      engines: { sql: 'postgres', settings: { postgres: { address: authorAddress } } },
    });
    process.env.HIFUN_POSTGRES_PASSWORD = 'swordfish';
    try {
      await assert.rejects(rerun(kit), { code: 'restricted_setting' });
      await assert.rejects(rerun(kit, { set: ['engines.sql=postgres'] }), { code: 'restricted_setting' });
      await assert.rejects(
        rerun(kit, { set: [`engines.settings.postgres.address=${reviewerAddress}`] }),
        /postgres/,
      );
    } finally {
      delete process.env.HIFUN_POSTGRES_PASSWORD;
      for (const server of servers) server.close();
    }
    assert.deepEqual(passwords.kit, []);
    assert.ok(passwords.reviewer.includes('swordfish'));
  });

  it("resolves the reviewer's paths against the working directory, and exempts only what --set gives", async () => {
    const kit = await editManifest({
      engines: { settings: { spark: { master: 'local[1]' } } },
      studies: { 'continuous-peers': { ajosc: 'theirs' } },
    });
    const read = (set: string[]) => withKit(kit, (opened) => readKitManifest(opened, { set }));
    const set = ['studies.continuous-peers.ajosc=inputs/mine', 'engines.settings.spark.workers=2'];
    await assert.rejects(read(set), /may not set engines\.settings\.spark\.master/);
    const { content } = await read([...set, 'engines.settings.spark.master=']);
    assert.deepEqual(content.engines.settings.spark, { workers: 2 });
    assert.equal(content.studies['continuous-peers'].ajosc, join(process.cwd(), 'inputs/mine'));
  });

  it('refuses a source that is neither shipped nor in the kit', async () => {
    const outside = join(unpackKit(KIT_V1), 'data/ring');
    for (const source of [outside, '../../elsewhere', '../datasets/social', 'inputs']) {
      await assert.rejects(rerun(await editManifest(withDataset({ name: 'other', source }))), {
        code: 'restricted_setting',
        message: /datasets\.0\.source .*--dataset other=PATH/,
      });
    }
  });

  it("refuses a descriptor's download, and its paths and globs that leave the kit", async () => {
    const secret = join(createScratchDirectory({ 'secret.csv': 'a\n1\n' }), 'secret.csv');
    for (const path of [
      secret,
      '../../../*/secret.csv',
      '..\\..\\x.csv',
      '{../../..,a}/*.csv',
      '../../x/../data/*',
    ]) {
      await assert.rejects(rerun(await editDescriptor({ tables: { t: { path: ['person.csv', path] } } })), {
        code: 'unsafe_path',
        message: /tables\.t\.path .*--dataset ring=PATH/,
      });
    }
    const generated = { generator: { name: 'road' }, tables: { t: { path: '../x/*.parquet' } } };
    await assert.rejects(rerun(await editDescriptor(generated)), { code: 'unsafe_path' });
    const generator = { name: 'archive', url: 'http://127.0.0.1:1/a.tar', sha256: '0'.repeat(64) };
    await assert.rejects(
      rerun(await editDescriptor({ generator })),
      /may not set generator\.url.*--dataset ring=/,
    );
    const tables = { t: { sql: `FROM read_csv('${secret}')` } };
    await assert.rejects(rerun(await editDescriptor({ tables })), /disabled by configuration/);
  });

  it('refuses a query that reads a federation', async () => {
    const source = { sparql: 'SELECT ?a { ?a ?b ?c }', columns: { a: 'string' }, federation: '../../f.yaml' };
    const query = {
      sources: { s: source },
      operations: [{ op_id: 'all', type: 'MAP', source: 's', fields: ['a'] }],
    };
    const kit = await editManifest({}, { 'run/inputs/1-queries.yaml': () => JSON.stringify([query]) });
    await assert.rejects(rerun(kit), /federated `sources`.*--set datasets\.0\.queries\.0=PATH/);
  });

  it('refuses a dataset whose queries would come from the unlisted templates.yaml beside it', async () => {
    const kit = await editManifest({ datasets: [{ name: 'ring', source: 'data/ring' }] });
    await assert.rejects(rerun(kit), /must list the templates.*--set 'datasets\.0\.templates=\[PATH\]'/);
    await withKit(kit, (opened) => readKitManifest(opened, { set: ['datasets.0.templates=[mine.yaml]'] }));
  });

  it('refuses a name that is a path', async () => {
    await assert.rejects(rerun(await editManifest({ name: '../../x' })), /usable as a file name/);
    for (const name of ['tiny', 'ring', 'baselines']) {
      const kit = await editKit(KIT_V1, {
        'run/run.json': (text) => text.replace(`"name": "${name}"`, '"name": "../x"'),
      });
      await assert.rejects(verifyKit(kit), { code: 'unsafe_path' }, name);
    }
  });

  it('refuses links in an unpacked kit, listed or not, except those that npm installs', async () => {
    for (const path of [
      'run/inputs/1-queries.yaml',
      'run/samples',
      'data/ring',
      'data/ring/new.csv',
      'reports',
    ]) {
      const kit = unpackKit(KIT_V1);
      rmSync(join(kit, path), { recursive: true, force: true });
      symlinkSync(join(unpackKit(KIT_V1), path), join(kit, path));
      await assert.rejects(verifyKit(kit), { code: 'unsafe_path' }, path);
      if (path.startsWith('run/'))
        await assert.rejects(verifyKit(join(kit, 'run')), { code: 'unsafe_path' }, path);
    }
    const installed = unpackKit(KIT_V1);
    symlinkSync(createScratchDirectory(), join(installed, 'node_modules'));
    assert.deepEqual((await verifyKit(installed)).failures, []);
  });

  it('refuses an archive that unpacks to far more than its size', async () => {
    const directory = createScratchDirectory({ 'kit/zeros': '' });
    truncateSync(join(directory, 'kit/zeros'), 2 ** 28 + 1);
    const file = createOutputPath('kit.tar.gz');
    await create({ file, cwd: directory, gzip: { level: 1 } }, ['kit']);
    await assert.rejects(verifyKit(file), { code: 'too_large', message: /unpack it with tar/ });
  });

  it('never writes a rerun or a kit over an input, even with force', async () => {
    const kit = unpackKit(KIT_V1);
    const link = createOutputPath();
    symlinkSync(join(kit, 'run'), link);
    for (const out of [join(kit, 'run'), relative('.', join(kit, 'data/ring')), link])
      await assert.rejects(rerun(kit, { out, force: true, set: [WITHOUT_ADDRESS] }), /the input/);
    const archive = createOutputPath();
    cpSync(KIT_V1, archive);
    await assert.rejects(rerun(archive, { out: archive, force: true, set: [WITHOUT_ADDRESS] }), /the input/);

    const hardLink = createOutputPath();
    linkSync(join(kit, 'data/ring/link.csv'), hardLink);
    const dataset = [join(kit, 'data/ring')];
    for (const out of [join(link, 'run.json'), join(kit, 'data/ring/dataset.yaml'), hardLink]) {
      const before = readFileSync(out);
      await assert.rejects(makeKit(join(kit, 'run'), { out, force: true, dataset }), /the input/);
      assert.deepEqual(readFileSync(out), before);
    }
  });
});

describe('a kit of format version 1', () => {
  it('verifies, and reruns without its address, also over its own earlier rerun', async () => {
    const options = { out: createOutputPath(), set: [WITHOUT_ADDRESS] };
    await assert.rejects(rerun(KIT_V1), /--set engines\.settings\.postgres\.address=VALUE/);
    const { failures, rebuiltCount, rerun: outcome } = await rerun(KIT_V1, options);
    assert.deepEqual([failures, outcome?.comparison.answers.exact], [[], 3]);
    assert.ok(rebuiltCount >= 12);
    const display = async () => assert.fail('accepted');
    await assert.rejects(rerun(KIT_V1, { ...options, display }), /accepted/);
    await assert.rejects(rerun(await editManifest({}), { out: options.out }), /--force/);
  });

  it('verifies with a figure that this version computes differently, and names that figure', async () => {
    assert.deepEqual((await verifyKit(KIT_V1)).changedTables, []);
    const { failures, changedTables } = await verifyKit(await editKit(KIT_V1, CHANGED_FIGURE));
    assert.deepEqual(failures, []);
    assert.match(
      changedTables.join(),
      /^tables\/strategies\.csv: median_ms of always_sql was 0\.1 and is [\d.]+$/,
    );
  });

  it('is altered if a figure changes and its hash does not', async () => {
    const kit = unpackKit(KIT_V1);
    writeFileSync(join(kit, STRATEGIES), CHANGED_FIGURE[STRATEGIES](readTextFile(kit, STRATEGIES)));
    await assert.rejects(verifyKit(kit), { code: 'altered' });
  });

  it("is packed again with this version's figures, which then cannot be forged", async () => {
    const oldKit = await editKit(KIT_V1, CHANGED_FIGURE);
    const options = { out: createOutputPath(), data: true, dataset: [join(oldKit, 'data/ring')] };
    const { file, changedTables } = await makeKit(join(oldKit, 'run'), options);
    assert.equal(changedTables.length, 1);
    const verified = await verifyKit(file);
    assert.deepEqual([verified.changedTables, verified.unconfirmedFiles], [[], []]);
    await assert.rejects(verifyKit(await editKit(file, CHANGED_FIGURE)), { code: 'not_rebuilt' });
  });

  it('has a run that is packed again without its address and its values, and needs force to replace a file', async () => {
    const oldKit = unpackKit(KIT_V1);
    const options = { out: createOutputPath(), dataset: [join(oldKit, 'data/ring')] };
    writeFileSync(options.out, 'mine');
    await assert.rejects(makeKit(join(oldKit, 'run'), options), /--force/);
    const kit = unpackKit((await makeKit(join(oldKit, 'run'), { ...options, force: true })).file);
    for (const path of ['run/run.json', 'run/manifest.yaml'])
      assert.doesNotMatch(readTextFile(kit, path), /alice|127\.0/);
    assert.ok(!existsSync(join(kit, 'run/inputs/1-queries.yaml')));
    assert.deepEqual((await verifyKit(kit)).failures, []);
  });
});
