import { stripVTControlCharacters } from 'node:util';
import type { ErrorObject } from 'ajv';
import type { Scalar } from 'yaml';

// Unambiguous repairs of pasted or hand-typed documents. Text repairs preserve line numbers, for error locations.

/** Only a language name may follow the fence: other text on its line may be part of the document. */
const OPENING_FENCE = /^(\s*)(`{3,}|~{3,})[ \t]*\w*[ \t]*(?=[\r\n])/;
/** Captures a `//` comment line. The other alternatives skip strings and `#` comments, which may contain `//`. */
const COMMENT_LINE_OR_TOKEN = /(^[ \t]*\/\/.*)|"[^"\\]*(?:\\[\s\S][^"\\]*)*"|\B'[^']*'|(?<!\S)#.*/gm;
/** Indentation, list markers, and a key with the spaces that follow its colon. */
const YAML_LINE_PREFIX = /^(?:[ \u00a0]|-(?=[ \u00a0]))*(?:(?:[\w-]+|"[\w-]+"):[ \u00a0]*)?/gm;
const BOOLEAN_LITERALS: ReadonlyMap<string, boolean> = new Map([
  ...['true', 'yes', 'on'].map((literal) => [literal, true] as const),
  ...['false', 'no', 'off'].map((literal) => [literal, false] as const),
]);

const NO_BREAK_SPACE = {
  cause: 'a no-break space (U+00A0)',
  suggestion: 'Replace it with an ordinary space, or write it as \\u00a0 between double quotes.',
};
const TYPOGRAPHIC_QUOTES = {
  cause: 'typographic quotes',
  suggestion: 'Replace them with straight quotes ("), or put straight quotes around them to keep them.',
};

type Ambiguity = typeof NO_BREAK_SPACE;

/** Removes a Markdown code fence around the whole text, and the ANSI color codes of text that starts with one. */
export function stripPasteMarkup(rawText: string): string {
  const text = rawText.trimStart().startsWith('\u001b[') ? stripVTControlCharacters(rawText) : rawText;
  const [opening, indentation, fence] = OPENING_FENCE.exec(text) ?? [];
  if (opening === undefined) return text;
  const body = text.slice(opening.length).trimEnd();
  const content = body.slice(0, -fence.length);
  return body.endsWith(fence) && /[\r\n][ \t]*$/.test(content.slice(-100)) ? indentation + content : text;
}

/** Blanks the lines of JSON that are `//` comments. Other text is returned unchanged. */
export function stripJsonCommentLines(text: string): string {
  if (!/^\s*(\/\/|[[{])/.test(text) || !/^[ \t]*\/\//m.test(text)) return text;
  const strippedText = text.replace(COMMENT_LINE_OR_TOKEN, (token, comment?: string) =>
    comment ? '' : token,
  );
  return /^\s*[[{]/.test(strippedText) ? strippedText : text;
}

/**
 * Replaces the no-break spaces that stand for YAML's structural spaces. Quoted and block scalars are unchanged, unless
 * the text has no ordinary space at all, which shows that every space was converted.
 */
export function replaceStructuralNoBreakSpaces(text: string, yaml: typeof import('yaml')): string {
  if (!text.includes('\u00a0')) return text;
  const isInsideScalar = new Uint8Array(text.length);
  yaml.visit(yaml.parseDocument(text, { uniqueKeys: false }), {
    Scalar: (_, { type, range }) => {
      if (type !== 'PLAIN' && range) isInsideScalar.fill(1, range[0] + 1, range[1]);
    },
  });
  const replacedText = text.replace(YAML_LINE_PREFIX, (prefix, offset: number) =>
    isInsideScalar[offset] ? prefix : prefix.replaceAll('\u00a0', ' '),
  );
  return replacedText === text || text.includes(' ') ? replacedText : text.replaceAll('\u00a0', ' ');
}

/** Returns the reason that `text` is ambiguous as an unquoted YAML scalar, or undefined. */
export function findPlainScalarAmbiguity(text: string): Ambiguity | undefined {
  if (/^\u00a0|\u00a0($|#\s)/.test(text)) return NO_BREAK_SPACE;
  return /^[“”„‘’‚].*[“”‘’]$/.test(text) ? TYPOGRAPHIC_QUOTES : undefined;
}

/**
 * Returns the ambiguity of a parsed scalar, if any. `source` is the text before `replaceStructuralNoBreakSpaces`: where
 * a no-break space precedes the scalar, those inside it may be converted spaces too.
 */
export function findScalarAmbiguity(
  { type, range, source: text = '' }: Scalar,
  source: string,
): Ambiguity | undefined {
  const followsNoBreakSpace = range && source[range[0] - 1] === '\u00a0';
  if (followsNoBreakSpace && text.includes('\u00a0') && source.slice(range[0], range[1]).includes('\u00a0'))
    return NO_BREAK_SPACE;
  return type === 'PLAIN' ? findPlainScalarAmbiguity(text) : undefined;
}

/**
 * Coerces the rejected string in `error.data`, if it is an enum member in another case or character width, or a quoted
 * number or boolean. Returns undefined unless exactly one value matches.
 */
export function coerceRejectedString({ keyword, params, data }: ErrorObject): unknown {
  if (typeof data !== 'string') return undefined;
  const foldedText = foldKeyword(data);
  if (keyword === 'enum') {
    const allowedValues: readonly unknown[] = params.allowedValues;
    const matches = allowedValues.filter(
      (value) => typeof value === 'string' && foldKeyword(value) === foldedText,
    );
    return matches.length === 1 ? matches[0] : undefined;
  }
  if (keyword !== 'type') return undefined;
  const types: readonly string[] = [params.type].flat();
  if (types.includes('boolean') && BOOLEAN_LITERALS.has(foldedText)) return BOOLEAN_LITERALS.get(foldedText);
  // The round trip rejects "1.000", which may mean a thousand, and digits that a double would round.
  const number = Number(foldedText);
  if (!Number.isFinite(number) || String(number) !== foldedText) return undefined;
  return types.includes('number') || (types.includes('integer') && Number.isInteger(number))
    ? number
    : undefined;
}

function foldKeyword(text: string): string {
  return text
    .replace(/[\uff01-\uff5e]/g, (fullWidth) => fullWidth.normalize('NFKC'))
    .trim()
    .replace(/(?<=\p{L})\.$/u, '')
    .toLowerCase();
}
