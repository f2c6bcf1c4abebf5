import { basename, dirname, join, posix, relative, sep } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { groupBy } from '../../common/group-by.ts';
import { RUN_INFO_FILE, resolveCachePath } from '../../common/paths.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { readFirstLines } from '../layouts/first-lines.ts';
import { getFileFormat } from '../readers/parts.ts';
import { DescriptorBuilder, formatPaths } from './descriptor-builder.ts';
import { addDatabases } from './formats/databases.ts';
import { addEdgeLists, EDGE_LIST_EXTENSIONS } from './formats/edge-list.ts';
import { addGraphalyticsFiles } from './formats/graphalytics.ts';
import { addNeo4jFiles } from './formats/neo4j.ts';
import { addOpenFlightsFiles } from './formats/openflights.ts';
import { getTableGroup } from './table-groups.ts';
import { findDelimiter, getExtension, splitCells, type TextSample } from './text-sample.ts';

const SAMPLE_LINES = 200;
/** A file with one of these extensions is a table only if its sampled lines are tabular. */
const UNCERTAIN_EXTENSIONS = ['txt', 'dat', ...EDGE_LIST_EXTENSIONS];
const DOCUMENTATION_FILE = /readme|licen[sc]e|notice|notes?\b|changelog|requirements|checksums?\b/i;

/** The tables in `files`, with the keys, references and graphs that their format states. */
export async function findTables(
  session: DuckDBSession,
  directory: string,
  files: readonly string[],
): Promise<DescriptorBuilder> {
  const builder = new DescriptorBuilder();
  const allPaths = excludeOutputs(directory, files).map((file) =>
    relative(directory, file).replaceAll(sep, '/'),
  );
  const paths = await addDatabases(builder, directory, allPaths);
  let samples: TextSample[] = [];
  for (const path of paths.filter(isTextData))
    samples.push({ path, lines: await readFirstLines(join(directory, path), SAMPLE_LINES) });

  samples = addGraphalyticsFiles(builder, samples).filter(
    ({ path }) => !/^(v|properties)$/.test(getExtension(path)),
  );
  samples = addOpenFlightsFiles(builder, samples);
  samples = addNeo4jFiles(builder, samples);
  samples = await addEdgeLists(builder, samples, session, directory);

  const textTables = new Set<string>();
  for (const { path, lines } of samples) {
    if (!hasUncertainExtension(path) || isDelimitedTable(lines)) textTables.add(path);
    else if (lines.length > 0)
      builder.warnings.push(`left out ${path}, whose lines are no table or edge list`);
  }
  // A .json file is more often a query than a table.
  const tablePaths = paths.filter((path) =>
    isTextData(path) ? textTables.has(path) : getFileFormat(path) && !/\.(json|txt)$/i.test(path),
  );
  for (const parts of groupBy(tablePaths, (path) => getTableGroup(path).id).values()) {
    const format = getFileFormat(parts[0]) ? undefined : 'csv';
    builder.addTable(getTableGroup(parts[0]).name, { path: formatPaths(parts), format });
  }
  return builder;
}

/** Lists the extensions of `files`, since an unsupported format is the likely cause. */
export function createNoDataError(
  directory: string,
  files: readonly string[],
  warnings: readonly string[],
): InputError {
  const extensions = [...new Set(files.map((file) => getExtension(file)).filter(Boolean))].slice(0, 5);
  const extensionCauses =
    extensions.length > 0
      ? [`it has only ${extensions.map((extension) => `.${extension}`).join(', ')} files`]
      : [];
  const causes = warnings.length > 0 ? warnings.slice(0, 3) : extensionCauses;
  return new InputError(
    'no_data',
    [
      'the directory has no table (CSV, TSV, JSON Lines, Parquet, SQLite, DuckDB) or edge list',
      ...causes,
    ].join(': '),
    {
      place: { file: directory },
      suggestion:
        'Unpack an archive, export other formats as CSV, or name the files in a dataset.yaml with their `format`.',
    },
  );
}

/** Leaves out the tables of earlier runs and of the cache, which may lie in the directory. */
function excludeOutputs(directory: string, files: readonly string[]): string[] {
  const runDirectories = files
    .filter((file) => basename(file) === RUN_INFO_FILE)
    .map((file) => dirname(file));
  const excludedPrefixes = [
    join(directory, 'reports'),
    join(directory, 'node_modules'),
    resolveCachePath(),
    ...runDirectories,
  ]
    .filter((path) => path.startsWith(directory + sep))
    .map((path) => path + sep);
  return files.filter((file) => !excludedPrefixes.some((prefix) => file.startsWith(prefix)));
}

function hasUncertainExtension(path: string): boolean {
  // KONECT names an edge list `out.NAME`.
  const isKonectFile = !getFileFormat(path) && posix.basename(path).startsWith('out.');
  return isKonectFile || UNCERTAIN_EXTENSIONS.includes(getExtension(path));
}

function isTextData(path: string): boolean {
  if (hasUncertainExtension(path)) return !DOCUMENTATION_FILE.test(posix.basename(path));
  return /^[ct]sv$/.test(getFileFormat(path) ?? '') || /^(v|properties)$/.test(getExtension(path));
}

/** Whether the lines are a header of names, and rows with as many cells. */
function isDelimitedTable([header = '', ...rows]: readonly string[]): boolean {
  const delimiter = findDelimiter(header);
  if (!delimiter || rows.length === 0) return false;
  const names = splitCells(header, delimiter);
  return (
    names.every((name) => /^[\p{L}_][^\s]*( \S+){0,2}$/u.test(name) && !/[.!?]$/.test(name)) &&
    rows.every((row) => splitCells(row, delimiter).length === names.length)
  );
}
