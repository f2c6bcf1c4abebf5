import assert from 'node:assert/strict';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { withSession } from '../../harness/duckdb/session.ts';
import { createScratchDirectory } from '../support/files.ts';
import { openDatasetFiles, readTableContent } from './support.ts';

async function readTable(content: string | Uint8Array, table: object = {}, path = 't.csv') {
  const dataset = await openDatasetFiles({ tables: { t: { path, ...table } } }, { [path]: content });
  return { ...(await readTableContent(dataset, 't')), notes: dataset.origin.notes };
}

describe('common variants of table files', () => {
  const cleanCsv = 'id,price,day\n1,1.5,2024-01-13\n2,20.25,2024-02-01\n';
  const variants: Record<string, [content: string | Uint8Array, path?: string]> = {
    'a byte-order mark and CRLF': [`\ufeff${cleanCsv.replaceAll('\n', '\r\n')}`],
    'semicolons and decimal commas': ['id;price;day\n1;1,5;13.01.2024\n2;20,25;01.02.2024\n'],
    'month-first dates': ['id,price,day\n1,1.5,1/13/2024\n2,20.25,2/1/2024\n'],
    'named months': ['id,price,day\n1,1.5,13 Jan 2024\n2,20.25,"Feb 1, 2024"\n'],
    'a title': [`Prices\n\n${cleanCsv}`],
    'a padded title': [`Prices,,\n,,\n${cleanCsv}`],
    'a title above semicolons': [`Prices\n${cleanCsv.replaceAll(',', ';')}`],
    'a quoted title': [`"Prices, net",,\n${cleanCsv}`],
    'a title with another line ending': [`Prices\n${cleanCsv.replaceAll('\n', '\r\n')}`],
    'a row appended to a Windows file': [cleanCsv.replace('\n', '\r\n').replace('13\n', '13\r\n')],
    'three line endings, gzipped': [
      gzipSync(cleanCsv.replace('\n', '\r\n').replace('13\n', '13\r')),
      't.csv.gz',
    ],
    'semicolons in a .tsv file': [cleanCsv.replaceAll(',', ';'), 't.tsv'],
    'dotted dates in JSON': [
      '[{"id":1,"price":1.5,"day":"13.01.2024"}, {"id":2,"price":20.25,"day":"01.02.2024"}]',
      't.json',
    ],
    'empty rows': [`\n${cleanCsv.replace('\n2', '\n\n,,\n2')}\n`],
    'a line of spaces': [cleanCsv.replace('\n2', '\n  \n2')],
    'spaces after the delimiters': [cleanCsv.replaceAll(',', ', ')],
    'trailing delimiters': [cleanCsv.replaceAll('\n', ',\n')],
    'an odd path and gzip': [gzipSync(cleanCsv), "d[1] é*/it's.csv.gz"],
    tabs: [cleanCsv.replaceAll(',', '\t'), 't.tsv'],
    'JSON Lines': [
      '{"id":1,"price":1.5,"day":"2024-01-13"}\n{"day":"2024-02-01","id":2,"price":20.25}\n',
      't.jsonl',
    ],
  };
  for (const [name, [content, path]] of Object.entries(variants)) {
    it(`reads ${name}`, async () => {
      const { columns, rows } = await readTable(content, {}, path);
      assert.deepEqual(columns, ['id:integer', 'price:double', 'day:date']);
      assert.deepEqual(rows, [
        [1, 1.5, '2024-01-13'],
        [2, 20.25, '2024-02-01'],
      ]);
    });
  }

  it('notes skipped title lines and empty rows', async () => {
    assert.match(
      (await readTable(`Prices\n${cleanCsv},,\n`)).notes.join('\n'),
      /line 2 as the header.*\n.*1 empty row/,
    );
  });

  it('keeps the line breaks of quoted names and cells, whatever the rows end in', async () => {
    const longText = 'x'.repeat(300_000);
    const { columns, rows } = await readTable(`"net\nprice",text\r\n1,"a\r\n${longText}\n""b"\n2,c\r\n`);
    assert.deepEqual(columns, ['net\nprice:integer', 'text:string']);
    assert.deepEqual(rows, [
      [1, `a\r\n${longText}\n"b`],
      [2, 'c'],
    ]);
  });

  it('keeps blank text, also in a column that has nothing else', async () => {
    const { rows } = await readTable('n,space,empty\n1, ,""\n ,  ,\n', {
      options: { keepEmptyStrings: true },
    });
    assert.deepEqual(rows, [
      [1, ' ', ''],
      [null, '  ', null],
    ]);
    assert.deepEqual((await readTable('{"text":""}\n', {}, 't.jsonl')).rows, [['']]);
  });

  it('infers only lossless types', async () => {
    const { columns, rows } = await readTable(
      'zip,Zip,größe m²,money,flag,at\n007,#1,18446744073709551617,12345678901234567.89,T,2024-01-01T10:00+02:00\n12,,1,1,F,2024-01-01 10:00:00Z\n',
    );
    assert.deepEqual(columns, [
      'zip:string',
      'Zip:string',
      'größe m²:decimal(38,0)',
      'money:decimal(38,2)',
      'flag:string',
      'at:timestamp',
    ]);
    assert.deepEqual(rows[0], [
      '007',
      '#1',
      '18446744073709551617',
      '12345678901234567.89',
      'T',
      '2024-01-01T08:00:00.000Z',
    ]);
  });

  it('infers a type from a value after 100,000 rows', async () => {
    const { columns, rows } = await readTable(`a,b,c\n${'1,2,\n'.repeat(110_000)}1.5,007,3\n`);
    assert.deepEqual(columns, ['a:double', 'b:string', 'c:integer']);
    assert.deepEqual([rows.length, rows.at(-1)], [110_001, [1.5, '007', 3]]);
  });

  it('gives each column of a wide table its own type and statistics', async () => {
    const kinds = [
      ['integer', '1', '2'],
      ['double', '1', '2.5'],
      ['string', '1', '1'.repeat(50)],
      ['date', '2024-01-31', '2024-01-31'],
    ];
    const columns = Array.from({ length: 70 }, (_, index) => [`c${index}`, ...kinds[index % kinds.length]]);
    const content = [0, 2, 3].map((line) => columns.map((cells) => cells[line]).join()).join('\n');
    const { tables } = await openDatasetFiles({ tables: { t: { path: 't.csv' } } }, { 't.csv': content });
    assert.deepEqual(
      tables.get('t')?.schema.map(({ type, statistics }) => [type.kind, statistics.distinctCount]),
      columns.map(([, kind]) => [kind, kind === 'date' ? 1 : 2]),
    );
  });

  it('reads a header with no rows', async () => {
    const { columns, rows, notes } = await readTable('a,b\n', { columns: { a: 'integer' } });
    assert.match(notes.join(), /1 column without values, such as "b", as text/);
    assert.deepEqual([columns, rows], [['a:integer', 'b:string'], []]);
  });

  const errorCases: Record<string, [content: string | Uint8Array, message: RegExp, table?: object]> = {
    'an ambiguous date': ['a,b\n1,01/02/2024\n', /01\/02\/2024.*dateFormat/],
    'an ambiguous number': ['a;b\n1;1.234\n', /1\.234.*decimalSeparator/],
    'a long row': ['a,b\n1,2\n3,4,5\n6,7,8\n', /t\.csv:3: .*too many cells \(3, and line 1 has 2\)/],
    'a short row': ['a,b\n1,2\n3\n4,5\n', /t\.csv:3: .*padShortRows/],
    'a long row among mixed endings': ['a,b\r\n1,2\n3,4,5\n', /scratch-\w+.t\.csv:3: /],
    'a repeated name': ['a,a\n1,2\n', /two columns "a"/],
    'another encoding': [Buffer.from('a,b\n1,é\n', 'latin1'), /encoding: latin-1/],
    'a value that its type would round': ['a,b\n1.5,2\n', /"1\.5".*integer/, { columns: { a: 'integer' } }],
  };
  for (const [name, [content, message, table]] of Object.entries(errorCases)) {
    it(`refuses ${name}`, () => assert.rejects(readTable(content, table), { exitCode: 2, message }));
  }

  it('does not treat single-column rows as a title when a later cell has a line break', async () => {
    const { rows } = await readTable('note\nfirst\n"two\nlines"\nlast\n');
    assert.deepEqual(rows, [['first'], ['two\nlines'], ['last']]);
  });

  it('keeps line breaks after an escaped quote in a file of mixed endings', async () => {
    const { rows } = await readTable('a,b\r\n1,"5\\" x\r\ny"\n2,"\\\\"\r\n', { options: { escape: '\\' } });
    assert.deepEqual(rows, [
      [1, '5" x\r\ny'],
      [2, '\\'],
    ]);
  });

  it('reads mixed endings in a Zstandard file', async () => {
    const text = Buffer.from('Prices\na,b\r\n1,2\r\n');
    // A frame of one block that is not compressed.
    const head = [0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, (text.length << 3) | 1, 0, 0];
    assert.deepEqual((await readTable(Buffer.concat([Buffer.from(head), text]), {}, 't.csv.zst')).rows, [
      [1, 2],
    ]);
  });

  it('refuses an option that the format would ignore', () =>
    assert.rejects(readTable('{"a":"NA"}\n', { options: { skip: 1 } }, 't.jsonl'), {
      exitCode: 2,
      message: /"skip" is for delimited text/,
    }));

  it('applies the options that resolve an ambiguity', async () => {
    const options = { dateFormat: '%d/%m/%Y', decimalSeparator: ',', nullValues: ['NA'] };
    assert.deepEqual(
      (
        await readTable('a;b\n1.234;01/02/2024\nNA;NA\n2;\n', {
          options: { ...options, keepEmptyRows: true },
        })
      ).rows,
      [
        [1234, '2024-02-01'],
        [null, null],
        [2, null],
      ],
    );
  });

  it('keeps every row that follows comment lines', async () => {
    const columns = { a: 'integer', b: 'integer' };
    const cases: [content: string, options: object][] = [
      ['#x\na,b\n#y\n1,2\n#z\n3,4\n', {}],
      [`${'# From\tTo\n'.repeat(30)}1\t2\n3\t4\n`, { header: false }],
      ['#x\r\n\r\n#y\r\na,b\r\n1,2\r\n3,4\r\n', {}],
      ['#x\nc,d\n#y\na,b\n1,2\n3,4\n', { skip: 1 }],
    ];
    for (const [content, options] of cases) {
      const { rows } = await readTable(content, { columns, options: { comment: '#', ...options } });
      assert.deepEqual(rows.flat(), [1, 2, 3, 4], content);
    }
  });

  it('unions Parquet parts by name, in order and without rounding', async () => {
    const directory = createScratchDirectory();
    await withSession((session) =>
      session.run(`COPY (SELECT 9007199254740993 AS n, [1] AS list) TO '${join(directory, 'p2.parquet')}';
                   COPY (SELECT 0.5::DOUBLE AS n) TO '${join(directory, 'p10.parquet')}'`),
    );
    const openParts = (options: object) =>
      openDatasetFiles({ tables: { t: { path: join(directory, '*.parquet'), options } } }, {});
    await assert.rejects(openParts({}), /lacks the column "list".*unionByName/);
    assert.deepEqual((await readTableContent(await openParts({ unionByName: true }), 't')).rows, [
      ['9007199254740993.00', '[1]'],
      [0.5, null],
    ]);
  });
});
