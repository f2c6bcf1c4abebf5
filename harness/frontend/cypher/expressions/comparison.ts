import { InputError } from '../../../common/errors.ts';
import {
  BOOLEAN,
  compareValues,
  createListType,
  DOUBLE,
  INTEGER,
  isNumeric,
  type ScalarType,
  TIMESTAMP,
  type ValueType,
} from '../../../common/values.ts';
import { COMMUTED_OPERATORS, type ComparisonOperator, type Expression } from '../../../plan/expression.ts';
import { isTextConstant, parseConstant, UNKNOWN } from '../../binder/constants.ts';
import { createComparison } from '../../binder/predicates.ts';
import { widenToType } from '../../binder/widen.ts';
import { type CypherListType, type CypherType, getEncoding, type MapType, type Typed } from '../types.ts';
import {
  createCall,
  createComprehension,
  createConnective,
  createIf,
  createInteger,
  createIsNotNull,
  createIsNull,
  createListGet,
  createListLength,
  createNested,
  createNot,
  FALSE,
  propagateNull,
  shareOperands,
  TRUE,
} from './build.ts';
import { dispatchTo, getMapValue, unifyValues } from './coercion.ts';
import { isParameter, retypeParameter, tryRetypeParameter } from './parameters.ts';
import { getEpochMillis } from './time-fields.ts';
import { formatKind, getPathList, hasKind, liftExpression, NUMBER_KINDS, type TypedAs } from './typed.ts';
import { isSameCypherType } from './unification.ts';

const BOOLEAN_TYPE = BOOLEAN as ScalarType;
/** Types whose encodings are equal exactly if the values are. */
export const PLAIN_KINDS = [
  'boolean',
  'integer',
  'decimal',
  'string',
  'date',
  'timestamp',
  'duration',
  'node',
  'relationship',
] as const;

/** Cypher's comparison operators. A parameter, or an ISO string beside a time, takes the other operand's type. */
export function compareOperands(operator: ComparisonOperator, first: Typed, second: Typed): Expression {
  // Of two parameters, a string adapts to the other.
  const adaptsFirst = isParameter(first) && (!isParameter(second) || hasKind(first, 'string'));
  const right = adaptsFirst ? second : adaptOperand(second, first);
  const left = adaptOperand(first, right);
  for (const [time, other, timeOperator] of [
    [left, right, operator],
    [right, left, COMMUTED_OPERATORS[operator]],
  ] as const) {
    if (!hasKind(time, 'date', 'timestamp') || time.type.kind === other.type.kind) continue;
    if (hasKind(other, 'integer'))
      return compareScalars(timeOperator, getEpochMillis(time.expression), other.expression);
    if (hasKind(other, 'date', 'timestamp') && (left !== first || right !== second))
      return compareScalars(timeOperator, time.expression, other.expression);
    if (hasKind(other, 'string', 'date', 'timestamp')) {
      const reason = `a ${formatKind(time.type.kind)} cannot be compared with a ${formatKind(other.type.kind)}`;
      throw new InputError('type_mismatch', reason, {
        suggestion: 'Convert one of them with date() or datetime().',
      });
    }
  }
  return compare(operator, left, right);
}

export function adaptOperand(value: Typed, other: Typed): Typed {
  if (hasKind(other, 'date', 'timestamp')) {
    if (isTextConstant(value.expression))
      return liftExpression(parseConstant(value.expression.value, other.type));
    const converted = tryRetypeParameter(value, other.type);
    return converted === value ? retypeParameter(value, TIMESTAMP) : converted;
  }
  if (!isParameter(value) || isSameCypherType(value.type, other.type)) return value;
  const type = getParameterType(other.type);
  if (!type || (isNumeric(type) && hasKind(value, 'double'))) return value;
  // The other operand is no evidence of the type if it is a constant too.
  const isConstant = isParameter(other) || other.expression.kind === 'literal';
  return isConstant || type.kind === 'list' || (hasKind(value, ...NUMBER_KINDS) && isNumeric(type))
    ? tryRetypeParameter(value, type)
    : retypeParameter(value, type);
}

/** The plan type of `type`, if a parameter can have it. */
export function getParameterType(type: CypherType): ValueType | undefined {
  if (type.kind === 'list') return getParameterType(type.element) && getEncoding(type);
  return ['boolean', 'string', 'date', 'timestamp', ...NUMBER_KINDS].includes(type.kind)
    ? getEncoding(type)
    : undefined;
}

function compare(operator: ComparisonOperator, first: Typed, second: Typed): Expression {
  const isEquality = operator === '=' || operator === '!=';
  return dispatchTo(BOOLEAN_TYPE, [first, second], (left, right) => {
    if (hasKind(left, ...NUMBER_KINDS) && hasKind(right, ...NUMBER_KINDS))
      return compareNumbers(operator, left.expression, right.expression);
    if (left.type.kind !== right.type.kind)
      return isEquality
        ? propagateNull([left.expression, right.expression], operator === '=' ? FALSE : TRUE)
        : UNKNOWN;
    if (hasKind(left, 'map', 'duration') && !isEquality) return UNKNOWN;
    if (hasKind(left, ...PLAIN_KINDS)) {
      const { expressions } = unifyValues([left, right]);
      return compareScalars(operator, expressions[0], expressions[1]);
    }
    if (operator === '!=') return createNot(compare('=', left, right));
    return shareOperands([left.expression, right.expression], (...shared) => {
      const operands = [left, right].map(({ type }, index) => ({ expression: shared[index], type }));
      if (left.type.kind === 'map') return compareMaps(operands as Typed<MapType>[]);
      if (left.type.kind === 'list')
        return (isEquality ? testListEquality : compareLists)(operands as Typed<CypherListType>[], operator);
      const paths = operands as TypedAs<'path'>[];
      const [nodes, relationships] = (['node', 'relationship'] as const).map((member) =>
        paths.map((path) => getPathList(path, member)),
      );
      if (!isEquality) return UNKNOWN;
      return createConnective('and', [testListEquality(nodes), testListEquality(relationships)]);
    });
  });
}

