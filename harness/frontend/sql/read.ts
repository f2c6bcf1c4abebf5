import { InputError } from '../../common/errors.ts';
import type { ParsedQuery } from '../parsed-query.ts';
import { checkStatement } from './check-syntax.ts';
import type { Statement, View } from './environment.ts';
import { type Locator, withLocation } from './errors.ts';
import { FUNCTION_NAMES } from './function-names.ts';
import { findDuckDBFunctions, formatExpressions, type SerializedSql, serializeStatements } from './parse.ts';
import { bindStatement } from './query.ts';
import { getLocation, type StatementText, splitStatements } from './statements.ts';
import { type QuerySyntax, type QuerySyntaxOf, type SyntaxNode, walkSyntax } from './syntax.ts';

const NAME_COMMENT = /^--\s*name:\s*(\S+)\s*$/;
/** What DuckDB's parser makes of operators, rows, structs and intervals. */
const SYNTAX_FUNCTION = /^(\W.*|row|struct_pack|to_[a-z]+s)$/;

/** Parses the SELECT statements of a script. Each can use the views that the script defines before it. */
export async function parseSqlQueries(text: string, file: string): Promise<ParsedQuery[]> {
  const queries = new Map<string, ParsedQuery>();
  for (const { statement, comments } of (await parseScript(text, file, new Map())).selects) {
    const id =
      comments.map((comment) => NAME_COMMENT.exec(comment)?.[1]).find(Boolean) ?? `query-${queries.size + 1}`;
    if (queries.has(id))
      throw new InputError('duplicate_query', `two queries are named "${id}"`, { place: { file } });
    queries.set(id, {
      id,
      parameterNames: statement.parameterNames,
      bind: (dataset, parameters) => bindStatement(statement, dataset, parameters),
    });
  }
  if (queries.size === 0) throw new InputError('invalid', 'the file holds no query', { place: { file } });
  return [...queries.values()];
}

/** Adds the views of a script of CREATE VIEW statements to `earlierViews`, which is an earlier result. */
export async function parseSqlViews(
  text: string,
  file: string,
  earlierViews: ReadonlyMap<string, unknown> = new Map(),
): Promise<ReadonlyMap<string, unknown>> {
  const { selects, views } = await parseScript(text, file, earlierViews as ReadonlyMap<string, View>);
  if (selects.length > 0)
    throw new InputError('invalid', 'a file of views can hold only CREATE VIEW statements', {
      place: { file },
    });
  return views;
}

interface Script {
  readonly selects: readonly { readonly statement: Statement; readonly comments: readonly string[] }[];
  readonly views: ReadonlyMap<string, View>;
}

async function parseScript(
  text: string,
  file: string,
  earlierViews: ReadonlyMap<string, View>,
): Promise<Script> {
  const texts = splitStatements(text, file);
  const serialized = await serializeStatements(texts.map(({ sql }) => sql));
  const locators = texts.map(
    ({ start, sql }): Locator =>
      ({ query_location: offset = Number.POSITIVE_INFINITY }) =>
        offset > Number.MAX_SAFE_INTEGER
          ? undefined
          : getLocation(text, file, start + Buffer.from(sql).subarray(0, offset).toString().length),
  );
  const queries = texts.map((statement, index) =>
    extractQuery(statement, serialized[index], locators[index]),
  );
  const unnamedItems = queries.flatMap(listUnnamedItems);
  const formattedItems = await formatExpressions(unnamedItems);
  const resultNames = new Map(unnamedItems.map((item, index) => [item, formattedItems[index]]));
  const unsupportedFunctions = await findDuckDBFunctions(listUnknownFunctions(queries));

  const selects: Script['selects'][number][] = [];
  let views = earlierViews;
  for (const [index, { view, parameterNames, comments, sql }] of texts.entries()) {
    const statement = {
      query: queries[index],
      locate: locators[index],
      resultNames,
      unsupportedFunctions,
      parameterNames,
      views,
    };
    if (!view) selects.push({ statement, comments });
    else {
      const key = view.name.toLowerCase();
      const location = statement.locate({ query_location: sql.search(/\S/) });
      if (parameterNames.length > 0)
        throw new InputError('invalid', `the view "${view.name}" cannot have a parameter`, {
          place: location,
        });
      if (views.has(key) && !view.replacesView)
        throw new InputError('duplicate_view', `the view "${view.name}" is already defined`, {
          place: location,
          suggestion: 'Use CREATE OR REPLACE VIEW.',
        });
      checkStatement(statement);
      views = new Map(views).set(key, { ...statement, ...view });
    }
  }
  return { selects, views };
}

function extractQuery(
  { sql }: StatementText,
  { statements, error_type, error_message = '', position }: SerializedSql,
  locate: Locator,
): QuerySyntax {
  // Only spaces precede the first token, so its index is its byte offset.
  const start = { query_location: sql.search(/\S/) };
  return withLocation(position === undefined ? start : { query_location: Number(position) }, locate, () => {
    if (statements?.length === 1) return statements[0].node;
    if (error_message.includes('max_expression_depth'))
      throw new InputError('too_large', 'the statement has too many levels of nesting');
    if (error_type === 'parser') throw new InputError('syntax', error_message);
    const keyword = /^\s*(create\s+(or\s+replace\s+)?\w+|\w+)/i
      .exec(sql)?.[1]
      .replace(/\s+/g, ' ')
      .toUpperCase();
    const isSelect = !error_message.startsWith('Only SELECT');
    throw new InputError(
      'unsupported_feature',
      isSelect && error_message ? error_message : `this ${keyword} statement is not supported`,
      {
        suggestion: isSelect ? undefined : 'A script holds SELECT and CREATE VIEW statements.',
      },
    );
  });
}

/** The computed columns without an alias, except in the subqueries of expressions, whose names are not visible. */
function listUnnamedItems(query: QuerySyntax): SyntaxNode[] {
  const items: SyntaxNode[] = [];
  walkSyntax(query, (node) => {
    const { select_list = [] } = node as Partial<QuerySyntaxOf<'SELECT_NODE'>>;
    for (const item of select_list)
      if (!item.alias && item.class !== 'STAR' && item.class !== 'COLUMN_REF') items.push(item);
    return !node.class;
  });
  return items;
}

function listUnknownFunctions(queries: readonly QuerySyntax[]): string[] {
  const names = new Set<string>();
  walkSyntax(queries, (node) => {
    if ('function_name' in node) names.add((node.function_name as string).toLowerCase());
  });
  return [...names].filter((name) => !SYNTAX_FUNCTION.test(name) && !FUNCTION_NAMES.includes(name));
}
