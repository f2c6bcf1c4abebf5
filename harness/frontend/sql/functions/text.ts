import { InputError } from '../../../common/errors.ts';
import { BOOLEAN, createListType, INTEGER, STRING } from '../../../common/values.ts';
import type { Expression, ExpressionOf } from '../../../plan/expression.ts';
import type { FunctionName } from '../../../plan/functions.ts';
import { isTextConstant, NULL } from '../../binder/constants.ts';
import { createCall, createCoalesce, createConcatSkippingNulls } from '../../binder/functions.ts';
import { createIsNull, createLike, createNot } from '../../binder/predicates.ts';
import { expectKind } from '../../binder/widen.ts';
import { createUnsupportedError } from '../errors.ts';
import {
  add,
  clampToZero,
  compare,
  createIf,
  defineFunction,
  type FunctionEntries,
  propagateNulls,
  subtract,
  toExpression,
} from './build.ts';
import { convertToText } from './casts.ts';
import {
  concatLists,
  createList,
  createListContains,
  getElement,
  getField,
  getListLength,
  joinStrings,
  mapElements,
  sliceList,
} from './lists.ts';

function getLength(text: Expression): Expression {
  return createCall('length', [text], INTEGER);
}

function getConstantText(constant: Expression): string {
  return (constant as ExpressionOf<'literal'>).value as string;
}

function createTextCall(name: FunctionName, ...operands: Expression[]): Expression {
  return createCall(name, operands, STRING);
}

/** The code points from the 0-based `start` up to `end`. A negative bound counts as 0. */
function extractRange(text: Expression, start: Expression, end?: Expression): Expression {
  const first = clampToZero(start);
  return createTextCall(
    'substring',
    text,
    add(first, 1),
    ...(end ? [clampToZero(subtract(end, first))] : []),
  );
}

/** A negative `start` counts from the end, and a negative `length` extends to the left. */
function createSubstring(text: Expression, start: Expression, length?: Expression): Expression {
  const index = createIf(compare(start, '<', 0), add(getLength(text), start), subtract(start, 1));
  if (!length) return extractRange(text, index);
  const isBackward = compare(length, '<', 0);
  const other = add(index, length);
  return extractRange(text, createIf(isBackward, other, index), createIf(isBackward, index, other));
}

function createSlice(value: Expression, start: Expression, end: Expression): Expression {
  if (value.type.kind === 'list') return sliceList(value, start, end);
  const text = expectKind(value, ['string'], 'a slice');
  const from = createIf(compare(start, '<', 0), add(getLength(text), start), subtract(start, 1));
  return extractRange(text, from, createIf(compare(end, '<', 0), add(getLength(text), add(end, 1)), end));
}

/** `index` is 1-based, or counts from the end if negative. */
function extractElement(value: Expression, index: Expression): Expression {
  if (isTextConstant(index)) return getField(value, index.value);
  const position = expectKind(index, ['integer'], 'a subscript');
  if (value.type.kind !== 'list')
    return createSubstring(expectKind(value, ['string'], 'a subscript'), position, toExpression(1));
  return getElement(
    value,
    createIf(
      compare(0, '<', position),
      subtract(position, 1),
      createIf(compare(position, '<', 0), position, NULL),
    ),
  );
}

function concat(left: Expression, right: Expression): Expression {
  if (left.type.kind === 'list' || right.type.kind === 'list') return concatLists([left, right]);
  const operands = [left, right].map(convertToText);
  return operands.every(isTextConstant)
    ? toExpression(operands.map(getConstantText).join(''))
    : createTextCall('concat', ...operands);
}

const MAX_PADDED_LENGTH = 10_000;

/** Extends `text` to `width` code points with copies of `filler`, or keeps its first `width`. */
function padText(
  side: 'left' | 'right',
  text: Expression,
  width: Expression,
  filler: Expression,
): Expression {
  const count = width.kind === 'literal' ? Number(width.value ?? Number.NaN) : Number.NaN;
  const characters = [...getConstantText(filler)];
  if (!(count <= MAX_PADDED_LENGTH) || characters.length === 0)
    throw createUnsupportedError(
      `padding with an empty string, or to a length that is not a constant of at most ${MAX_PADDED_LENGTH},`,
    );
  const fullPadding = Array.from({ length: count }, (_, index) => characters[index % characters.length]);
  const start = toExpression(0);
  const padding = extractRange(toExpression(fullPadding.join('')), start, subtract(width, getLength(text)));
  const prefix = extractRange(text, start, width);
  return side === 'left' ? concat(padding, prefix) : concat(prefix, padding);
}

function createSplit(text: Expression, separator: Expression): Expression {
  return createCall('split', [text, separator], createListType(STRING));
}

