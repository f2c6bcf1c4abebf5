import assert from 'node:assert/strict';
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { getAuthorization } from '../explorer/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';
import { HIFUN_NODE_ARGS, parseJsonLines, runHifun } from '../support/hifun.ts';
import { createProject } from '../workflow/project.ts';
import { decideWithExample, evaluateInChild, getExamplePath } from './support.ts';

const createRuleSource = (name: string) => `import { createFragmentStrategy } from 'hifun-bench';
export default { strategies: { ${name}: { create: () => createFragmentStrategy((features) => features.has_traversal > 0) } } };`;

describe('loading a plug-in', () => {
  const { directory: cwd } = createProject(20, {
    'rule.mjs': createRuleSource('from_file'),
    'node_modules/router/package.json': '{"type": "module", "exports": {"import": "./main.js"}}',
    'node_modules/router/main.js': createRuleSource('from_package'),
  });
  const flags = ['--dataset', 'my data', '--plugin', 'rule.mjs', '--plugin', 'router'];

  it('routes with a strategy from a file or a package, in query and explain', async () => {
    const args = ['queries.yaml', ...flags, '--engines', 'duckdb,adjacency', '--strategy'];
    const query = await runHifun(['query', ...args, 'from_file', '--format', 'jsonl'], { cwd });
    assert.equal(query.exitCode, 0, query.stderr);
    assert.deepEqual(
      parseJsonLines(query.stdout).map(({ rows }) => rows.length),
      [3, 1, 4],
    );
    const explain = await runHifun(['explain', ...args, 'from_package'], { cwd });
    assert.match(explain.stdout, /from_package.*adjacency/s, explain.stderr);
  });

  it('offers its strategies in the explorer, whose worker runs them', async () => {
    const server = execa(process.execPath, [...HIFUN_NODE_ARGS, 'serve', '--port', '0', ...flags], {
      cwd,
      reject: false,
    });
    try {
      const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
      const text = readFileSync(join(cwd, 'queries.yaml'), 'utf8');
      const response = await fetch(new URL('api/job', url), {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...getAuthorization(url) },
        body: JSON.stringify({
          dataset: 'my data',
          action: 'run',
          text,
          queryId: 'reach',
          routing: 'from_file',
        }),
      });
      const events = await response.text();
      assert.match(events, /"ladybug"/);
      assert.doesNotMatch(events, /"error"/);
    } finally {
      server.kill();
      await server;
    }
  });

  it('gives the path and the cause of a broken one', async () => {
    const cases: Record<string, [string, RegExp]> = {
      'syntax.mjs': ['export default {', /cannot be loaded: SyntaxError/],
      'throws.mjs': ['throw new Error("no licence")', /cannot be loaded: Error: no licence/],
      'imports.mjs': ['import "absent-package"', /absent-package/],
      'named.mjs': ['export const strategies = {}', /default export must be an object/],
      'key.mjs': ['export default { strategy: {} }', /unknown key "strategy". Did you mean "strategies"/],
      'method.mjs': ['export default { strategies: { a: {} } }', /strategy "a" lacks the function "create"/],
      'name.mjs': ['export default { studies: { "../a": {} } }', /study "..\/a" needs another name/],
      'built-in.mjs': [createRuleSource('logreg'), /"logreg" is already used by hifun-bench/],
      'duplicate.mjs': [`${createRuleSource('first')} // A copy.`, /"first" is already used by .*first\.mjs/],
    };
    const sources = Object.fromEntries(Object.entries(cases).map(([file, [source]]) => [file, source]));
    const directory = realpathSync(
      createScratchDirectory({ ...sources, 'first.mjs': createRuleSource('first') }),
    );
    const expected = [
      ...Object.entries(cases).map(([file, [, pattern]]) => [file, pattern] as const),
      ['absent.mjs', /no such plug-in file/] as const,
    ];
    const errors = await evaluateInChild(
      `const errors = [];
      for (const file of ${JSON.stringify(expected.map(([file]) => file))})
        errors.push(await getError(api.connect('social', { plugins: ['first.mjs', file] })));
      return errors;`,
      { cwd: directory },
    );
    for (const [index, [file, pattern]] of expected.entries()) {
      assert.equal(errors[index].code, 'bad_plugin');
      assert.ok(errors[index].message.startsWith(`${join(directory, file)}: `), errors[index].message);
      assert.match(errors[index].message, pattern);
    }
  });

  it('names the plug-in whose definition fails during a query', async () => {
    const { directory } = createProject(20, {
      'failing.mjs': `const engine = { role: 'sql', getUnsupportedReason() {}, getStatements: async () => [] };
export default {
  strategies: {
    throws: { create: () => ({ decide() { throw new Error('no decision'); } }) },
    misassigns: { create: () => ({ decide: () => ({ assignment: ['GRAPH'] }) }) },
  },
  engines: {
    row_major: { ...engine, open: async () => ({ version: '1', async close() {}, async *execute() { yield { rows: [] }; } }) },
  },
};`,
    });
    const errors = await evaluateInChild(
      `const [query] = await api.readQueries('queries.yaml');
      const errors = [];
      for (const options of [{ strategy: 'throws' }, { strategy: 'misassigns' }, { engine: 'row_major' }]) {
        const client = await api.connect('my data', { ...options, plugins: ['failing.mjs'] });
        errors.push(await getError(client.query(query)));
        await client.close();
      }
      return errors;`,
      { cwd: directory },
    );
    assert.match(errors[0].message, /failing\.mjs: the strategy "throws" failed in decide: no decision/);
    assert.match(errors[1].message, /failing\.mjs: .*"assignment" must have one of duckdb, ladybug/);
    assert.match(errors[2].message, /failing\.mjs: the engine "row_major" failed in execute: a batch must/);
  });
});

describe('the example plug-ins', () => {
  it('have under 150 lines, and import only the public API', () => {
    for (const files of [
      ['knn.mjs'],
      ['scikit-learn.mjs', 'train_forest.py'],
      ['pglite.mjs', 'pglite-worker.mjs'],
    ]) {
      const source = files.map((file) => readFileSync(getExamplePath(file), 'utf8')).join('');
      assert.ok(source.split('\n').length < 150, files[0]);
      for (const [, specifier] of source.matchAll(/ from '(.*)';$/gm))
        assert.match(specifier, /^(hifun-bench$|node:)/);
    }
  });

  it('learn which engine is faster with k nearest neighbours', async () => {
    assert.deepEqual(await decideWithExample('knn.mjs', 'knn'), ['ladybug', 'duckdb']);
  });
});
