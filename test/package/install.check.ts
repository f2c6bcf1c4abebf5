import assert from 'node:assert/strict';
import { existsSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { parse } from 'yaml';
import { listArchiveFiles } from '../../harness/bench/kit/archive.ts';
import { computeSourceDigest } from '../../harness/bench/workflow/environment.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { createScratchDirectory } from '../support/files.ts';

const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];

const SMALL_MAIN_JOB = [
  'datasets=[{source: social, parameters: {scale: 0.1}}, {source: road, parameters: {scale: 0.1}}]',
  'workload.queriesPerTemplate=1',
  'protocol={warmUps: 1, repeatForMs: 0, remeasureShare: 0}',
].flatMap((setting) => ['--set', setting]);

const CONSUMER_SOURCE = `import { connect, type QueryResult, readQueries, runWorkflow, shippedDatasets } from 'hifun-bench';

const client = await connect('social', { parameters: { scale: 0.1 } });
const [query] = await readQueries('node_modules/hifun-bench/datasets/social/example.yaml');
const result: QueryResult = await client.query(query);
await client.close();
console.log(JSON.stringify([result.columns, shippedDatasets().includes('wordnet')]));

// @ts-expect-error A function that loads at its first call keeps its signature.
export const misuse = () => runWorkflow('cross-dataset.yaml', { fresh: 'yes' });
`;

/** With `maxInlineMs: 0`, `adjacency` runs its pipelines on worker threads. */
const STATEMENTS_SOURCE = `import { connect, parseQueries } from 'hifun-bench';

const settings = { adjacency: { maxInlineMs: 0 } };
const client = await connect('dataset.yaml', { engine: 'adjacency', settings });
for (const [file, text] of [
  ['friends.cypher', 'MATCH (:person {id: 1})-[:KNOWS]->()-[:KNOWS]->(friend) RETURN friend.id'],
  ['friends.sql', 'SELECT b.dst FROM link a JOIN link b ON a.dst = b.src WHERE a.src = 2'],
]) {
  const [query] = await parseQueries(text, file);
  console.log(JSON.stringify((await client.query(query)).rows));
}
await client.close();
`;

/** A user's project with the package installed from `source`. */
async function installPackage(source: string, ...flags: string[]) {
  const cwd = createScratchDirectory({
    'package.json': '{"type": "module"}',
    'consumer.ts': CONSUMER_SOURCE,
  });
  await execa('npm', ['install', ...NPM_FLAGS, ...flags, source], { cwd });
  const packageDirectory = realpathSync(join(cwd, 'node_modules', 'hifun-bench'));
  const hifun = (...args: string[]) => execa(join(cwd, 'node_modules', '.bin', 'hifun'), args, { cwd });
  return {
    cwd,
    directory: packageDirectory,
    hifun,
    modificationTimes: getModificationTimes(packageDirectory),
  };
}

function getModificationTimes(packageDirectory: string) {
  const paths = globSync('**', {
    cwd: packageDirectory,
    dot: true,
    onlyFiles: false,
    ignore: ['node_modules'],
  }).sort();
  return Object.fromEntries(paths.map((path) => [path, statSync(join(packageDirectory, path)).mtimeMs]));
}

