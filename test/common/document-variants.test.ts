import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { parseDocument, readDocument, validateDocument } from '../../harness/common/document.ts';
import { formatYaml } from '../../harness/common/yaml-text.ts';
import { createScratchDirectory } from '../support/files.ts';

const SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    engine: { enum: ['duckdb', 'spark'] },
    unit: { enum: ['mb', 'Mb'] },
    timeoutMs: { type: 'integer', minimum: 1 },
    header: { type: 'boolean' },
    names: { type: 'array', items: { type: 'string' } },
  },
};
const CLEAN_YAML = 'engine: duckdb\ntimeoutMs: 5000\nheader: false\nnames:\n  - "007"\n  - DUCKDB\n';
const EXPECTED = { engine: 'duckdb', timeoutMs: 5000, header: false, names: ['007', 'DUCKDB'] };

async function readContent(text: string) {
  return (await validateDocument(await parseDocument(text, 'x.yaml'), SCHEMA)).content;
}

describe('a pasted or hand-typed document', () => {
  const variants = {
    'a Markdown fence': `\n\`\`\`yaml\r\n${CLEAN_YAML}\`\`\`\n\n`,
    'JSON in a tilde fence': `~~~\n${JSON.stringify(EXPECTED)}\n~~~`,
    'JSON with comment lines': `// settings\n${JSON.stringify(EXPECTED, null, 2).replace('\n', '\n  // more\n')}`,
    'ANSI color codes': `\u001b[32m${CLEAN_YAML}\u001b[0m`,
    'no-break spaces': CLEAN_YAML.replaceAll(' ', '\u00a0'),
    'JSON with no-break spaces': JSON.stringify(EXPECTED, null, 2).replaceAll(' ', '\u00a0'),
    'an upper-case keyword': CLEAN_YAML.replace('duckdb', 'DuckDB'),
    'a full-width keyword': CLEAN_YAML.replace('duckdb', 'ｄｕｃｋｄｂ'),
    'a keyword with spaces and a period': CLEAN_YAML.replace('duckdb', '" duckdb. "'),
    'a quoted number': CLEAN_YAML.replace('5000', '"5000"'),
    'a YAML 1.1 boolean': CLEAN_YAML.replace('false', 'No'),
  };
  for (const [name, text] of Object.entries(variants)) {
    it(`gives the clean result with ${name}`, async () =>
      assert.deepEqual(await readContent(text), EXPECTED));
  }

  it('keeps no-break spaces, fences and slashes inside strings', async () => {
    const text =
      'names:\n  - |\n    \u00a0a:\u00a0b\n    // c\n    ```\n  - "d\n    \u00a0e"\n  - f\u00a0#1\n';
    assert.deepEqual(await readContent(text), {
      names: ['\u00a0a:\u00a0b\n// c\n```\n', 'd \u00a0e', 'f\u00a0#1'],
    });
  });

  it('keeps a line that starts with slashes inside a string of a flow collection', async () => {
    const text = `// it's a note\n{ names: [it's, "a\\"\n  //b", # it's\n  // note\n 'c\n  //d'] }`;
    assert.deepEqual(await readContent(text), { names: ["it's", 'a" //b', 'c //d'] });
  });

  it('restores the spaces in strings if every space was converted', async () => {
    const text = 'names: # cities\n  - New York # east\n  - "San Jose"\n'.replaceAll(' ', '\u00a0');
    assert.deepEqual(await readContent(text), { names: ['New York', 'San Jose'] });
  });

  it('reads back the ambiguous strings that formatYaml writes', async () => {
    const content = { names: ['\u00a0a', 'b\u00a0', '“c”'] };
    assert.deepEqual(await readContent(formatYaml(content)), content);
  });

  it('keeps typographic quotes in a description', async () => {
    assert.deepEqual((await parseDocument('description: “a”', 'x.yaml')).content, { description: '“a”' });
  });

  it('is rejected with the cause and the line where it is ambiguous', async () => {
    const cases = [
      ['```\n\ntimeoutMs: "5.000"\n```', /x.yaml:3:12: timeoutMs must be integer, and is the text "5.000"/],
      ['timeoutMs: "9007199254740993"', /must be integer/],
      ['timeoutMs: "0"', /must be >= 1/],
      ['unit: MB', /must be one of mb, Mb/],
      ['names:\n\t- a', /x.yaml:2:1: Tabs.*Indent the line with spaces/],
      ['{ header: true,\u00a0engine: spark }', /no-break space/],
      ['names: [Ann,\u00a0Bob]', /x.yaml:1:13: .*no-break space/],
      ['names:\n  - Ann\u00a0\n', /x.yaml:2:5: .*no-break space/],
      ['names:\n  - Ann\u00a0# note', /no-break space/],
      ['names:\n  -\u00a0"New\u00a0York"', /no-break space/],
      ['```header: true\nengine: spark\n```', /Markdown fence/],
      ['names: [“Oslo”]', /x.yaml:1:9: .*typographic quotes/],
      ['names:\n  - ‘New York’', /typographic quotes/],
      ['timeoutMs: 10³', /must be integer/],
    ] as const;
    for (const [text, message] of cases) await assert.rejects(readContent(text), message);
  });

  it('keeps decomposed accents, and warns with their line', async () => {
    const directory = createScratchDirectory({ 'x.yaml': 'a: 1\ncity: Ko\u0308ln\n' });
    const warningEvent = once(process, 'warning');
    const { content } = await readDocument(join(directory, 'x.yaml'));
    assert.deepEqual(content, { a: 1, city: 'Ko\u0308ln' });
    assert.match((await warningEvent)[0].message, /x.yaml:2: accents are stored as separate characters/);
  });
});
