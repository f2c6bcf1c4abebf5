import { readStreamText } from '../common/document.ts';
import { InputError } from '../common/errors.ts';
import { checkParameterNames, withParameters } from '../frontend/parameters/resolver.ts';
import { type ParameterValues, parseParameterText } from '../frontend/parameters/values.ts';
import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { parseQueries, readQueries } from '../frontend/query.ts';
import type { QuerySourceFlags } from './query-source-flags.ts';

export function isStandardInput(file: string | undefined, { execute }: QuerySourceFlags): boolean {
  return execute === undefined && (file ?? '-') === '-';
}

/** The queries to run, in order: all the statements for each parameter set. With several sets, ids end in `#N`. */
export async function readQueriesFromFlags(
  file: string | undefined,
  flags: QuerySourceFlags,
): Promise<ParsedQuery[]> {
  const queries = await readStatements(file, flags);
  const { param = new Map<string, string>(), params } = flags;
  if (param.size === 0 && params === undefined) return queries;
  checkParameterNames(queries, [...param.keys()]);
  const overrides = Object.fromEntries([...param].map(([name, text]) => [name, parseParameterText(text)]));
  const sets: readonly ParameterValues[] =
    params === undefined
      ? [{}]
      : await (await import('../frontend/parameters/files.ts')).readParameterSets(params);
  // A file may have columns for other queries, but one that shares no name with these is the wrong file.
  const fileNames = [...new Set(sets.flatMap(Object.keys))];
  if (!queries.some(({ parameterNames }) => parameterNames?.some((name) => fileNames.includes(name))))
    checkParameterNames(queries, fileNames, { file: params });
  return sets.flatMap((values, index) =>
    queries.map((query) => ({
      ...withParameters(query, { ...values, ...overrides }),
      id: sets.length > 1 ? `${query.id}#${index + 1}` : query.id,
    })),
  );
}

async function readStatements(file: string | undefined, flags: QuerySourceFlags): Promise<ParsedQuery[]> {
  const { execute, language } = flags;
  if (execute !== undefined && file !== undefined)
    throw new InputError('invalid', `-e cannot be combined with the file "${file}"`);
  if (execute === undefined && !isStandardInput(file, flags)) return readQueries(file as string, language);
  if (language === undefined) {
    const subject = execute === undefined ? 'standard input' : '-e';
    const reason =
      (execute ?? file) === undefined ? 'no query file was given' : `${subject} needs --language`;
    throw new InputError('no_language', reason, {
      suggestion: 'Give a file, or use -e TEXT or standard input with --language cypher or --language sql.',
    });
  }
  if (execute !== undefined) return parseQueries(execute, 'query', language);
  return parseQueries(await readStreamText(process.stdin, 'stdin'), 'stdin', language);
}

/** Whether a statement occurs with several parameter sets. Each is then a run of its own, which shares no work. */
export function hasParameterSets(queries: readonly ParsedQuery[]): boolean {
  return new Set(queries.map((query) => query.template ?? query)).size < queries.length;
}
