import { createUnknownNameError } from '../../../common/errors.ts';
import {
  BOOLEAN,
  createListType,
  INTEGER,
  type ListType,
  STRING,
  type StructType,
} from '../../../common/values.ts';
import { createLiteral, type Expression, type ExpressionOf } from '../../../plan/expression.ts';
import { NULL } from '../../binder/constants.ts';
import { createCall, createCoalesce } from '../../binder/functions.ts';
import { createIsNull, createNot } from '../../binder/predicates.ts';
import { expectKind, unifyOperands } from '../../binder/widen.ts';
import {
  add,
  compare,
  createIf,
  createRaise,
  defineFunction,
  type FunctionEntries,
  propagateNulls,
  subtract,
  toExpression,
} from './build.ts';
import { convertToText } from './casts.ts';

export function createList(elements: readonly Expression[]): Expression {
  const { operands, type } = unifyOperands(elements);
  return createCall('list', operands, createListType(type));
}

export function getElementType(list: Expression): ListType['element'] {
  return (list.type as ListType).element;
}

export function createStruct(fields: readonly (readonly [name: string, value: Expression])[]): Expression {
  const type: StructType = {
    kind: 'struct',
    role: 'map',
    fields: fields.map(([name, value]) => ({ name, type: value.type })),
  };
  return createCall(
    'struct',
    fields.map(([, value]) => value),
    type,
  );
}

export function getField(struct: Expression, name: string): Expression {
  const { fields } = expectKind(struct, ['struct'], `reading the field "${name}"`).type as StructType;
  const index = fields.findIndex((field) => field.name.toLowerCase() === name.toLowerCase());
  if (index < 0)
    throw createUnknownNameError(
      'field',
      name,
      fields.map((field) => field.name),
    );
  return { kind: 'field', operand: struct, index, type: fields[index].type };
}

/** A comprehension whose callbacks read nothing but the element, so that its variable cannot capture another. */
export function mapElements(
  list: Expression,
  getResult: (element: Expression) => Expression,
  getPredicate?: (element: Expression) => Expression,
): Expression {
  const element: Expression = { kind: 'variable', name: '\0element', type: getElementType(list) };
  const result = getResult(element);
  return {
    kind: 'comprehension',
    list,
    variable: element.name,
    result,
    predicate: getPredicate?.(element),
    type: createListType(result.type),
  };
}

export function getListLength(list: Expression): Expression {
  return createCall('list_length', [list], INTEGER);
}

/** `index` is 0-based, or counts from the end if negative. */
export function getElement(list: Expression, index: Expression | number): Expression {
  return createCall('list_get', [list, toExpression(index)], getElementType(list));
}

/** SQL's three-valued `value IN list`. */
export function createListMembership(list: Expression, value: Expression): Expression {
  const [widenedList, { operands }] = unifyOperands([list, createList([value])]).operands as [
    Expression,
    ExpressionOf<'call'>,
  ];
  return createCall('list_contains', [widenedList, operands[0]], BOOLEAN);
}

/** DuckDB's `list_contains`, which ignores NULL elements. */
export function createListContains(list: Expression, value: Expression): Expression {
  const elements = mapElements(
    list,
    (element) => element,
    (element) => createNot(createIsNull(element)),
  );
  const hasNoNull =
    list.kind === 'call' &&
    list.name === 'list' &&
    list.operands.every((element) => element.kind === 'literal' && element.value !== null);
  return propagateNulls([value], createListMembership(hasNoNull ? list : elements, value));
}

/** Joins strings, none of them NULL. The result is NULL for an empty list. */
export function joinStrings(list: Expression, separator: Expression): Expression {
  const [accumulator, element] = ['\0text', '\0part'].map(
    (name): ExpressionOf<'variable'> => ({ kind: 'variable', name, type: STRING }),
  );
  const result = createCoalesce([createCall('concat', [accumulator, separator, element], STRING), element]);
  return {
    kind: 'reduce',
    list,
    variable: element.name,
    accumulator: accumulator.name,
    initial: createLiteral(null, STRING),
    result,
    type: STRING,
  };
}

/** `start` and `end` are 1-based and inclusive, or count from the end if negative. */
export function sliceList(list: Expression, start: Expression, end: Expression): Expression {
  const from = createIf(compare(0, '<', start), subtract(start, 1), start);
  const to = createIf(
    compare(end, '<', -1),
    add(end, 1),
    createIf(compare(end, '<', 0), getListLength(list), end),
  );
  return createCall('list_slice', [list, from, to], list.type);
}

export function concatLists(lists: readonly Expression[]): Expression {
  return unifyOperands(lists).operands.reduce((left, right) =>
    createCall('list_concat', [left, right], left.type),
  );
}

/** DuckDB's list functions, unlike `||`, read a NULL list as an empty one. */
function concatListsSkippingNulls(...lists: Expression[]): Expression {
  return concatLists(
    lists.map((list) =>
      list === NULL
        ? createList([])
        : list.kind === 'call' && list.name === 'list'
          ? list
          : createCoalesce([expectKind(list, ['list'], 'list_concat'), createList([])]),
    ),
  );
}

function createRange(isInclusive: boolean, operands: readonly Expression[]): Expression {
  const [start, stop, step = toExpression(1)] =
    operands.length === 1 ? [toExpression(0), ...operands] : operands;
  const end = isInclusive ? stop : add(stop, createIf(compare(step, '<', 0), 1, -1));
  const range = createCall('range', [start, end, step], createListType(INTEGER));
  if (step.kind === 'literal' && step.value !== 0) return range;
  return createIf(
    compare(step, '=', 0),
    createRaise('invalid_argument', 'the step of a range is 0', range.type),
    range,
  );
}

export const LIST_FUNCTIONS: FunctionEntries = [
  ...defineFunction('list_value list_pack', 'any*', (...elements) => createList(elements)),
  ...defineFunction('array_length', 'list', getListLength),
  ...defineFunction('list_contains list_has array_contains array_has', 'list any', createListContains),
  ...defineFunction('list_has_any array_has_any &&', 'list list', (...lists) =>
    createCall('list_overlaps', unifyOperands(lists).operands, BOOLEAN),
  ),
  ...defineFunction('list_concat list_cat array_concat array_cat', 'any any*', concatListsSkippingNulls),
  ...defineFunction('list_append array_append', 'list any', (list, value) =>
    concatListsSkippingNulls(list, createList([value])),
  ),
  ...defineFunction('list_prepend array_prepend', 'any list', (value, list) =>
    concatListsSkippingNulls(createList([value]), list),
  ),
  ...defineFunction('list_reverse array_reverse', 'list', (list) =>
    createCall('list_reverse', [list], list.type),
  ),
  ...defineFunction('array_to_string', 'list constant', (list, separator) => {
    const texts = mapElements(list, convertToText, (element) => createNot(createIsNull(element)));
    return createIf(compare(getListLength(list), '=', 0), toExpression(''), joinStrings(texts, separator));
  }),
  ...defineFunction('struct_extract', 'any constant', (struct, name) =>
    getField(struct, (name as ExpressionOf<'literal'>).value as string),
  ),
  ...defineFunction('range', 'integer integer? integer?', (...operands) => createRange(false, operands)),
  ...defineFunction('generate_series', 'integer integer? integer?', (...operands) =>
    createRange(true, operands),
  ),
];
