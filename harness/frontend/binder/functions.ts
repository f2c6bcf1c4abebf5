import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { getDecimalScale, INTEGER, STRING, type ValueType } from '../../common/values.ts';
import { type Branch, createLiteral, type Expression } from '../../plan/expression.ts';
import type { FunctionName } from '../../plan/functions.ts';
import { MAX_PRECISION } from '../../plan/limits.ts';
import { isTextConstant, NULL } from './constants.ts';
import { createComparison } from './predicates.ts';
import { expectTime } from './time.ts';
import {
  createBoundedDecimalType,
  createTypeMismatchError,
  describeExpression,
  expectKind,
  getIntegerDigitCount,
  NUMERIC_KINDS,
  unifyOperands,
} from './widen.ts';

type Signature = readonly [
  minArguments: number,
  maxArguments: number,
  build: (...operands: Expression[]) => Expression,
];

export const MAX_VARIADIC_ARGUMENTS = 1000;
const MAX_STRING_LENGTH = 2 ** 30;
const DATE_PARTS = ['year', 'month', 'day'] as const;

/** The functions that lower to `CORE_FUNCTIONS`, by lower-case name. */
export const CORE_SIGNATURES: ReadonlyMap<string, Signature> = new Map<string, Signature>([
  ['coalesce', [1, MAX_VARIADIC_ARGUMENTS, (...operands) => createCoalesce(operands)]],
  [
    'nullif',
    [
      2,
      2,
      (value, other) => createCase([{ when: createComparison('=', value, other), result: NULL }], value),
    ],
  ],
  ['if', [3, 3, (when, result, otherwise) => createCase([{ when, result }], otherwise)]],
  ['abs', [1, 1, (value) => createCall('abs', [expectKind(value, NUMERIC_KINDS, 'abs')], value.type)]],
  ['floor', [1, 1, (value) => createRounding('floor', value, 0)]],
  ['ceil', [1, 1, (value) => createRounding('ceil', value, 0)]],
  ['ceiling', [1, 1, (value) => createRounding('ceil', value, 0)]],
  ['round', [1, 2, createRound]],
  ['||', [2, 2, (...operands) => createCall('concat', operands.map(castToText), STRING)]],
  ['concat', [1, MAX_VARIADIC_ARGUMENTS, createConcatSkippingNulls]],
  ['length', [1, 1, (text) => createStringCall('length', text, INTEGER)]],
  ['lower', [1, 1, (text) => createStringCall('lower', text, STRING)]],
  ['upper', [1, 1, (text) => createStringCall('upper', text, STRING)]],
  ['substring', [2, 3, createSubstring]],
  ['substr', [2, 3, createSubstring]],
  ['left', [2, 2, (text, length) => createSubstring(text, createLiteral(1, INTEGER), length)]],
  [
    'date_part',
    [
      2,
      2,
      (part, time) => createDatePart(isTextConstant(part) ? part.value : describeExpression(part), time),
    ],
  ],
  ...DATE_PARTS.map((part): [string, Signature] => [part, [1, 1, (time) => createDatePart(part, time)]]),
]);

/** The builder of a core function, which checks its operands. `name` is in lower case. */
export function getFunctionBuilder(name: string): (operands: readonly Expression[]) => Expression {
  const signature = CORE_SIGNATURES.get(name);
  if (!signature) throw createUnknownNameError('function', name, CORE_SIGNATURES.keys());
  const [minArguments, maxArguments, build] = signature;
  return (operands) => {
    checkArgumentCount(name, operands.length, minArguments, maxArguments);
    return build(...operands);
  };
}

export function checkArgumentCount(name: string, count: number, min: number, max: number): void {
  if (count < min || count > max)
    throw new InputError(
      'invalid',
      `${name} takes ${min === max ? min : `${min} to ${max}`} argument(s), and got ${count}`,
    );
}

export function createCoalesce(inputs: readonly Expression[]): Expression {
  const { operands, type } = unifyOperands(inputs);
  return operands.length === 1 ? operands[0] : createCall('coalesce', operands, type);
}

/** CASE. */
export function createCase(inputBranches: readonly Branch[], otherwise: Expression): Expression {
  const { operands, type } = unifyOperands([...inputBranches.map(({ result }) => result), otherwise]);
  const branches = inputBranches.map(({ when }, index) => ({
    when: expectKind(when, ['boolean'], 'WHEN'),
    result: operands[index],
  }));
  return { kind: 'case', branches, otherwise: operands[inputBranches.length], type };
}

/** `value` with at most `digits` decimal places. */
export function createRounding(
  name: 'floor' | 'ceil' | 'round',
  value: Expression,
  digits: number,
): Expression {
  const { type } = expectKind(value, NUMERIC_KINDS, name);
  const operands = name === 'round' ? [value, createLiteral(digits, INTEGER)] : [value];
  if (type.kind === 'double') return createCall(name, operands, type);
  if (getDecimalScale(type) <= digits) return value;
  return createCall(name, operands, createBoundedDecimalType(getIntegerDigitCount(value) + 1, digits));
}

export function castToText(value: Expression): Expression {
  const operand =
    value === NULL ? createLiteral(null, STRING) : expectKind(value, ['string', 'integer'], 'text');
  if (operand.type.kind === 'string') return operand;
  if (operand.kind !== 'literal') return { kind: 'cast', operand, type: STRING };
  return createLiteral(operand.value === null ? null : String(operand.value), STRING);
}

export function createCall(name: FunctionName, operands: readonly Expression[], type: ValueType): Expression {
  return { kind: 'call', name, operands, type };
}

function createRound(value: Expression, digits = createLiteral(0, INTEGER)): Expression {
  return createRounding(
    'round',
    value,
    expectConstantInRange(0, MAX_PRECISION, digits, 'the digits of round'),
  );
}

function createStringCall(name: FunctionName, text: Expression, type: ValueType): Expression {
  return createCall(name, [expectKind(text, ['string'], name)], type);
}

export function createConcatSkippingNulls(...parts: Expression[]): Expression {
  const operands = parts
    .map(castToText)
    .map((part) => (isTextConstant(part) ? part : createCoalesce([part, createLiteral('', STRING)])));
  return operands.length === 1 ? operands[0] : createCall('concat', operands, STRING);
}

/** Engines disagree on positions before the first and on negative lengths, so both must be constants. */
function createSubstring(text: Expression, start: Expression, length?: Expression): Expression {
  expectConstantInRange(1, MAX_STRING_LENGTH, start, 'the start of a substring');
  if (length) expectConstantInRange(0, MAX_STRING_LENGTH, length, 'the length of a substring');
  return createCall(
    'substring',
    [expectKind(text, ['string'], 'substring'), start, ...(length ? [length] : [])],
    STRING,
  );
}

function createDatePart(name: string, time: Expression): Expression {
  const part = DATE_PARTS.find((candidate) => candidate === name.toLowerCase());
  if (!part) throw createUnknownNameError('date part', name, DATE_PARTS);
  return createCall(part, [expectTime(time, part)], INTEGER);
}

function expectConstantInRange(min: number, max: number, operand: Expression, description: string): number {
  const value = operand.kind === 'literal' && operand.type.kind === 'integer' ? operand.value : null;
  if (typeof value === 'number' && value >= min && value <= max) return value;
  throw createTypeMismatchError(
    `${description} must be an integer constant from ${min} to ${max}, and is ${describeExpression(operand)}`,
  );
}
