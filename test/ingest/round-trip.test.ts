import assert from 'node:assert/strict';
import fc from 'fast-check';
import { openDatasetFiles, readTableContent } from './support.ts';

const FRAGMENTS = ['a', 'é', ' ', ',', ';', '\t', '"', '#', '\n', '\r\n', '\n#', '\n \n', '\\'];

const tableArbitrary = fc.record({
  texts: fc.array(
    fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 4 }).map((fragments) => `${fragments.join('')}x`),
    { minLength: 1, maxLength: 6 },
  ),
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  endings: fc.array(fc.constantFrom('\n', '\r\n'), { minLength: 1, maxLength: 3 }),
  fillers: fc.array(fc.constantFrom(undefined, '', '  ', '# a "comment'), { minLength: 1, maxLength: 4 }),
  prefix: fc.constantFrom('', '\ufeff'),
});

describe('delimited text', () => {
  it('gives the saved rows for any delimiter, line endings, blank lines and comments', () =>
    fc.assert(
      fc.asyncProperty(tableArbitrary, async ({ texts, delimiter, endings, fillers, prefix }) => {
        const rows = texts.map((text, index) => [index, text, text]);
        const formatCell = (cell: unknown) =>
          /[",;\t\n]/.test(`${cell}`) ? `"${`${cell}`.replaceAll('"', '""')}"` : cell;
        const lines = [['id', 'left', 'right'], ...rows].flatMap((row, index) => [
          ...[fillers[index % fillers.length] ?? []].flat(),
          row.map(formatCell).join(delimiter),
        ]);
        const content = prefix + lines.map((line, index) => line + endings[index % endings.length]).join('');
        const table = { path: 't.csv', options: { comment: '#' } };
        const dataset = await openDatasetFiles({ tables: { t: table } }, { 't.csv': content });
        assert.deepEqual((await readTableContent(dataset, 't')).rows, rows, JSON.stringify(content));
      }),
      { seed: 15, numRuns: 30, endOnFailure: true },
    ));
});
