import { join } from 'node:path';
import fc from 'fast-check';
import type { Dataset } from '../../../harness/catalog/dataset.ts';
import { quoteString } from '../../../harness/common/sql-text.ts';
import { withSession } from '../../../harness/duckdb/session.ts';
import { openDataset } from '../../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../../support/files.ts';
import { EXTREME_VALUES } from './extreme-values.ts';
import type { QueryProfile } from './random-queries.ts';

/** Engines' own columns, tables and keywords, the names that our compilers and loaders generate, and case variants. */
export const RESERVED_NAMES = `
  rowid ROWID oid _id _ID _label _src _dst _rels _row id ID label LABEL offset ctid xmin tableoid pg_class
  file_row_number filename file_index _metadata __proto__ constructor length
  c0 c1 n0 n1 i0 r0 a b e f v _t1 handed recurring rows key source target vertex distance outgoing loaded
  select order match null true count end user main`
  .trim()
  .split(/\s+/);

const [MAX, MIN] = [2n ** 63n - 1n, -(2n ** 63n)];

/** The first column of `vertices` and `labelled` is a key. Columns from `k` on hold keys of `vertices`, or small integers. */
const TABLES = {
  vertices: `
    (k BIGINT, kRef BIGINT, kSmall BIGINT, big BIGINT, cents DECIMAL(18,2), wide DECIMAL(38,10), x DOUBLE, y DOUBLE,
      s TEXT, d DATE, t TIMESTAMP, p BOOLEAN) VALUES
    (1, NULL, 1, ${MAX}, 9999999999999999.99, 9999999999999999999999999999.9999999999, 1e308, 2.5, 'a', '9999-12-31', '9999-12-31 23:59:59.999999', true),
    (2, 1, NULL, ${MIN}, -9999999999999999.99, -0.0000000001, -1.7976931348623157e308, 0.49999999999999994, 'a', '0001-01-01', '0001-01-01', NULL),
    (3, 1, 0, -1, 0.05, 0.5, 5e-324, '-0', 'b', '1969-12-31', '1969-12-31 23:59:59.999999', false),
    (4, 9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (0, 4, 2, 4294967296, -2.50, -922337203.6854775808, 4503599627370497, 0, '', '1582-10-10', '2262-04-12', true),
    (${MAX}, ${MIN}, -1, 3037000500, 0.00, 12345678901234567890.5, 9223372036854775808, -1e-300, 'c', '2000-02-29', '1677-09-21', false),
    (${MIN}, ${MAX}, 1, 9007199254740993, 1.00, -1.5, -0.5, 1e22, 'b', '0099-03-01', '1970-01-01', true)`,
  facts: `
    (kRef BIGINT, kSmall BIGINT, big BIGINT, whole DECIMAL(38,0), rate DECIMAL(4,3), x DOUBLE, s TEXT, d DATE, p BOOLEAN) VALUES
    (1, 1, ${MAX}, ${'9'.repeat(38)}, 9.999, 1e308, 'a', '9999-12-31', true),
    (1, 1, ${MAX}, 1, -0.005, 1e308, 'a', '1970-01-01', NULL),
    (2, NULL, ${MIN}, -${'9'.repeat(38)}, NULL, '-0', NULL, '0001-01-01', false),
    (NULL, 0, 2147483648, ${MAX + 1n}, 0.000, 0, 'b', NULL, NULL),
    (${MAX}, 2, NULL, NULL, 1.500, NULL, 'c', '2000-02-29', true),
    (3, 2, -2147483649, -7, -9.999, 1.005, '', '1969-12-31', false)`,
  labelled: `
    (s TEXT, kSmall BIGINT, kOther BIGINT, p BOOLEAN) VALUES
    ('a', 1, 1, true), ('b', 0, 0, false), ('c', 2, 1, true), ('d', 2, 3, false)`,
  nonFinite: `
    (kSmall BIGINT, x DOUBLE, y DOUBLE) VALUES
    (1, 'inf', 'nan'), (1, '-inf', 'nan'), (2, 'inf', 'inf'), (NULL, 0, 1.5), (0, NULL, '-inf')`,
  edges: `
    (kFrom BIGINT, kTo BIGINT, kind TEXT) VALUES
    (1, 2, '_label'), (1, 3, '_label'), (1, 4, '_label'), (2, ${MAX}, '_label'), (${MAX}, ${MIN}, '_label'),
    (3, 0, '_label'), (0, 1, 'stay'), (${MIN}, 2, 'stay'), (4, 3, 'STAY')`,
  labelledEdges: `(sFrom TEXT, sTo TEXT) VALUES ('a', 'b'), ('b', 'c'), ('a', 'd')`,
  allNames: `(${RESERVED_NAMES.map((_, index) => `k${index} BIGINT`)}) VALUES ${[3, 1, 2].map(
    (first) => `(${RESERVED_NAMES.map((_, index) => (first + index) % 4)})`,
  )}`,
};

