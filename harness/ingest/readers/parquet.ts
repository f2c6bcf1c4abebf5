import { InputError } from '../../common/errors.ts';
import { checkColumnCount, type Part, type PartContext } from './part.ts';
import { formatFileLiteral, formatParquetScan } from './scan-sql.ts';
import { describeTypedColumns } from './typed-columns.ts';

interface SchemaNode {
  readonly name: string;
  readonly children: number | null;
  readonly precision: number | null;
}

export async function readParquetPart(file: string, { session }: PartContext): Promise<Part> {
  const [, ...nodes] = await session.records<SchemaNode>(
    `SELECT name, num_children AS children, "precision" FROM parquet_schema(${formatFileLiteral(file)})`,
  );
  const oversizedDecimal = nodes.find(({ precision }) => Number(precision) > 38);
  if (oversizedDecimal) {
    const reason = `column "${oversizedDecimal.name}" is a decimal of ${oversizedDecimal.precision} digits, and the limit is 38`;
    throw new InputError('too_large', reason, { place: { file }, suggestion: 'Export it as text.' });
  }
  // DuckDB renames a column that differs from another only in case, so names come from the file's own schema.
  const names = getTopLevelNames(nodes);
  checkColumnCount(names.length, file);
  const { alias, columns } = await describeTypedColumns(session, formatParquetScan([file]));
  return {
    reader: 'read_parquet',
    parameters: 'hive_partitioning = false',
    alias,
    columns: columns.map((column, index) => ({ ...column, name: names[index].normalize() })),
  };
}

/** Parquet lists its schema depth first. */
function getTopLevelNames(nodes: readonly SchemaNode[]): string[] {
  const names: string[] = [];
  let pendingChildCount = 0;
  for (const { name, children } of nodes) {
    if (pendingChildCount === 0) names.push(name);
    else pendingChildCount--;
    pendingChildCount += children ?? 0;
  }
  return names;
}
