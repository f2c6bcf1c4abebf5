import { LosslessNumber, stringify } from 'lossless-json';
import type { Dataset } from '../catalog/dataset.ts';
import { type Document, parseDocument } from '../common/document.ts';
import { HifunError, InputError } from '../common/errors.ts';
import { formatYaml } from '../common/yaml-text.ts';
import type { Notation } from '../frontend/notation.ts';
import { withParameters } from '../frontend/parameters/resolver.ts';
import { parseParameterText } from '../frontend/parameters/values.ts';
import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { bindQuery, parseDocumentQueries, parseQueryDocument } from '../frontend/query.ts';
import { listNodes } from '../plan/walk.ts';
import { EDITOR_FILE, toErrorView } from './error-view.ts';
import type { CheckResult, EditorInput } from './messages.ts';

/** Rejects a query with external `sources` before parsing it, since parsing may read those sources. */
async function parseEditorQueries({ text, language, parameters = {} }: EditorInput): Promise<ParsedQuery[]> {
  const document = await parseQueryDocument(text, EDITOR_FILE, language);
  assertNoExternalSources(document);
  const values = Object.entries(parameters).flatMap(([name, value]) =>
    value === '' ? [] : [[name, parseParameterText(value)]],
  );
  return (await parseDocumentQueries(document)).map((query) =>
    withParameters(query, Object.fromEntries(values)),
  );
}

function selectQuery(queries: readonly ParsedQuery[], { queryId }: EditorInput): ParsedQuery {
  return queries.find(({ id }) => id === queryId) ?? queries[0];
}

/** Returns the selected query of `input`, after validating it against `dataset`. */
export async function selectEditorQuery(input: EditorInput, dataset: Dataset): Promise<ParsedQuery> {
  const query = selectQuery(await parseEditorQueries(input), input);
  const error = findQueryError(query, dataset);
  if (error) throw error;
  return query;
}

export async function checkText(input: EditorInput, dataset: Dataset): Promise<CheckResult> {
  try {
    const queries = await parseEditorQueries(input);
    const selectedQuery = selectQuery(queries, input);
    const errors = queries.flatMap((query) => {
      const error = findQueryError(query, dataset);
      // The page has fields only for the parameters of the selected query.
      return !error || (error.code === 'missing_parameter' && query !== selectedQuery)
        ? []
        : toErrorView(error);
    });
    // The queries of a script share its definitions, so several can report the same error.
    const distinctErrors = new Map(errors.map((errorView) => [JSON.stringify(errorView), errorView]));
    const { parameterNames } = selectedQuery;
    return { queryIds: queries.map(({ id }) => id), parameterNames, errors: [...distinctErrors.values()] };
  } catch (error) {
    return { queryIds: [], errors: [toErrorView(error)] };
  }
}

/** A decimal literal keeps its digits, such as the last zero of 1.10. */
export async function convertText(text: string, to: Exclude<Notation, 'HIFUN'>): Promise<string> {
  const { content } = await parseDocument(text, EDITOR_FILE, (digits, nearest) =>
    /^-?(0|[1-9]\d*)\.\d+$/.test(digits) ? new LosslessNumber(digits) : nearest,
  );
  return to === 'JSON' ? `${stringify(content, null, 2)}\n` : formatYaml(content);
}

function findQueryError(query: ParsedQuery, dataset: Dataset): HifunError | undefined {
  try {
    const hasInput = listNodes(bindQuery(query, dataset)).some(({ kind }) => kind === 'input');
    return hasInput ? createExternalSourceError({}) : undefined;
  } catch (error) {
    if (!(error instanceof HifunError)) throw error;
    if (error.code !== 'missing_parameter') return error;
    return new InputError(error.code, error.reason, {
      place: error.place,
      suggestion: 'Enter one below the editor.',
    });
  }
}

/** `sources` names a federation file and its endpoints. */
export function assertNoExternalSources({ content, getLocation }: Document): void {
  const index = [content].flat().findIndex((query) => 'sources' in Object(query));
  if (index >= 0)
    throw createExternalSourceError(getLocation([...(Array.isArray(content) ? [index] : []), 'sources']));
}

function createExternalSourceError(location: InputError['place']): InputError {
  return new InputError('outside_source', 'the explorer reads nothing outside its datasets', {
    place: location,
    suggestion: 'Run a federated query with `hifun query`.',
  });
}
