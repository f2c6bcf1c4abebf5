import assert from 'node:assert/strict';
import { getBatchRows } from '../../harness/common/batch.ts';
import type { HifunError } from '../../harness/common/errors.ts';
import { createSeededRandom } from '../../harness/common/random.ts';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { Router } from '../../harness/router/router.ts';
import { DatasetBuilder } from './dataset.ts';
import { formatActual } from './notation.ts';

const SEED = Number(process.env.HIFUN_TEST_SEED ?? 1);
const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 60);

const CONSTANTS: Record<string, string[]> = {
  integer: ['0', '1', '-2', '7', '9007199254740993'],
  number: ['0.0', '1.0', '-2.5', '(0.0 / 0.0)', '(1.0 / 0.0)', '1', '3'],
  string: ["''", "'a'", "'ab%'", "' 12'", "'1.5'", "'é😀'", "'TRUE'"],
  boolean: ['true', 'false'],
  list: ['[]', '[1, 2]', '[1, null]', "['a', 1.0]", '[[1], [1.0]]', '[null]'],
  map: ['{}', '{a: 1}', '{a: 1.0}', '{a: null}', "{b: 'a', a: [1]}"],
  time: ["datetime('1969-12-31T23:59:59.5Z')", "datetime('2024-01-31')"],
};

/** `#kind` stands for an operand of that kind. */
const TEMPLATES: Record<string, string[]> = {
  integer: [
    '(#integer + #integer)',
    '(#integer / #integer)',
    '(#integer % #integer)',
    'size(#list)',
    'size(#string)',
    'toInteger(#string)',
    'sign(#number)',
    '(#time).week',
    '(#time - #time)',
    'duration.between(#time, #time).days',
  ],
  number: [
    '(#number - #number)',
    '(#number * #integer)',
    '(#number / #number)',
    '(#number % #number)',
    'round(#number)',
    'abs(#number)',
    'toFloat(#string)',
    'coalesce(#integer, #number)',
  ],
  string: [
    '(#string + #string)',
    'toString(#number)',
    'toString(#time)',
    'right(#string, #integer)',
    'substring(#string, #integer)',
    'trim(#string)',
    'replace(#string, #string, #string)',
  ],
  boolean: [
    '(#any = #any)',
    '(#any <> #any)',
    '(#any < #any)',
    '(#number >= #number)',
    '(#list <= #list)',
    '(#list = #list)',
    '(#map = #map)',
    '(#any IN #list)',
    '(#any IS NULL)',
    '(#boolean XOR #boolean)',
    '(#boolean OR NOT #boolean)',
    '(#any CONTAINS #string)',
    'toBoolean(#string)',
    'single(e IN #list WHERE e = #any)',
    'all(e IN #list WHERE e < #any)',
  ],
  list: [
    '[#any, #any]',
    '(#list + #any)',
    '(#list)[#integer..]',
    'reverse(#list)',
    'keys(#map)',
    'split(#string, #string)',
    '[e IN #list WHERE #boolean | [e, #any]]',
    'reduce(s = [], e IN #list | [e] + s)',
  ],
  map: ['{a: #any}', 'CASE WHEN #boolean THEN #map ELSE #map END'],
  time: ['(#time + duration({months: #integer % 99, hours: 30}))', "datetime.truncate('week', #time)"],
  any: [
    '#integer',
    '#number',
    '#string',
    '#boolean',
    '#list',
    '#map',
    '(#list)[#integer]',
    '(#map).a',
    'coalesce(#any, #any)',
    'CASE #any WHEN #any THEN #any END',
  ],
};

/** The same expression twice: on constants, which the binder folds, and on columns of a type that has other values too. */
function generateQueries(index: number) {
  const random = createSeededRandom(SEED, index);
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
  const constants: string[] = [];
  const columns: string[] = [];
  const generate = (kind: string, depth: number): string => {
    if (kind === 'any' ? depth >= 0 : depth > 0)
      return pick(TEMPLATES[kind]).replace(/#(\w+)/g, (_, operand) =>
        generate(operand, depth - Math.ceil(2 * random())),
      );
    // A time is not among the values of `any`, since a string constant beside it is read as a time.
    const values = CONSTANTS[kind] ?? Object.values({ ...CONSTANTS, time: [] }).flat();
    const [name, value] = [`v${columns.length}`, random() < 0.1 ? 'null' : pick(values)];
    constants.push(`WITH *, ${value} AS ${name}`);
    columns.push(`UNWIND [${value}, ${pick(values)}][..1] AS ${name}`);
    return name;
  };
  const expression = generate(pick(Object.keys(TEMPLATES)), 3);
  return [constants, columns].map(
    (clauses) => `WITH 0 AS unused ${clauses.join(' ')} RETURN ${expression} AS result`,
  );
}

describe('random Cypher expressions', () => {
  it('have one value on constants and on columns, on reference and on duckdb', async function () {
    this.timeout(0);
    const router = new Router(await new DatasetBuilder().build(), { engines: { sql: 'duckdb', graph: [] } });
    const evaluate = async (text: string, engine: string) => {
      const { batch } = await router.runOn(parseCypherQueries(text, 'query.cypher')[0], engine);
      return formatActual(getBatchRows(batch)[0][0], batch.schema[0].type, false);
    };
    const mismatches: string[] = [];
    let comparedCount = 0;
    try {
      for (let index = 0; index < QUERY_COUNT; index++) {
        const [onConstants, onColumns] = generateQueries(index);
        // Folding can remove an operand that fails, so only a query that succeeds has a defined value.
        const expected = await evaluate(onColumns, 'reference').catch((error: HifunError) =>
          assert.ok(error.exitCode, `${onColumns}\n${error.stack}`),
        );
        if (expected === undefined) continue;
        comparedCount++;
        for (const [text, engine] of [
          [onConstants, 'reference'],
          [onConstants, 'duckdb'],
          [onColumns, 'duckdb'],
        ]) {
          const actual = await evaluate(text, engine).catch((error) => error.message);
          if (actual !== expected)
            mismatches.push(`${text}\n  ${engine}: expected ${expected}, but got ${actual}`);
        }
      }
    } finally {
      await router.close();
    }
    assert.ok(mismatches.length === 0, mismatches.join('\n'));
    assert.ok(comparedCount > QUERY_COUNT / 2);
  });
});
