import { quoteIdentifier } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import { type IdColumn, selectIds } from './id-columns.ts';
import { isEdgeName, isEndpointPair } from './names.ts';

/** Two columns of a table that may be edge endpoints. */
export interface EdgeEndpoints {
  readonly columns: readonly [source: IdColumn, target: IdColumn];
  /**
   * `format`: the file is an edge list. `names`: names such as `src` and `dst`. `weakNames`: names that ranges also use
   * (`from` and `to`), or only the table name. `position`: they are the first two columns.
   */
  readonly evidence: 'format' | 'names' | 'weakNames' | 'position';
}

export function findEdgeEndpoints(
  columns: readonly IdColumn[],
  isEdgeList: boolean,
): EdgeEndpoints | undefined {
  if (columns.length < 2) return undefined;
  const { table } = columns[0];
  const candidates = columns.filter(({ name, column }) => name.end || /\d/.test(column.name));
  // The second endpoint follows the first directly or after one attribute, as in `src, src_id, dst, dst_id`.
  const pairs = candidates
    .flatMap((first, index) =>
      candidates.slice(index + 1, index + 3).map((second) => [first, second] as const),
    )
    .filter(([first, second]) => isEndpointPair(first.column.name, second.column.name));
  const namedPair =
    pairs.find(([{ name }]) => name.hasIdWord) ?? pairs.find(([{ name }]) => !name.isWeakEnd) ?? pairs[0];
  const isLeading = columns[1].column === table.schema[1];
  if (isEdgeList && (namedPair || isLeading))
    return { columns: orderEndpoints(namedPair ?? [columns[0], columns[1]]), evidence: 'format' };
  // The names `a` and `b` are too generic to be evidence.
  if (namedPair && !/^a$/i.test(namedPair[0].column.name))
    return {
      columns: orderEndpoints(namedPair),
      evidence: namedPair[0].name.isWeakEnd ? 'weakNames' : 'names',
    };
  const [first, second] = columns;
  if (/^_?id$/i.test(first.column.name)) return undefined;
  if (!isLeading || first.name.isMeasure || second.name.isMeasure || first.isText !== second.isText)
    return undefined;
  // `user_id` and `movie_id` identify different things.
  if (first.name.hasIdWord && first.name.nouns[0]?.slice(0, 3) !== second.name.nouns[0]?.slice(0, 3))
    return undefined;
  return {
    columns: orderEndpoints([first, second]),
    evidence: isEdgeName(table.name) ? 'weakNames' : 'position',
  };
}

export function orderEndpoints([first, second]: readonly [IdColumn, IdColumn]): [IdColumn, IdColumn] {
  return first.name.end === 'target' && second.name.end === 'source' ? [second, first] : [first, second];
}

/** Whether the columns appear to be interval bounds: integers with source <= target in every row. */
export async function isInterval(session: DuckDBSession, { columns }: EdgeEndpoints): Promise<boolean> {
  const { table } = columns[0];
  if (columns.some(({ isText }) => isText) || isEdgeName(table.name)) return false;
  const [source, target] = columns.map(({ column }) => quoteIdentifier(column.storedName));
  const descendingSql = `FROM ${formatParquetScan([table.file])} WHERE ${source} > ${target} LIMIT 1`;
  return (await session.fetch(descendingSql)).rowCount === 0;
}

/** Whether both endpoints have the same id domain, so that a vertex table can be derived from their union. */
export async function canDeriveVertices(session: DuckDBSession, endpoints: EdgeEndpoints): Promise<boolean> {
  const [source, target] = endpoints.columns;
  if (endpoints.evidence === 'format') return true;
  if (endpoints.evidence === 'position' || source.isText !== target.isText) return false;
  const isEdgeTable = isEdgeName(source.table.name);
  if (endpoints.evidence === 'names' && (isEdgeTable || !source.isText)) return true;
  if (isEdgeTable && isEndpointPair(source.column.name, target.column.name)) return true;
  const intersectionSql = `${selectIds(source, true)} INTERSECT ${selectIds(target, true)} LIMIT 1`;
  return (await session.fetch(intersectionSql)).rowCount > 0 && !(await isInterval(session, endpoints));
}
