import { UnsupportedError } from '../../common/errors.ts';
import { BOOLEAN, isNested, type Value, type ValueType } from '../../common/values.ts';
import { MICROS_PER_DAY } from '../../frontend/binder/constants.ts';
import { type Expression, type ExpressionOf, getOperands } from '../../plan/expression.ts';
import type { SlotValues } from '../../plan/parameters.ts';
import type { ScalarDialect } from './dialect.ts';
import {
  computeVectorShape,
  deriveField,
  type Field,
  type Fields,
  getField,
  getStorage,
  type Shape,
} from './field.ts';
import { compileCall, getResultShape, isRaise } from './functions.ts';
import { compileLike } from './like.ts';
import { compileAssertion, NumericCompiler } from './numbers.ts';
import {
  createCall,
  createCase,
  createConstant,
  createIsNull,
  createOperation,
  createVariable,
  type Operator,
  type Syntax,
} from './syntax.ts';

/** No column's name starts with this, so a list variable can be looked up among the columns. */
const VARIABLE_PREFIX = '\0variable ';

/** Writes typed expressions as Cypher under SQL's rules for NULL. */
export class ExpressionCompiler {
  readonly dialect: ScalarDialect;
  readonly numbers: NumericCompiler;
  readonly #parameters?: SlotValues;
  #variableCount = 0;

  constructor(dialect: ScalarDialect, parameters?: SlotValues) {
    this.dialect = dialect;
    this.numbers = new NumericCompiler(dialect);
    this.#parameters = parameters;
  }

  compile(expression: Expression, fields: Fields): Field {
    const { type } = expression;
    switch (expression.kind) {
      case 'column':
        return getField(fields, expression.name);
      case 'variable':
        return getField(fields, VARIABLE_PREFIX + expression.name);
      case 'literal':
        return this.compileConstant(expression.value, type);
      case 'parameter': {
        const { slot, value } = expression;
        return this.compileConstant(
          this.#parameters ? (this.#parameters.get(slot) as Value) : value,
          type,
          slot,
        );
      }
      case 'comprehension':
      case 'reduce':
        return this.#compileIteration(expression, fields);
      default: {
        const operands = getOperands(expression).map((operand) => this.compile(operand, fields));
        const field = this.#compileOperator(expression, operands);
        return operands.every(({ constant }) => constant) ? { ...field, constant: true } : field;
      }
    }
  }

