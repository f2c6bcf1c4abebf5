import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { loadManifest, type ManifestOptions } from '../../harness/bench/workflow/manifest/load-manifest.ts';
import { buildManifestSchema } from '../../harness/bench/workflow/manifest/schema.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { createProject, MANIFEST, readTextFile } from './project.ts';

const loadManifestText = async (text: string, options?: ManifestOptions) =>
  (await loadManifest(createProject(20, { 'tiny.yaml': text }).manifest, options)).manifest;

describe('manifests', () => {
  it('fills in the defaults and expands scales', async () => {
    const { name, engines, protocol, datasets, strategies } = await loadManifestText(
      'datasets: [social, {source: road, scales: [0.1, 2]}]',
    );
    assert.deepEqual([name, engines.sql, engines.graph], ['tiny', 'duckdb', ['ladybug']]);
    assert.deepEqual([protocol.warmUps, protocol.repetitions], [2, 3]);
    assert.deepEqual(
      datasets.map((entry) => [entry.name, entry.family, entry.parameters.scale]),
      [
        ['social', 'social', undefined],
        ['road@0.1', 'road', 0.1],
        ['road@2', 'road', 2],
      ],
    );
    assert.deepEqual(datasets[0].templates, [resolvePackagePath('datasets', 'social', 'templates.yaml')]);
    assert.equal(strategies.find((strategy) => strategy.name === 'learned_xgb')?.settings.trees, 200);
  });

  it('applies a profile, and then --set', async () => {
    const text = `${MANIFEST}profiles:\n  quick: { engines: { graph: adjacency }, protocol: { warmUps: 1, repetitions: 9 } }`;
    const { engines, protocol, datasets } = await loadManifestText(text, {
      profile: 'quick',
      set: ['protocol.repetitions=4', 'datasets.0.name=mine'],
    });
    assert.deepEqual(engines.graph, ['adjacency']);
    assert.deepEqual(
      [protocol.warmUps, protocol.repetitions, protocol.repeatForMs, datasets[0].name],
      [1, 4, 0, 'mine'],
    );
  });

  it('sets the source of ldbc.yaml from --dataset, which is required', async () => {
    const { directory } = createProject();
    assert.equal(
      (await loadManifest('ldbc', { dataset: [directory] })).manifest.datasets[0].source,
      directory,
    );
    const renamed = await loadManifest('ldbc', {
      set: ['datasets.0.name=k=3'],
      dataset: [`k=3=${directory}`],
    });
    assert.equal(renamed.manifest.datasets[0].source, directory);
    await assert.rejects(loadManifest('ldbc.yaml'), /ldbc\.yaml:\d+.*--dataset ldbc=PATH/);
  });

  it('reads a file with a byte-order mark and CRLF as the clean one', async () => {
    const text = 'description: |\n  Two\n  lines\ndatasets: [social]\n';
    assert.deepEqual(
      await loadManifestText(`\uFEFF${text.replaceAll('\n', '\r\n')}`),
      await loadManifestText(text),
    );
  });

  it('uses the default for a key without a value', async () => {
    assert.deepEqual(
      await loadManifestText('datasets: [road]\nclaims:\n  # - later\ndescription:'),
      await loadManifestText('datasets: [road]'),
    );
  });

  const errorCases: [string, RegExp, ManifestOptions?][] = [
    ['', /a manifest is a map/],
    ['seed: 1', /at least one dataset/],
    ['datasets: [social]\nprotocl: {}', /tiny\.yaml:2:.*Did you mean "protocol"/],
    ['datasets: [socail]', /tiny\.yaml:1:12.*Did you mean "social"/],
    ['datasets: [social, social]', /:1:20: two datasets have the name/],
    ['datasets: [{source: social, name: ../up}]', /usable as a file name/],
    ['datasets: [{source: my data}]', /needs templates or queries/],
    ['datasets: [{source: social, queries: [lost.yaml]}]', /:1:39: "lost.yaml" is not a file/],
    ['datasets: [social]\nengines: {sql: ladybug}', /:2:16: engines.sql is "ladybug"/],
    ['datasets: [social]\nstudies: [baseline]', /:2:.*Did you mean "baselines"/],
    ['datasets: [social]\nstrategies: {learned_xgb: {tres: 1}}', /:2:.*Did you mean "trees"/],
    ['datasets: [social]\nclaims:\n  - {metric: regret, strategy: treshold, atMost: 1}', /:3:5: .*treshold/],
    ['datasets: [social]\nengines: {settings: {duckdb: {password: x}}}', /:2:.*holds a secret/],
    ['datasets: [social]\nengines: {settings: {duckdb: {s3.access.key: x}}}', /holds a secret/],
    ['datasets: [social]\nengines: {settings: {duckdb: {url: "db://me:x@localhost"}}}', /holds a secret/],
    [`datasets: [${Array(101).fill('social')}]`, /more than 100 items/],
    ['datasets: [social]\nprofiles:\n  p: {seed: x}', /:3:13: seed must be integer/, { profile: 'p' }],
    ['datasets: [social]\nprofiles: {quick: {}}', /Did you mean "quick"/, { profile: 'quik' }],
    ['datasets: [social]', /--set protocol.warmUps: .*>= 1/, { set: ['protocol.warmUps=0'] }],
    ['datasets: [social, road]', /must say which of social, road/, { dataset: ['somewhere'] }],
  ];
  for (const [text, message, options] of errorCases) {
    it(`refuses with ${message}`, () =>
      assert.rejects(loadManifestText(text, options), { exitCode: 2, message }));
  }

  it('has a schema that editors can use, which every shipped manifest follows', async () => {
    const validate = new Ajv({ strict: false }).compile(await buildManifestSchema());
    for (const file of readdirSync(resolvePackagePath('workflows')).filter((name) =>
      name.endsWith('.yaml'),
    )) {
      assert.ok(
        validate(parse(readTextFile(join(resolvePackagePath('workflows'), file)))),
        `${file}: ${JSON.stringify(validate.errors)}`,
      );
    }
  });
});
