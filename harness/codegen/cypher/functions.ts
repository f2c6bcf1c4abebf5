import { DATE, INTEGER, type Value, type ValueType } from '../../common/values.ts';
import { MICROS_PER_DAY } from '../../frontend/binder/constants.ts';
import type { Expression, ExpressionOf } from '../../plan/expression.ts';
import type { FunctionName } from '../../plan/functions.ts';
import type { ScalarDialect } from './dialect.ts';
import { deriveField, type Field, getDistinctValues, getStorage, type Shape } from './field.ts';
import type { NumericCompiler } from './numbers.ts';
import {
  createCall,
  createCase,
  createConditional,
  createConstant,
  createIsNull,
  createList,
  createOperation,
  type Operator,
  type Syntax,
} from './syntax.ts';

/** The methods of the expression compiler from which functions are built. */
interface OperatorCompiler {
  readonly dialect: ScalarDialect;
  readonly numbers: NumericCompiler;
  compileConstant(value: Value, type: ValueType): Field;
  compileComparison(left: Field, operator: Operator, right: Field): Syntax;
  compileNotDistinct(left: Field, right: Field): Syntax;
  compileInList(field: Field, values: readonly Value[]): Syntax;
  compileCast(field: Field, type: ValueType): Field;
  compileChoice(
    outcomes: readonly Field[],
    type: ValueType,
    write: (outcomes: readonly Field[]) => Syntax,
  ): Field;
  propagateNulls(operands: readonly Field[], result: Field): Field;
}

interface Call extends Omit<ExpressionOf<'call'>, 'operands'> {
  readonly compiler: OperatorCompiler;
  readonly planOperands: readonly Expression[];
  /** That of a result that is NULL where an operand is. */
  readonly shape: Shape;
}

type FunctionCompiler = (operands: readonly Field[], call: Call) => Field;

const MAX_DAYS = 2 ** 31;

export function getResultShape(type: ValueType, operands: readonly Shape[]): Shape {
  const nullable = operands.some((operand) => operand.nullable);
  return { type, storage: getStorage(type), nullable, bound: 2 ** 63 };
}

export function isRaise(expression: Expression): boolean {
  return expression.kind === 'call' && expression.name === 'raise';
}

export function compileCall(
  compiler: OperatorCompiler,
  expression: ExpressionOf<'call'>,
  operands: readonly Field[],
): Field {
  const shape = getResultShape(expression.type, operands);
  const call = { ...expression, compiler, shape, planOperands: expression.operands };
  return (SHARED_FUNCTIONS[expression.name] ?? compileDialectFunction)(operands, call);
}

function compileDialectFunction(
  operands: readonly Field[],
  { compiler, name, shape, planOperands }: Call,
): Field {
  const syntax = compiler.dialect.functions[name]?.(operands, planOperands);
  if (!syntax) throw new Error(`The function ${name} is not among the engine's capabilities`);
  if (shape.storage === 'double')
    return compiler.numbers.rejectNaN(deriveField(shape, syntax, { bound: Number.POSITIVE_INFINITY }));
  const bound =
    typeof shape.storage === 'object' ? Math.max(...operands.map((operand) => operand.bound)) : 2 ** 32;
  return deriveField(shape, syntax, { bound });
}

/** Cypher has the function under the same name. */
const compileMath: FunctionCompiler = (operands, { compiler, name, shape }) =>
  compiler.numbers.rejectNaN(
    deriveField(shape, createCall(name, ...operands), { bound: Number.POSITIVE_INFINITY }),
  );

const compileRounding: FunctionCompiler = ([value, digits], { compiler, name, shape }) => {
  if (value.storage !== 'double') return compiler.numbers.rescale(value, shape.type, name as 'round');
  const syntax =
    name === 'round' ? compiler.dialect.compileRoundDouble(value, digits) : createCall(name, value);
  return deriveField(shape, syntax, { bound: value.bound + 1 });
};

const compileDatePart: FunctionCompiler = ([time], { compiler, name, shape }) =>
  deriveField(
    shape,
    compiler.dialect.compileDatePart(name as 'day', compiler.compileCast(time, DATE).syntax),
    { bound: 1e7 },
  );

const compileExtreme: FunctionCompiler = (operands, { compiler, name, type }) =>
  compiler.compileChoice(operands, type, (outcomes) => {
    const isExtreme = (candidate: Field): Syntax[] => [
      createOperation('NOT', createIsNull(candidate)),
      ...outcomes
        .filter((other) => other !== candidate)
        .map((other) =>
          createOperation(
            'OR',
            createIsNull(other),
            compiler.compileComparison(candidate, name === 'least' ? '<=' : '>=', other),
          ),
        ),
    ];
    return createCase(outcomes.map((outcome) => [createOperation('AND', ...isExtreme(outcome)), outcome]));
  });