  #compileOperator(
    expression: Exclude<
      Expression,
      { kind: 'column' | 'variable' | 'literal' | 'parameter' | 'comprehension' | 'reduce' }
    >,
    operands: readonly Field[],
  ): Field {
    const { type } = expression;
    const [first, second] = operands;
    const createResult = (syntax: Syntax): Field => deriveField(getResultShape(type, operands), syntax);
    switch (expression.kind) {
      case 'compare':
        return createResult(
          this.compileComparison(first, expression.operator === '!=' ? '<>' : expression.operator, second),
        );
      case 'arithmetic':
        return this.numbers.compileArithmetic(expression.operator, first, second, type);
      case 'and':
      case 'or':
      case 'not':
        return createResult(createOperation(expression.kind.toUpperCase() as Operator, ...operands));
      case 'isNull':
        return deriveField(getResultShape(BOOLEAN, []), createIsNull(first));
      case 'in':
        return createResult(this.compileInList(first, expression.values));
      case 'like':
        return createResult(compileLike(first, expression.pattern));
      case 'cast':
        return this.compileCast(first, type);
      case 'case':
        return this.#compileCase(expression, operands);
      case 'field':
        return this.#getStructField(first, expression.index);
      case 'call':
        return compileCall(this, expression, operands);
    }
  }

  compileConstant(value: Value, type: ValueType, slot?: string): Field {
    const shape = computeVectorShape(type, [value]);
    if (Number.isNaN(shape.bound) || (isNested(type) && shape.storage === 'wide'))
      throw new UnsupportedError('a constant holds NaN, or a nested number of more than 64 bits');
    const syntax: Syntax = { kind: 'constant', value, storage: shape.storage, slot };
    return { ...shape, syntax, minMagnitude: shape.bound, constant: true };
  }

  /** Of nested values, only structs of scalars are compared, and only for equality. */
  compileComparison(left: Field, operator: Operator, right: Field): Syntax {
    const isEquality = operator === '=' || operator === '<>';
    if (left.type.kind === 'struct') {
      const equalities = left.type.fields.map((_, index) =>
        this.compileNotDistinct(this.#getStructField(left, index), this.#getStructField(right, index)),
      );
      const result = createOperation(operator, createOperation('AND', ...equalities), true);
      return this.propagateNulls([left, right], deriveField(getResultShape(BOOLEAN, []), result)).syntax;
    }
    const comparands =
      !isEquality && (left.storage === 'string' || left.storage === 'double')
        ? this.dialect.compileComparands(left, right)
        : this.numbers.unifyStorage([left, right]);
    return createOperation(operator, ...comparands);
  }

  /** Equality under which NULL equals NULL. */
  compileNotDistinct(left: Field, right: Field): Syntax {
    const equality = this.compileComparison(left, '=', right);
    if (!left.nullable && !right.nullable) return equality;
    const areNull = createOperation('AND', createIsNull(left), createIsNull(right));
    return createOperation('=', createCall('coalesce', equality, areNull), true);
  }

  /** `values` is not empty, and holds no NULL. A single value is an equality, which an index can answer. */
  compileInList(field: Field, values: readonly Value[]): Syntax {
    if (values.length === 1)
      return this.compileComparison(field, '=', this.compileConstant(values[0], field.type));
    const isWide = computeVectorShape(field.type, values).storage === 'wide';
    const [operand] = this.numbers.unifyStorage([field], isWide);
    return this.dialect.compileInList(operand.syntax, values, operand.storage);
  }

  /** `field`, but NULL where `condition` holds. */
  compileNullWhen(condition: Syntax, field: Field): Field {
    const syntax = createCase([[condition, createConstant(null, field.storage)]], field);
    return createChoice(field, syntax, { nullable: true });
  }

  /** `result`, but NULL where one of `operands` is. */
  propagateNulls(operands: readonly Field[], result: Field): Field {
    const tests = operands.filter(({ nullable }) => nullable).map(createIsNull);
    return tests.length > 0 ? this.compileNullWhen(createOperation('OR', ...tests), result) : result;
  }

  /** An expression that gives one of `outcomes`, which `write` receives with one storage. */
  compileChoice(
    outcomes: readonly Field[],
    type: ValueType,
    write: (outcomes: readonly Field[]) => Syntax,
  ): Field {
    const unifiedOutcomes = this.numbers.unifyStorage(outcomes);
    const shape = { ...getResultShape(type, unifiedOutcomes), storage: unifiedOutcomes[0].storage };
    const bound = Math.max(...unifiedOutcomes.map((outcome) => outcome.bound));
    return createChoice(shape, write(unifiedOutcomes), { bound });
  }

  compileCast(field: Field, type: ValueType): Field {
    const from = field.type.kind;
    if (from === type.kind && from !== 'decimal') return field;
    if (type.kind === 'double') return this.numbers.toDouble(field, type);
    if (type.kind === 'timestamp') return this.numbers.multiply(field, MICROS_PER_DAY, type);
    if (type.kind === 'date') return this.numbers.divide(field, MICROS_PER_DAY, 'floor', type);
    if (type.kind !== 'string' && from !== 'double') return this.numbers.rescale(field, type);
    const shape = { ...getResultShape(type, [field]), bound: Math.min(field.bound, 2 ** 63) };
    return deriveField(shape, this.dialect.compileCast(field, shape.storage));
  }

  /** A branch that raises an error compiles to an overflow, on which the engine declines the plan. */
  #compileCase(expression: ExpressionOf<'case'>, operands: readonly Field[]): Field {
    const conditions = expression.branches.map((_, index) => operands[2 * index]);
    const results = operands.filter((_, index) => index % 2 === 1 || index === operands.length - 1);
    const raises = [...expression.branches.map(({ result }) => result), expression.otherwise].map(isRaise);
    const chooseAmong = (outcomes: readonly (Field | boolean)[], guards: Syntax[][] = []): Syntax =>
      createCase([...guards, ...conditions.map((when, index) => [when, outcomes[index]])], outcomes.at(-1));
    // Ladybug also evaluates the branches that are not taken, so NaN is rejected only in the chosen one.
    const uncheckedResults = results.map((result) => deriveField(result, result.unchecked ?? result.syntax));
    const choice = this.compileChoice(uncheckedResults, expression.type, (outcomes) => {
      if (!raises.includes(true)) return chooseAmong(outcomes);
      const isNever = createOperation(
        '=',
        compileAssertion(createOperation('=', chooseAmong(raises), true)),
        0,
      );
      return chooseAmong(outcomes, [[isNever, createConstant(null, outcomes[0].storage)]]);
    });
    return results.some(({ unchecked }) => unchecked) ? this.numbers.rejectNaN(choice) : choice;
  }

  #getStructField(struct: Field, index: number): Field {
    if (struct.items) return struct.items[index];
    const { type } = (struct.type as ValueType & { kind: 'struct' }).fields[index];
    const syntax = this.dialect.compileStructField(struct.syntax, index);
    return deriveField(struct, syntax, { type, storage: getStorage(type), nullable: true });
  }

  #compileIteration(expression: ExpressionOf<'comprehension' | 'reduce'>, outerFields: Fields): Field {
    const fields = new Map(outerFields);
    const declareVariable = (name: string, type: ValueType): string => {
      const variable = `x${this.#variableCount++}`;
      const shape = { type, storage: getStorage(type), nullable: true, bound: Number.POSITIVE_INFINITY };
      fields.set(VARIABLE_PREFIX + name, deriveField(shape, createVariable(variable)));
      return variable;
    };
    const compileSyntax = (operand: Expression): Syntax => this.compile(operand, fields).syntax;
    const list = compileSyntax(expression.list);
    const variable = declareVariable(
      expression.variable,
      (expression.list.type as ValueType & { kind: 'list' }).element,
    );
    const details =
      expression.kind === 'reduce'
        ? {
            kind: expression.kind,
            initial: compileSyntax(expression.initial),
            accumulator: declareVariable(expression.accumulator, expression.type),
          }
        : { kind: expression.kind, predicate: expression.predicate && compileSyntax(expression.predicate) };
    const syntax: Syntax = { ...details, variable, list, result: compileSyntax(expression.result) };
    return deriveField(getResultShape(expression.type, []), syntax, {
      nullable: true,
      bound: Number.POSITIVE_INFINITY,
    });
  }
}

/**
 * The result of a CASE or a `coalesce`. Ladybug picks the wrong rows where one of those is itself a condition, and
 * the right ones where it is an operand, so a boolean one is compared with true.
 */
function createChoice(shape: Shape, syntax: Syntax, changes: Partial<Shape>): Field {
  return deriveField(
    shape,
    shape.storage === 'boolean' ? createOperation('=', syntax, true) : syntax,
    changes,
  );
}
