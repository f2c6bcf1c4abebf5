const ASCII = /^[\0-\x7f]*$/;
/** Letters that got a case after Unicode 15.1, which is the version that DuckDB follows. */
const CASELESS_IN_DUCKDB =
  /[\u019b\u0264\u1c89\u1c8a\ua7cb-\ua7cf\ua7d2-\ua7d5\ua7da-\ua7dc\u{10d50}-\u{10d85}\u{16ea0}-\u{16ed3}]/u;
const SURROGATE = /[\ud800-\udfff]/;

/** A string as a list of code points. */
function toCodePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? [...text] : text;
}

export function countCodePoints(text: string): number {
  return toCodePoints(text).length;
}

/** `start` counts code points from 1. */
export function getSubstring(text: string, start: number, length = Number.POSITIVE_INFINITY): string {
  const part = toCodePoints(text).slice(start - 1, start - 1 + length);
  return typeof part === 'string' ? part : part.join('');
}

/** Removes any of `characters` from one end of `text`. */
export function trimEnd(text: string, characters: string, isLeft: boolean): string {
  const removable = new Set(characters);
  const codePoints = [...text];
  let [start, end] = [0, codePoints.length];
  if (isLeft) while (start < end && removable.has(codePoints[start])) start++;
  else while (end > start && removable.has(codePoints[end - 1])) end--;
  return codePoints.slice(start, end).join('');
}

/** Counts code points from 1, and returns 0 if `text` does not contain `search`. */
export function findPosition(text: string, search: string): number {
  const index = text.indexOf(search);
  return index < 0 ? 0 : countCodePoints(text.slice(0, index)) + 1;
}

/** Accepts RE2's leading `(?i)` and `(?s)`, and its escapes of any punctuation, which Unicode mode rejects. */
export function createFullMatchRegExp(pattern: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([is]+)\)/.exec(pattern) ?? [];
  const source = pattern
    .slice(prefix.length)
    .replace(/\\(\W)/gu, (_, character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  return new RegExp(`^(?:${source})$`, `u${flags}`);
}

/** DuckDB's text: the shortest digits that round-trip, with an exponent outside 1e-4 to 1e16. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  if (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e16)
    return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Maps each code point to one code point, whatever its neighbours, where JavaScript may give several. */
export function toLowerCase(text: string): string {
  return ASCII.test(text) ? text.toLowerCase() : Array.from(text, toLowerCodePoint).join('');
}

export function toUpperCase(text: string): string {
  return ASCII.test(text) ? text.toUpperCase() : Array.from(text, toUpperCodePoint).join('');
}

function toLowerCodePoint(character: string): string {
  return CASELESS_IN_DUCKDB.test(character) ? character : [...character.toLowerCase()][0];
}

function toUpperCodePoint(character: string): string {
  if (CASELESS_IN_DUCKDB.test(character)) return character;
  const upper = character.toUpperCase();
  if (countCodePoints(upper) === 1) return upper;
  if (character === 'ß') return 'ẞ';
  // Greek letters with an iota below have a one-character capital, 8 or 9 code points on.
  const capitals = [8, 9].map((step) => String.fromCodePoint((character.codePointAt(0) as number) + step));
  return capitals.find((capital) => capital.toLowerCase() === character) ?? character;
}

/** SQL's LIKE without an escape character. It takes at most text length times pattern length steps. */
export function createLikeMatcher(pattern: string): (text: string) => boolean {
  if (pattern.includes('_')) {
    const symbols = toCodePoints(pattern);
    return (text) => matchesSymbols(toCodePoints(text), symbols);
  }
  const [prefix, ...middle] = pattern.split('%');
  const suffix = middle.pop();
  if (suffix === undefined) return (text) => text === pattern;
  return (text) => {
    if (!text.startsWith(prefix)) return false;
    let textIndex = prefix.length;
    for (const part of middle) {
      const matchIndex = text.indexOf(part, textIndex);
      if (matchIndex < 0) return false;
      textIndex = matchIndex + part.length;
    }
    return textIndex + suffix.length <= text.length && text.endsWith(suffix);
  };
}

function matchesSymbols(text: ArrayLike<string>, symbols: ArrayLike<string>): boolean {
  let textIndex = 0;
  let patternIndex = 0;
  // On a mismatch only the latest `%` needs to take one more character.
  let afterWildcard = -1;
  let backtrackIndex = 0;
  while (textIndex < text.length) {
    const symbol = patternIndex < symbols.length ? symbols[patternIndex] : '';
    if (symbol === '%') {
      afterWildcard = ++patternIndex;
      backtrackIndex = textIndex;
    } else if (symbol === '_' || symbol === text[textIndex]) {
      textIndex++;
      patternIndex++;
    } else if (afterWildcard < 0) return false;
    else {
      patternIndex = afterWildcard;
      textIndex = ++backtrackIndex;
    }
  }
  while (patternIndex < symbols.length && symbols[patternIndex] === '%') patternIndex++;
  return patternIndex === symbols.length;
}
