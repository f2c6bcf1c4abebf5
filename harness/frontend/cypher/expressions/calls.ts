import { createUnknownNameError, InputError } from '../../../common/errors.ts';
import type { BoundAggregate, ExpressionContext } from '../context.ts';
import type { Term, TermOf } from '../syntax.ts';
import { getEncoding, type Typed } from '../types.ts';
import { AGGREGATES } from './aggregates.ts';
import { createCall, createIf, createIsNotNull } from './build.ts';
import { shareValues, unifyValues } from './coercion.ts';
import { compareOperands } from './comparison.ts';
import { GRAPH_FUNCTIONS } from './graph.ts';
import { LIST_FUNCTIONS } from './lists.ts';
import { SCALAR_FUNCTIONS } from './scalar-functions.ts';
import type { FunctionTable } from './signature.ts';
import { TIME_FUNCTIONS } from './time-functions.ts';
import { createNull, createUnsupportedError, hasKind, liftExpression } from './typed.ts';

const MAX_VARIADIC_ARGUMENTS = 1000;

const FUNCTIONS: FunctionTable = {
  ...SCALAR_FUNCTIONS,
  ...LIST_FUNCTIONS,
  ...GRAPH_FUNCTIONS,
  ...TIME_FUNCTIONS,
  coalesce: {
    minArguments: 1,
    maxArguments: MAX_VARIADIC_ARGUMENTS,
    bind: (operands) => {
      const values = operands.filter((operand) => !hasKind(operand, 'null'));
      if (values.length <= 1) return values[0] ?? operands[0];
      const { expressions, type } = unifyValues(values);
      return { expression: createCall('coalesce', getEncoding(type), ...expressions), type };
    },
  },
  nullIf: {
    minArguments: 2,
    maxArguments: 2,
    bind: ([input, other]) =>
      shareValues([input], (value) => ({
        ...value,
        expression: createIf(
          compareOperands('=', value, other),
          createNull(value.type).expression,
          value.expression,
        ),
      })),
  },
  exists: {
    minArguments: 1,
    maxArguments: 1,
    bind: ([value]) => liftExpression(createIsNotNull(value.expression)),
  },
};

/** The names of all functions, as documented. */
export const FUNCTION_NAMES = [...Object.keys(FUNCTIONS), ...Object.keys(AGGREGATES)];
const NAMES_BY_LOWERCASE = new Map(FUNCTION_NAMES.map((name) => [name.toLowerCase(), name]));

/** Functions of Cypher or Neo4j that are refused: they are not deterministic, or their types are missing. */
const UNSUPPORTED_FUNCTION =
  /^(rand|randomuuid|timestamp|normalize|valuetype|to\w+list|distance|(point|time|localtime|localdatetime)(\..*)?|(date|datetime|apoc|gds|db|vector|graph)\..*)$/;

export function isAggregateCall(term: Term): boolean {
  return (
    term.kind === 'countStar' ||
    (term.kind === 'call' && Object.hasOwn(AGGREGATES, NAMES_BY_LOWERCASE.get(term.name.toLowerCase()) ?? ''))
  );
}

function resolveName({ name }: TermOf<'call'>): string {
  const documentedName = NAMES_BY_LOWERCASE.get(name.toLowerCase());
  if (documentedName) return documentedName;
  if (UNSUPPORTED_FUNCTION.test(name.toLowerCase())) throw createUnsupportedError(`the function ${name}()`);
  throw createUnknownNameError('function', name, FUNCTION_NAMES);
}

function bindArguments(
  { name, operands }: TermOf<'call'>,
  min: number,
  max: number,
  context: ExpressionContext,
): Typed[] {
  if (operands.length >= min && operands.length <= max)
    return operands.map((operand) => context.bind(operand));
  throw new InputError(
    'invalid',
    `${name}() takes ${min === max ? min : `${min} to ${max}`} argument(s), and got ${operands.length}`,
  );
}

export function bindCall(term: TermOf<'call'>, context: ExpressionContext): Typed {
  const name = resolveName(term);
  if (term.distinct)
    throw new InputError('invalid', `DISTINCT needs an aggregating function, and ${name}() is not one`);
  const { minArguments, maxArguments, bind } = FUNCTIONS[name];
  const operands = bindArguments(term, minArguments, maxArguments, context);
  // A pattern is already a test of existence.
  if (name === 'exists' && term.operands[0].kind === 'subquery') return operands[0];
  return bind(operands, `${name}()`, context);
}

export function bindAggregateCall(term: TermOf<'call'>, context: ExpressionContext): BoundAggregate {
  const name = resolveName(term);
  const [argumentCount, bind] = AGGREGATES[name];
  return bind(bindArguments(term, argumentCount, argumentCount, context), term.distinct, `${name}()`);
}
