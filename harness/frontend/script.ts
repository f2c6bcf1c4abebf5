import { LRUCache } from 'lru-cache';
import { createUnknownNameError } from '../common/errors.ts';
import type { ScriptLanguage } from './notation.ts';
import type { ParsedQuery } from './parsed-query.ts';

type ScriptParser = (text: string, file: string) => ParsedQuery[] | Promise<ParsedQuery[]>;

const PARSER_LOADERS: Readonly<Record<ScriptLanguage, () => Promise<ScriptParser>>> = {
  cypher: async () => (await import('./cypher/read.ts')).parseCypherQueries,
  sql: async () => (await import('./sql/read.ts')).parseSqlQueries,
  hifun: async () => (await import('./hifun/read.ts')).parseHifunQueries,
};

/** Plans are cached by parsed query, so this also lets a repeated text reuse its plans. */
const parsedScripts = new LRUCache<string, readonly ParsedQuery[]>({
  max: 256,
  maxSize: 2 ** 25,
  sizeCalculation: (_, key) => key.length,
});

/** The queries of a script, or only the one named `queryId`. */
export async function parseScriptQueries(
  language: ScriptLanguage,
  text: string,
  file: string,
  queryId?: string,
): Promise<readonly ParsedQuery[]> {
  const key = `${language}\0${file}\0${text}`;
  let queries = parsedScripts.get(key);
  if (!queries) {
    queries = await (await PARSER_LOADERS[language]())(text, file);
    parsedScripts.set(key, queries);
  }
  if (queryId === undefined) return queries;
  const query = queries.find(({ id }) => id === queryId);
  if (query) return [query];
  const knownIds = queries.map(({ id }) => id);
  throw createUnknownNameError('query', queryId, knownIds, { file });
}
