import peggy from 'peggy';
import { InputError } from '../../common/errors.ts';
import { LIMITS } from '../../plan/limits.ts';
import { GRAMMAR } from './grammar.ts';
import type { Script, Statement } from './syntax.ts';

/** Bounds the memory of the parser, which memoizes results at each character. */
const MAX_SCRIPT_LENGTH = 250_000;

export const QUERY_SYNTAX_HINT = 'A query is written name = (grouping, measure, operation).';

const QUOTING_HINT = `Write text as 'text' and a name as "name", in straight quotes that are closed.`;

const parser = peggy.generate(GRAMMAR, { cache: true, allowedStartRules: ['Script', 'Respelled'] });

export function parseScript(sourceText: string, file?: string): Script {
  if (sourceText.length > MAX_SCRIPT_LENGTH)
    throw createTooLargeError(`${MAX_SCRIPT_LENGTH} characters`, file);
  const text = sourceText.replace(/\r\n?/g, '\n');
  const expressions = new Set<string>();
  try {
    const statements: Statement[] = parser.parse(text, { file, expressions, respell: translateToSql });
    return { statements, expressions };
  } catch (error) {
    if (error instanceof RangeError)
      throw createTooLargeError(`${LIMITS['levels of nesting']} levels of nesting`, file);
    if (!(error instanceof parser.SyntaxError)) throw error;
    const { line, column, offset } = error.location.start;
    const expectedTokens = (error.expected ?? [])
      .flatMap(describeExpectation)
      .filter((token) => !/^a (space|comment)$/.test(token));
    const actual =
      text[offset] === '\n'
        ? 'the line ends'
        : error.found
          ? `found ${JSON.stringify(error.found)}`
          : 'the file ends';
    const expectedList = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(
      [...new Set(expectedTokens)].sort(),
    );
    throw new InputError('syntax', `expected ${expectedList}, but ${actual}`, {
      place: { file, line, column },
      suggestion: /['"‘’“”]/.test(error.found ?? '') ? QUOTING_HINT : QUERY_SYNTAX_HINT,
    });
  }
}

function describeExpectation(expectation: peggy.parser.Expectation): string[] {
  if (expectation.type === 'literal') return [`"${expectation.text}"`];
  if (expectation.type === 'class') return expectation.parts.map((part) => `"${part}"`);
  return expectation.type === 'other' ? [expectation.description] : [];
}

/** Translates `text` to SQL syntax. Returns undefined if it is valid only in HIFUN. */
function translateToSql(text: string): string | undefined {
  try {
    return parser.parse(text, { startRule: 'Respelled' });
  } catch {
    return undefined;
  }
}

function createTooLargeError(limit: string, file?: string): InputError {
  return new InputError('too_large', `more than the limit of ${limit}`, { place: { file } });
}
