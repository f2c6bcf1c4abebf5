import { distance } from 'fastest-levenshtein';
import type { parser } from 'peggy';
import { InputError, type Place, suggestName } from '../../common/errors.ts';
import { LIMITS } from '../../plan/limits.ts';
import { parse } from './parser.ts';
import { type Query, type Span, walkSyntax } from './syntax.ts';
import { suggestCypherSyntax } from './syntax-hints.ts';

const MAX_TEXT_LENGTH = 1_000_000;
const MAX_TERM_COUNT = 200_000;
const MAX_DEPTH = LIMITS['levels of nesting'];

/** A string, a quoted name, a comment, a bracket or a pipe. */
const BRACKET_TOKEN =
  /'(?:[^'\\]+|\\.)*'?|"(?:[^"\\]+|\\.)*"?|`[^`]*`?|\/\/[^\n\r]*|\/\*.*?(?:\*\/|$)|[()[\]{}|]/gs;

/** The text of a file, for error locations and column names. */
export class Source {
  readonly text: string;
  readonly #file: string;
  readonly #lineStarts: readonly number[];

  constructor(text: string, file: string) {
    this.text = text;
    this.#file = file;
    this.#lineStarts = [
      0,
      ...Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length),
    ];
  }

  getLocation({ start }: Pick<Span, 'start'>): Place {
    const lineIndex = this.#lineStarts.findLastIndex((lineStart) => lineStart <= start);
    return { file: this.#file, line: lineIndex + 1, column: start - this.#lineStarts[lineIndex] + 1 };
  }

  createError(code: string, reason: string, span: Pick<Span, 'start'>, suggestion?: string): InputError {
    return new InputError(code, reason, { place: this.getLocation(span), suggestion });
  }

  /** Refuses valid Cypher that this front end does not implement. */
  createUnsupportedError(feature: string, span: Span, suggestion?: string): InputError {
    return this.createError('unsupported', `${feature} is not supported`, span, suggestion);
  }

  createLimitError(limit: string, span: Pick<Span, 'start'>): InputError {
    return this.createError('too_large', `more than the limit of ${limit}`, span);
  }
}

export function parseStatements(source: Source): Query[] {
  if (source.text.length > MAX_TEXT_LENGTH)
    throw source.createLimitError(`${MAX_TEXT_LENGTH} characters`, { start: MAX_TEXT_LENGTH });
  const statements = runParser(source, scanBrackets(source));
  let termCount = 0;
  // Chains of operators nest without brackets, and `a < b < c` repeats `b`.
  walkSyntax(statements, (node, depth) => {
    if (!node.kind || !('start' in node)) return true;
    if (depth > MAX_DEPTH) throw createNestingError(source, node.start as number);
    if (++termCount > MAX_TERM_COUNT) throw source.createLimitError(`${MAX_TERM_COUNT} terms`, node as Span);
    return true;
  });
  return statements;
}

/**
 * Returns the offset of each `|` whose innermost bracket is square. Also limits the nesting, since the parser's lookahead
 * reads a character once for each enclosing bracket.
 */
function scanBrackets(source: Source): Set<number> {
  const openBrackets: string[] = [];
  const pipeOffsets = new Set<number>();
  for (const { 0: token, index } of source.text.matchAll(BRACKET_TOKEN)) {
    if ('([{'.includes(token) && openBrackets.push(token) > MAX_DEPTH)
      throw createNestingError(source, index);
    if (')]}'.includes(token)) openBrackets.pop();
    if (token === '|' && openBrackets.at(-1) === '[') pipeOffsets.add(index);
  }
  return pipeOffsets;
}

function createNestingError(source: Source, start: number): InputError {
  return source.createLimitError(`${MAX_DEPTH} levels of nesting`, { start });
}

function runParser(source: Source, bracketedPipeOffsets: ReadonlySet<number>): Query[] {
  const refuse = (feature: string, span: Span): never => {
    throw source.createUnsupportedError(feature, span);
  };
  try {
    return parse(source.text, { refuse, bracketedPipeOffsets });
  } catch (error) {
    if (error instanceof RangeError) throw createNestingError(source, 0);
    throw error instanceof SyntaxError ? convertSyntaxError(error as parser.SyntaxError, source) : error;
  }
}

function convertSyntaxError({ expected, location, message }: parser.SyntaxError, source: Source): InputError {
  const start = location.start.offset;
  if (!expected) return source.createError('syntax', message, { start });
  const tokens = new Set(expected.flatMap(describeExpectation));
  for (const implied of ['a space', 'a clause']) tokens.delete(implied);
  const [found] = /^(?:[\p{L}\p{N}_]{1,40}|.)/su.exec(source.text.slice(start)) ?? [];
  const expectedList = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format([...tokens].sort());
  const reason = `expected ${expectedList}, but ${found ? `found ${JSON.stringify(found)}` : 'the text ends'}`;
  const suggestion = suggestCypherSyntax(source.text, start) ?? suggestCorrection(found ?? '', [...tokens]);
  return source.createError('syntax', reason, { start }, suggestion);
}

function suggestCorrection(found: string, expectedTokens: readonly string[]): string | undefined {
  if (/['"`‘’“”]/.test(found))
    return "Write text as 'text' and a name as `name`, in straight quotes that are closed.";
  const word = found.toUpperCase();
  const keywords = expectedTokens.filter((token) => /^[A-Z]{4,}$/.test(token) && distance(token, word) <= 2);
  return suggestName(word, keywords);
}

function describeExpectation(expectation: parser.Expectation): string[] {
  if (expectation.type === 'literal') return [`"${expectation.text}"`];
  return expectation.type === 'other' ? [expectation.description] : [];
}
