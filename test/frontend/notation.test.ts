import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { detectNotation } from '../../harness/frontend/notation.ts';
import { parseQueries } from '../../harness/frontend/query.ts';

describe('notation detection', () => {
  const scripts = {
    'q: (quantity, price, sum) from order_line': 'q',
    'q := (quantity, price, sum)': 'q',
    'let q = (quantity, price, sum)': 'q',
    'DEFINE q: (quantity, price, sum)': 'q',
    'q:\n  (quantity, price, sum)': 'q',
    'größe: (quantity, price, sum)': 'größe',
    '"my query": (quantity, price, sum)': 'my query',
    'revenue: price * quantity\nq: (quantity, revenue, sum)': 'q',
    'revenue: price * quantity; q: (quantity, revenue, sum)': 'q',
    '# operations: by quantity\nq: (quantity, price, sum)': 'q',
    '/* query_id: x\noperations: y */ q: (quantity, price, sum)': 'q',
    '-- totals\r// more\rover order_line; q: (quantity, price, sum)': 'q',
    'operations: (quantity, price, sum)': 'operations',
    'q = (kind, operations, sum)': 'q',
    '\ufeff(quantity, price, sum)': 'query-1',
    '```hifun\nq: (quantity, price, sum)\n```': 'q',
  };
  for (const [text, id] of Object.entries(scripts)) {
    it(`reads ${JSON.stringify(text)} as HIFUN, whatever the file name`, async () => {
      const queries = await parseQueries(text, 'query.yaml');
      assert.deepEqual([detectNotation(text), queries.map((query) => query.id)], ['HIFUN', [id]]);
    });
  }

  it('does not take the strings in a YAML or JSON document for HIFUN', () => {
    const documents = [
      ['description: (draft, unchecked) totals\noperations: []', 'YAML'],
      ['description: |\n  from sale\n  x = 1\n"operations": []', 'YAML'],
      ['operatons:\n  - op_id: a\n    predicate: (a = 1) OR b', 'YAML'],
      ['hifun: |\n  from sale\n  q = (a, b, sum)', 'YAML'],
      ['name: shop # first; x = 1', 'YAML'],
      ['', 'YAML'],
      ['// q = (a, b, sum)\n{"operations": []}', 'JSON'],
    ];
    for (const [text, expected] of documents) assert.equal(detectNotation(text), expected, text);
  });

  it('agrees with the extension of every shipped file', () => {
    const files = globSync('{datasets,workflows}/**/*.{yaml,hifun}', {
      cwd: resolvePackagePath(),
      absolute: true,
    });
    assert.ok(files.length > 20);
    for (const file of files)
      assert.equal(
        detectNotation(readFileSync(file, 'utf8')),
        file.endsWith('.hifun') ? 'HIFUN' : 'YAML',
        file,
      );
  });
});
