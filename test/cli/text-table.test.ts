import assert from 'node:assert/strict';
import { formatTextTable } from '../../harness/cli/output/text-table.ts';

const COLUMNS = [{ title: 'name' }, { title: 'n', alignRight: true }];

describe('a table in the terminal', () => {
  it('aligns wide characters, accents and emoji, and shows control characters', () => {
    const names = ['数据 a', 'Müller', 'e\u0301Жλ', '👩‍🔬', '\x1b['];
    const rows = names.map((name) => [name, '1']);
    assert.deepEqual(formatTextTable(COLUMNS, rows).split('\n'), [
      'name    n',
      '------  -',
      '数据 a  1',
      'Müller  1',
      'e\u0301Жλ     1',
      '👩‍🔬      1',
      '\\x1b[   1',
      '',
    ]);
  });

  it('prints a very long cell in full, and pads no other row to it', () => {
    const longText = 'x'.repeat(1_000_000);
    const rows = [[longText, '1'], ...Array.from({ length: 1000 }, () => ['short', '2'])];
    const lines = formatTextTable(COLUMNS, rows).split('\n');
    assert.equal(lines[2], `${longText}  1`);
    assert.equal(lines[3], `${'short'.padEnd(120)}  2`);
  });
});
