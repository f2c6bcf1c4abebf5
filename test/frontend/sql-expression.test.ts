import assert from 'node:assert/strict';
import { getTable } from '../../harness/catalog/dataset.ts';
import { getDuckdbTypeName, quoteString } from '../../harness/common/sql-text.ts';
import { STRING } from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { getScalarFunction } from '../../harness/engines/reference/functions.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { buildPlan, map } from '../engines/suite/build-query.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';

const createComputeQuery = (value: string) => map('person', { compute: { value } }).fields('id', 'value');

const REJECTED_BY_ERROR_CODE: Readonly<Record<string, readonly string[]>> = {
  syntax: [
    'age +',
    ' ',
    "'open",
    'age, id',
    'age AS years',
    'age years',
    'age FROM person',
    'FROM person',
    'age WHERE true',
    'age GROUP BY 1',
    'age GROUP BY ALL',
    'age HAVING true',
    'age ORDER BY 1',
    'age LIMIT 1',
    'DISTINCT age',
    'age UNION SELECT 1',
    'age; SELECT 1',
    'age; DROP TABLE person',
    "1')]); SELECT ('",
    'age\0 + 1',
  ],
  unsupported_expression: [
    '(SELECT 1)',
    '1 + (SELECT 1)',
    'id IN (SELECT 1)',
    'EXISTS (SELECT 1)',
    '*',
    '$1',
    'person.age',
    'sum(age)',
    'row_number() OVER ()',
    'abs(DISTINCT age)',
    'main.abs(age)',
    'abs(x := age)',
    'age ^ 2',
    'age // 2',
    "name ILIKE 'a'",
    "name LIKE 'a' ESCAPE '!'",
    'name COLLATE nocase',
    'TRY_CAST(age AS DOUBLE)',
    'CAST(name AS INTEGER)',
    'CAST(rating AS INTEGER)',
    'CAST(rating AS VARCHAR)',
    'INTERVAL 1 DAY',
    'born + INTERVAL 1 MONTH',
    'name[1]',
  ],
  unknown_function: ['random()', "read_text('x')", 'lenght(name)', 'constructor(1)'],
  unknown_type: ['CAST(age AS BLOB)'],
  unknown_column: ['AGE', '"Oslo"'],
  type_mismatch: [
    'name + 1',
    'born + 0.5',
    'NOT age',
    'coalesce(age, name)',
    'name LIKE city',
    'substring(name, 0)',
    'round(rating, age)',
    "CAST('x' AS DATE)",
    'born + INTERVAL 1.5 DAY',
  ],
  invalid: ['abs()', 'CAST(age AS DECIMAL(39,0))', "DATE '2020-01-01' + INTERVAL 9999999 YEAR", '1e999'],
};

/** DuckDB evaluates these unchanged, as an independent check of typing, constant folding and rewriting. */
const DUCKDB_EQUIVALENT_EXPRESSIONS = [
  'age BETWEEN 17.5 AND 30.0',
  'age NOT BETWEEN boss AND 30',
  'age IN (17.0, 18.5, NULL)',
  'age NOT IN (boss, 30)',
  'balance > 0.095',
  '-0.051 >= balance',
  'balance = 10.500',
  'id > 99999999999999999999',
  'age < 1e2',
  'age = 1_7',
  'balance * -1.5 + age',
  '2 * 3 - 1.25',
  '7 % -3',
  '-balance % 0.3',
  '+age',
  '- -age',
  '.5 + 5.',
  '9223372036854775807 - id',
  'round(-balance, 1)',
  'round(rating * 1.1, 1)',
  'ceiling(-balance)',
  'CAST(balance AS DECIMAL(14,1))',
  "CAST('1.55' AS DECIMAL(4,1))",
  "CAST('12' AS BIGINT) + age",
  '2.5::INTEGER',
  'CAST(NULL AS DATE)',
  'if(active, 1, 0.5)',
  'ifnull(city, name)',
  'nullif(balance, 0)',
  "CASE city WHEN 'Oslo' THEN 1 WHEN NULL THEN 2 END",
  'active IS FALSE',
  'age IS NOT DISTINCT FROM NULL',
  'NULL AND active',
  'age NOTNULL',
  "concat(city, NULL, '-', age)",
  'city || NULL',
  'substr(name, 2, 100)',
  "name LIKE '%_%\\%'",
  "city NOT LIKE '%%o'",
  "date_part('month', seen)",
  "born - '1990-01-01'::DATE",
  '7 + born',
  'INTERVAL 2 WEEK + born',
  'born + INTERVAL (age) DAY',
  "born + INTERVAL '-1 day' < seen",
  "born + INTERVAL 1 DAY = DATE '1990-02-01'",
  "TIMESTAMP '1969-03-31 10:00:00' - INTERVAL 1 MONTH",
  "DATE '2020-01-01' + INTERVAL 36 HOUR",
  "DATE '2020-01-01' + INTERVAL 90 SECOND",
  "DATE '2020-11-30' + INTERVAL 1 QUARTER",
  "seen::DATE IN ('2020-01-01', '1969-12-31')",
  "born < TIMESTAMP '1969-12-31 00:00:01'",
  'age /* years */ + 1 -- next',
];

describe('SQL expressions', () => {
  const reference = new EngineUnderTest('reference', openFixture);

  for (const [code, texts] of Object.entries(REJECTED_BY_ERROR_CODE)) {
    it(`refuses with ${code}`, async () => {
      for (const text of texts) {
        const bindError = await buildPlan(createComputeQuery(text), reference.dataset).then(
          () => undefined,
          (error) => error,
        );
        assert.equal(bindError?.code, code, `${text}: ${bindError}`);
        assert.match(bindError.message, /operation "s1"/);
      }
    });
  }

  it('evaluates to the same values as DuckDB', () =>
    withSession(async (session) => {
      const person = quoteString(getTable(reference.dataset, 'person').file);
      for (const text of DUCKDB_EQUIVALENT_EXPRESSIONS) {
        const plan = await buildPlan(createComputeQuery(text), reference.dataset);
        const value = `CAST((${text}\n) AS ${getDuckdbTypeName(plan.schema[1].type)})`;
        const expected = await session.fetch(`SELECT id, ${value} AS value FROM ${person}`);
        const actual = await reference.runPlan(plan);
        assert.doesNotThrow(() => assertAnswer(actual, expected, plan), text);
      }
    }));

  it('changes the case of letters as DuckDB does', () =>
    withSession(async (session) => {
      const text = 'aÉßẞİıΣςǅŉᾳᾀﬁÿµ𐐀𐐨 ΑΣ';
      const [expected] = await session.records(`SELECT lower('${text}') AS lower, upper('${text}') AS upper`);
      for (const name of ['lower', 'upper'] as const) {
        assert.equal(getScalarFunction(name, STRING, STRING)([text]), expected[name]);
      }
    }));
});
