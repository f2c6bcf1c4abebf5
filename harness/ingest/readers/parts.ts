import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../common/errors.ts';
import { quoteString } from '../../common/sql-text.ts';
import { formatTypeName, STRING } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { DelimitedFile, NoteCallback, Relation, SourceColumn } from '../dataset-definition.ts';
import type { FileFormat, ReaderOptions } from '../descriptor.ts';
import { readCsvPart } from './csv.ts';
import { createJsonRelation } from './json.ts';
import { readParquetPart } from './parquet.ts';
import type { Part, PartContext } from './part.ts';
import { withReaderErrors } from './reader-errors.ts';
import { formatFileList } from './scan-sql.ts';

export interface FileSet {
  readonly format: FileFormat;
  readonly files: readonly string[];
  /** For each file, the Hive partition values from its `key=value` directories. */
  readonly partitions?: readonly Readonly<Record<string, string>>[];
  readonly options: ReaderOptions;
  /** The columns of files without a header. */
  readonly names: readonly string[];
  /** Renames a duplicate header name `x` to `x#2` instead of throwing. */
  readonly allowsDuplicateNames?: boolean;
}

interface ScanGroup {
  readonly part: Part;
  readonly files: string[];
}

const EXTENSIONS: Record<string, FileFormat> = {
  csv: 'csv',
  txt: 'csv',
  tsv: 'tsv',
  tab: 'tsv',
  tbl: 'tbl',
  json: 'jsonl',
  jsonl: 'jsonl',
  ndjson: 'jsonl',
  parquet: 'parquet',
  pq: 'parquet',
};

/** Detects the format by extension, ignoring a part number and a compression suffix, as in `orders.tbl.2.gz`. */
export function getFileFormat(file: string): FileFormat | undefined {
  const extension = /\.([a-z]+)(\.\d+)?$/.exec(file.toLowerCase().replace(/\.(gz|zst)$/, ''))?.[1];
  return extension && Object.hasOwn(EXTENSIONS, extension) ? EXTENSIONS[extension] : undefined;
}

/**
 * Concatenates the files, matching columns by name. Delimited text is normalized and checked only if `scratchDirectory`
 * is given.
 */
export async function readFiles(
  session: DuckDBSession,
  fileSet: FileSet,
  note: NoteCallback,
  scratchDirectory?: string,
): Promise<Relation> {
  const { format, files, options } = fileSet;
  if (format === 'jsonl') return createJsonRelation(session, files, fileSet.names);
  const context: PartContext = { session, note, ...fileSet, names: options.columnNames ?? fileSet.names };
  const groups: ScanGroup[] = [];
  const delimitedFiles: DelimitedFile[] = [];
  const readPart = async (file: string): Promise<[string, Part | undefined]> => {
    if (format === 'parquet') return [file, await readParquetPart(file, context)];
    const csv = await readCsvPart(file, context, scratchDirectory);
    if (csv) delimitedFiles.push(csv.source);
    return [csv?.source.path ?? file, csv?.part];
  };
  for (const [index, inputFile] of files.entries()) {
    const [file, filePart] = await withReaderErrors([inputFile], { file: inputFile }, () =>
      readPart(inputFile),
    );
    if (!filePart) continue;
    const part = addPartitionColumns(filePart, fileSet.partitions?.[index] ?? {});
    const lastGroup = groups.at(-1);
    if (lastGroup && isDeepStrictEqual(lastGroup.part, part)) lastGroup.files.push(file);
    else groups.push({ part, files: [file] });
  }
  if (groups.length === 0) return createEmptyRelation({ ...fileSet, names: context.names });
  const { columns, delimiter } = groups[0].part;
  if (groups.length === 1) return { from: formatScan(groups[0]), columns, delimiter, delimitedFiles };
  return { ...unionScanGroups(groups, options), delimiter, delimitedFiles };
}

function addPartitionColumns(part: Part, partition: Readonly<Record<string, string>>): Part {
  const partitionColumns = Object.entries(partition)
    .filter(([name]) => !part.columns.some((column) => column.name === name))
    .map(([name, value]) => ({
      name,
      sql: `nullif(${quoteString(value)}, '__HIVE_DEFAULT_PARTITION__')`,
      isPartition: true,
    }));
  return { ...part, columns: [...part.columns, ...partitionColumns] };
}

function formatScan({ part, files }: ScanGroup): string {
  return `${part.reader}(${formatFileList(files)}, ${part.parameters}) ${part.alias ?? ''}`;
}

function createEmptyRelation({ files, names }: FileSet): Relation {
  if (names.length === 0) {
    throw new InputError('bad_file', 'the file is empty, so its columns are unknown', {
      place: { file: files[0] },
      suggestion: 'Add a header, or list the columns under `columns`.',
    });
  }
  return { from: 'range(0)', columns: names.map((name) => ({ name, sql: 'NULL::VARCHAR' })) };
}

function unionScanGroups(groups: readonly ScanGroup[], { unionByName }: ReaderOptions): Relation {
  const names = [...new Set(groups.flatMap(({ part }) => part.columns.map(({ name }) => name)))];
  const cells = groups.map((): string[] => []);
  const columns = names.map((name, index): SourceColumn => {
    const columnByGroup = groups.map(({ part }) => part.columns.find((column) => column.name === name));
    const presentColumns = columnByGroup.filter((column) => column !== undefined);
    const unnamed = presentColumns.every((column) => column.unnamed);
    if (presentColumns.length < groups.length && !unionByName && !unnamed) {
      const otherFile = groups[columnByGroup.indexOf(presentColumns[0])].files[0];
      throw new InputError('bad_file', `this part lacks the column "${name}", which ${otherFile} has`, {
        place: { file: groups[columnByGroup.indexOf(undefined)].files[0] },
        suggestion: 'To fill it with NULL, set `options: { unionByName: true }`.',
      });
    }
    // If the parts' types differ, the column is cast to text and a lossless type is inferred from its values.
    const types = new Set(
      presentColumns.map(({ type }) => (typeof type === 'object' ? formatTypeName(type) : type)),
    );
    const hasSingleType = types.size === 1;
    for (const [group, column] of columnByGroup.entries()) {
      cells[group].push(`${column?.sql ?? 'NULL'}${hasSingleType ? '' : '::VARCHAR'} AS u${index}`);
    }
    const isPartition = presentColumns.every((column) => column.isPartition);
    const fallbackType = types.has(formatTypeName(STRING)) ? STRING : undefined;
    return {
      name,
      sql: `u${index}`,
      type: hasSingleType ? presentColumns[0].type : fallbackType,
      unnamed,
      isPartition,
    };
  });
  const selects = groups.map((group, index) => `SELECT ${cells[index].join(', ')} FROM ${formatScan(group)}`);
  return { from: formatUnionAll(selects), columns };
}

/** Builds a balanced tree, because a chain of thousands of unions would exceed DuckDB's expression depth limit. */
function formatUnionAll(selects: readonly string[]): string {
  if (selects.length === 1) return `(${selects[0]})`;
  const middle = selects.length >> 1;
  return `(${formatUnionAll(selects.slice(0, middle))} UNION ALL ${formatUnionAll(selects.slice(middle))})`;
}
