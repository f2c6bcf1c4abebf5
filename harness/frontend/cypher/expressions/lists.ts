import { createListType, INTEGER } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { isTextConstant } from '../../binder/constants.ts';
import type { ExpressionContext } from '../context.ts';
import type { Span } from '../syntax.ts';
import type { CypherListType, Typed } from '../types.ts';
import {
  createCall,
  createCase,
  createIf,
  createInteger,
  createListGet,
  createListLength,
  createRaise,
  createString,
  shareOperands,
} from './build.ts';
import { dispatch, shareValues, unifyValues } from './coercion.ts';
import { compareScalars } from './comparison.ts';
import { GRAPH_FUNCTIONS, getEntries, getProperty, propagateNullOwner } from './graph.ts';
import { isParameter, tryRetypeParameter } from './parameters.ts';
import {
  defineFunction,
  defineScalarFunction,
  type FunctionDefinition,
  type FunctionTable,
} from './signature.ts';
import { createList, createNull, expectKind, hasKind, liftExpression, NULL_TYPE } from './typed.ts';

/** Beyond the end of any list. */
const MAX_LIST_LENGTH = createInteger(2 ** 31 - 1);
const ZERO = createInteger(0);
const ONE = createInteger(1);

export function createListOfValues(values: readonly Typed[]): Typed<CypherListType> {
  const { expressions, type } = unifyValues(values);
  return createList(expressions, type);
}

/** Text such as `a;b` from a parameter file is a list where one is needed. */
function adaptParameter(value: Typed): Typed {
  return isParameter(value) && !hasKind(value, 'list')
    ? tryRetypeParameter(value, createListType(value.expression.type))
    : value;
}

function ensureListType(value: Typed): Typed<CypherListType> {
  return (
    hasKind(value, 'null') ? createNull({ kind: 'list', element: NULL_TYPE }) : value
  ) as Typed<CypherListType>;
}

/** `value` with a list type. Any other value but NULL is a type error. */
export function expectList(value: Typed, usage: string): Typed<CypherListType> {
  return ensureListType(dispatch([adaptParameter(value)], (operand) => expectKind(operand, usage, 'list')));
}

/** The list that UNWIND reads: a value that is neither a list nor NULL is its only element. */
export function toList(value: Typed): Typed<CypherListType> {
  return ensureListType(
    dispatch([adaptParameter(value)], (operand) =>
      hasKind(operand, 'list')
        ? operand
        : shareValues([operand], (element) => propagateNullOwner(element, createListOfValues([element]))),
    ),
  );
}

function getListElement({ expression, type }: Typed<CypherListType>, index: Expression): Typed {
  return { expression: createListGet(expression, index), type: type.element };
}

/** `owner[index]`: an element of a list, or a property by its name. */
export function getSubscript(operands: readonly Typed[], span: Span, context: ExpressionContext): Typed {
  return dispatch(operands, (input, index) => {
    const owner = expectKind(input, '"[]"', 'list', 'map', 'node', 'relationship');
    if (hasKind(owner, 'list'))
      return getListElement(owner, expectKind(index, 'a list index', 'integer').expression);
    const { expression } = expectKind(index, 'a key in "[]"', 'string');
    if (isTextConstant(expression))
      return getProperty(owner, { start: span.start, end: span.end, name: expression.value }, context);
    return shareValues([owner, index], (map, key) => {
      const entries = [...getEntries(map, '"[]"', context)];
      const { expressions, type } = unifyValues(entries.map(([, { value }]) => value));
      const branches = entries.map(([name], entryIndex) => ({
        when: compareScalars('=', key.expression, createString(name)),
        result: expressions[entryIndex],
      }));
      return { expression: createCase(branches, createNull(type).expression), type };
    });
  });
}

export function sliceList(
  input: Typed,
  from = liftExpression(ZERO),
  to = liftExpression(MAX_LIST_LENGTH),
): Typed {
  const list = expectList(input, 'a slice');
  return dispatch([from, to], (...bounds) => {
    const operands = bounds.map((bound) => expectKind(bound, 'a slice bound', 'integer').expression);
    return {
      ...list,
      expression: createCall('list_slice', list.expression.type, list.expression, ...operands),
    };
  });
}

function getSize(value: Typed, usage: string): Expression {
  const { expression, type } = expectKind(value, usage, 'list', 'string');
  return type.kind === 'list' ? createListLength(expression) : createCall('length', INTEGER, expression);
}

function createRange(start: Expression, end: Expression, step = ONE): Expression {
  const checkedStep = shareOperands([step], (value) =>
    createIf(
      compareScalars('=', value, ZERO),
      createRaise('invalid_argument', 'the step of range() must not be 0', INTEGER),
      value,
    ),
  );
  return createCall('range', createListType(INTEGER), start, end, checkedStep);
}

function defineListAccess(index: number): FunctionDefinition {
  return defineFunction(1, 1, ([value], usage) =>
    getListElement(expectList(value, usage), createInteger(index)),
  );
}

export const LIST_FUNCTIONS: FunctionTable = {
  size: defineFunction(1, 1, ([value], usage) => liftExpression(getSize(value, usage))),
  char_length: defineScalarFunction(['string'], (text) => createCall('length', INTEGER, text)),
  isEmpty: defineFunction(1, 1, ([value], usage, context) => {
    const members = hasKind(value, 'map') ? GRAPH_FUNCTIONS.keys.bind([value], usage, context) : value;
    return liftExpression(compareScalars('=', getSize(members, usage), ZERO));
  }),
  head: defineListAccess(0),
  last: defineListAccess(-1),
  tail: defineFunction(1, 1, ([value], usage) => sliceList(expectList(value, usage), liftExpression(ONE))),
  reverse: defineFunction(1, 1, ([value], usage) => {
    const { expression, type } = expectKind(value, usage, 'list', 'string');
    return {
      expression: createCall(type.kind === 'list' ? 'list_reverse' : 'reverse', expression.type, expression),
      type,
    };
  }),
  range: defineScalarFunction(['integer', 'integer', 'integer'], createRange, 1),
};
