import { type Document, parseDocument, readText } from '../common/document.ts';
import { stripPasteMarkup } from '../common/document-normalization.ts';
import type { DatasetSchema } from '../plan/dataset-schema.ts';
import type { PlanNode } from '../plan/nodes.ts';
import {
  detectNotation,
  getFileLanguage,
  type QueryLanguage,
  SCRIPT_LANGUAGES,
  type ScriptLanguage,
} from './notation.ts';
import { ValueResolver, withParameters } from './parameters/resolver.ts';
import type { ParameterValues } from './parameters/values.ts';
import type { ParsedQuery } from './parsed-query.ts';
import { parseScriptQueries } from './script.ts';

/** Queries of a script as plain data. The script's text is under the name of its language. */
export type ScriptQuery = { readonly [Language in ScriptLanguage]?: string } & {
  /** Selects one query of the script. */
  readonly query_id?: string;
  readonly parameters?: ParameterValues;
};

const NO_PARAMETERS = new ValueResolver({});

/** Throws file-level errors. An error in one query is deferred to `bindQuery`, so that the others still run. */
export async function readQueries(file: string, language?: QueryLanguage): Promise<ParsedQuery[]> {
  return parseQueries(await readText(file), file, language);
}

/** `file` names the text in errors, and its extension gives the default `language`. */
export async function parseQueries(
  text: string,
  file: string,
  language?: QueryLanguage,
): Promise<ParsedQuery[]> {
  return parseDocumentQueries(await parseQueryDocument(text, file, language));
}

/** Reads one query or a list of them from a value. Integers from 2^53 up are bigints or strings. */
export function queriesOf(content: unknown, file?: string): Promise<ParsedQuery[]> {
  return parseDocumentQueries({ content, getLocation: () => ({ file }) });
}

/** Parses queries embedded in another file. `document` supplies the source locations for errors. */
export async function parseDocumentQueries(document: Document): Promise<ParsedQuery[]> {
  const items = [document.content].flat() as ScriptQuery[];
  if (items.length === 0 || !items.every(getScriptLanguage))
    return (await import('./json/read.ts')).readJsonQueries(document);
  const { file = '' } = document.getLocation([]);
  const queries: ParsedQuery[] = [];
  for (const item of items) {
    const language = getScriptLanguage(item) as ScriptLanguage;
    for (const query of await parseScriptQueries(language, item[language] as string, file, item.query_id))
      queries.push(item.parameters ? withParameters(query, item.parameters) : query);
  }
  return queries;
}

/**
 * Binds `query` to `dataset` and returns its typed plan, in which parameters are literals. Throws an InputError with a
 * source location.
 */
export function bindQuery(query: ParsedQuery, dataset: DatasetSchema): PlanNode {
  return query.bind(dataset, NO_PARAMETERS);
}

/** Reads a query file in any language as a serializable document for `parseDocumentQueries`. */
export async function readQueryDocument(file: string): Promise<Document> {
  return parseQueryDocument(await readText(file), file);
}

export async function parseQueryDocument(
  text: string,
  file: string,
  language: QueryLanguage = getFileLanguage(file) ?? (detectNotation(text) === 'HIFUN' ? 'hifun' : 'yaml'),
): Promise<Document> {
  if (language === 'json' || language === 'yaml') return parseDocument(text, file);
  const script = stripPasteMarkup(text);
  const content = (await parseScriptQueries(language, script, file)).map(
    ({ id }): ScriptQuery => ({ query_id: id, [language]: script }),
  );
  return { content, getLocation: () => ({ file }) };
}

/** The language of `item` if it is a `ScriptQuery`. */
export function getScriptLanguage(item: unknown): ScriptLanguage | undefined {
  return SCRIPT_LANGUAGES.find((language) => typeof (item as ScriptQuery | null)?.[language] === 'string');
}