/** The plan's comparison, folded for two constants. */
export function compareScalars(
  operator: ComparisonOperator,
  left: Expression,
  right: Expression,
): Expression {
  const comparison = createComparison(operator, left, right);
  if (
    comparison.kind !== 'compare' ||
    comparison.left.kind !== 'literal' ||
    comparison.right.kind !== 'literal'
  )
    return comparison;
  const sign = Math.sign(compareValues(comparison.left.value, comparison.right.value));
  const signs = { '=': [0], '!=': [-1, 1], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] }[
    comparison.operator
  ];
  return signs.includes(sign) ? TRUE : FALSE;
}

/** In the plan NaN equals itself and is the greatest number. In Cypher only `<>` is true of it. */
function compareNumbers(operator: ComparisonOperator, first: Expression, second: Expression): Expression {
  const isFiniteNumber = (operand: Expression): boolean =>
    operand.kind !== 'literal' || Number.isFinite(Number(operand.value));
  if (!isFiniteNumber(first) || !isFiniteNumber(second))
    [first, second] = [widenToType(first, DOUBLE), widenToType(second, DOUBLE)];
  const isEquality = operator === '=' || operator === '!=';
  const [greater, lesser] = operator.startsWith('<') ? [second, first] : [first, second];
  if (!canBeNan(greater) || (isEquality && !canBeNan(lesser))) return compareScalars(operator, first, second);
  if (operator === '!=') return createNot(compareNumbers('=', first, second));
  return shareOperands([greater, lesser], (left, right) =>
    createConnective('and', [
      compareScalars(operator.startsWith('<') ? COMMUTED_OPERATORS[operator] : operator, left, right),
      createConnective('or', [createNot(createCall('is_nan', BOOLEAN, left)), createIsNull(right)]),
    ]),
  );
}

function canBeNan(operand: Expression): boolean {
  if (operand.type.kind !== 'double' || operand.kind === 'cast') return false;
  return operand.kind !== 'literal' || Number.isNaN(operand.value);
}

function compareMaps([left, right]: Typed<MapType>[]): Expression {
  const keys = new Set([...left.type.fields, ...right.type.fields].map(({ name }) => name));
  const tests = [...keys].map((key) => {
    const [isInLeft, isInRight] = [left, right].map((map) => testMapKey(map, key));
    const equality = compare('=', getMapValue(left, key), getMapValue(right, key));
    return createIf(
      createConnective('and', [isInLeft, isInRight]),
      equality,
      compareScalars('=', isInLeft, isInRight),
    );
  });
  return propagateNull([left.expression, right.expression], createConnective('and', tests));
}

/** Whether `map`, which is not NULL, has `key`. */
export function testMapKey(map: Typed<MapType>, key: string): Expression {
  const field = map.type.fields.find(({ name }) => name === key);
  if (!field) return FALSE;
  return field.isOptional ? createIsNotNull(getMapValue(map, key).expression) : TRUE;
}

/** Maps the pairs of elements at the indexes that both lists have. */
function zipLists(
  lists: Typed<CypherListType>[],
  build: (left: Typed, right: Typed) => { result: Expression; predicate?: Expression },
): Expression {
  const length = createCall('least', INTEGER, ...lists.map(({ expression }) => createListLength(expression)));
  const lastIndex: Expression = {
    kind: 'arithmetic',
    operator: '-',
    left: length,
    right: createInteger(1),
    type: INTEGER,
  };
  return createComprehension(
    createCall('range', createListType(INTEGER), createInteger(0), lastIndex, createInteger(1)),
    (index) => {
      const [left, right] = lists.map(({ expression, type }) => ({
        expression: createListGet(expression, index),
        type: type.element,
      }));
      return build(left, right);
    },
  );
}

function compareLengths([left, right]: Typed[], operator: ComparisonOperator): Expression {
  return compareScalars(operator, createListLength(left.expression), createListLength(right.expression));
}

function testListEquality(lists: Typed<CypherListType>[]): Expression {
  const equalities = zipLists(lists, (left, right) => ({ result: compare('=', left, right) }));
  return createConnective('and', [
    compareLengths(lists, '='),
    createNot(createCall('list_contains', BOOLEAN, equalities, FALSE)),
  ]);
}

/** The first pair of elements that are not known to be equal decides, and otherwise the lengths. */
function compareLists(lists: Typed<CypherListType>[], operator: ComparisonOperator): Expression {
  const outcomes = zipLists(lists, (left, right) => ({
    predicate: createNot(createCall('coalesce', BOOLEAN, compare('=', left, right), FALSE)),
    result: compare(operator, left, right),
  }));
  const last = createNested([compareLengths(lists, operator)], outcomes.type);
  return createListGet(createCall('list_concat', outcomes.type, outcomes, last), createInteger(0));
}
