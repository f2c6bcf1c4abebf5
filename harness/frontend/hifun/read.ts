import { InputError } from '../../common/errors.ts';
import { attachLocation } from '../json/scope.ts';
import type { ParsedQuery } from '../parsed-query.ts';
import { parseExpressions } from '../sql/parse.ts';
import { createBinder } from './bind.ts';
import type { Definition } from './functions.ts';
import { parseScript, QUERY_SYNTAX_HINT } from './parse.ts';
import type { Identifier, Term } from './syntax.ts';

export async function parseHifunQueries(text: string, file: string): Promise<ParsedQuery[]> {
  const script = parseScript(text, file);
  const expressions = await parseExpressions(script.expressions);
  const definitions = new Map<string, Definition>();
  const queries = new Map<string, ParsedQuery>();
  let table: Identifier | undefined;
  for (const statement of script.statements) {
    if (statement.kind === 'from') {
      table = statement.table;
      continue;
    }
    const { name = `query-${queries.size + 1}`, term, at } = statement;
    // A query with missing commas parses as a function definition, and would otherwise be ignored silently.
    const parseResult = term.kind === 'sql' ? expressions.get(term.sql) : undefined;
    if (parseResult instanceof InputError) throw attachLocation(parseResult, () => term.at);
    if (statement.name === undefined && !isQuery(term, definitions)) {
      throw new InputError('syntax', 'expected a query', { place: at, suggestion: QUERY_SYNTAX_HINT });
    }
    const existingDefinition = definitions.get(name);
    if (existingDefinition) {
      const reason = `"${name}" is already defined, on line ${existingDefinition.term.at.line}`;
      throw new InputError('duplicate_query', reason, { place: at });
    }
    const definition = { name, term, position: definitions.size, table, isQuery: isQuery(term, definitions) };
    definitions.set(name, definition);
    if (definition.isQuery)
      queries.set(name, { id: name, bind: createBinder(definition, definitions, expressions) });
  }
  if (queries.size > 0) return [...queries.values()];
  throw new InputError('invalid', 'the file holds no query', {
    place: { file },
    suggestion: QUERY_SYNTAX_HINT,
  });
}

/** Whether `term` is a query literal or the name of an earlier query, optionally restricted. */
function isQuery(term: Term, definitions: ReadonlyMap<string, Definition>): boolean {
  if (term.kind === 'name') return definitions.get(term.name)?.isQuery ?? false;
  return term.kind === 'restrict' ? isQuery(term.term, definitions) : term.kind === 'query';
}