describe('the installed package', function () {
  this.timeout(900_000);
  let installation: Awaited<ReturnType<typeof installPackage>>;

  before(async () => {
    const cwd = createScratchDirectory();
    await execa('npm', ['pack', resolvePackagePath()], { cwd });
    installation = await installPackage(join(cwd, globSync('*.tgz', { cwd })[0]), '--ignore-scripts');
  });

  it('runs the main job, and makes a kit of it that verifies', async () => {
    const { cwd, hifun } = installation;
    assert.match(
      (await hifun('run', 'cross-dataset.yaml', ...SMALL_MAIN_JOB)).stdout,
      /Report: .*index\.html/,
    );
    const runDirectory = join(cwd, 'reports', 'runs', 'cross-dataset');
    assert.ok(existsSync(join(runDirectory, 'figures', 'cross-dataset.pdf')));
    assert.equal(
      JSON.parse(readFileSync(join(runDirectory, 'run.json'), 'utf8')).versions.code,
      computeSourceDigest(),
    );

    await hifun('kit', runDirectory, '--out', 'kit.tar.gz');
    const paths = await listArchiveFiles(join(cwd, 'kit.tar.gz'));
    for (const path of ['package-lock.json', 'tsconfig.json', 'harness/index.ts', 'run/run.json'])
      assert.ok(paths.includes(`cross-dataset-kit/${path}`), path);
    assert.match((await hifun('verify', 'kit.tar.gz')).stdout, /follow from the samples/);
  });

  it('has type declarations, and routes with its own model', async () => {
    const { cwd } = installation;
    const types = ['--types', 'node', '--typeRoots', resolvePackagePath('node_modules', '@types')];
    const options = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023', ...types];
    await execa(resolvePackagePath('node_modules', '.bin', 'tsc'), [...options, 'consumer.ts'], { cwd });
    const { stdout } = await execa(process.execPath, ['consumer.js'], { cwd });
    assert.deepEqual(JSON.parse(stdout), [['id', 'name', 'posts'], true]);
  });

  it("answers Cypher and SQL on adjacency's worker threads", async () => {
    const { cwd } = installation;
    const files = {
      'dataset.yaml': `name: chain
tables: { person: { path: person.csv }, link: { path: link.csv } }
graphs: { social: { vertices: { table: person, key: id }, edges: [{ table: link, from: src, to: dst, label: KNOWS }] } }`,
      'person.csv': 'id\n1\n2\n3\n4\n',
      'link.csv': 'src,dst\n1,2\n2,3\n3,4\n',
      'statements.js': STATEMENTS_SOURCE,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    const { stdout } = await execa(process.execPath, ['statements.js'], { cwd });
    assert.equal(stdout, '[[3]]\n[[4]]');
  });

  it('answers SPARQL with the dependencies that npm resolves without the lockfile', async () => {
    const directory = createScratchDirectory({
      'data.ttl': '<urn:a> <urn:b> "c" .',
      'federation.ttl': `PREFIX fd: <http://w3id.org/hefquin/feddesc#>
        [] fd:serviceURI "urn:data" ; fd:interface [ fd:endpointAddress "data.ttl" ] .`,
      'query.rq': 'SELECT ?o { ?s ?p ?o }',
    });
    const [query, federation] = ['query.rq', 'federation.ttl'].map((name) => join(directory, name));
    const { stdout } = await installation.hifun(
      'query',
      query,
      '--federation',
      federation,
      '--format',
      'json',
    );
    assert.equal(JSON.parse(stdout).results.bindings[0].o.value, 'c');
  });

  it('has schemas as files, which accept its own files and refuse others', () => {
    const require = createRequire(join(installation.cwd, 'consumer.js'));
    const examples = {
      manifest: 'workflows/cross-dataset.yaml',
      dataset: 'datasets/social/dataset.yaml',
      templates: 'datasets/social/templates.yaml',
      query: 'datasets/social/example.yaml',
    };
    for (const [kind, file] of Object.entries(examples)) {
      const validate = new Ajv({ strict: false }).compile(require(`hifun-bench/schemas/${kind}.schema.json`));
      const content = parse(readFileSync(join(installation.directory, file), 'utf8'), {
        merge: true,
        maxAliasCount: -1,
      });
      assert.ok(validate(content), `${kind}: ${JSON.stringify(validate.errors)}`);
      assert.ok(!validate({ ...content, misspelt: 1 }), kind);
    }
  });

  it('serves the explorer without the tools that bundled it', async () => {
    const server = installation.hifun('serve', '--port', '0');
    try {
      const { value: url } = await server.iterable({ preserveNewlines: false }).next();
      assert.equal((await fetch(new URL('main.js', url))).status, 200);
    } finally {
      server.kill();
      await server;
    }
  });

  it('has written nothing into its installation directory', () => {
    assert.deepEqual(getModificationTimes(installation.directory), installation.modificationTimes);
  });

  it('installs from a git URL, as committed, and runs the main job there', async () => {
    const {
      directory: packageDirectory,
      hifun,
      modificationTimes,
    } = await installPackage(`git+${pathToFileURL(resolvePackagePath())}`);
    for (const path of [
      'index.d.ts',
      'lockfile.json',
      'schemas/query.schema.json',
      'explorer/assets/main.js',
    ])
      assert.ok(existsSync(join(packageDirectory, 'dist', path)), path);
    const { stdout } = await hifun('run', 'cross-dataset.yaml', ...SMALL_MAIN_JOB);
    assert.match(stdout, /gave the right answer.*Report: .*index\.html/s);
    assert.deepEqual(getModificationTimes(packageDirectory), modificationTimes);
  });
});
