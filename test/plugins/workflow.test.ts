import assert from 'node:assert/strict';
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { computeFileSha256 } from '../../harness/common/hash.ts';
import { createProject, MANIFEST, readTextFile, runHifun } from '../workflow/project.ts';
import { getExamplePath } from './support.ts';

/** Its import creates the file `executed` in the working directory. */
const STUDY_PLUGIN = `import { writeFileSync } from 'node:fs';
import { TITLE } from './lib/title.mjs';
writeFileSync('executed', '');
export default { studies: { counts: {
  settings: { type: 'object', properties: { factor: { type: 'integer', default: 1 } } },
  collect: async ({ run }, { factor }) => ({ count: factor * run.observations.length }),
  present: (row) => ({ title: TITLE, tables: [{ name: 'counts', caption: 'Counts.', columns: [{ name: 'count' }], rows: [row] }] }),
} } };`;

describe('a run with plug-ins', function () {
  this.timeout(300_000);
  const { directory: cwd, out } = createProject(77, {
    'tiny.yaml': MANIFEST.replace(
      /^strategies:.*/ms,
      `plugins: [study.mjs, ${JSON.stringify(getExamplePath('pglite.mjs'))}]
engines: { sql: pglite, graph: [adjacency] }
strategies: { always_sql: {}, knn: { k: 1 } }
studies: { baselines: { folds: 2, repeats: 1 }, scale: { strategy: knn, folds: 2 }, counts: { factor: 2 } }`,
    ),
    'study.mjs': STUDY_PLUGIN,
    'lib/title.mjs': "export const TITLE = 'Query counts';\n",
    'node_modules/@electric-sql/pglite/package.json': '{"type": "module", "main": "main.js"}',
    'node_modules/@electric-sql/pglite/main.js': `export * from ${JSON.stringify(import.meta.resolve('@electric-sql/pglite'))};`,
  });
  const runArguments = ['run', 'tiny.yaml', '--out', out, '--plugin', getExamplePath('knn.mjs')];

  async function runCommand(args: string[], expectedExitCode = 0) {
    rmSync(join(cwd, 'executed'), { force: true });
    const { exitCode, stdout, stderr } = await runHifun(args, { cwd });
    assert.equal(exitCode, expectedExitCode, stderr);
    return { stdout, stderr, hasExecuted: existsSync(join(cwd, 'executed')) };
  }

  before(() => runCommand(runArguments));

  it('measures, trains and reports them, and records their hashes and files', async () => {
    const { plugins, versions } = JSON.parse(readTextFile(out, 'run.json'));
    assert.deepEqual(Object.keys(plugins[0].files), ['study.mjs', 'lib/title.mjs']);
    assert.equal(plugins[2].sha256, await computeFileSha256(getExamplePath('knn.mjs')));
    assert.match(versions.pglite, /^\d+\./);
    assert.equal(readTextFile(out, plugins[0].source), STUDY_PLUGIN);
    assert.match(readTextFile(out, 'tables/strategies.csv'), /^knn,/m);
    assert.match(readTextFile(out, 'tables/counts.csv'), /^6\s*$/m);
    assert.equal(JSON.parse(readTextFile(out, 'models/knn.json')).parameters.k, 1);
  });

  it('is compared and verified without executing them, and needs permission to render a study', async () => {
    assert.equal((await runCommand(['compare', out, out])).hasExecuted, false);
    const verification = await runCommand(['verify', out]);
    assert.match(verification.stdout, /Without --allow-plugins the studies counts .*tables\/counts\.csv/s);
    assert.equal(verification.hasExecuted, false);
    const refusal = await runCommand(['report', out], 2);
    assert.match(refusal.stderr, /"counts" executes its plug-in.*--allow-plugins/);
    assert.equal(refusal.hasExecuted, false);
  });

  it('is packed in a kit that reruns them only with the flag', async () => {
    await runCommand(['kit', out, '--data', '--allow-plugins', '--out', 'kit.tar.gz']);
    const rerunArguments = ['verify', 'kit.tar.gz', '--rerun', '--out', 'rerun'];
    const refusal = await runCommand(rerunArguments, 2);
    assert.match(refusal.stderr, /executes the plug-in "inputs\/plugin-1\/study\.mjs".*--allow-plugins/);
    assert.equal(refusal.hasExecuted, false);
    const { stdout } = await runCommand([...rerunArguments, '--allow-plugins']);
    assert.match(stdout, /Reproduced/);
    assert.doesNotMatch(stdout, /not confirmed/);
    assert.match(readTextFile(cwd, 'rerun/tables/counts.csv'), /^6\s*$/m);
  });

  it('repeats the studies, and not the measurements, after a file that a plug-in imports changes', async () => {
    await runCommand(runArguments);
    appendFileSync(join(cwd, 'lib/title.mjs'), '// Edited.\n');
    const { stdout, stderr } = await runCommand(runArguments);
    assert.match(stdout + stderr, /Measure ring.*cached/);
    assert.doesNotMatch(stdout + stderr, /Study counts.*cached/);
  });
});
