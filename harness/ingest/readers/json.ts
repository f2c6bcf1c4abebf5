import { InputError } from '../../common/errors.ts';
import { quoteString } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { Relation } from '../dataset-definition.ts';
import { checkColumnCount, MAX_COLUMNS } from './part.ts';
import { formatFileList, formatStringList } from './scan-sql.ts';

const NUMBER_TYPES = "('BIGINT', 'UBIGINT', 'DOUBLE')";
/** A number with more digits than every double holds. */
const LONG_NUMBER = String.raw`-?\d[\d.]{16,}(?:[eE][+-]?\d+)?`;
/** Brackets a number while it is a string. It is a Unicode noncharacter, which text does not contain. */
const NUMBER_MARK = '\ufdd0';

/** SQL for whether the row has a long fraction that a double would change. A number with an exponent is a double. */
const MAY_ROUND = String.raw`list_bool_or(
  [contains(digits, '.') AND TRY_CAST(digits AS DOUBLE)::VARCHAR <> digits
   FOR digits IN regexp_extract_all(json::VARCHAR, '\d[\d.]{16,}[eE]?')])`;

interface KeySummary {
  readonly key: string;
  readonly hasStrings: boolean;
  readonly hasNumbers: boolean;
  readonly isRepeated: boolean;
  readonly rowCount: number;
  readonly mayRound: boolean;
}

/**
 * Every key of any object is a column. Values are taken as text, since DuckDB's own typing rounds wide integers.
 * `declaredNames` are the keys of the descriptor's `columns`.
 */
export async function createJsonRelation(
  session: DuckDBSession,
  files: readonly string[],
  declaredNames: readonly string[],
): Promise<Relation> {
  const objectScan = `read_json_objects(${formatFileList(files)}, format = 'auto', hive_partitioning = false)`;
  const keys = await session.records<KeySummary>(
    `WITH shapes AS (
       SELECT CASE WHEN json_type(json) = 'OBJECT' THEN json_keys(json)
                ELSE error('each row must be a JSON object, and one is ' || left(json, 60)) END AS keys,
              json_type(json, '$.*') AS types, min(position) AS position, count(*) AS row_count,
              bool_or(${MAY_ROUND}) AS may_round
       FROM (SELECT json, row_number() OVER () AS position FROM ${objectScan}) GROUP BY ALL),
     members AS (
       SELECT unnest(keys) AS key, unnest(types) AS type, generate_subscripts(keys, 1) AS rank, * FROM shapes)
     SELECT key, bool_or(type = 'VARCHAR') AS "hasStrings", bool_or(type IN ${NUMBER_TYPES}) AS "hasNumbers",
            count(*) > count(DISTINCT position) AS "isRepeated", sum(row_count)::BIGINT AS "rowCount",
            coalesce(bool_or(may_round), false) AS "mayRound"
     FROM members GROUP BY key ORDER BY min((position, rank)) LIMIT ${MAX_COLUMNS + 1}`,
  );
  const location = { file: files[0] };
  if (keys.length === 0)
    throw new InputError('bad_file', 'the file has no object with a key, so its columns are unknown', {
      place: location,
    });
  checkColumnCount(keys.length, files[0]);
  const duplicateKey = keys.find(({ isRepeated }) => isRepeated);
  if (duplicateKey) {
    const suggestion = 'Remove or rename one of them.';
    throw new InputError('bad_file', `an object has the key "${duplicateKey.key}" twice`, {
      place: location,
      suggestion,
    });
  }
  if (/\.json(\.\w+)?$/i.test(files[0]) && keys.every(({ rowCount }) => rowCount <= files.length))
    await checkWrappedRows(session, objectScan, declaredNames, files[0]);

  const pointers = formatStringList(
    keys.map(({ key }) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`),
  );
  const extracted = `json_extract_string(json, ${pointers})`;
  const cells = keys.some(({ mayRound }) => mayRound)
    ? `CASE WHEN ${MAY_ROUND} THEN ${extractExactly(pointers)} ELSE ${extracted} END`
    : extracted;
  return {
    from: `(SELECT ${cells} AS cells FROM ${objectScan})`,
    columns: keys.map(({ key, hasStrings, hasNumbers }, index) => ({
      name: key.normalize(),
      sql: `cells[${index + 1}]`,
      type: hasStrings && !hasNumbers ? 'dateOrString' : undefined,
    })),
  };
}

/** DuckDB parses every fraction as a double, so long numbers become strings before it parses the row. */
function extractExactly(pointers: string): string {
  // Each match ends at a long number outside strings, or at the end of the row, where it leaves an empty string.
  const upToNumber = quoteString(String.raw`((?:"(?:[^"\\]|\\.)*"|[^"])*?)(${LONG_NUMBER}|$)`);
  const marked = `regexp_replace(json::VARCHAR, ${upToNumber}, '\\1"${NUMBER_MARK}\\2${NUMBER_MARK}"', 'g')`;
  const quoted = `replace(${marked}, '"${NUMBER_MARK}${NUMBER_MARK}"', '')`;
  return `[replace(replace(replace(cell, '"${NUMBER_MARK}', ''), '${NUMBER_MARK}"', ''), '${NUMBER_MARK}', '')
    FOR cell IN json_extract_string(${quoted}, ${pointers})]`;
}

/** Throws for a document such as `{"data": [{...}]}`, which would be read as one row. */
async function checkWrappedRows(
  session: DuckDBSession,
  objectScan: string,
  declaredNames: readonly string[],
  file: string,
): Promise<void> {
  const arrays = await session.records<{ key: string }>(
    `SELECT member.key FROM ${objectScan} AS document, json_each(document.json) AS member
     WHERE member.type = 'ARRAY' AND json_type(member.value, '$[0]') = 'OBJECT'`,
  );
  if (arrays.length === 0 || arrays.some(({ key }) => declaredNames.includes(key))) return;
  const key = JSON.stringify(arrays[0].key);
  throw new InputError('ambiguous', `the file is one object, whose key ${key} holds an array of objects`, {
    place: { file },
    suggestion: `If those are the rows, save the array alone. To read the file as one row, set \`columns: { ${key}: string }\`.`,
  });
}
