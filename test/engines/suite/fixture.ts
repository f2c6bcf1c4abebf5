import { join } from 'node:path';
import type { Dataset } from '../../../harness/catalog/dataset.ts';
import { quoteString } from '../../../harness/common/sql-text.ts';
import { withSession } from '../../../harness/duckdb/session.ts';
import { openDataset } from '../../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../../support/files.ts';

/** Two ids that a double cannot tell apart. */
export const BIG_ID = 9007199254740992n;
export const BIGGER_ID = 9007199254740993n;

const TABLES = String.raw`
CREATE TABLE person (id BIGINT, name TEXT, city TEXT, age BIGINT, balance DECIMAL(12,2), rating DOUBLE,
  born DATE, seen TIMESTAMP, active BOOLEAN, boss BIGINT);
INSERT INTO person VALUES
  (1, 'Ann', 'Oslo', 30, 10.50, 1.5, '1990-01-31', '2020-01-01 00:00:00', true, NULL),
  (2, 'O''Neil', 'oslo', 17, -0.05, 0.25, '2000-02-29', '2020-01-01 12:30:00.000001', false, 1),
  (3, 'Zoë', 'São Paulo', NULL, NULL, NULL, NULL, NULL, NULL, 1),
  (4, 'a\b "c"', NULL, 18, 1000.00, -2.5, '1969-12-31', '1969-12-31 23:59:59.5', true, 99),
  (5, '😀', 'Oslo', 30, 0.10, 4, '2024-12-31', '2024-12-31 23:59:59', false, 2),
  (6, '～', 'a_b%', 45, 2.25, 0.5, '1990-01-31', '2021-06-15 08:00:00', true, 6),
  (${BIG_ID}, '', 'a.b' || chr(10) || 'c', 60, 9999999999.99, 2.5, '1964-07-04', '2020-01-02', false, ${BIGGER_ID}),
  (${BIGGER_ID}, 'Big', 'Lima', -7, 0.00, 0, '1999-12-31', '2019-12-31 23:59:59.999999', NULL, 5);

CREATE TABLE post (id BIGINT, author BIGINT, city TEXT, "order" BIGINT, score DOUBLE, price DECIMAL(8,3));
INSERT INTO post VALUES
  (10, 1, 'Oslo', 1, 1.5, 10.500),
  (11, 1, 'Lima', 2, NULL, 0.125),
  (12, 2, 'Oslo', 2, 2.5, NULL),
  (13, NULL, NULL, NULL, 4, 2.000),
  (14, 77, 'Rome', 3, -1, 30.000),
  (15, ${BIGGER_ID}, 'Lima', 3, 0.5, -0.125),
  (1, 5, NULL, 1, 8, 2.250);

CREATE TABLE link (src BIGINT, dst BIGINT, kind TEXT);
INSERT INTO link VALUES
  (1, 2, 'KNOWS'), (1, 2, 'KNOWS'), (2, 3, 'KNOWS'), (3, 1, 'KNOWS'), (3, 3, 'KNOWS'), (3, 4, 'KNOWS'),
  (4, ${BIGGER_ID}, 'KNOWS'), (${BIGGER_ID}, 5, 'KNOWS'), (1, NULL, 'KNOWS'),
  (5, 1, 'FOLLOWS'), (1, 4, 'FOLLOWS'), (6, ${BIG_ID}, 'FOLLOWS'), (2, 6, 'it''s odd'), (1, 6, 'knows');

CREATE TABLE station AS
  SELECT 's' || n AS code, n AS "position" FROM range(61) t(n)
  UNION ALL VALUES ('007', NULL), ('7', NULL), ('it''s', NULL);
CREATE TABLE track AS
  SELECT 's' || n AS here, 's' || (n + 1) AS there FROM range(60) t(n) UNION ALL VALUES ('007', 'it''s');

CREATE TABLE odd ("select" BIGINT, "a ""b""" TEXT, "_id" BIGINT, name TEXT, name_right TEXT, "größe" BIGINT);
INSERT INTO odd VALUES (1, 'x', 7, 'Ann', 'r', 2), (1, 'x', 7, 'Ann', 'r', 2), (2, NULL, 8, 'Bob', 's', 3);

CREATE TABLE wide (n BIGINT, amount DECIMAL(30,4));
INSERT INTO wide VALUES
  (9223372036854775807, 12345678901234567890123456.7891), (9223372036854775807, 0.0001),
  (-9223372036854775808, -1.5);

CREATE TABLE many AS SELECT n, n % 7 AS rest, 'row number ' || n AS label FROM range(60000) t(n);
CREATE TABLE "nothing" (id BIGINT, other BIGINT, label TEXT);
`;

const DESCRIPTOR = `
name: fixture
tables:
  person: { path: person.parquet, primaryKey: id, references: { boss: person.id } }
  post: { path: post.parquet, primaryKey: id, references: { author: person.id } }
  link: { path: link.parquet }
  station: { path: station.parquet }
  track: { path: track.parquet }
  odd: { path: odd.parquet }
  cased: { path: cased.csv }
  wide: { path: wide.parquet }
  many: { path: many.parquet }
  nothing: { path: nothing.parquet }
graphs:
  social:
    vertices: { table: person, key: id }
    edges: [{ table: link, from: src, to: dst, labelColumn: kind }]
  rail:
    vertices: { table: station, key: code }
    edges:
      - { table: track, from: here, to: there, label: NEXT }
      - { table: track, from: here, to: there, label: BESIDE, undirected: true }
  edgeless:
    vertices: { table: person, key: id }
    edges: [{ table: nothing, from: id, to: other, label: NONE }]
`;

let descriptor: Promise<string> | undefined;
let dataset: Promise<Dataset> | undefined;

/** The path of the fixture's descriptor. Its files are written once for all tests. */
export function getFixtureDescriptorPath() {
  descriptor ??= withSession(async (session) => {
    const directory = createScratchDirectory({
      'dataset.yaml': DESCRIPTOR,
      'cased.csv': 'key,Key,KEY\n1,2,a\n2,1,b\n',
    });
    await session.run(TABLES);
    for (const { name } of await session.records<{ name: string }>('SHOW TABLES')) {
      await session.run(`COPY "${name}" TO ${quoteString(join(directory, `${name}.parquet`))}`);
    }
    return join(directory, 'dataset.yaml');
  });
  return descriptor;
}

/** A small dataset of awkward values. The expected answers in cases/ are worked out from the rows above. */
export function openFixture() {
  dataset ??= getFixtureDescriptorPath().then((file) => openDataset(file));
  return dataset;
}
