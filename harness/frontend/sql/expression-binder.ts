import { BOOLEAN, INTEGER, STRING, TIMESTAMP, type ValueType } from '../../common/values.ts';
import type { ArithmeticOperator, ComparisonOperator, Expression } from '../../plan/expression.ts';
import { checkLimit } from '../../plan/limits.ts';
import { createArithmetic, createNegation } from '../binder/arithmetic.ts';
import { createCast } from '../binder/cast.ts';
import { NULL } from '../binder/constants.ts';
import { createCase, createCoalesce, getFunctionBuilder } from '../binder/functions.ts';
import {
  createBetween,
  createComparison,
  createConnective,
  createIn,
  createIsNotDistinct,
  createIsNull,
  createLike,
  createNot,
} from '../binder/predicates.ts';
import { countTerms } from '../binder/terms.ts';
import { addInterval } from '../binder/time.ts';
import { createTypeMismatchError, expectKind, NUMERIC_KINDS } from '../binder/widen.ts';
import { bindConstant, bindType } from './constants.ts';
import { createUnsupportedError, formatNodeTag } from './errors.ts';
import { addIntervals, bindInterval, negateInterval, type Operand, scaleInterval } from './intervals.ts';
import { getArguments, type SyntaxNode, type SyntaxNodeOf } from './syntax.ts';

type Builder = (operands: readonly Expression[]) => Expression;

export const COMPARISON_OPERATORS: Readonly<Record<string, ComparisonOperator | undefined>> = {
  COMPARE_EQUAL: '=',
  COMPARE_NOTEQUAL: '!=',
  COMPARE_LESSTHAN: '<',
  COMPARE_LESSTHANOREQUALTO: '<=',
  COMPARE_GREATERTHAN: '>',
  COMPARE_GREATERTHANOREQUALTO: '>=',
};

/** By the `type` of a node in DuckDB's tree. */
const OPERATORS: Readonly<Record<string, Builder | undefined>> = {
  COMPARE_NOT_DISTINCT_FROM: ([left, right]) => createIsNotDistinct(left, right),
  COMPARE_DISTINCT_FROM: ([left, right]) => createNot(createIsNotDistinct(left, right)),
  COMPARE_IN: ([operand, ...items]) => createIn(operand, items),
  COMPARE_NOT_IN: ([operand, ...items]) => createNot(createIn(operand, items)),
  CONJUNCTION_AND: (operands) => createConnective('and', operands),
  CONJUNCTION_OR: (operands) => createConnective('or', operands),
  OPERATOR_NOT: ([operand]) => createNot(operand),
  OPERATOR_IS_NULL: ([operand]) => createIsNull(operand),
  OPERATOR_IS_NOT_NULL: ([operand]) => createNot(createIsNull(operand)),
  OPERATOR_COALESCE: createCoalesce,
};

/**
 * Binds the scalar SQL that JSON and HIFUN queries share with SQL statements. A `hint` is the type that the context
 * implies, which only a parameter uses.
 */
export abstract class ExpressionBinder {
  #depth = 0;

  /** Binds a whole expression, and enforces the limit on its size. */
  bindRoot(syntax: SyntaxNode, hint?: ValueType): Expression {
    const expression = this.bind(syntax, hint);
    countTerms(expression, 0);
    return expression;
  }

  bind(syntax: SyntaxNode, hint?: ValueType): Expression {
    return expectValue(this.bindOperand(syntax, hint));
  }

  /** Binds operands that meet, so that a parameter takes the type of the others. */
  bindTogether(operands: readonly SyntaxNode[], hint?: ValueType): Expression[] {
    return this.bindOperands(operands, (other) =>
      other && other.kind !== 'interval' ? other.type : hint,
    ).map(expectValue);
  }

  protected abstract bindColumn(path: readonly string[]): Expression;

  /** `getHint` receives the first operand with a type of its own. */
  protected bindOperands(
    operands: readonly SyntaxNode[],
    getHint: (other?: Operand) => ValueType | undefined,
  ): Operand[] {
    const bound = operands.map((syntax) =>
      syntax.class === 'PARAMETER' ? undefined : this.bindOperand(syntax),
    );
    const hint = getHint(bound.find((operand) => operand && operand !== NULL));
    return bound.map((operand, index) => operand ?? this.bindOperand(operands[index], hint));
  }

