import { InputError } from '../../common/errors.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { NoteCallback, SourceColumn } from '../dataset-definition.ts';
import type { FileFormat, ReaderOptions } from '../descriptor.ts';
import type { Dialect } from './records.ts';

export const MAX_COLUMNS = 2000;

/** The scan parameters of one file. Consecutive files with equal parameters share a scan. */
export interface Part {
  readonly reader: 'read_csv' | 'read_parquet';
  readonly parameters: string;
  readonly alias?: string;
  readonly columns: readonly SourceColumn[];
  readonly delimiter?: string;
}

export interface PartContext {
  readonly session: DuckDBSession;
  readonly note: NoteCallback;
  readonly format: FileFormat;
  readonly options: ReaderOptions;
  readonly names: readonly string[];
  readonly allowsDuplicateNames?: boolean;
  /** Whether all records end in LF. Quoted cells may still contain other line endings. */
  readonly endsInLineFeeds?: boolean;
}

const NODE_ENCODINGS = { 'utf-8': 'utf8', 'utf-16': 'utf16le', 'latin-1': 'latin1' } as const;

export function getDialect({ format, options }: PartContext, delimiter?: string): Dialect {
  const quote = options.quote ?? (format === 'tbl' ? '' : '"');
  const encoding = NODE_ENCODINGS[options.encoding ?? 'utf-8'];
  return { encoding, quote, escape: options.escape ?? quote, comment: options.comment ?? '', delimiter };
}

export function hasHeader({ format, options }: PartContext): boolean {
  return options.header ?? (format !== 'tbl' && !options.columnNames);
}

export function checkColumnCount(count: number, file: string): void {
  if (count <= MAX_COLUMNS) return;
  const reason = `the file has more than ${MAX_COLUMNS} columns, which is the limit`;
  throw new InputError('too_large', reason, { place: { file } });
}
