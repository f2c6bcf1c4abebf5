import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { openDatasetFiles, readTableContent } from './support.ts';

interface Table {
  path?: string;
  options?: object;
  columns?: object;
}

async function readTable(content: string | Uint8Array, { path = 't.csv', ...table }: Table = {}) {
  const dataset = await openDatasetFiles({ tables: { t: { path, ...table } } }, { [path]: content });
  return { ...(await readTableContent(dataset, 't')), notes: dataset.origin.notes.join('\n') };
}

/** Writes rows as `a|b / c|d`, with JSON's notation for each cell. */
function formatRows(rows: unknown[][]) {
  return rows.map((row) => row.map((cell) => JSON.stringify(cell)).join('|')).join(' / ');
}

/** Reads a table, applying the first `options` that each error suggests. */
async function readWithSuggestedOptions(content: string, table: Table = {}) {
  const messages: string[] = [];
  for (let options = table.options; ; ) {
    try {
      return { ...(await readTable(content, { ...table, options })), messages: messages.join('\n') };
    } catch (error) {
      const { message, exitCode } = error as { message: string; exitCode: number };
      const suggestedOptions = /`options: (\{.*?\})`/.exec(message)?.[1];
      if (exitCode !== 2 || !suggestedOptions || messages.push(message) > 3) throw error;
      options = { ...options, ...parse(suggestedOptions) };
    }
  }
}

const TSV = { path: 't.tsv' };