  protected bindOperand(syntax: SyntaxNode, hint?: ValueType): Operand {
    checkLimit('levels of nesting', ++this.#depth);
    const operand = bindInterval(syntax, (count) => this.bind(count, INTEGER)) ?? this.bindNode(syntax, hint);
    this.#depth--;
    return operand;
  }

  protected bindNode(syntax: SyntaxNode, hint?: ValueType): Operand {
    switch (syntax.class) {
      case 'COLUMN_REF':
        return this.bindColumn(syntax.column_names);
      case 'CONSTANT':
        return bindConstant(syntax);
      case 'COMPARISON': {
        const operator = COMPARISON_OPERATORS[syntax.type];
        if (operator) return this.bindComparison(operator, syntax.left, syntax.right);
        return getOperatorBuilder(syntax.type)(this.bindTogether([syntax.left, syntax.right]));
      }
      case 'CONJUNCTION':
      case 'OPERATOR':
        return getOperatorBuilder(syntax.type)(this.bindTogether(syntax.children));
      case 'BETWEEN': {
        const [operand, low, high] = this.bindTogether([syntax.input, syntax.lower, syntax.upper]);
        return createBetween(operand, low, high);
      }
      case 'CASE': {
        const conditions = syntax.case_checks.map((check) => this.bind(check.when_expr, BOOLEAN));
        const results = this.bindTogether(
          [...syntax.case_checks.map((check) => check.then_expr), syntax.else_expr],
          hint,
        );
        return createCase(
          conditions.map((when, index) => ({ when, result: results[index] })),
          results[conditions.length],
        );
      }
      case 'CAST': {
        const type = bindType(syntax.type_expr);
        return this.createCast(this.bind(syntax.child, type), type, syntax.try_cast);
      }
      case 'FUNCTION':
        return this.#bindCall(syntax);
      default:
        throw createUnsupportedError(`a ${formatNodeTag(syntax.class)} in this position`);
    }
  }

  protected bindComparison(operator: ComparisonOperator, left: SyntaxNode, right: SyntaxNode): Expression {
    const [first, second] = this.bindTogether([left, right]);
    return createComparison(operator, first, second);
  }

  protected createCast(operand: Expression, type: ValueType, isTry: boolean): Expression {
    if (isTry) throw createUnsupportedError('TRY_CAST');
    return createCast(operand, type);
  }

  protected createArithmetic(operator: ArithmeticOperator, left: Expression, right: Expression): Operand {
    return createArithmetic(operator, left, right);
  }

  /** `name` is in lower case. */
  protected bindFunction(name: string, syntax: SyntaxNodeOf<'FUNCTION'>): Expression {
    const operands = getArguments(syntax);
    if (name === '~~' || name === '!~~') {
      const like = createLike(this.bind(operands[0], STRING), this.bind(operands[1], STRING));
      return name === '~~' ? like : createNot(like);
    }
    if (name.endsWith('~~*')) throw createUnsupportedError('ILIKE', "Write lower(column) LIKE 'pattern'.");
    if (name.endsWith('like_escape')) throw createUnsupportedError('ESCAPE');
    if (name !== '||' && !/^\w/.test(name)) throw createUnsupportedError(`the operator ${name}`);
    return getFunctionBuilder(name)(this.bindTogether(operands));
  }

  #bindCall(syntax: SyntaxNodeOf<'FUNCTION'>): Operand {
    const name = syntax.function_name.toLowerCase();
    const hasModifier = syntax.distinct || syntax.filter || syntax.order_bys.orders.length > 0;
    if (hasModifier || (name !== 'struct_pack' && syntax.arguments.some((argument) => argument.name !== '')))
      throw createUnsupportedError(`DISTINCT, FILTER, ORDER BY or a named argument on ${name}`);
    const operands = getArguments(syntax);
    if (operands.length === 1 && name === '+')
      return expectKind(this.bind(operands[0]), NUMERIC_KINDS, '"+"');
    if (operands.length === 1 && name === '-') {
      const operand = this.bindOperand(operands[0]);
      return operand.kind === 'interval' ? negateInterval(operand) : createNegation(operand);
    }
    if (operands.length === 2 && /^[-+*/%]$/.test(name))
      return this.#bindArithmetic(name as ArithmeticOperator, operands);
    return this.bindFunction(name, syntax);
  }

  #bindArithmetic(operator: ArithmeticOperator, operands: readonly SyntaxNode[]): Operand {
    const [left, right] = this.bindOperands(operands, (other) => {
      if (other?.kind === 'interval') return operator === '*' ? INTEGER : TIMESTAMP;
      return other?.type.kind === 'date' ? undefined : other?.type;
    });
    if (left.kind !== 'interval' && right.kind !== 'interval')
      return this.createArithmetic(operator, left, right);
    const [other, interval] = right.kind === 'interval' ? [left, right] : [right, left];
    if (interval.kind === 'interval') {
      if (operator === '*') return scaleInterval(interval, expectValue(other));
      if (operator === '+' || (operator === '-' && interval === right)) {
        const addend = operator === '-' ? negateInterval(interval) : interval;
        return other.kind === 'interval' ? addIntervals(other, addend) : addInterval(other, addend);
      }
    }
    throw createTypeMismatchError(`"${operator}" cannot take an INTERVAL in this position`);
  }
}

export function expectValue(operand: Operand): Expression {
  if (operand.kind !== 'interval') return operand;
  throw createUnsupportedError('an INTERVAL as a value', 'Add it to a date or a timestamp.');
}

function getOperatorBuilder(type: string): Builder {
  const build = OPERATORS[type];
  if (!build) throw createUnsupportedError(formatNodeTag(type));
  return build;
}
