import { quoteString } from '../../common/sql-text.ts';

/** A SQL list of literal paths. DuckDB treats every path as a glob, so metacharacters are escaped. */
export function formatFileList(files: readonly string[]): string {
  return `[${files.map(formatFileLiteral).join(', ')}]`;
}

export function formatFileLiteral(file: string): string {
  return quoteString(escapeGlob(file));
}

/** Escapes the glob metacharacters of `file`. */
export function escapeGlob(file: string): string {
  return file.replace(/[*?[]/g, '[$&]');
}

export function formatParquetScan(files: readonly string[]): string {
  return `read_parquet(${formatFileList(files)}, hive_partitioning = false)`;
}

/** A scan of a stored table that adds the row number as `_row`. No stored name starts with an underscore. */
export function formatNumberedScan(file: string): string {
  return `(SELECT *, file_row_number AS _row FROM ${formatParquetScan([file])})`;
}

export function formatStringList(texts: readonly string[]): string {
  return `[${texts.map(quoteString).join(', ')}]`;
}
