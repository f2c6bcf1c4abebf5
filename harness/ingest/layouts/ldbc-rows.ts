import { basename } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import { getDuckdbTypeName } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { Relation, SourceColumn } from '../dataset-definition.ts';
import { getFileFormat, readFiles } from '../readers/parts.ts';
import { readFirstLines } from './first-lines.ts';
import { listColumnOrders } from './ldbc-column-order.ts';
import type { LdbcColumn, LdbcTable } from './ldbc-schema.ts';

export const SPARK_PART = /^part[-_]/;
export const HADOOP_PART = /^(.+)_\d+_\d+\./;

/** Part files by the lower-case name of their entity: those of a snapshot, or of one batch of updates. */
export type EntityFiles = ReadonlyMap<string, readonly string[]>;

export function getEntityFiles(files: EntityFiles, entities: readonly string[] = []): readonly string[] {
  return entities.flatMap((entity) => files.get(entity) ?? []);
}

/** Columns that a layout may write before the two endpoints of a relationship. */
const LIFESPAN_COLUMN = /^(creationDate|deletionDate|explicitlyDeleted)(:|$)/i;

/**
 * Reads `table` from the files of any LDBC layout. `columns` may be a subset, such as the key columns of a batch of
 * deletions. Throws for a column that no file contains, unless `omitColumn` returns true for it.
 */
export async function createLdbcRelation(
  session: DuckDBSession,
  table: LdbcTable,
  files: EntityFiles,
  columns: readonly LdbcColumn[] = table.columns,
  omitColumn: (column: LdbcColumn) => boolean = () => false,
): Promise<Relation> {
  const entityRelation = await readEntity(session, files, table.entities);
  // Neo4j's import headers add a type, as in `id:ID(Person)`.
  const findColumn = (headers: readonly string[]): SourceColumn | undefined =>
    entityRelation.columns.find(({ name }) => headers.includes(name.toLowerCase().replace(/(?<=.):.*/, '')));
  // Endpoint column names vary between layouts, but their order does not.
  const endpoints = table.columns[0].target ? getEndpointColumns(entityRelation) : [];
  const cells: string[] = [];
  const joins: string[] = [];
  const selectedColumns: SourceColumn[] = [];
  for (const [index, column] of columns.entries()) {
    const sourceColumn = findColumn(column.headers) ?? endpoints[table.columns.indexOf(column)];
    if (sourceColumn) cells.push(`${formatConversion(sourceColumn, column)} AS v${index}`);
    else if (getEntityFiles(files, column.separateEntities).length > 0) {
      const values = await selectValuesByOwner(session, files, column);
      joins.push(`LEFT JOIN ${values} AS apart${index}(owner, v${index}) ON apart${index}.owner = own.owner`);
    } else if (omitColumn(column)) continue;
    else {
      const detail = column.separateEntities ? `, and there is no ${column.separateEntities[0]}` : '';
      throw new InputError('bad_file', `the file has no column "${column.name}"${detail}`, {
        place: { file: getEntityFiles(files, table.entities)[0] },
        suggestion:
          column.name === 'firstName'
            ? `LSQB's data has only ids, and needs the descriptor ${resolvePackagePath('datasets', 'lsqb', 'merged-fk.yaml')}.`
            : undefined,
      });
    }
    selectedColumns.push({ name: column.name, type: column.type, sql: `v${index}` });
  }
  if (joins.length > 0)
    cells.push(`${findColumn(['id'])?.sql}::BIGINT AS owner`, 'row_number() OVER () AS position');
  const rows = `(SELECT ${cells.join(', ')} FROM ${entityRelation.from})`;
  return {
    from: joins.length === 0 ? rows : `(FROM ${rows} AS own ${joins.join(' ')} ORDER BY position)`,
    columns: selectedColumns,
  };
}

function getEndpointColumns({ columns }: Relation): SourceColumn[] {
  return columns.filter(({ name }) => !LIFESPAN_COLUMN.test(name)).slice(0, 2);
}

async function readEntity(
  session: DuckDBSession,
  entityFiles: EntityFiles,
  entities: readonly string[] = [],
): Promise<Relation> {
  const files = getEntityFiles(entityFiles, entities);
  const format = getFileFormat(files[0]) ?? 'csv';
  const isSpark = SPARK_PART.test(basename(files[0]));
  const isHadoop = !isSpark && HADOOP_PART.test(basename(files[0]));
  const names =
    format === 'parquet' ? [] : await findColumnOrder(files, listColumnOrders(entities[0], isHadoop));
  const header = names.length === 0;
  // Hadoop never quotes. Spark, which also writes the files without a header, escapes a quote with a backslash.
  const quoting = isHadoop ? { quote: '' } : { escape: isSpark || !header ? '\\' : '"' };
  const options = { delimiter: '|', skip: 0, header, ...quoting };
  return readFiles(session, { format, files, options, names, allowsDuplicateNames: true }, () => {});
}

/** Returns the element of `orders` with the first row's cell count, or an empty array if the files have a header. */
async function findColumnOrder(files: readonly string[], orders: readonly string[][]): Promise<string[]> {
  for (const file of files) {
    const [line] = await readFirstLines(file, 1);
    if (line === undefined) continue;
    // Every row has an id, and no header has a number.
    if (!/(^|\|)"?\d+"?(\||$)/.test(line)) return [];
    const cellCount = line.replace(/(?<=^|\|)"(\\.|[^"\\])*"(?=\||$)/g, '').split('|').length;
    const order = orders.find(({ length }) => length === cellCount);
    if (order) return order;
    const expected = orders.map(({ length }) => length).sort((left, right) => left - right);
    throw new InputError(
      'bad_file',
      `the file has no header and ${cellCount} columns, where LDBC's layouts have ${expected.join(' or ')}`,
      { place: { file, line: 1 }, suggestion: 'Add a header that names the columns.' },
    );
  }
  return orders[orders.length - 1];
}

async function selectValuesByOwner(
  session: DuckDBSession,
  files: EntityFiles,
  column: LdbcColumn,
): Promise<string> {
  const relation = await readEntity(session, files, column.separateEntities);
  const { from } = relation;
  const endpoints = getEndpointColumns(relation);
  const [owner, value] = column.isOwnerLast ? endpoints.toReversed() : endpoints;
  const rows = `SELECT ${owner.sql}::BIGINT AS owner, ${formatConversion(value, column)} AS value`;
  if (column.target) return `(${rows} FROM ${from})`;
  // Other layouts join a person's languages and addresses with semicolons.
  return `(SELECT owner, string_agg(value, ';' ORDER BY position)
           FROM (${rows}, row_number() OVER () AS position FROM ${from}) GROUP BY owner)`;
}

/**
 * SQL that casts a source column to its LDBC type. Times may be typed, ISO text with an offset, or epoch milliseconds.
 */
function formatConversion({ sql, type: sourceType }: SourceColumn, { name, type }: LdbcColumn): string {
  const sqlType = getDuckdbTypeName(type);
  const isTime = type.kind === 'date' || type.kind === 'timestamp';
  if (name === 'type') return `lower(${sql})`;
  if (
    !isTime ||
    (typeof sourceType === 'object' && sourceType.kind !== 'integer' && sourceType.kind !== 'string')
  ) {
    return `${sql}::${sqlType}`;
  }
  const text = `${sql}::VARCHAR`;
  return `(CASE WHEN position('-' IN ${text}) > 1 THEN make_timestamp(epoch_us(${text}::TIMESTAMPTZ))
           ELSE epoch_ms(${text}::BIGINT) END)::${sqlType}`;
}
