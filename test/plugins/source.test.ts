import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readPluginSource } from '../../harness/router/plugins/source.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createProject } from '../workflow/project.ts';
import { evaluateInChild } from './support.ts';

describe("a plug-in's files", () => {
  function createPlugin() {
    const directory = join(createScratchDirectory(), '.plugins');
    const files = {
      'src/main.mjs': `import '../visible.mjs'; import './.hidden.mjs'; import './link.mjs';
        import ${JSON.stringify(join(directory, 'absolute.mjs'))};
        new URL('../.secrets/token.json', import.meta.url);`,
      'src/.hidden.mjs': '',
      'visible.mjs': '',
      'absolute.mjs': '',
      '.secrets/token.json': '{}',
      'linked/target.mjs': "import './sibling.mjs';",
      'linked/sibling.mjs': '',
    };
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      writeFileSync(join(directory, path), text);
    }
    symlinkSync('../linked/target.mjs', join(directory, 'src/link.mjs'));
    return { directory, paths: Object.keys(files), entryFile: join(directory, 'src/main.mjs') };
  }

  it('exclude hidden files, hidden directories and absolute imports from the copy', () => {
    const { contents } = readPluginSource(createPlugin().entryFile);
    assert.deepEqual([...contents.keys()], ['src/main.mjs', 'visible.mjs', 'src/link.mjs']);
  });

  it('each affect the cache key, whether copied or not', () => {
    const { directory, paths, entryFile } = createPlugin();
    for (const path of paths) {
      const { cacheKey } = readPluginSource(entryFile);
      assert.equal(readPluginSource(entryFile).cacheKey, cacheKey);
      appendFileSync(join(directory, path), '\n');
      assert.notEqual(readPluginSource(entryFile).cacheKey, cacheKey, path);
    }
  });

  it('are rejected if an uncopied one changed after the import', async () => {
    const cwd = createScratchDirectory({
      'main.mjs': "import './.hidden.mjs'; export default { strategies: { rule: { create() {} } } };",
      '.hidden.mjs': '',
    });
    const error = await evaluateInChild(
      `await loadPlugins(['main.mjs']);
      (await import('node:fs')).writeFileSync('.hidden.mjs', '// Edited.');
      return getError(loadPlugins(['main.mjs']));`,
      { cwd },
    );
    assert.match(error.message, /changed after this process loaded it/);
  });

  it('enter a redacted kit only if none is a file of the dataset', async function () {
    this.timeout(120_000);
    const createSource = (name: string, asset: string) => `new URL('./${asset}', import.meta.url);
      export default { strategies: { ${name}: { create() {} } } };`;
    const { directory: cwd } = createProject(78, {
      'weights.json': '[1]',
      'weights.mjs': createSource('weights', 'weights.json'),
      'table.mjs': createSource('table', 'my data/person.csv'),
    });
    const [weightsError, tableError] = await evaluateInChild(
      `const errors = [];
      for (const out of ['weights', 'table']) {
        await api.runWorkflow('tiny.yaml', { out, plugins: [out + '.mjs'], set: ['engines.graph=[adjacency]'] });
        errors.push(await getError(api.makeKit(out, { out: out + '.tar.gz' })));
      }
      return errors;`,
      { cwd },
    );
    assert.equal(weightsError, null);
    assert.match(tableError.message, /"my data\/person\.csv" is a file of the dataset "ring"/);
  });
});