describe('an ambiguous file is an error whose advice gives the right rows', () => {
  // biome-ignore format: one case a line
  const cases: Record<string, [content: string, message: RegExp, rows: string, table?: Table]> = {
    'no header, text first': ['aa,bb,10\ncc,dd,20\n', /t\.csv:1: .*row of data/, '"aa"|"bb"|10 / "cc"|"dd"|20'],
    'no header, repeated cells': ['0,0,5\n0,1,6\n', /header: false/, '0|0|5 / 0|1|6'],
    'no header, identifiers': ['u1,Ada\nu2,Ben\n', /header: false/, '"u1"|"Ada" / "u2"|"Ben"'],
    'no header, an edge list of names': ['ann,bob\nbob,cy\n', /header: false/, '"ann"|"bob" / "bob"|"cy"'],
    'no header, codes': ['NO,Oslo\nSE,Lund\nDK,Ribe\nFI,Oulu\n', /header: false/, '"NO"|"Oslo" / "SE"|"Lund" / "DK"|"Ribe" / "FI"|"Oulu"'],
    'no header, percentages': ['a,5%\nb,7.5%\n', /header: false/, '"a"|"5%" / "b"|"7.5%"'],
    'no header, hashes': ['a3f9c2e1,a\n77b0d1aa,b\n', /header: false/, '"a3f9c2e1"|"a" / "77b0d1aa"|"b"'],
    'no header, yes and no': ['a,yes\nb,no\n', /header: false/, '"a"|"yes" / "b"|"no"'],
    'no header, sentences': ['It is a hit.,up\nI did not stay.,down\n', /header: false/, '"It is a hit."|"up" / "I did not stay."|"down"'],
    'no header, a dash first': ['a,-\nb,3\nc,4\n', /header: false/, '"a"|null / "b"|3 / "c"|4'],
    'no header, numbers in the range of years': ['a,1950,2010\nb,1500,1200\n', /header: false/, '"a"|1950|2010 / "b"|1500|1200'],
    'no header, one number in the range of years': ['Item A,2000\nItem B,500\n', /header: false/, '"Item A"|2000 / "Item B"|500'],
    'totals labelled Overall': ['k,n\na,20\nb,30\nOverall,50\n', /footer: 1/, '"a"|20 / "b"|30'],
    'totals of rounded numbers': ['k,n\na,33.3\nb,66.6\nTotal,100.0\n', /footer: 1/, '"a"|33.3 / "b"|66.6'],
    'totals beside a mean': ['k,n,m\na,211,1.5\nb,322,2.5\nc,433,3.5\nUkupno,966,2.5\n', /footer: 1/, '"a"|211|1.5 / "b"|322|2.5 / "c"|433|3.5'],
    'a row of means': ['k,n\na,211\nb,320\nc,435\nAverage,322\n', /footer: 1/, '"a"|211 / "b"|320 / "c"|435'],
    'more placeholders than numbers': ['n\n9\nmissing\nmissing\nunknown\n', /"missing" among numbers/, '9 / null / null / null'],
    'no header, NA first': ['a,NA\nb,1\n', /header: false/, '"a"|null / "b"|1'],
    'no header, a date': ['a,2024-01-13\nb,2024-01-14\n', /header: false/, '"a"|"2024-01-13" / "b"|"2024-01-14"'],
    'no header, decimal commas': ['1,5;2,5\n3,5;4,5\n', /header: false/, '1.5|2.5 / 3.5|4.5'],
    'no header, below a title': ['My edges\n1;2\n3;4\n', /skip: 1.*\n.*header: false/, '1|2 / 3|4'],
    'spaces as the delimiter': ['1 2 7\n1  3 8\n', /delimiter: whitespace, header: false/, '1|2|7 / 1|3|8'],
    'spaces as the delimiter, with a header': ['src dst\n1 2\n', /delimiter: whitespace/, '1|2'],
    'comments above an edge list': ['# Graph\n# 2 edges\n0\t1\n1\t2\n', /comment: '#'/, '0|1 / 1|2'],
    'a comment between rows': ['a,b\n1,x#y\n# note\n3,z\n', /t\.csv:3: .*comment: '#'/, '1|"x#y" / 3|"z"'],
    'export details above the table': ['By,me\nOn,2024-01-01\n\nid,a,b\n1,x,y\n', /skip: 3/, '1|"x"|"y"'],
    'a title above text': ['All people\nname,city\nAnn,Oslo\n', /skip: 1/, '"Ann"|"Oslo"'],
    'a title above one column': ['Report\n\ntag\nred\n', /skip: 2/, '"red"'],
    'a code fence': ['```csv\ntag\nred\n```\n', /code fence/, '"red"'],
    'two header rows': ['Item,,When\nid,n,day\n1,2,x\n', /skip: 1/, '1|2|"x"'],
    'two stray quotes': ['id\tt\tn\n1\t"a\t5\n2\tb\t6\n3\t12"\t7\n', /t\.tsv:2: a quote/, '1|"\\"a"|5 / 2|"b"|6 / 3|"12\\""|7', TSV],
    'two stray quotes in CSV with CRLF': ['id,t\r\n1,"a\r\n2,b"\r\n', /t\.csv:2: a quote/, '1|"\\"a" / 2|"b\\""'],
    'stray quotes in different columns': ['a\tb\tc\nx\t"y\tz\np\tq\tr"\n', /quote: ''/, '"x"|"\\"y"|"z" / "p"|"q"|"r\\""', TSV],
    'text after a closing quote': ['id\tt\n1\t"Heroes" live\n', /t\.tsv:2: .*quote/, '1|"\\"Heroes\\" live"', TSV],
    'quotes escaped by a backslash': ['id,t\n1,"a \\"b\\" c"\n', /escape/, '1|"a \\"b\\" c"'],
    'a short row below a cell of two lines': ['a,b\n1,"x\ny"\n3\n4,z\n', /t\.csv:4: .*too few/, '1|"x\\ny" / 3|null / 4|"z"'],
    'notes below the table': ['a,b\n1,2\n\nSource: us\nAll rights reserved\n', /footer: 2/, '1|2'],
    'totals': ['name,n\nAnn,2\nBob,3\nTotal,5\n', /t\.csv:4: .*"Total"/, '"Ann"|2 / "Bob"|3'],
    'totals in a column of numbers': ['id,n\n1,2.5\n2,3\nSumme:,5.5\n,\n', /footer: 1/, '1|2.5 / 2|3'],
    'totals above a padded note': ['k,n\na,2\nb,3\nTotal sales,5\nSource: us,\n', /footer: 2/, '"a"|2 / "b"|3'],
    'totals without a label': ['k,n\na,2\nb,3\n,5\n', /t\.csv:4: the last row/, '"a"|2 / "b"|3'],
    'totals with an unknown label': ['k,n,m\na,2,1\nb,3,5\nc,4,2\nAll,9,8\n', /footer: 1/, '"a"|2|1 / "b"|3|5 / "c"|4|2'],
    'a placeholder among numbers': ['n\n9\n100\n-\n', /t\.csv:4: .*"-" among numbers/, '9 / 100 / null'],
    'two placeholders': ['n,k\n9,a\n#DIV/0!,b\n100,c\n?,d\n7,e\n', /"#DIV\/0!"/, '9|"a" / null|"b" / 100|"c" / null|"d" / 7|"e"'],
    'a placeholder among dates': ['d\n2024-01-13\n2024-01-14\n0000-00-00\n', /among dates/, '"2024-01-13" / "2024-01-14" / null'],
    'a placeholder in JSON': ['{"n":9}\n{"n":100}\n{"n":"-"}\n', /t\.jsonl:3: .*"-" among numbers/, '9 / 100 / null', { path: 't.jsonl' }],
    'a row of units': ['k,n\n,kg\na,2\nb,3\n', /t\.csv:2: .*second header row/, '"a"|2 / "b"|3'],
    'a placeholder in the first row': ['k,n\na,TBD\nb,2\nc,3\n', /nullValues/, '"a"|null / "b"|2 / "c"|3'],
    'a dash beside one number': ['k,n\na,9\nb,-\n', /"-" among numbers/, '"a"|9 / "b"|null'],
    'totals in a single column': ['n\n5\n7\nTotal: 12\n', /footer: 1/, '5 / 7'],
    'totals without a header': ['a,1\nb,2\nTotal,3\n', /header: false.*\n.*footer: 1/, '"a"|1 / "b"|2'],
    'a padded note below the table': ['a,b\nx,y\n,\nSource: us,\n', /t\.csv:4: .*a note/, '"x"|"y"'],
    'single quotes': ["a,b\n1,'x,y'\n", /too many/, '1|"x,y"'],
    'dotted dates': ['id,d\n1,03.04.2024\n', /t\.csv:2: .*day first or month first/, '1|"2024-04-03"'],
    'dashed dates': ['id,d\n1,03-04-2024\n', /%d-%m-%Y/, '1|"2024-04-03"'],
    'two-digit years': ['id,d\n1,1/13/24\n', /%m\/%d\/%y/, '1|"2024-01-13"'],
    'two-digit years with times': ['id,at\n1,13-Jan-24 08:13\n', /%d-%b-%y/, '1|"2024-01-13T08:13:00.000Z"'],
  };
  for (const [name, [content, message, expectedRows, table]] of Object.entries(cases)) {
    it(name, async () => {
      const { rows, messages } = await readWithSuggestedOptions(content, table);
      assert.match(messages, message);
      assert.equal(formatRows(rows), expectedRows);
    });
  }
});

