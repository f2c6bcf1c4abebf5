import type { Document } from '../../common/document.ts';
import { getUsedParameters, withParameters } from '../../frontend/parameters/resolver.ts';
import type { ParameterValues } from '../../frontend/parameters/values.ts';
import { bindQuery, parseDocumentQueries, queriesOf, type ScriptQuery } from '../../frontend/query.ts';
import type { DrawSource } from './draw.ts';
import { drawParameterSets } from './draw-parameters.ts';
import type { WorkloadEntry, WorkloadOptions, WorkloadQuery } from './entry.ts';
import { DEFAULT_DRAW_COUNT, loadParameterSets } from './parameter-sets.ts';
import { getQueryName } from './query-files.ts';
import { computePlanShape } from './shape.ts';

const NAME_COMMENT = /\bname:[ \t]*(\S+)/g;

/** One entry for each statement of a Cypher or SQL file. It gives a query for each parameter set. */
export async function createStatementEntries(
  file: string,
  document: Document,
  options: WorkloadOptions,
): Promise<WorkloadEntry[]> {
  const { seed, queriesPerTemplate: count = DEFAULT_DRAW_COUNT, parameterFiles = {} } = options;
  const name = getQueryName(file);
  const files = Object.hasOwn(parameterFiles, name) ? parameterFiles[name] : [];
  const statements = await parseDocumentQueries(document);
  const location = { file };
  const [{ query_id: _, ...script }] = document.content as ScriptQuery[];
  // A stored query is parsed without its file, whose name a statement's id may depend on.
  const storedIds = (await queriesOf(script)).map(({ id }) => id);
  return statements.map((statement, index) => {
    const isNamed = [...(script.cypher ?? script.sql ?? '').matchAll(NAME_COMMENT)].some(
      ([, id]) => id === statement.id,
    );
    const template = isNamed ? statement.id : statements.length > 1 ? `${name}-${index + 1}` : name;
    const createQuery = (id: string, { dataset }: DrawSource, values?: ParameterValues): WorkloadQuery => {
      const query = withParameters(statement, values ?? {});
      const content = {
        ...script,
        ...(statements.length > 1 && { query_id: storedIds[index] }),
        ...(values && { parameters: getUsedParameters(query) }),
      };
      return { id, template, shape: computePlanShape(bindQuery(query, dataset)), content };
    };
    const queries = async (source: DrawSource): Promise<WorkloadQuery[]> => {
      if (!statement.parameterNames?.length) return [createQuery(template, source)];
      const sets = await (files.length > 0
        ? loadParameterSets(files, source.dataset, options)
        : drawParameterSets({ ...statement, id: template }, { count, seed, location }, source));
      return sets.map((values, setIndex) => createQuery(`${template}-${setIndex + 1}`, source, values));
    };
    return { id: template, location, count: 1, queries };
  });
}
