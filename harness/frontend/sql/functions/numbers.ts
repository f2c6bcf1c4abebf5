import { BOOLEAN, DOUBLE, INTEGER } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import type { FunctionName } from '../../../plan/functions.ts';
import { createArithmetic } from '../../binder/arithmetic.ts';
import { createCall, createRounding, getFunctionBuilder } from '../../binder/functions.ts';
import { unifyOperands, widenToType } from '../../binder/widen.ts';
import {
  compare,
  computeRemainder,
  createIf,
  createRaise,
  defineFunction,
  divide,
  divideIntegers,
  type FunctionEntries,
  multiply,
  propagateNulls,
} from './build.ts';

/** SQL's `/`: as in DuckDB, a zero divisor gives an infinity or NaN. */
export function createDivision(left: Expression, right: Expression): Expression {
  const quotient = divide(left, right);
  if (isNonzeroConstant(right) || quotient.kind !== 'arithmetic') return quotient;
  return createCall('ieee_divide', [quotient.left, quotient.right], DOUBLE);
}

/** SQL's `%`: as in DuckDB, a zero divisor gives NaN for doubles, and is otherwise an error. */
export function createRemainder(left: Expression, right: Expression): Expression {
  return guardDivisor(left, right, computeRemainder(left, right));
}

function guardDivisor(left: Expression, right: Expression, result: Expression): Expression {
  if (isNonzeroConstant(right)) return result;
  const failure =
    result.type.kind === 'double'
      ? createLiteral(Number.NaN, DOUBLE)
      : createRaise('division_by_zero', 'division by zero', result.type);
  return createIf(compare(right, '=', 0), propagateNulls([left], failure), result);
}

function isNonzeroConstant(operand: Expression): boolean {
  return operand.kind === 'literal' && operand.value !== 0;
}

function createDoubleCall(name: FunctionName, ...operands: Expression[]): Expression {
  return createCall(name, operands, DOUBLE);
}

function createExtremum(name: 'greatest' | 'least', inputs: readonly Expression[]): Expression {
  const { operands, type } = unifyOperands(inputs);
  return operands.length === 1 ? operands[0] : createCall(name, operands, type);
}

function roundToIntegral(name: 'floor' | 'ceil', value: Expression): Expression {
  return createRounding(name, value.type.kind === 'integer' ? widenToType(value, DOUBLE) : value, 0);
}

export const NUMBER_FUNCTIONS: FunctionEntries = [
  ...(['sqrt', 'exp', 'ln', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'] as const).flatMap((name) =>
    defineFunction(name, 'double', (value) => createDoubleCall(name, value)),
  ),
  ...defineFunction('power pow ** ^', 'double double', (base, exponent) =>
    createDoubleCall('power', base, exponent),
  ),
  ...defineFunction('atan2', 'double double', (y, x) => createDoubleCall('atan2', y, x)),
  ...defineFunction('log', 'double double?', (first, second) =>
    second
      ? createDivision(createDoubleCall('log10', second), createDoubleCall('log10', first))
      : createDoubleCall('log10', first),
  ),
  ...defineFunction('log2', 'double', (value) =>
    divide(createDoubleCall('ln', value), createLiteral(Math.LN2, DOUBLE)),
  ),
  ...defineFunction('pi', '', () => createLiteral(Math.PI, DOUBLE)),
  ...defineFunction('radians', 'double', (value) => multiply(value, createLiteral(Math.PI / 180, DOUBLE))),
  ...defineFunction('degrees', 'double', (value) => multiply(value, createLiteral(180 / Math.PI, DOUBLE))),
  ...defineFunction('sign', 'number', (value) => createCall('sign', [value], INTEGER)),
  ...defineFunction('isnan', 'double', (value) => createCall('is_nan', [value], BOOLEAN)),
  ...defineFunction('floor', 'number', (value) => roundToIntegral('floor', value)),
  ...defineFunction('ceil ceiling', 'number', (value) => roundToIntegral('ceil', value)),
  ...defineFunction('round', 'number integer?', (value, digits) =>
    getFunctionBuilder('round')(digits ? [value, digits] : [value]),
  ),
  ...defineFunction('trunc', 'number', (value) => {
    if (value.type.kind !== 'decimal')
      return value.type.kind === 'double' ? createDoubleCall('trunc', value) : value;
    return createIf(
      compare(value, '>=', 0),
      createRounding('floor', value, 0),
      createRounding('ceil', value, 0),
    );
  }),
  ...defineFunction('mod', 'number number', createRemainder),
  ...defineFunction('//', 'number number', (left, right) => {
    if (createArithmetic('+', left, right).type.kind !== 'integer') return createDivision(left, right);
    return guardDivisor(left, right, divideIntegers(left, right));
  }),
  ...defineFunction('greatest', 'any any*', (...operands) => createExtremum('greatest', operands)),
  ...defineFunction('least', 'any any*', (...operands) => createExtremum('least', operands)),
];
