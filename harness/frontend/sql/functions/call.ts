import type { InputError } from '../../../common/errors.ts';
import {
  createListType,
  DOUBLE,
  INTEGER,
  STRING,
  TIMESTAMP,
  type ValueType,
} from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { isTextConstant, NULL } from '../../binder/constants.ts';
import { CORE_SIGNATURES, checkArgumentCount, MAX_VARIADIC_ARGUMENTS } from '../../binder/functions.ts';
import { expectTime } from '../../binder/time.ts';
import { describeExpression, expectKind, NUMERIC_KINDS, widenToType } from '../../binder/widen.ts';
import { createUnsupportedError } from '../errors.ts';
import type { SyntaxNode } from '../syntax.ts';
import type { ArgumentKind, SqlFunction } from './build.ts';
import { LIST_FUNCTIONS } from './lists.ts';
import { NUMBER_FUNCTIONS } from './numbers.ts';
import { TEXT_FUNCTIONS } from './text.ts';
import { TIME_FUNCTIONS } from './time.ts';

const FUNCTIONS = new Map([...NUMBER_FUNCTIONS, ...TEXT_FUNCTIONS, ...TIME_FUNCTIONS, ...LIST_FUNCTIONS]);

export const SCALAR_FUNCTION_NAMES: readonly string[] = [...FUNCTIONS.keys(), ...CORE_SIGNATURES.keys()];

/** Functions whose result is not determined by the data. */
export const VOLATILE_FUNCTIONS: ReadonlySet<string> = new Set(
  'random uuid gen_random_uuid now today current_date current_time current_timestamp localtime localtimestamp'.split(
    ' ',
  ),
);

const HINTS: Partial<Record<ArgumentKind, ValueType>> = {
  integer: INTEGER,
  double: DOUBLE,
  string: STRING,
  time: TIMESTAMP,
};

export interface ArgumentBinder {
  bind(syntax: SyntaxNode, hint?: ValueType): Expression;
  bindTogether(operands: readonly SyntaxNode[], hint?: ValueType): Expression[];
  /** Binds with parameters as literals. */
  bindConstant(syntax: SyntaxNode, hint: ValueType): Expression;
}

/** Binds a call of a scalar function. Returns undefined unless this directory defines it. */
export function bindScalarCall(
  name: string,
  operands: readonly SyntaxNode[],
  binder: ArgumentBinder,
): Expression | undefined {
  if (!FUNCTIONS.has(name)) return undefined;
  const kinds = getArgumentKinds(name, operands.length);
  const values = kinds.every((kind) => kind === 'any')
    ? binder.bindTogether(operands)
    : operands.map((syntax, index) =>
        kinds[index] === 'constant'
          ? binder.bindConstant(syntax, STRING)
          : binder.bind(syntax, HINTS[kinds[index]]),
      );
  return applyScalarFunction(name, values);
}

/** `name` is a function that this directory defines. */
export function applyScalarFunction(name: string, operands: readonly Expression[]): Expression {
  const kinds = getArgumentKinds(name, operands.length);
  const usage = name.includes('~~') ? 'LIKE' : name;
  return (FUNCTIONS.get(name) as SqlFunction).build(
    ...operands.map((operand, index) => convertArgument(operand, kinds[index], usage)),
  );
}

function getArgumentKinds(name: string, count: number): ArgumentKind[] {
  const { argumentKinds, minArguments, isVariadic } = FUNCTIONS.get(name) as SqlFunction;
  checkArgumentCount(name, count, minArguments, isVariadic ? MAX_VARIADIC_ARGUMENTS : argumentKinds.length);
  return Array.from(
    { length: count },
    (_, index) => argumentKinds[Math.min(index, argumentKinds.length - 1)],
  );
}

export function createVolatileFunctionError(name: string): InputError {
  return createUnsupportedError(`the nondeterministic function ${name}`, 'Pass its value as a parameter.');
}

export function expectStringConstant(operand: Expression, usage: string): Expression {
  if (isTextConstant(operand)) return operand;
  throw createUnsupportedError(
    `${describeExpression(operand)} as ${usage}`,
    'Use a string constant or a parameter.',
  );
}

function convertArgument(operand: Expression, kind: ArgumentKind, name: string): Expression {
  switch (kind) {
    case 'any':
      return operand;
    case 'constant':
      return expectStringConstant(operand, `this argument of ${name}`);
    case 'number':
      return expectKind(operand, NUMERIC_KINDS, name);
    case 'double':
      return widenToType(expectKind(operand, NUMERIC_KINDS, name), DOUBLE);
    case 'time':
      return expectTime(operand, name);
    case 'list':
      return operand === NULL
        ? createLiteral(null, createListType(INTEGER))
        : expectKind(operand, ['list'], name);
    default:
      return expectKind(operand, [kind], name);
  }
}