type TableRole = keyof typeof TABLES;

export interface EdgeCaseFixture {
  readonly dataset: Dataset;
  readonly profile: QueryProfile;
}

const fixtures = new Map<number, Promise<EdgeCaseFixture>>();

/** Tables of extreme values. `seed` assigns `RESERVED_NAMES` to its tables, columns and graphs. */
export function openEdgeCaseFixture(seed: number) {
  if (!fixtures.has(seed)) fixtures.set(seed, createFixture(seed));
  return fixtures.get(seed) as Promise<EdgeCaseFixture>;
}

async function createFixture(seed: number): Promise<EdgeCaseFixture> {
  const roles = Object.keys(TABLES) as TableRole[];
  const [tableNames, graphNames, ...columnNames] = fc.sample(
    fc.shuffledSubarray(RESERVED_NAMES, { minLength: RESERVED_NAMES.length }),
    { seed, numRuns: 2 + roles.length },
  );
  const getTable = (role: TableRole) => tableNames[roles.indexOf(role)];
  const getColumn = (role: TableRole, index: number) => columnNames[roles.indexOf(role)][index];
  const directory = createScratchDirectory({});
  const joinKeys = new Set<string>();
  const tables: Record<string, object> = Object.create(null);

  await withSession(async (session) => {
    for (const role of roles) {
      const [columns, rows] = TABLES[role].split(' VALUES');
      await session.run(`CREATE TABLE ${role} ${columns}; INSERT INTO ${role} VALUES ${rows}`);
      const columnDescriptions = await session.records<{ column_name: string; column_type: string }>(
        `DESCRIBE ${role}`,
      );
      const names = columnDescriptions.map((_, index) => getColumn(role, index));
      for (const [index, { column_name }] of columnDescriptions.entries()) {
        if (/^k(?!ind)/.test(column_name) && role !== 'allNames') joinKeys.add(names[index]);
      }
      // DuckDB renames columns that differ only in case, so the header is written as a row.
      const path = join(directory, `${role}.csv`);
      const header = `SELECT ${names.map(quoteString)}`;
      await session.run(
        `COPY (${header} UNION ALL SELECT COLUMNS(*)::TEXT FROM ${role}) TO ${quoteString(path)} (HEADER false)`,
      );
      const types = columnDescriptions.map(({ column_type }, index) => [
        names[index],
        toTypeName(column_type),
      ]);
      tables[getTable(role)] = {
        path,
        options: { header: true, keepEmptyStrings: true },
        columns: Object.fromEntries(types),
      };
    }
  });

  const addKeys = (role: TableRole, keys: object) => Object.assign(tables[getTable(role)], keys);
  const vertexKey = `${getTable('vertices')}.${getColumn('vertices', 0)}`;
  addKeys('vertices', {
    primaryKey: getColumn('vertices', 0),
    references: { [getColumn('vertices', 1)]: vertexKey },
  });
  addKeys('facts', { references: { [getColumn('facts', 0)]: vertexKey } });
  addKeys('labelled', { primaryKey: getColumn('labelled', 0) });
  const describeGraph = (vertices: TableRole, edges: TableRole, label: object) => ({
    vertices: { table: getTable(vertices), key: getColumn(vertices, 0) },
    edges: [{ table: getTable(edges), from: getColumn(edges, 0), to: getColumn(edges, 1), ...label }],
  });
  const graphs = {
    [graphNames[0]]: describeGraph('vertices', 'edges', { labelColumn: getColumn('edges', 2) }),
    [graphNames[1]]: describeGraph('labelled', 'labelledEdges', { label: 'rowid' }),
  };
  const descriptor = createScratchDirectory({
    'dataset.json': JSON.stringify({ name: 'edge-cases', tables, graphs }),
  });

  const common: TableRole[] = ['vertices', 'facts', 'labelled'];
  return {
    dataset: await openDataset(join(descriptor, 'dataset.json')),
    profile: {
      values: EXTREME_VALUES,
      tables: [...common, ...common, ...common, 'allNames' as const, 'nonFinite' as const].map(getTable),
      graphs: [
        {
          name: graphNames[0],
          startKeys: [1, 1, 2, 0, MAX, MIN],
          maxHops: [2, 1, 4, 6],
          labels: ['_label', '_label', 'stay', 'STAY'],
        },
        { name: graphNames[1], startKeys: ['a', 'b'], maxHops: [2, 1], labels: ['rowid'] },
      ],
      isJoinKey: (column) => joinKeys.has(column),
      aliases: RESERVED_NAMES,
      hasCrossSideConditions: true,
      hasExtremeDoubles: true,
    },
  };
}

function toTypeName(duckdbType: string) {
  return { BIGINT: 'integer', VARCHAR: 'string' }[duckdbType] ?? duckdbType.toLowerCase();
}