describe('an unambiguous file is read without advice', () => {
  const edgeList = {
    options: { columnNames: ['s', 't'], comment: '#', delimiter: 'whitespace' },
    path: 't.txt.gz',
  };
  // biome-ignore format: one case a line
  const cases: Record<string, [content: string | Uint8Array, rows: string, table?: Table]> = {
    'text below a header': ['first,city\nAnn,Oslo\nBob,Oslo\n', '"Ann"|"Oslo" / "Bob"|"Oslo"'],
    'a data dictionary': ['name,type\nname,text\ntype,text\n', '"name"|"text" / "type"|"text"'],
    'numbered names': ['node1,node2\nu1,u2\n', '"u1"|"u2"'],
    'years as names': ['land,2023,2024\nFR,1,2\n', '"FR"|1|2'],
    'descending years as names': ['land,2024,2023\nFR,1,2\n', '"FR"|1|2'],
    'one year as a name': ['country,2020\nFR,67\n', '"FR"|67'],
    'a year above an empty column': ['land,2020,2021\nFR,67,\n', '"FR"|67|null'],
    'column numbers as names': ['site,1,2,3\nx,0.5,0.2,1.5\n', '"x"|0.5|0.2|1.5'],
    'an acronym above codes': ['ISO,Land\nNOR,a\nSWE,b\nFIN,c\n', '"NOR"|"a" / "SWE"|"b" / "FIN"|"c"'],
    'a company named Total, whose id is a sum': ['id,name,n\n1,BP,38\n2,Eni,24\n3,Total,20\n', '1|"BP"|38 / 2|"Eni"|24 / 3|"Total"|20'],
    'a title Total below one similar number': ['title,year\nMatrix,1999\nTotal,2003\n', '"Matrix"|1999 / "Total"|2003'],
    'small sums by chance': ['k,a,b\nx,1,2\ny,1,1\nz,2,1\nw,4,4\n', '"x"|1|2 / "y"|1|1 / "z"|2|1 / "w"|4|4'],
    'versions with a trailing zero': ['app_version\n1.1\n1.9\n1.10\n', '"1.1" / "1.9" / "1.10"'],
    'prices with and without a trailing zero': ['price\n1.1\n1.10\n2.05\n', '1.1 / 1.1 / 2.05'],
    'an unnamed index': [',a\n0,x\n1,y\n', '0|"x" / 1|"y"'],
    'one column with semicolons': ['tag\nred\nblue\nx;y\np;q\n', '"red" / "blue" / "x;y" / "p;q"'],
    'one column of lists': ['tags\nx|y\np|q\n', '"x|y" / "p|q"'],
    'one column with commas in TSV': ['name\nRoe, Ada\nPoe, Ben\n', '"Roe, Ada" / "Poe, Ben"', TSV],
    'a title above text, after an empty line': ['People\n\nname,city\nAnn,Oslo\n', '"Ann"|"Oslo"'],
    "Excel's separator line": ['sep=;\nname;city\nAnn;Oslo\n', '"Ann"|"Oslo"'],
    'an address of two lines': ['id,at\n1,"1 Main St\nSalem, OR"\n', '1|"1 Main St\\nSalem, OR"'],
    'an inch mark among mixed line endings': ['a,b\r\n1,x5"\n3,y\r\n', '1|"x5\\"" / 3|"y"'],
    'spaces after the delimiters': ['id, name\n1, Ann\n2, \n', '1|"Ann" / 2|null'],
    'a company named Total': ['name,n\nShell,2\nBP,3\nTotal,4\n', '"Shell"|2 / "BP"|3 / "Total"|4'],
    'a last row that is a sum by chance': ['id,name\n1,a\n2,b\n3,c\n', '1|"a" / 2|"b" / 3|"c"'],
    'a last row with a NULL, whose id is a sum by chance': ['a,b\n1,2\n2,3\n3,\n', '1|2 / 2|3 / 3|null'],
    'totals that are kept': ['k,n\na,2\nb,3\nTotal,5\n', '"a"|2 / "b"|3 / "Total"|5', { options: { keepTotals: true } }],
    'codes among integers': ['no\n12\n7\n12a\n', '"12" / "7" / "12a"'],
    'versions': ['v\n1.2.10\n1.3.11\n1.4\n', '"1.2.10" / "1.3.11" / "1.4"'],
    'NULL markers among numbers, but not among text': ['n,land\n9,NA\nNA,FR\n\\N,NA\n', '9|"NA" / null|"FR" / null|"NA"'],
    'NaN among integers and among doubles': ['n,x\n9,1.5\nNaN,NaN\n', '9|1.5 / null|"NaN"'],
    'a column of NA': ['land\nNA\nNA\n', '"NA" / "NA"', { options: { header: true } }],
    'a row of nullValues': ['a,b\n1,2\n?,?\n', '1|2 / null|null', { options: { nullValues: ['?'] } }],
    'a currency': ['id,amount\n1,"$1,250.50"\n2,-$7.10\n', '1|1250.5 / 2|-7.1'],
    'a currency after the number': ['id;amount\n1;12,50 €\n', '1|12.5'],
    'a comment character inside cells': ['# a "b\nx#1\to#b\n#\nx#2\t"c\n#d"\n', '"x#1"|"o#b" / "x#2"|"c\\n#d"', { ...TSV, options: { header: false, comment: '#' } }],
    'runs of spaces and tabs': [gzipSync('# s t\r\n  1 \t2 \r\n3 4\r\n'), '1|2 / 3|4', edgeList],
    'UTF-16 with a footer': [Buffer.from('\ufeffa\tb\r\n1\té\r\nend\r\n', 'utf16le'), '1|"é"', { options: { encoding: 'utf-16', footer: 1 } }],
    'a replaced header': ['a,a\n1,2\n', '1|2', { options: { header: true, columnNames: ['x', 'y'] } }],
    'an ignored column': ['a,b\n1,x\n,y\n', '1 / null', { columns: { b: 'ignore' } }],
    "R's notation for a declared integer": ['a\n1e+05\n7.0\n1.200000000000000000e+01\n', '100000 / 7 / 12', { columns: { a: 'integer' } }],
    'a time of day in dateFormat': ['at\n13-Jan-24 08:13\n', '"2024-01-13T08:13:00.000Z"', { options: { dateFormat: '%d-%b-%y %H:%M' } }],
  };
  for (const [name, [content, expectedRows, table]] of Object.entries(cases)) {
    it(name, async () => assert.equal(formatRows((await readTable(content, table)).rows), expectedRows));
  }

  it('finds a NULL marker after the first rows, and notes it', async () => {
    const { columns, rows, notes } = await readTable(`n\n${'9\n'.repeat(3000)}#N/A\n100\n`);
    assert.deepEqual([columns, rows.slice(-2)], [['n:integer'], [[null], [100]]]);
    assert.match(notes, /"#N\/A" in column "n" as NULL/);
  });

  it('reads a frequent category named Total, of which one row is a sum by chance', async () => {
    const { rows } = await readTable(`brand,n\nBP,2\nEni,3\nTotal,5\n${'BP,4\nEni,2\nTotal,3\n'.repeat(5)}`);
    assert.equal(rows.length, 18);
  });

  it('notes numbers with units, which stay text', async () => {
    assert.match((await readTable('w,p\n12 kg,5%\n3 kg,10%\n')).notes, /"w" as text.*"12 kg".*\n.*"5%"/);
  });
});

