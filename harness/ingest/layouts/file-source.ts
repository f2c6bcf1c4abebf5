import { existsSync } from 'node:fs';
import { unescape as percentDecode } from 'node:querystring';
import type { Path } from '../../common/document.ts';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import type { FileSource, Relation } from '../dataset-definition.ts';
import type { TableDescriptor } from '../descriptor.ts';
import type { FileFingerprints } from '../file-fingerprints.ts';
import { type DatabaseReader, findDatabaseReader } from '../readers/database.ts';
import { type FileSet, getFileFormat, readFiles } from '../readers/parts.ts';
import { type FileMatch, matchFiles } from './find-files.ts';
import { selectCurrentFiles } from './table-formats.ts';

/** In place of a type under `columns`, it omits the column. */
export const IGNORE = 'ignore';

const TYPED_OPTIONS = ['unionByName', 'decimalSeparator', 'dateFormat', 'timestampFormat'];
/** The options of each format that is not delimited text. */
const OPTIONS_BY_FORMAT: Readonly<Record<string, readonly string[]>> = {
  parquet: TYPED_OPTIONS,
  duckdb: TYPED_OPTIONS,
  jsonl: [...TYPED_OPTIONS, 'nullValues'],
  sqlite: [...TYPED_OPTIONS, 'nullValues'],
};

/** Locates a key of the table in its descriptor. */
export type KeyLocator = (...path: Path) => Place;

/** Creates the source of the table `name`, whose paths are relative to `baseDirectory`. */
export async function createFileSource(
  name: string,
  table: TableDescriptor,
  baseDirectory: string,
  getKeyLocation: KeyLocator,
  fileFingerprints?: FileFingerprints,
): Promise<FileSource> {
  const matchesByFile = new Map<string, FileMatch>();
  for (const pattern of [table.path ?? []].flat()) {
    fileFingerprints?.addPattern(baseDirectory, pattern);
    const patternMatches = await matchFiles(baseDirectory, pattern, fileFingerprints);
    if (patternMatches.length === 0)
      throw new InputError('unreadable', `no file matches "${pattern}" in ${baseDirectory}`, {
        place: getKeyLocation('path'),
      });
    for (const match of patternMatches) matchesByFile.set(match.file, match);
  }
  const { matches, logFiles } = selectCurrentFiles([...matchesByFile.values()], fileFingerprints);
  for (const file of [...matchesByFile.keys(), ...logFiles]) fileFingerprints?.add(file);
  const [{ file }] = matches;
  const databaseReader =
    matches.length === 1 && !table.format && !getFileFormat(file) && (await findDatabaseReader(file));
  const source = databaseReader
    ? createDatabaseSource(databaseReader, file, name, table, getKeyLocation, fileFingerprints)
    : createFileSetSource(matches, table, getKeyLocation);
  const ignoredColumns = Object.keys(table.columns ?? {}).filter(
    (column) => table.columns?.[column] === IGNORE,
  );
  return {
    files: [...source.files, ...logFiles],
    definition: [source.definition, ignoredColumns],
    read: async (...parameters) =>
      markIgnoredColumns(await source.read(...parameters), ignoredColumns, getKeyLocation),
  };
}

function createDatabaseSource(
  reader: DatabaseReader,
  file: string,
  name: string,
  table: TableDescriptor,
  getKeyLocation: KeyLocator,
  fileFingerprints?: FileFingerprints,
): FileSource {
  checkOptions(table, reader.format, getKeyLocation);
  const journals = reader.journals.map((suffix) => file + suffix);
  for (const journal of journals) fileFingerprints?.add(journal);
  const tableName = table.table ?? name;
  return {
    files: [file, ...journals.filter((journal) => existsSync(journal))],
    definition: [reader.format, tableName],
    read: (session, _, scratchDirectory) =>
      reader.readTable(session, file, scratchDirectory, (tableNames) => {
        if (tableNames.includes(tableName)) return tableName;
        throw new InputError('unknown_table', `${file} has no table "${tableName}"`, {
          place: getKeyLocation(),
          suggestion: `Set \`table\` to one of: ${tableNames.slice(0, 50).join(', ')}.`,
        });
      }),
  };
}

function createFileSetSource(
  matches: readonly FileMatch[],
  table: TableDescriptor,
  getKeyLocation: KeyLocator,
): FileSource {
  const files = matches.map(({ file }) => file);
  const format = table.format ?? getFileFormat(files[0]);
  const mismatchedFile = table.format
    ? undefined
    : files.find((file) => !format || getFileFormat(file) !== format);
  if (!format || mismatchedFile) {
    const reason = format
      ? `${mismatchedFile} is not ${format}, as ${files[0]} is`
      : `the format of ${mismatchedFile} is not known`;
    const suggestion =
      'Narrow the path, or set `format` to csv, tsv, tbl, jsonl or parquet. Save a workbook as CSV, and unpack an archive.';
    throw new InputError('bad_file', reason, { place: getKeyLocation('path'), suggestion });
  }
  if (table.table !== undefined) {
    const reason = `\`table\` is for a SQLite or DuckDB file, and the format is ${format}`;
    throw new InputError('invalid', reason, { place: getKeyLocation('table') });
  }
  checkOptions(table, format, getKeyLocation);
  const fileSet: Omit<FileSet, 'files'> = {
    format,
    options: table.options ?? {},
    names: Object.keys(table.columns ?? {}),
    partitions: matches.map(({ relativePath }) =>
      Object.fromEntries(
        [...relativePath.matchAll(/([^/=]+)=([^/]*)\//g)].map(([, name, value]) => [
          name,
          percentDecode(value),
        ]),
      ),
    ),
  };
  return {
    files,
    definition: fileSet,
    read: (session, ...rest) => readFiles(session, { ...fileSet, files }, ...rest),
  };
}

function checkOptions({ options = {} }: TableDescriptor, format: string, getKeyLocation: KeyLocator): void {
  const unsupportedOption = Object.keys(options).find(
    (option) => OPTIONS_BY_FORMAT[format]?.includes(option) === false,
  );
  if (!unsupportedOption) return;
  throw new InputError(
    'invalid',
    `the option "${unsupportedOption}" is for delimited text, and the table is ${format}`,
    {
      place: getKeyLocation('options', unsupportedOption),
      suggestion: 'Remove it. A table with `sql` can change the values of another.',
    },
  );
}

function markIgnoredColumns(
  relation: Relation,
  ignoredColumns: readonly string[],
  getKeyLocation: KeyLocator,
): Relation {
  const names = relation.columns.map(({ name }) => name);
  const unknownColumn = ignoredColumns.find((name) => !names.includes(name));
  if (unknownColumn !== undefined)
    throw createUnknownNameError('column', unknownColumn, names, getKeyLocation('columns', unknownColumn));
  const columns = relation.columns.map((column) => ({
    ...column,
    isIgnored: ignoredColumns.includes(column.name),
  }));
  if (columns.some(({ isIgnored }) => !isIgnored)) return { ...relation, columns };
  throw new InputError('invalid', 'all columns of the table are ignored', {
    place: getKeyLocation('columns'),
  });
}