function createRegexMatch(text: Expression, pattern: string): Expression {
  // Backreferences and lookaround are ECMAScript's alone. Flags, POSIX classes and these escapes are RE2's.
  const [construct] = /\\[1-9kAzQCpP]|\(\?(?!:)|\[\[:/.exec(pattern.replaceAll('\\\\', '')) ?? [];
  if (construct) throw createUnsupportedError(`${construct} in a regular expression`);
  try {
    new RegExp(pattern);
  } catch (error) {
    throw new InputError('invalid', (error as Error).message);
  }
  return createCall('regexp_full_match', [text, toExpression(pattern)], BOOLEAN);
}

function createEscapedLike(text: Expression, pattern: string, escapeCharacter: string): Expression {
  if (escapeCharacter === '') return createLike(text, toExpression(pattern));
  let isEscaped = false;
  const parts = [...pattern].map((character) => {
    const isLiteral = isEscaped;
    isEscaped = !isEscaped && character === escapeCharacter;
    if (isEscaped) return '';
    if (!isLiteral && (character === '%' || character === '_'))
      return character === '%' ? String.raw`[\s\S]*` : String.raw`[\s\S]`;
    return character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
  });
  if (isEscaped || [...escapeCharacter].length > 1)
    throw new InputError('invalid', 'ESCAPE takes one character, which must not end the pattern');
  return createCall('regexp_full_match', [text, toExpression(parts.join(''))], BOOLEAN);
}

function defineLike(names: string, negatedNames: string, ignoresCase: boolean): FunctionEntries {
  const build = (text: Expression, pattern: Expression, escapeCharacter = toExpression('')): Expression => {
    if (!ignoresCase)
      return createEscapedLike(text, getConstantText(pattern), getConstantText(escapeCharacter));
    // The plan's `lower` maps one code point to one.
    const [lowerPattern, lowerEscape] = [pattern, escapeCharacter].map((constant) =>
      [...getConstantText(constant)].map((character) => [...character.toLowerCase()][0]).join(''),
    );
    return createEscapedLike(createTextCall('lower', text), lowerPattern, lowerEscape);
  };
  return [
    ...defineFunction(names, 'string constant constant?', build),
    ...defineFunction(negatedNames, 'string constant constant?', (text, pattern, escapeCharacter) =>
      createNot(build(text, pattern, escapeCharacter)),
    ),
  ];
}

const SPACE = toExpression(
  ' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000',
);

/** The string functions, and those that take a string or a list. */
export const TEXT_FUNCTIONS: FunctionEntries = [
  ...defineFunction('||', 'any any', concat),
  ...defineFunction('concat', 'any any*', (...parts) =>
    createConcatSkippingNulls(...parts.map(convertToText)),
  ),
  ...defineFunction('concat_ws', 'constant any any*', (separator, ...parts) => {
    const texts = mapElements(
      createList(parts.map(convertToText)),
      (text) => text,
      (text) => createNot(createIsNull(text)),
    );
    return createCoalesce([joinStrings(texts, separator), toExpression('')]);
  }),
  ...defineFunction('length len char_length character_length', 'any', (value) =>
    value.type.kind === 'list' ? getListLength(value) : getLength(expectKind(value, ['string'], 'length')),
  ),
  ...defineFunction('lower lcase', 'string', (text) => createTextCall('lower', text)),
  ...defineFunction('upper ucase', 'string', (text) => createTextCall('upper', text)),
  ...defineFunction('substring substr', 'string integer integer?', createSubstring),
  ...defineFunction('left', 'string integer', (text, count) =>
    extractRange(text, toExpression(0), createIf(compare(count, '<', 0), add(getLength(text), count), count)),
  ),
  ...defineFunction('right', 'string integer', (text, count) =>
    extractRange(
      text,
      createIf(compare(count, '<', 0), subtract(0, count), subtract(getLength(text), count)),
    ),
  ),
  ...defineFunction('ltrim', 'string string?', (text, characters = SPACE) =>
    createTextCall('ltrim', text, characters),
  ),
  ...defineFunction('rtrim', 'string string?', (text, characters = SPACE) =>
    createTextCall('rtrim', text, characters),
  ),
  ...defineFunction('trim', 'string string?', (text, characters = SPACE) =>
    createTextCall('ltrim', createTextCall('rtrim', text, characters), characters),
  ),
  ...defineFunction('lpad', 'string integer constant', (text, width, filler) =>
    padText('left', text, width, filler),
  ),
  ...defineFunction('rpad', 'string integer constant', (text, width, filler) =>
    padText('right', text, width, filler),
  ),
  ...defineFunction('replace', 'string string string', (...operands) =>
    createTextCall('replace', ...operands),
  ),
  ...defineFunction('reverse', 'string', (text) => createTextCall('reverse', text)),
  ...defineFunction('starts_with prefix ^@', 'string string', (...operands) =>
    createCall('starts_with', operands, BOOLEAN),
  ),
  ...defineFunction('ends_with suffix', 'string string', (...operands) =>
    createCall('ends_with', operands, BOOLEAN),
  ),
  ...defineFunction('contains', 'any any', (container, value) => {
    if (container.type.kind === 'list') return createListContains(container, value);
    return createCall(
      'contains',
      [container, value].map((text) => expectKind(text, ['string'], 'contains')),
      BOOLEAN,
    );
  }),
  ...defineFunction('position strpos instr', 'string string', (...operands) =>
    createCall('position', operands, INTEGER),
  ),
  ...defineFunction('string_split str_split string_to_array split', 'string constant', createSplit),
  ...defineFunction('split_part', 'string constant integer', (text, separator, index) =>
    propagateNulls(
      [text, index],
      createCoalesce([extractElement(createSplit(text, separator), index), toExpression('')]),
    ),
  ),
  ...defineFunction('array_extract list_extract list_element', 'any any', extractElement),
  ...defineFunction('array_slice list_slice', 'any integer integer', createSlice),
  ...defineLike('~~ like_escape', '!~~ not_like_escape', false),
  ...defineLike('~~* ilike_escape', '!~~* not_ilike_escape', true),
  ...defineFunction('regexp_full_match', 'string constant', (text, pattern) =>
    createRegexMatch(text, getConstantText(pattern)),
  ),
  ...defineFunction('regexp_matches', 'string constant', (text, pattern) =>
    createRegexMatch(text, String.raw`[\s\S]*(?:${getConstantText(pattern)})[\s\S]*`),
  ),
];
