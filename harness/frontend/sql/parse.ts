import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../common/errors.ts';
import { quoteString } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { checkLimit } from '../../plan/limits.ts';
import type { QuerySyntax, SyntaxNode } from './syntax.ts';

/** Maps each SQL text to its syntax tree, or to the error to throw when it is bound. */
export type ParsedExpressions = ReadonlyMap<string, SyntaxNode | InputError>;

export interface SerializedSql {
  readonly error_type?: string;
  readonly error_message?: string;
  /** The byte offset of a syntax error. */
  readonly position?: string;
  readonly statements?: readonly { readonly node: QuerySyntax }[];
}

/** Opened on first use and kept, since opening costs as much as parsing a hundred expressions. */
let parser: Promise<DuckDBSession> | undefined;

/** Parses SQL expressions with DuckDB. A text is only ever a string argument to its parser, and is never run. */
export async function parseExpressions(texts: Iterable<string>): Promise<ParsedExpressions> {
  const parsed = new Map<string, SyntaxNode | InputError>();
  const acceptedTexts: string[] = [];
  for (const text of new Set(texts)) {
    try {
      checkLimit('characters in an expression', text.length);
      if (text.includes('\0')) throw new InputError('syntax', 'an expression cannot hold a NUL character');
      acceptedTexts.push(text);
    } catch (error) {
      parsed.set(text, error as InputError);
    }
  }
  if (acceptedTexts.length === 0) return parsed;
  const [bareSelect, ...selects] = await serializeStatements(
    ['0', ...acceptedTexts].map((text) => `SELECT ${text}`),
  );
  for (const [index, text] of acceptedTexts.entries())
    parsed.set(text, extractExpression(text, selects[index], bareSelect));
  return parsed;
}

/** Parses each of `statements`, which must hold no NUL character. */
export async function serializeStatements(statements: readonly string[]): Promise<SerializedSql[]> {
  return (await mapTexts('json_serialize_sql(text)', statements)).map((json) => JSON.parse(json));
}

/** DuckDB's text for each of `expressions`, which is its name for a result column without an alias. */
export async function formatExpressions(expressions: readonly SyntaxNode[]): Promise<string[]> {
  const statements = expressions.map((expression) => {
    const node = {
      type: 'SELECT_NODE',
      modifiers: [],
      cte_map: { map: [] },
      select_list: [expression],
      from_table: { type: 'EMPTY' },
      aggregate_handling: 'STANDARD_HANDLING',
    };
    // A location can be 2^64 - 1, which JSON.parse has rounded out of range.
    return JSON.stringify({ error: false, statements: [{ node }] }, (field, value) =>
      field === 'query_location' ? undefined : value,
    );
  });
  return (await mapTexts('json_deserialize_sql(text)', statements)).map((sql) => sql.slice('SELECT '.length));
}

/** Those of `names` that are functions in DuckDB. */
export async function findDuckDBFunctions(names: readonly string[]): Promise<Set<string>> {
  return new Set(
    await mapTexts("if(text IN (SELECT function_name FROM duckdb_functions()), text, '')", names),
  );
}

/** Evaluates `expression` with each of `texts` as its column `text`. */
async function mapTexts(expression: string, texts: readonly string[]): Promise<string[]> {
  if (texts.length === 0) return [];
  parser ??= import('../../duckdb/session.ts').then(({ DuckDBSession }) =>
    DuckDBSession.open({ resources: { threads: 1, memoryBytes: 2 ** 30 } }),
  );
  const connection = await (await parser).connect();
  try {
    const { vectors } = await connection.fetch(
      `SELECT (${expression})::VARCHAR FROM (SELECT unnest([${texts.map(quoteString).join(', ')}]) AS text)`,
    );
    return Array.from(vectors[0], (text) => text as string);
  } finally {
    connection.close();
  }
}

/** Apart from its one expression, `select` must equal `bareSelect`, which rejects any additional clause. */
function extractExpression(
  text: string,
  select: SerializedSql,
  bareSelect: SerializedSql,
): SyntaxNode | InputError {
  const quotedText = `"${text.length > 80 ? `${text.slice(0, 80)}...` : text}"`;
  if (select.error_message?.includes('max_expression_depth'))
    return new InputError('too_large', `${quotedText} has too many levels of nesting`);
  if (!select.statements) {
    return new InputError('syntax', `${quotedText} is not an SQL expression: ${select.error_message}`);
  }
  const [{ node }] = select.statements;
  const [expression, ...extraExpressions] = node.type === 'SELECT_NODE' ? node.select_list : [];
  if (
    !expression ||
    extraExpressions.length > 0 ||
    !isDeepStrictEqual(getClauses(select), getClauses(bareSelect))
  ) {
    return new InputError(
      'syntax',
      `${quotedText} must be one expression, with no clause or statement after it`,
    );
  }
  if (expression.alias !== '') {
    const suggestion = 'An operator may be missing, or the name of a column may need double quotes.';
    return new InputError('syntax', `${quotedText} has the alias "${expression.alias}"`, { suggestion });
  }
  return expression;
}

function getClauses({ statements = [] }: SerializedSql): object[] {
  return statements.map(({ node }) => ({ ...node, select_list: undefined }));
}
