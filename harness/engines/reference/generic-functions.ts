import { type Exact, toExact, type Value } from '../../common/values.ts';
import type { FunctionName } from '../../plan/functions.ts';
import { toHashKey } from './keys.ts';
import { recordElements } from './limits.ts';
import { addExact, multiplyExact } from './numbers.ts';

type List = readonly Value[];

const INTEGER_TEXT = /^[+-]?\d+$/;
const DOUBLE_TEXT = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** The functions that do not depend on the types of their operands, none of which is NULL. */
export const GENERIC_FUNCTIONS: Partial<Record<FunctionName, (...operands: never[]) => Value>> = {
  integer_divide: (left: Exact, right: Exact) => (right === 0 ? null : toExact(BigInt(left) / BigInt(right))),
  ieee_divide: (left: number, right: number) => left / right,
  sign: (value: Exact) => Number(value > 0) - Number(value < 0),
  is_nan: Number.isNaN,
  sqrt: Math.sqrt,
  exp: Math.exp,
  ln: Math.log,
  log10: Math.log10,
  // ECMAScript, unlike IEEE 754, gives NaN for 1 to the power of NaN or of an infinity.
  power: (base: number, exponent: number) =>
    base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  asin: Math.asin,
  acos: Math.acos,
  atan: Math.atan,
  atan2: Math.atan2,
  trunc: Math.trunc,

  ltrim: (text: string, characters: string) => trimStart([...text], characters).join(''),
  rtrim: (text: string, characters: string) =>
    trimStart([...text].reverse(), characters)
      .reverse()
      .join(''),
  replace: (text: string, search: string, replacement: string) =>
    search === '' ? text : text.split(search).join(replacement),
  reverse: (text: string) => [...text].reverse().join(''),
  starts_with: (text: string, search: string) => text.startsWith(search),
  ends_with: (text: string, search: string) => text.endsWith(search),
  contains: (text: string, search: string) => text.includes(search),
  position: (text: string, search: string) =>
    text.includes(search) ? [...text.slice(0, text.indexOf(search))].length + 1 : 0,
  split: (text: string, separator: string) =>
    separator === '' && text !== '' ? [...text] : text === '' ? [''] : text.split(separator),
  regexp_full_match: (text: string, pattern: string) => {
    const [, flags = '', body] = /^(?:\(\?([is]+)\))?(.*)$/s.exec(pattern) as RegExpExecArray;
    // Unicode mode rejects an escaped punctuation character that needs no escape.
    const source = body.replace(/\\(.)/gs, (escaped, character) =>
      /\w/.test(character) ? escaped : `\\u{${character.codePointAt(0).toString(16)}}`,
    );
    return new RegExp(`^(?:${source})$`, `u${flags}`).test(text);
  },
  parse_integer: (text: string) => {
    if (!INTEGER_TEXT.test(text)) return null;
    return BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? toExact(BigInt(text)) : null;
  },
  parse_double: (text: string) => (DOUBLE_TEXT.test(text) ? Number(text) : null),

  list_length: (list: List) => list.length,
  list_get: (list: List, index: Exact) => list.at(Number(index)) ?? null,
  list_slice: (list: List, start: Exact, end: Exact) => list.slice(Number(start), Number(end)),
  list_concat: (...lists: List[]) => {
    recordElements(lists.reduce((total, list) => total + list.length, 0));
    return lists.flat();
  },
  list_reverse: (list: List) => list.toReversed(),
  list_overlaps: (left: List, right: List) => {
    const keys = new Set(left.map(toHashKey));
    return right.some((value) => value !== null && keys.has(toHashKey(value)));
  },
  range: (start: Exact, end: Exact, step: Exact) => {
    const isEmpty = step > 0 ? start > end : start < end;
    const length = isEmpty ? 0 : Number((BigInt(end) - BigInt(start)) / BigInt(step)) + 1;
    recordElements(length);
    return Array.from({ length }, (_, index) => addExact(start, multiplyExact(index, step)));
  },
};

function trimStart(codePoints: string[], characters: string): string[] {
  const start = codePoints.findIndex((codePoint) => !characters.includes(codePoint));
  return start < 0 ? [] : codePoints.slice(start);
}