describe('a file that no option reads is an error with its location', () => {
  // biome-ignore format: one case a line
  const cases: Record<string, [content: string, message: RegExp, table?: Table]> = {
    'a short row with CRLF': ['s\tt\r\n1\t2\r\n3 4\r\n5\t6\r\n', /t\.tsv:3: the row has too few cells/, TSV],
    'a repeated header': ['a,b\nx,y\na,b\nz,w\n', /t\.csv:3: the row repeats the header/],
    'subtotals': ['k,n\na,2\nb,3\nSubtotal,5\nc,1\n', /t\.csv:4: .*Delete such rows/],
    'subtotals of a pivot table': ['k,p,n\nE,a,2\nE,b,3\nE Total,,5\nW,a,7\nW,b,1\nW Total,,8\nGrand Total,,13\n', /t\.csv:4: .*"E Total"/],
    'subtotals by year': ['year,k,n\n2020,a,2\n2020,b,3\n2020,Total,5\n2021,a,4\n', /t\.csv:4: .*Delete such rows/],
    'totals between the rows': ['k,n,m\na,211,4\nb,322,6\nEU,966,19\nc,433,9\n', /t\.csv:4: .*"EU"/],
    'totals above a row of means': ['k,n\na,211\nb,322\nc,433\nAll,966\nAverage,322\n', /t\.csv:5: .*"All"/],
    'both 1.1 and 1.10': ['v\n1.1\n1.9\n1.10\n', /t\.csv:4: .*"v": double.*"v": string/],
    'totals above the rows': ['k,n\nTotal,5\na,2\nb,3\n', /t\.csv:2: .*Delete such rows/],
    'a negative number in parentheses': ['n\n(5.00)\n3.00\n4.00\n', /t\.csv:2: .*numbers\. Correct it\. /],
    'a repeated header below an empty line': ['a,b\n1,2\n\na,b\n3,4\n', /t\.csv:4: the row repeats/],
    'a number that could be a code': ['f\n1e308\n1.5\n', /t\.csv:2: .*"f": double/],
    'two currencies': ['p\n$1\n$2\n€3\n', /t\.csv:4: .*"€3" among numbers/],
    'a late word among numbers': [`n\n${'9\n'.repeat(3000)}about 7\n`, /t\.csv:3002: .*"about 7"/],
    'a number beyond the range of a double': ['n\n1.5\n2.5\n1e+400\n', /t\.csv:4: /],
    'a header that columnNames repeats': ['a,b\nx,y\n', /header: true/, { options: { columnNames: ['a', 'b'] } }],
    'a time of day in a declared date': ['d\n13.01.24 08:13\n', /t\.csv:2: .*not exactly/, { columns: { d: 'date' }, options: { dateFormat: '%d.%m.%y %H:%M' } }],
    'a two-digit year for %Y': ['d\n13/01/24\n', /%d\/%m\/%y/, { options: { dateFormat: '%d/%m/%Y' } }],
  };
  for (const [name, [content, message, table]] of Object.entries(cases)) {
    it(name, () => assert.rejects(readTable(content, table), { exitCode: 2, message }));
  }
});
