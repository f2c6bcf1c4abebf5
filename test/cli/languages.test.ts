import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readQueriesFromFlags } from '../../harness/cli/query-source.ts';
import { createScratchDirectory } from '../support/files.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';

describe('Cypher and SQL in the commands', () => {
  let cwd: string;

  before(() => {
    cwd = createScratchDirectory({
      'dataset.yaml': 'tables: { person: { path: person.csv, primaryKey: id } }',
      'person.csv': 'id,name\n1,Ann\n2,=1+1\n9007199254740993,007\n',
      'name.CQL': 'MATCH (p:person {id: $id}) RETURN p.name + $suffix AS name;\r\n',
      'ids.csv': 'id|unused\n9007199254740993|x\nnone|x\n1|x\n',
      'other.json': '{"idd": 1}',
      'updates.jsonl': '{"op": "insert", "table": "person", "row": {"id": 3, "name": "007"}}\n',
    });
  });

  const runCommand = (args: string[], input?: string) =>
    runHifun([...args, '--dataset', 'dataset.yaml'], { cwd, input });

  it('runs a file once for each parameter set, and continues after an unfit value', async () => {
    const { stdout, exitCode } = await runCommand([
      'query',
      'name.CQL',
      '--params',
      'ids.csv',
      '--param',
      'suffix="=!"',
      '--format',
      'jsonl',
    ]);
    const lines = parseJsonLines(stdout);
    assert.deepEqual(
      lines.map(({ query_id, rows, error }) => [query_id, error?.code ?? rows]),
      [
        ['name#1', [['007=!']]],
        ['name#2', 'type_mismatch'],
        ['name#3', [['Ann=!']]],
      ],
    );
    assert.deepEqual(lines[0].parameters, { id: '9007199254740993', suffix: '=!' });
    assert.equal(exitCode, 2);
  });

  it('reads statements from standard input, and writes nested values as JSON in CSV', async () => {
    const input = 'MATCH (p:person {id: 2}) RETURN [p.name] AS list, {a: p.id} AS map; RETURN 1 AS one';
    const { stdout } = await runCommand(['query', '--language', 'cypher', '--format', 'csv'], input);
    assert.equal(stdout, 'list,map\n"[""=1+1""]","{""a"":2}"\n\none\n1');
  });

  it('watches a statement from the command line', async () => {
    const statement = 'SELECT count(*) FROM person WHERE name = :name';
    const { stdout } = await runCommand([
      'watch',
      '-e',
      statement,
      '--language',
      'sql',
      '--param',
      'name=007',
      '--updates',
      'updates.jsonl',
      '--emit',
      'final',
    ]);
    assert.deepEqual(JSON.parse(stdout).rows, [[2]]);
  });

  it('rejects a text without a language, and misspelled parameters', async () => {
    const file = join(cwd, 'name.CQL');
    await assert.rejects(readQueriesFromFlags(undefined, { execute: 'RETURN 1' }), { code: 'no_language' });
    const expected = { code: 'unknown_parameter', suggestion: 'Did you mean "id"?' };
    await assert.rejects(readQueriesFromFlags(file, { param: new Map([['ID', '1']]) }), expected);
    await assert.rejects(readQueriesFromFlags(file, { params: join(cwd, 'other.json') }), expected);
  });
});
