import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { InputError } from '../../common/errors.ts';
import { groupBy } from '../../common/group-by.ts';
import type { FileFingerprints } from '../file-fingerprints.ts';
import { getFileFormat } from '../readers/parts.ts';
import { type FileMatch, isDirectory } from './find-files.ts';

const DELTA_LOG = '_delta_log';

/**
 * Table formats that retain superseded data files. A table's root has `directory`, with a file that matches `entry`.
 */
const TABLE_FORMATS: readonly (readonly [name: string, directory: string, entry: RegExp])[] = [
  ['Delta Lake', DELTA_LOG, /./],
  ['Iceberg', 'metadata', /\.metadata\.json(\.gz)?$/],
  ['Hudi', '.hoodie', /./],
  ['Paimon', 'snapshot', /^snapshot-\d+$/],
  ['Spark Structured Streaming', '_spark_metadata', /./],
];

interface TableRoot {
  readonly directory: string;
  readonly format: string;
}

interface DeltaAction {
  readonly add?: { readonly path: string; readonly deletionVector?: unknown };
  readonly remove?: { readonly path: string };
  readonly metaData?: { readonly configuration?: Record<string, string> };
}

/** The Delta Lake, Iceberg or similar table that `directory` belongs to. `cache` holds earlier results by directory. */
export function findTableRoot(
  directory: string,
  cache = new Map<string, TableRoot | undefined>(),
): TableRoot | undefined {
  if (cache.has(directory)) return cache.get(directory);
  const [format] =
    TABLE_FORMATS.find(([, marker, entry]) => {
      const path = join(directory, marker);
      return isDirectory(path) && readdirSync(path).some((name) => entry.test(name));
    }) ?? [];
  const parent = dirname(directory);
  const root = format
    ? { directory, format }
    : parent === directory
      ? undefined
      : findTableRoot(parent, cache);
  cache.set(directory, root);
  return root;
}

/**
 * Omits the files that a Delta log has superseded, and throws for the other table formats. A file that the
 * descriptor names itself is always kept. `logFiles` are the files that determined the selection.
 */
export function selectCurrentFiles(
  matches: readonly FileMatch[],
  fileFingerprints?: FileFingerprints,
): { matches: FileMatch[]; logFiles: string[] } {
  const cache = new Map<string, TableRoot | undefined>();
  const byRoot = groupBy(matches, ({ file, relativePath }) =>
    relativePath === '' ? undefined : findTableRoot(dirname(file), cache),
  );
  const superseded = new Set<FileMatch>();
  const logFiles: string[] = [];
  for (const [root, members] of byRoot) {
    if (!root || !members.some(({ file }) => getFileFormat(file) === 'parquet')) continue;
    if (root.format !== 'Delta Lake') throw createUnsupportedTableError(root, 'whose metadata is not read');
    fileFingerprints?.add(join(root.directory, DELTA_LOG));
    const commits = listCommits(root);
    const currentFiles = replayCommits(root, commits);
    for (const match of members) if (!currentFiles.has(match.file)) superseded.add(match);
    logFiles.push(...commits);
    if (members.every((match) => superseded.has(match)) && byRoot.size === 1)
      throw createUnsupportedTableError(root, 'whose current version has none of the matched files');
  }
  return { matches: matches.filter((match) => !superseded.has(match)), logFiles };
}

function createUnsupportedTableError({ directory, format }: TableRoot, reason: string): InputError {
  return new InputError(
    'bad_file',
    `the directory is a table of ${format}, which can hold superseded files, and ${reason}`,
    {
      place: { file: directory },
      suggestion: 'Export its current version as plain Parquet with the program that wrote it.',
    },
  );
}

function listCommits(root: TableRoot): string[] {
  const log = join(root.directory, DELTA_LOG);
  const names = readdirSync(log)
    .filter((name) => /^\d{20}\.json$/.test(name))
    .sort();
  if (names.length === 0 || names.some((name, version) => Number.parseInt(name, 10) !== version))
    throw createUnsupportedTableError(root, 'whose log does not have every commit from version 0');
  return names.map((name) => join(log, name));
}

/** The absolute paths of the data files of the last version. */
function replayCommits(root: TableRoot, commits: readonly string[]): Set<string> {
  const hasDeletionVector = new Map<string, boolean>();
  const resolvePath = (path: string): string => join(root.directory, percentDecode(path));
  for (const commit of commits) {
    const actions = readActions(commit);
    // A commit can remove a file and add it again, in either order.
    for (const { remove } of actions) if (remove) hasDeletionVector.delete(resolvePath(remove.path));
    for (const { add, metaData } of actions) {
      if (add) hasDeletionVector.set(resolvePath(add.path), Boolean(add.deletionVector));
      if ((metaData?.configuration?.['delta.columnMapping.mode'] ?? 'none') !== 'none')
        throw createUnsupportedTableError(root, 'whose column mapping is not supported');
    }
  }
  for (const [file, hasDeletedRows] of hasDeletionVector) {
    if (hasDeletedRows) throw createUnsupportedTableError(root, 'whose deletion vectors are not supported');
    if (!file.startsWith(root.directory) || !existsSync(file))
      throw createUnsupportedTableError(root, `which lacks its data file ${file}`);
  }
  return new Set(hasDeletionVector.keys());
}

function readActions(file: string): DeltaAction[] {
  return readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((text, index) => {
      try {
        return text.trim() === '' ? [] : [{ ...JSON.parse(text) }];
      } catch (cause) {
        throw new InputError('bad_file', 'the Delta commit is not valid JSON', {
          place: { file, line: index + 1 },
          cause,
        });
      }
    });
}
