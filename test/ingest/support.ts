import { type Dataset, getTable } from '../../harness/catalog/dataset.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { formatTypeName } from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { formatParquetScan } from '../../harness/ingest/readers/scan-sql.ts';
import { createScratchDirectory } from '../support/files.ts';

export function readParquetRows(file: string) {
  return withSession(async (session) => jsonRowsOf(await session.fetch(`FROM ${formatParquetScan([file])}`)));
}

export async function readTableContent(dataset: Dataset, name: string) {
  const { schema, file } = getTable(dataset, name);
  return {
    columns: schema.map((column) => `${column.name}:${formatTypeName(column.type)}`),
    rows: await readParquetRows(file),
  };
}

export function openDatasetFiles(descriptor: object, files: Record<string, string | Uint8Array>) {
  return openDataset(createScratchDirectory({ 'dataset.yaml': JSON.stringify(descriptor), ...files }));
}
