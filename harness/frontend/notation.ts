export const NOTATIONS = ['YAML', 'JSON', 'HIFUN'] as const;
export type Notation = (typeof NOTATIONS)[number];

/** The languages whose files hold statements, where JSON and YAML files hold documents. */
export const SCRIPT_LANGUAGES = ['cypher', 'sql', 'hifun'] as const;
export type ScriptLanguage = (typeof SCRIPT_LANGUAGES)[number];
export const QUERY_LANGUAGES = [...SCRIPT_LANGUAGES, 'json', 'yaml'] as const;
export type QueryLanguage = (typeof QUERY_LANGUAGES)[number];

/** The script language that the extension of `file` names. Cypher and SQL are never guessed from the text. */
export function getFileLanguage(file: string): ScriptLanguage | undefined {
  const name = file.toLowerCase().replace(/\.cql$/, '.cypher');
  return SCRIPT_LANGUAGES.find((language) => name.endsWith(`.${language}`));
}

/** White space, the comments of any notation, and the opening line of a Markdown fence. */
const PREAMBLE = /^(?:\s+|(?:#|--|\/\/|```|~~~).*|\/\*[\s\S]*?(?:\*\/|$))*/;
const NAME = String.raw`(?:[\p{L}\p{M}\p{N}_]+|(?:"[^"\r\n]*")+)`;
const SPACE = String.raw`[^\S\r\n]`;
const KEYWORD = `(?:from|over|on|let|query|define)${SPACE}+${NAME}`;
/** The start of a HIFUN statement that cannot start a YAML document of queries. */
const HIFUN_ONLY = new RegExp(String.raw`^(?:\(|${KEYWORD}|${NAME}${SPACE}*:?=)`, 'iu');
/** A statement of those forms or `name: (`, anywhere in the text. */
const HIFUN_STATEMENT = new RegExp(
  String.raw`(?:^|;)${SPACE}*(?:\(|${KEYWORD}|${NAME}${SPACE}*(?::?=|:${SPACE}*\())`,
  'imu',
);
/** A key of a query or template file. `name: (` may define a HIFUN query of the same name. */
const YAML_KEY =
  /^[ \t-]*["']?(?:(?:operations|op_id|query_id|templates)["']?[ \t]*:(?![ \t]*[(=])|hifun["']?[ \t]*:)/m;

/**
 * Detects the notation of query text without parsing it, so that incomplete text gets the errors of the right parser.
 * `name: value` is valid in both YAML and HIFUN, and then the other lines decide.
 */
export function detectNotation(text: string): Notation {
  const body = text.replace(PREAMBLE, '');
  if (/^[[{]/.test(body)) return 'JSON';
  if (HIFUN_ONLY.test(body)) return 'HIFUN';
  return !YAML_KEY.test(body) && HIFUN_STATEMENT.test(body.replace(/#.*/g, '')) ? 'HIFUN' : 'YAML';
}
