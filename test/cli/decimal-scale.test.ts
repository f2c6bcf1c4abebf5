import assert from 'node:assert/strict';
import { createScratchDirectory } from '../support/files.ts';
import { runHifun } from '../support/hifun.ts';

describe('a decimal column', () => {
  const commands = [
    'query --format table',
    'query --format csv',
    'query --format jsonl',
    'query --format jsonl --progressive',
    'watch --updates updates.jsonl --once --emit final',
  ];
  for (const command of commands) {
    it(`keeps its scale in ${command}`, async () => {
      const cwd = createScratchDirectory({
        'dataset.yaml': 'tables: { sale: { path: sale.csv, columns: { price: "decimal(9,2)" } } }',
        'sale.csv': 'shop,price\na,1.10\nb,-2\n',
        'q.hifun': 'q: (shop, price, sum) from sale',
        'updates.jsonl': '',
      });
      const { stdout } = await runHifun([...command.split(' '), 'q.hifun', '--dataset', 'dataset.yaml'], {
        cwd,
      });
      assert.match(stdout, /[ ,:]1\.10\b/);
      assert.match(stdout, /[ ,:]-2\.00\b/);
    });
  }
});
