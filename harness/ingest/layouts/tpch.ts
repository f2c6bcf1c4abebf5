import { basename, dirname, relative } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { getDuckdbTypeName } from '../../common/sql-text.ts';
import { createDecimalType, DATE, INTEGER, STRING, type ValueType } from '../../common/values.ts';
import type { Layout, TableDefinition } from '../dataset-definition.ts';
import type { FileFormat, GraphDescriptor } from '../descriptor.ts';
import { getFileFormat, readFiles } from '../readers/parts.ts';
import { omitAbsentTables } from './omit-absent.ts';

/** Each table's column prefix, its columns in order, and its key, without the prefix. */
const TABLES: Record<string, readonly [prefix: string, columns: string, key: string]> = {
  region: ['r', 'regionkey name comment', 'regionkey'],
  nation: ['n', 'nationkey name regionkey comment', 'nationkey'],
  supplier: ['s', 'suppkey name address nationkey phone acctbal comment', 'suppkey'],
  customer: ['c', 'custkey name address nationkey phone acctbal mktsegment comment', 'custkey'],
  part: ['p', 'partkey name mfgr brand type size container retailprice comment', 'partkey'],
  partsupp: ['ps', 'partkey suppkey availqty supplycost comment', 'partkey suppkey'],
  orders: [
    'o',
    'orderkey custkey orderstatus totalprice orderdate orderpriority clerk shippriority comment',
    'orderkey',
  ],
  lineitem: [
    'l',
    'orderkey partkey suppkey linenumber quantity extendedprice discount tax returnflag linestatus ' +
      'shipdate commitdate receiptdate shipinstruct shipmode comment',
    'orderkey linenumber',
  ],
};

const PART_PAIR: TableDefinition = {
  name: 'part_pair',
  source: {
    sql: `SELECT one.l_partkey AS first_partkey, two.l_partkey AS second_partkey
          FROM lineitem AS one JOIN lineitem AS two USING (l_orderkey)
          WHERE one.l_linenumber = 1 AND two.l_linenumber = 2`,
  },
  types: new Map(),
  options: {},
  primaryKey: [],
  references: [],
};

const BASKET: GraphDescriptor = {
  vertices: { table: 'part', key: 'p_partkey' },
  edges: [
    {
      table: 'part_pair',
      from: 'first_partkey',
      to: 'second_partkey',
      label: 'BOUGHT_WITH',
      undirected: true,
    },
  ],
};

function getColumnType(column: string): ValueType {
  if (/(key|size|availqty|shippriority|linenumber)$/.test(column)) return INTEGER;
  if (/(acctbal|price|cost|quantity|discount|tax)$/.test(column)) return createDecimalType(15, 2);
  return column.endsWith('date') ? DATE : STRING;
}

/** Returns undefined unless `files` has a name such as `orders.tbl`, `orders.tbl.2` or `orders/orders.2.parquet`. */
export function detectTpchLayout(directory: string, files: readonly string[]): Layout | undefined {
  const getTableName = (file: string): string => basename(file).split('.')[0].toLowerCase();
  const findFilesInFormat = (format: FileFormat): string[] =>
    files.filter((file) => getFileFormat(file) === format && Object.hasOwn(TABLES, getTableName(file)));
  const format = findFilesInFormat('tbl').length > 0 ? 'tbl' : 'parquet';
  const tableFiles = findFilesInFormat(format);
  // `orders.parquet` is a common file name, so Parquet is recognized as TPC-H only with a `lineitem` file.
  if (format === 'parquet' && !tableFiles.some((file) => getTableName(file) === 'lineitem')) return undefined;
  const absent = new Map<string, string>();
  const tables = Object.keys(TABLES).map((name) => {
    const parts = tableFiles.filter((file) => getTableName(file) === name);
    if (parts.length === 0) absent.set(name, `the directory has no ${name}.${format} for table "${name}"`);
    const distinctSources = new Set(
      parts.map((file) => `${dirname(file)} ${/\.\d+(\.|$)/.test(basename(file))}`),
    );
    if (distinctSources.size > 1) {
      const examplePaths = [parts[0], parts[parts.length - 1]]
        .map((file) => relative(directory, file))
        .join(' and ');
      throw new InputError(
        'ambiguous',
        `the directory contains table "${name}" more than once: ${examplePaths}`,
        {
          place: { file: directory },
        },
      );
    }
    return createTableDefinition(name, format, parts);
  });
  if (absent.has('lineitem'))
    absent.set('part_pair', `table "part_pair" is absent, since ${absent.get('lineitem')}`);
  return omitAbsentTables({
    name: basename(directory),
    provenance:
      'Synthetic data derived from TPC-H. The graph joins the parts on the first two lines of each order.',
    tables: [...tables, PART_PAIR],
    graphs: new Map([['basket', BASKET]]),
    optionalGraphs: ['basket'],
    absent,
  });
}

function createTableDefinition(name: string, format: FileFormat, files: readonly string[]): TableDefinition {
  const [prefix, columns, key] = TABLES[name];
  const addPrefix = (words: string): string[] => words.split(' ').map((word) => `${prefix}_${word}`);
  const names = addPrefix(columns);
  return {
    name,
    source: {
      files,
      definition: [format, names],
      // The generator's value formats are known, so plain casts replace per-value type inference.
      read: async (session, addNote) => {
        const { from, columns: sourceColumns } = await readFiles(
          session,
          { format, files, options: {}, names },
          addNote,
        );
        const castColumns = names.map((column) => {
          const sql = sourceColumns.find((candidate) => candidate.name === column)?.sql;
          if (sql)
            return {
              name: column,
              type: getColumnType(column),
              sql: `${sql}::${getDuckdbTypeName(getColumnType(column))}`,
            };
          throw new InputError('bad_file', `the file has no column "${column}"`, {
            place: { file: files[0] },
          });
        });
        return { from, columns: castColumns };
      },
    },
    types: new Map(),
    options: {},
    primaryKey: addPrefix(key),
    // At small scales such as 0.001, dbgen generates duplicate (part, supplier) pairs.
    keyMayRepeat: name === 'partsupp',
    references: Object.entries(TABLES)
      .filter(([target, [, , targetKey]]) => target !== name && names.includes(`${prefix}_${targetKey}`))
      .map(([targetTable, [targetPrefix, , targetKey]]) => ({
        column: `${prefix}_${targetKey}`,
        targetTable,
        targetColumn: `${targetPrefix}_${targetKey}`,
      })),
  };
}
