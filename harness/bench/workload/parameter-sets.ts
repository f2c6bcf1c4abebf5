import type { Dataset } from '../../catalog/dataset.ts';
import { readText } from '../../common/document.ts';
import { stripPasteMarkup } from '../../common/document-normalization.ts';
import { getErrorMessage, InputError } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';
import { quoteString } from '../../common/sql-text.ts';
import { withSession } from '../../duckdb/session.ts';
import { readParameterSets, toParameterValue } from '../../frontend/parameters/files.ts';
import type { ParameterValues } from '../../frontend/parameters/values.ts';
import { createTableViews } from '../../ingest/tables/derived.ts';
import { EmptyDrawError } from './draw.ts';
import { PARAMETER_QUERY_FILE } from './query-files.ts';

/** The number of parameter sets that are drawn for a query, unless the manifest sets `queriesPerTemplate`. */
export const DEFAULT_DRAW_COUNT = 3;

export interface ParameterOptions {
  readonly seed: number;
  readonly queriesPerTemplate?: number;
  readonly resources?: Resources;
}

/** The parameter sets of `files`, taken from each file in turn, up to `queriesPerTemplate`. */
export async function loadParameterSets(
  files: readonly string[],
  dataset: Dataset,
  options: ParameterOptions,
): Promise<ParameterValues[]> {
  const setsByFile: ParameterValues[][] = [];
  for (const file of files)
    setsByFile.push(
      await (PARAMETER_QUERY_FILE.test(file)
        ? sampleParameterQuery(file, dataset, options)
        : readParameterSets(file)),
    );
  return setsByFile
    .flatMap((sets) => [...sets.entries()])
    .sort(([left], [right]) => left - right)
    .slice(0, options.queriesPerTemplate)
    .map(([, values]) => values);
}

/** Samples the distinct rows of the SELECT in `file`. The sample depends only on the seed and the set of rows. */
async function sampleParameterQuery(
  file: string,
  dataset: Dataset,
  { seed, queriesPerTemplate = DEFAULT_DRAW_COUNT, resources }: ParameterOptions,
): Promise<ParameterValues[]> {
  const sql = stripPasteMarkup(await readText(file));
  const { schema, rowCount, vectors } = await withSession(
    async (session) => {
      await createTableViews(session, [...dataset.tables.values()]);
      return session.fetch(
        `FROM (SELECT DISTINCT * FROM query(${quoteString(sql)})) AS candidate
         ORDER BY md5(${quoteString(`${seed} `)} || candidate::VARCHAR) LIMIT ${queriesPerTemplate}`,
      );
    },
    { resources },
  ).catch((cause: unknown) => {
    const [reason] = getErrorMessage(cause).split('\n');
    const [, missingTable = ''] = /Table with name (\S+) does not exist/.exec(reason) ?? [];
    throw dataset.absent.get(missingTable) ?? new InputError('invalid', reason, { place: { file }, cause });
  });
  if (rowCount === 0) throw new EmptyDrawError('the parameter query returns no row', { file });
  return Array.from({ length: rowCount }, (_, row) =>
    Object.fromEntries(
      schema.map(({ name, type }, index) => [name, toParameterValue(vectors[index][row], type)]),
    ),
  );
}
