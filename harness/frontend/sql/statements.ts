import { InputError, type Place } from '../../common/errors.ts';
import { checkLimit } from '../../plan/limits.ts';
import { withLocation } from './errors.ts';

const NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_]*`;
const TOKEN = new RegExp(
  [
    String.raw`(?<space>\s+)`,
    String.raw`(?<comment>--[^\r\n]*|/\*)`,
    `(?<quote>[eE]?'|"|\\$(?:${NAME})?\\$)`,
    `(?<word>${NAME})`,
    String.raw`(?<parameter>[$:]${NAME}|\$\d+)`,
    String.raw`\d+|::|[^]`,
  ].join('|'),
  'uy',
);
const IDENTIFIER = `(?:${NAME}|(?:"[^"]*")+)`;
const VIEW_HEADER = new RegExp(
  String.raw`^\s*create\s+(?<replace>or\s+replace\s+)?(?:temp(?:orary)?\s+)?view\s+(?<name>${IDENTIFIER})\s*(?:\((?<columns>\s*${IDENTIFIER}(?:\s*,\s*${IDENTIFIER})*)\s*\)\s*)?\bas\b`,
  'iu',
);
/** The count of an interval constant may be a parameter, as in `':hours hour'::INTERVAL`. */
const INTERVAL_PARAMETER = new RegExp(
  String.raw`(?<=\binterval\s*)':(${NAME})\s|':(${NAME})\s+\w+'\s*::\s*interval\b`,
  'giu',
);

export interface ViewHeader {
  readonly name: string;
  readonly columnNames: readonly string[];
  readonly replacesView: boolean;
}

export interface StatementText {
  /** The index of `sql` in the script. */
  readonly start: number;
  /** What DuckDB parses. Comments and a view's header are blanked and `:name` is `$name`, so indexes are unchanged. */
  readonly sql: string;
  readonly parameterNames: readonly string[];
  readonly comments: readonly string[];
  readonly view?: ViewHeader;
}

/** Columns count code points. */
export function getLocation(text: string, file: string, index: number): Place {
  const lines = text.slice(0, index).split(/\r\n?|\n/);
  return { file, line: lines.length, column: [...lines[lines.length - 1]].length + 1 };
}

/** Splits a script at its semicolons. DuckDB cannot, since it serializes neither `:name` nor CREATE VIEW. */
export function splitStatements(text: string, file: string): StatementText[] {
  const statements: StatementText[] = [];
  for (let start = 0; start < text.length; ) {
    const statement = readStatement(text, start, file);
    if (statement.sql.trim() !== '') statements.push(extractViewHeader(statement));
    start += statement.sql.length + 1;
  }
  return statements;
}

function readStatement(text: string, start: number, file: string): StatementText {
  const parts: string[] = [];
  const comments: string[] = [];
  const parameterNames = new Set<string>();
  let depth = 0;
  let index = start;
  withLocation(
    {},
    () => getLocation(text, file, index),
    () => {
      while (index < text.length && text[index] !== ';') {
        TOKEN.lastIndex = index;
        const match = TOKEN.exec(text) as RegExpExecArray;
        const { space, comment, quote, parameter } = match.groups as Record<string, string | undefined>;
        let part = quote || comment === '/*' ? text.slice(index, findEnd(text, index, match[0])) : match[0];
        if (comment) comments.push(part);
        if (space || comment) part = ' '.repeat(part.length);
        else if (parameter?.startsWith(':') && isInfixColon(text, index)) part = ':';
        else if (parameter) {
          parameterNames.add(parameter.slice(1));
          part = `$${parameter.slice(1)}`;
        } else if (part === '(' || part === '[' || part === '{') checkLimit('levels of nesting', ++depth);
        else if (part === ')' || part === ']' || part === '}') depth--;
        else if (/[\0\p{Surrogate}]/u.test(part))
          throw new InputError('syntax', 'the text has a NUL character or half of a surrogate pair');
        else if (/^[“”„‘’‚]$/.test(part))
          throw new InputError('syntax', 'the text has typographic quotes', {
            suggestion: 'Replace them with straight quotes.',
          });
        parts.push(part);
        index += part.length;
        checkLimit('characters in a SQL statement', index - start);
      }
    },
  );
  const sql = parts.join('');
  if (sql.includes("':"))
    for (const match of sql.matchAll(INTERVAL_PARAMETER)) parameterNames.add(match[1] ?? match[2]);
  return { start, sql, parameterNames: [...parameterNames], comments };
}

/** Whether the colon at `index` belongs to a slice, a struct or a lambda: `list[1:n]`, `list[:n]`, `{a:b}`. */
function isInfixColon(text: string, index: number): boolean {
  const prefix = text.slice(Math.max(0, index - 8), index);
  return /[\p{L}\p{N}_)\]"']\[?$/u.test(prefix) && !/\barray\[$/i.test(prefix);
}

/** The index after the string, quoted name or block comment that `opening` starts at `start`. */
function findEnd(text: string, start: number, opening: string): number {
  const isComment = opening === '/*';
  const isEscapeString = /^e/i.test(opening);
  const delimiters = isComment
    ? /\/\*|\*\//g
    : isEscapeString
      ? /\\[\s\S]|''?/g
      : new RegExp(opening.replaceAll('$', '\\$'), 'g');
  delimiters.lastIndex = start + opening.length;
  let depth = 1;
  for (let match = delimiters.exec(text); match; match = delimiters.exec(text)) {
    if (isEscapeString && match[0] !== "'") continue;
    depth += match[0] === '/*' ? 1 : -1;
    if (depth === 0) return delimiters.lastIndex;
  }
  throw new InputError(
    'syntax',
    `the ${isComment ? 'comment' : opening === '"' ? 'quoted name' : 'string'} is not closed`,
  );
}

function extractViewHeader(statement: StatementText): StatementText {
  const match = VIEW_HEADER.exec(statement.sql);
  if (!match?.groups) return statement;
  const { replace, name, columns = '' } = match.groups;
  const unquote = (identifier: string): string =>
    identifier.startsWith('"') ? identifier.slice(1, -1).replaceAll('""', '"') : identifier;
  const columnNames = (columns.match(new RegExp(IDENTIFIER, 'gu')) ?? []).map(unquote);
  const sql = statement.sql.slice(match[0].length).padStart(statement.sql.length);
  return {
    ...statement,
    sql,
    view: { name: unquote(name), columnNames, replacesView: replace !== undefined },
  };
}
