import { join } from 'node:path';
import { quoteString } from '../../../harness/common/sql-text.ts';
import { withSession } from '../../../harness/duckdb/session.ts';
import { openDataset } from '../../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../../support/files.ts';

const PERSON_COUNT = 4000;

/** The key of the nth person: sparse, and not in row order. */
export const getPersonKey = (nth: number) => ((nth * 1237) % PERSON_COUNT) * 5 + 3;

const buildKeySql = (nth: string) => `((${nth})::BIGINT * 1237 % ${PERSON_COUNT}) * 5 + 3`;
const buildRandomIntegerSql = (salt: number, upperBound: number) =>
  `(hash(range * 31 + ${salt}) % ${upperBound})::BIGINT`;
const buildNullableSql = (salt: number, value: string) =>
  `if(${buildRandomIntegerSql(salt, 12)} = 0, NULL, ${value})`;

const TABLES = {
  person: `SELECT ${buildKeySql('range')} AS id, 'p' || ${buildRandomIntegerSql(1, 3000)} AS name, ${buildNullableSql(2, `'c' || ${buildRandomIntegerSql(3, 40)}`)} AS city,
    ${buildNullableSql(4, buildRandomIntegerSql(5, 70))} AS age FROM range(${PERSON_COUNT})`,
  // Unordered, and with NULL and dangling authors.
  post: `SELECT range AS post_id, ${buildNullableSql(6, `${buildRandomIntegerSql(7, PERSON_COUNT + 50)} * 5 + 3`)} AS author, ${buildNullableSql(8, buildRandomIntegerSql(9, 30))} AS tag,
    ${buildNullableSql(10, `${buildRandomIntegerSql(11, 200)} - 50`)} AS score, ${buildNullableSql(12, `(${buildRandomIntegerSql(13, 90_000)} * 0.01)::DECIMAL(12, 2)`)} AS price,
    ${buildNullableSql(14, `${buildRandomIntegerSql(15, 4000)} / 8`)} AS weight, 9007199254740000 + ${buildRandomIntegerSql(16, 2000)} AS huge,
    4000000000000000 + ${buildRandomIntegerSql(17, 9)} AS large, ${buildNullableSql(18, `'c' || ${buildRandomIntegerSql(19, 50)}`)} AS place,
    TIMESTAMP '2019-12-01' + to_seconds(${buildRandomIntegerSql(20, 90_000_000)}) AS created FROM range(30000)`,
  // In the order of its key.
  reply: `SELECT range // 3 * 4 AS parent, ${buildRandomIntegerSql(21, 500)} AS size FROM range(21000)`,
  tag: `SELECT range AS tag_id, 't' || range % 7 AS family FROM range(28)`,
  link: `SELECT ${buildKeySql(buildRandomIntegerSql(22, PERSON_COUNT))} AS src, ${buildKeySql(buildRandomIntegerSql(23, PERSON_COUNT - 100))} AS dst, 'FOLLOWS' AS kind FROM range(40000)
    UNION ALL SELECT ${buildKeySql(buildRandomIntegerSql(24, 300))}, ${buildKeySql(buildRandomIntegerSql(25, 300))}, 'MENTORS' FROM range(500)
    UNION ALL SELECT ${buildKeySql('range')}, ${buildKeySql('range + 1')}, 'NEXT' FROM range(3000)`,
};

/** Large enough for wide frontiers, large joins, hash grouping and radix sort. */
export async function openLargeDataset() {
  const descriptor = {
    name: 'large',
    tables: Object.fromEntries(Object.keys(TABLES).map((name) => [name, { path: `${name}.parquet` }])),
    graphs: {
      social: {
        vertices: { table: 'person', key: 'id' },
        edges: [{ table: 'link', from: 'src', to: 'dst', labelColumn: 'kind' }],
      },
    },
  };
  const directory = createScratchDirectory({ 'dataset.yaml': JSON.stringify(descriptor) });
  await withSession(async (session) => {
    for (const [name, rows] of Object.entries(TABLES)) {
      await session.run(`COPY (${rows}) TO ${quoteString(join(directory, `${name}.parquet`))}`);
    }
  });
  return openDataset(join(directory, 'dataset.yaml'));
}