const compileConstructor: FunctionCompiler = (operands, { compiler, name, type }) => {
  if (operands.length === 0) return compiler.compileConstant([], type);
  const items = operands.map((operand) => compiler.numbers.narrowItem(operand).syntax);
  const syntax = name === 'list' ? createList(...items) : compiler.dialect.compileStruct(items);
  return {
    ...deriveField(getResultShape(type, []), syntax, {
      bound: Math.max(...operands.map(({ bound }) => bound)),
    }),
    items: name === 'struct' ? operands : undefined,
  };
};

/** The functions that are computed alike on every engine. */
export const SHARED_FUNCTIONS: Partial<Record<FunctionName, FunctionCompiler>> = {
  coalesce: (operands, { compiler, type }) => ({
    ...compiler.compileChoice(operands, type, (outcomes) => createCall('coalesce', ...outcomes)),
    nullable: operands.every(({ nullable }) => nullable),
  }),
  is_not_distinct: ([left, right], { compiler, shape }) =>
    deriveField(shape, compiler.compileNotDistinct(left, right), { nullable: false }),
  greatest: compileExtreme,
  least: compileExtreme,
  // The enclosing CASE raises the error.
  raise: (_, { compiler, type }) => ({ ...compiler.compileConstant(null, type), nullable: false }),
  struct: compileConstructor,
  list: compileConstructor,
  abs: ([value], { compiler, type }) => ({ ...compiler.numbers.computeAbs(value), type }),
  floor: compileRounding,
  ceil: compileRounding,
  round: compileRounding,
  trunc: ([value], { shape }) =>
    deriveField(
      shape,
      createConditional(
        createOperation('<', value, createConstant(0, 'double')),
        createCall('ceil', value),
        createCall('floor', value),
      ),
      { bound: value.bound },
    ),
  sign([value], { shape }): Field {
    const zero = createConstant(0, value.storage);
    const branches = (['=', '>', '<'] as const).map((operator, index) => [
      createOperation(operator, value, zero),
      [0, 1, -1][index],
    ]);
    return deriveField(shape, createCase(branches), { bound: 1 });
  },
  integer_divide: ([left, right], { compiler }) => compiler.numbers.divideIntegers(left, right),
  ieee_divide: (operands, { compiler, shape }) =>
    compiler.numbers.rejectNaN(
      deriveField(shape, createOperation('/', ...operands), { bound: Number.POSITIVE_INFINITY }),
    ),
  is_nan: ([value], { shape }) => deriveField(shape, createOperation('<>', value, value)),
  ...Object.fromEntries(
    ['sqrt', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'atan2'].map((name) => [
      name,
      compileMath,
    ]),
  ),
  concat: (operands, call) => call.compiler.propagateNulls(operands, compileDialectFunction(operands, call)),
  starts_with: (operands, { shape }) => deriveField(shape, createOperation('STARTS WITH', ...operands)),
  ends_with: (operands, { shape }) => deriveField(shape, createOperation('ENDS WITH', ...operands)),
  year: compileDatePart,
  month: compileDatePart,
  day: compileDatePart,
  add_days([time, count], { compiler: { numbers }, type }): Field {
    const days = numbers.narrow(count, DATE);
    const step = type.kind === 'date' ? days : numbers.multiply(days, MICROS_PER_DAY, type);
    return numbers.compileArithmetic('+', time, step, type);
  },
  add_months([time, count], { compiler, shape, type }): Field {
    const { numbers, dialect } = compiler;
    const days = compiler.compileCast(time, DATE);
    const shifted = dialect.compileAddMonths(days.syntax, numbers.narrow(count, INTEGER).syntax);
    const bound = Math.min(31 * count.bound, MAX_DAYS);
    const shift = deriveField(shape, createOperation('-', shifted, days), { type: DATE, bound });
    return numbers.compileArithmetic('+', time, compiler.compileCast(shift, type), type);
  },
  epoch_micros: ([time], { type }) => deriveField(time, time.syntax, { type }),
  from_epoch_micros: ([micros], { compiler, type }) => compiler.numbers.narrow(micros, type),
  list_length: ([list], { shape }) => deriveField(shape, createCall('size', list), { bound: 2 ** 32 }),
  list_get([list, wideIndex], { compiler, shape }): Field {
    const [index, size] = [compiler.numbers.narrowItem(wideIndex), createCall('size', list)];
    const offset = createOperation('+', index, createConditional(createOperation('<', index, 0), size, 0));
    const isInRange = createOperation(
      'AND',
      createOperation('>=', offset, 0),
      createOperation('<', offset, size),
    );
    const element = compiler.dialect.compileListElement(list.syntax, createConditional(isInRange, offset));
    return deriveField(shape, element, { nullable: true, bound: list.bound });
  },
  list_contains([list, value], call): Field {
    const { compiler, shape } = call;
    const items =
      list.syntax.kind === 'constant' && !list.nullable ? (list.syntax.value as readonly Value[]) : [];
    if (items.length > 0 && !items.includes(null))
      return deriveField(shape, compiler.compileInList(value, getDistinctValues(items)));
    return { ...compileDialectFunction([list, compiler.numbers.narrowItem(value)], call), nullable: true };
  },
};
