import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { getFileLanguage } from '../../frontend/notation.ts';

/** The parameter files of each Cypher or SQL file, by its query name. */
export type ParameterFiles = Readonly<Record<string, readonly string[]>>;

/** A SELECT over the dataset's tables, whose rows are the candidate parameter sets. */
export const PARAMETER_QUERY_FILE = /\.params\.sql$/i;
const PARAMETER_FILE = /\.(params\.sql|csv|tsv|psv|txt|tbl|parquet|jsonl|ndjson|json|ya?ml)$/i;
const QUERY_FILE = /\.(cypher|cql|sql|hifun|json|ya?ml)$/i;
/** Words that LDBC's names of a query and of its parameter file do not share. */
const OPTIONAL_WORD = /^(complex|params?|parameters)$/;

export function isStatementFile(file: string): boolean {
  const language = getFileLanguage(file);
  return (language === 'cypher' || language === 'sql') && !PARAMETER_QUERY_FILE.test(file);
}

/** The name of `file`, without the number that a run directory's `inputs` puts before it. */
export function getInputName(file: string): string {
  return basename(dirname(file)) === 'inputs' ? basename(file).replace(/^\d+-/, '') : basename(file);
}

/** The name of the query in a Cypher or SQL file. */
export function getQueryName(file: string): string {
  return getInputName(file).replace(/\.\w+$/, '');
}

/** `path` itself if it is a file, or else the files in it, with numbers in numeric order. */
function listFiles(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .filter((name) => !name.startsWith('.'))
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .map((name) => join(path, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** The query files that `path` stands for. In a directory, a JSON or YAML file named after a statement holds parameters. */
export function listQueryFiles(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const files = listFiles(path).filter((file) => QUERY_FILE.test(file) && !PARAMETER_QUERY_FILE.test(file));
  const statementFiles = files.filter(isStatementFile);
  const queryFiles = files.filter(
    (file) => !statementFiles.some((statement) => isParameterFileOf(file, statement)),
  );
  if (queryFiles.length > 0) return queryFiles;
  throw new InputError('no_data', 'the directory has no .cypher, .cql, .sql, .hifun, .json or .yaml file', {
    place: { file: path },
  });
}

function listNameWords(file: string): string[] {
  const stem = getInputName(file).replace(/\.\w+$/, '');
  return (stem.toLowerCase().match(/\p{L}+|\p{N}+/gu) ?? []).filter((word) => !OPTIONAL_WORD.test(word));
}

/** `interactive_2_param.txt` belongs to `interactive-complex-2.cypher`, and the variant `bi-2a.csv` to `bi-2.cypher`. */
function isParameterFileOf(file: string, statementFile: string): boolean {
  if (!PARAMETER_FILE.test(file)) return false;
  const [name, statementName] = [file, statementFile].map((path) => listNameWords(path).join(' '));
  return name === statementName || name.replace(/(?<=\d) [a-z]$/, '') === statementName;
}

/** Finds each statement file's parameter files among `paths` (files or directories), or else beside it. */
export function findParameterFiles(queryFiles: readonly string[], paths: readonly string[]): ParameterFiles {
  const listedFiles = paths.flatMap(listFiles);
  const entries = queryFiles.filter(isStatementFile).map((file): [string, string[]] => {
    const selectMatches = (candidates: readonly string[]): string[] =>
      candidates.filter((candidate) => isParameterFileOf(candidate, file) && !queryFiles.includes(candidate));
    const listedMatches = selectMatches(listedFiles);
    return [
      getQueryName(file),
      listedMatches.length > 0 ? listedMatches : selectMatches(listFiles(dirname(file))),
    ];
  });
  const usedFiles = new Set(entries.flatMap(([, files]) => files));
  const unusedPath = paths.find((path) => !listFiles(path).some((file) => usedFiles.has(file)));
  if (unusedPath === undefined) return Object.fromEntries(entries.filter(([, files]) => files.length > 0));
  throw new InputError(
    'invalid',
    'no parameter file here has the name of a Cypher or SQL file of the workload',
    {
      place: { file: unusedPath },
      suggestion: 'Rename it, or write `parameterFiles` as a map from query names to files.',
    },
  );
}

/** Every file that a dataset's workload is read from. */
export function listWorkloadFiles(entry: {
  readonly templates: readonly string[];
  readonly queries: readonly string[];
  readonly parameterFiles?: ParameterFiles;
}): string[] {
  return [...entry.templates, ...entry.queries, ...Object.values(entry.parameterFiles ?? {}).flat()];
}
