import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';
import { HIFUN_NODE_ARGS, parseJsonLines, runHifun } from '../support/hifun.ts';

const FRIENDS_QUERY = `
- query_id: friends
  operations:
    - op_id: near
      type: TRAVERSAL
      source: social
      traversal: { start_vertex_filter: { column: id, value: 1 }, edge_label: KNOWS, direction: OUT, max_hops: 2, return_fields: [id, name] }
    - { op_id: sorted, type: SORT, source: near, sort: { by: [id] } }
`;
const MISSPELLED_QUERY = `
- query_id: misspelt
  operations:
    - { op_id: names, type: MAP, source: person, fields: [nmae] }
`;
const EXPECTED_ROWS = [
  [1, 'Ann, "A"'],
  [2, '=1+1'],
  ['9007199254740993', null],
];

function createProject(name = 'cli') {
  return createScratchDirectory({
    'dataset.yaml': `
name: ${name}
tables: { person: { path: person.csv }, link: { path: link.csv } }
graphs: { social: { vertices: { table: person, key: id }, edges: [{ table: link, from: src, to: dst, label: KNOWS }] } }`,
    'person.csv': `id,name\n1,"Ann, ""A"""\n2,=1+1\n9007199254740993,\n4,${name}\n`,
    'link.csv': 'src,dst\n1,2\n2,9007199254740993\n9007199254740993,4\n',
    'friends.yaml': FRIENDS_QUERY,
    'both.yaml': MISSPELLED_QUERY + FRIENDS_QUERY,
    'window.sql': 'SELECT id, rank() OVER (ORDER BY id) AS id_rank FROM person',
  });
}

describe('hifun query', () => {
  let cwd: string;
  before(() => {
    cwd = createProject();
  });
  const runQuery = (file: string, ...flags: string[]) =>
    runHifun(['query', file, '--dataset', 'dataset.yaml', ...flags], { cwd });

  it('prints a line for each query, and continues after an invalid one', async () => {
    const { stdout, exitCode } = await runQuery('both.yaml', '--format', 'jsonl');
    const [errorLine, { elapsed_ms, ...answerLine }] = parseJsonLines(stdout);
    assert.equal(errorLine.error.code, 'unknown_column');
    assert.match(errorLine.error.message, /both\.yaml:4:\d+: operation "names".*Did you mean "name"\?/);
    assert.deepEqual(answerLine, { query_id: 'friends', columns: ['id', 'name'], rows: EXPECTED_ROWS });
    assert.equal(typeof elapsed_ms, 'number');
    assert.equal(exitCode, 2);
  });

  it('gives the same rows when repeated under another strategy', async () => {
    const { stdout } = await runQuery(
      'friends.yaml',
      '--format',
      'jsonl',
      '--repeat',
      '3',
      '--strategy',
      'trivial_rule',
    );
    assert.deepEqual(parseJsonLines(stdout)[0].rows, EXPECTED_ROWS);
  });

  it('escapes formulas in CSV with a warning, unless --raw is set', async () => {
    const escapedResult = await runQuery('friends.yaml', '--format', 'csv');
    assert.equal(escapedResult.stdout, `id,name\n1,"Ann, ""A"""\n2,'=1+1\n9007199254740993,`);
    assert.match(escapedResult.stderr, /--raw/);
    assert.match((await runQuery('friends.yaml', '--format', 'csv', '--raw')).stdout, /^2,=1\+1$/m);
  });

  it('prints a table by default', async () => {
    assert.match((await runQuery('friends.yaml')).stdout, /^9007199254740993 {2}NULL\n\(3 rows in/m);
  });

  it('reports what a forced engine cannot express as unsupported', async () => {
    const { stdout, exitCode } = await runQuery('window.sql', '--engine', 'adjacency', '--format', 'jsonl');
    assert.equal(parseJsonLines(stdout)[0].error.code, 'unsupported');
    assert.equal(exitCode, 1);
  });

  it('rejects invalid flags with exit code 2', async () => {
    const [unknownEngineResult, conflictResult] = await Promise.all([
      runQuery('friends.yaml', '--engine', 'duckdv'),
      runQuery('friends.yaml', '--engine', 'duckdb', '--strategy', 'always_sql'),
    ]);
    assert.match(unknownEngineResult.stderr, /Did you mean "duckdb"/);
    assert.deepEqual([unknownEngineResult.exitCode, conflictResult.exitCode], [2, 2]);
  });

  it('builds no store or index for one small query', async () => {
    const directory = createProject('cold');
    assert.equal(
      (await runHifun(['query', 'friends.yaml', '--dataset', 'dataset.yaml'], { cwd: directory })).exitCode,
      0,
    );
    const dataset = await openDataset(join(directory, 'dataset.yaml'));
    assert.deepEqual(
      readdirSync(dataset.folder).filter((entry) => /^(duckdb|ladybug|adjacency)/.test(entry)),
      [],
    );
  });

  it('exits with code 0 and no message when stdout is closed', async () => {
    const command = execa(
      process.execPath,
      [...HIFUN_NODE_ARGS, 'query', 'friends.yaml', '--dataset', 'dataset.yaml'],
      { cwd, reject: false },
    );
    command.stdout.destroy();
    const { exitCode, stderr } = await command;
    assert.deepEqual([exitCode, stderr], [0, '']);
  });

  it('explains the fragments, features, cost, SHAP values and statements', async () => {
    const { stdout } = await runHifun(['explain', 'friends.yaml', '--dataset', 'dataset.yaml'], { cwd });
    for (const pattern of [
      /predicted cost/,
      /^f1 +sorted +f0/m,
      /^max_hops +2 +0$/m,
      /SHAP values/,
      /^Step 1: /m,
    ]) {
      assert.match(stdout, pattern);
    }
  });
});
