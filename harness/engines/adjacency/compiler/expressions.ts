import { createListType, isNested, type ValueType } from '../../../common/values.ts';
import {
  COMMUTED_OPERATORS,
  type ComparisonOperator,
  collectReferencedColumns,
  createLiteral,
  type Expression,
  type ExpressionOf,
  getOperands,
  mapOperands,
} from '../../../plan/expression.ts';
import { estimateExpressionCost } from '../planner/costs.ts';
import { isConstant } from '../planner/pattern.ts';
import { ABSENT_CODE, type Domain, isSameDomain } from '../storage/structures.ts';
import { formatConjunction, formatNotNull, type Operand, type Scope, type Writer } from './writer.ts';

const NEGATED_OPERATORS = { '=': '!=', '!=': '=', '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const;
const JAVASCRIPT_OPERATORS = { '=': '===', '!=': '!==', '<': '<', '<=': '<=', '>': '>', '>=': '>=' } as const;
const MAX_UNROLLED_VALUES = 4;
const MIN_CACHED_COST = 100;

/** Generates JavaScript for expressions. A comparison of a column works on its codes where it can. */
export class ExpressionCompiler {
  readonly #writer: Writer;
  readonly #scope: Scope;

  constructor(writer: Writer, scope: Scope) {
    this.#writer = writer;
    this.#scope = scope;
  }

  getOperand(expression: Expression): Operand {
    if (expression.kind === 'column') return this.#scope.get(expression.name) as Operand;
    const isNeverNull =
      expression.kind === 'isNull' || (expression.kind === 'literal' && expression.value !== null);
    return { read: () => this.formatValue(expression), isNullable: !isNeverNull };
  }

  formatValue(expression: Expression): string {
    const writer = this.#writer;
    switch (expression.kind) {
      case 'column':
        return writer.convert(this.getOperand(expression));
      case 'literal':
      case 'parameter':
        return writer.addConstant(expression);
      case 'isNull':
        return this.formatTest(expression);
      case 'and':
      case 'or': {
        const decisive = expression.kind === 'or';
        const names = expression.operands.map(() => writer.declareTemporary());
        const tests = expression.operands.map(
          (operand, index) => `(${names[index]} = ${this.formatValue(operand)}) === ${decisive}`,
        );
        return `(${tests.join(' || ')} ? ${decisive} : ${names.map((name) => `${name} === null`).join(' || ')} ? null : ${!decisive})`;
      }
      case 'case': {
        const branches = expression.branches.map(
          ({ when, result }) => `${this.formatTest(when)} ? ${this.formatValue(result)} : `,
        );
        return `(${branches.join('')}${this.formatValue(expression.otherwise)})`;
      }
      case 'comprehension':
      case 'reduce':
        return this.#formatListIteration(expression);
      case 'compare':
        if (getOperands(expression).every((operand) => operand.kind === 'column' || isConstant(operand)))
          return `(${this.formatTest(expression)} ? true : ${this.formatTest(expression, false)} ? false : null)`;
        return this.#formatCall(expression);
      default:
        if (expression.kind === 'call' && expression.name === 'coalesce')
          return `(${expression.operands.map((operand) => this.formatValue(operand)).join(' ?? ')})`;
        return this.#formatCall(expression);
    }
  }

  /** For a costly function of one variable: code that reuses the result for as long as the variable is unchanged. */
  formatCachedValue(expression: Expression): string | undefined {
    const [name, ...otherNames] = collectReferencedColumns(expression);
    if (name === undefined || otherNames.length > 0 || estimateExpressionCost(expression) < MIN_CACHED_COST)
      return undefined;
    const [argument, result] = [this.#writer.declareTemporary(), this.#writer.declareTemporary()];
    const { read, domain } = this.#scope.get(name) as Operand;
    const isSame = domain ? `${argument} === ${read()}` : `Object.is(${argument}, ${read()})`;
    return `(${isSame} ? ${result} : (${result} = ${this.formatValue(expression)}, ${argument} = ${read()}, ${result}))`;
  }

  /** A condition that holds if `expression` has the value `expected`, and so not if it is NULL. */
  formatTest(expression: Expression, expected = true): string {
    switch (expression.kind) {
      case 'and':
      case 'or': {
        const tests = expression.operands.map((operand) => this.formatTest(operand, expected));
        return `(${tests.join((expression.kind === 'and') === expected ? ' && ' : ' || ')})`;
      }
      case 'not':
        return this.formatTest(expression.operand, !expected);
      case 'isNull': {
        const notNull = formatNotNull(this.getOperand(expression.operand));
        return expected ? `!(${notNull})` : notNull === 'true' ? notNull : `(${notNull})`;
      }
      case 'compare': {
        const { left, right, operator } = expression;
        return this.#formatComparison(left, expected ? operator : NEGATED_OPERATORS[operator], right);
      }
      default:
        return (
          this.#formatMembership(expression, expected) ?? `(${this.formatValue(expression)} === ${expected})`
        );
    }
  }

  /** The start and end of the codes of `domain` that satisfy `operator` against `constant`. */
  declareCodeRange(domain: Domain, operator: ComparisonOperator, constant: Expression): [string, string] {
    const writer = this.#writer;
    const range = writer.declareOnce(
      `findCodeRange(${writer.addDictionary(domain)}, '${operator}', ${writer.addConstant(constant)})`,
    );
    return [writer.declareOnce(`${range}[0] | 0`), writer.declareOnce(`${range}[1] | 0`)];
  }

  /** Equality under which NULL equals NULL. */
  formatIdentity(left: Operand, right: Operand, type: ValueType): string {
    const writer = this.#writer;
    if (left.domain && right.domain) return `${left.read()} === ${writer.convert(right, left.domain)}`;
    return formatValueComparison(writer.convert(left), '=', writer.convert(right), type);
  }

  #formatComparison(left: Expression, operator: ComparisonOperator, right: Expression): string {
    if (isConstant(left) && !isConstant(right))
      return this.#formatComparison(right, COMMUTED_OPERATORS[operator], left);
    const writer = this.#writer;
    const operands = [this.getOperand(left), this.getOperand(right)];
    const [{ domain, read }, other] = operands;
    if (domain && isConstant(right)) {
      if (operator === '=' || operator === '!=') {
        const constant = writer.addConstant(right);
        const code = writer.declareOnce(
          `${constant} === null ? ${ABSENT_CODE} : ${writer.addDictionary(domain)}.encode(${constant}) | 0`,
        );
        if (operator === '=') return `(${read()} === ${code})`;
        return `(${formatConjunction([`${read()} !== ${code}`, formatNotNull(operands[0]), formatNotNull(other)])})`;
      }
      const [start, end] = this.declareCodeRange(domain, operator, right);
      return `(${read()} >= ${start} && ${read()} < ${end})`;
    }
    if (domain && isSameDomain(domain, other.domain))
      return `(${formatConjunction([`${read()} ${JAVASCRIPT_OPERATORS[operator]} ${other.read()}`, ...operands.map(formatNotNull)])})`;
    const names = operands.map(() => writer.declareTemporary());
    const assignments = operands.map(
      (operand, index) => `(${names[index]} = ${writer.convert(operand)}) !== null`,
    );
    return `(${assignments.join(' && ')} && ${formatValueComparison(names[0], operator, names[1], left.type)})`;
  }

  /** A test of a column's code against a constant list. */
  #formatMembership(expression: Expression, expected: boolean): string | undefined {
    const isContains = expected && expression.kind === 'call' && expression.name === 'list_contains';
    if (expression.kind !== 'in' && !isContains) return undefined;
    const [list, element] =
      expression.kind === 'in'
        ? [createLiteral(expression.values, createListType(expression.operand.type)), expression.operand]
        : getOperands(expression);
    const operand = this.getOperand(element);
    if (!operand.domain || !isConstant(list)) return undefined;
    if (expression.kind === 'in' && expression.values.length <= MAX_UNROLLED_VALUES) {
      const tests = expression.values.map((value) =>
        this.#formatComparison(element, expected ? '=' : '!=', createLiteral(value, element.type)),
      );
      return `(${tests.join(expected ? ' || ' : ' && ')})`;
    }
    const writer = this.#writer;
    const codes = writer.declareOnce(
      `findCodes(${writer.addDictionary(operand.domain)}, ${writer.addConstant(list)})`,
    );
    return expected
      ? `${codes}.has(${operand.read()})`
      : `(${formatNotNull(operand)} && !${codes}.has(${operand.read()}))`;
  }

  /** The function keeps only the operands' types, and the strings that may be patterns, so that programs can share it. */
  #formatCall(expression: Expression): string {
    const signature = mapOperands(expression, (operand) =>
      operand.kind === 'literal' && expression.kind === 'call'
        ? operand
        : { kind: 'column', name: '', type: operand.type },
    );
    return this.#formatFunctionCall(signature, getOperands(expression));
  }

  #formatListIteration(expression: ExpressionOf<'comprehension' | 'reduce'>): string {
    const operands = new Map<string, Expression>();
    const extractOperands = (part: Expression): Expression => {
      if (part.kind !== 'column' && part.kind !== 'parameter') return mapOperands(part, extractOperands);
      const name = part.kind === 'column' ? part.name : `$${part.slot}`;
      operands.set(name, part);
      return { kind: 'column', name, type: part.type };
    };
    const closed = extractOperands(expression);
    return this.#formatFunctionCall(
      closed,
      [...collectReferencedColumns(closed)].map((name) => operands.get(name) as Expression),
    );
  }

  #formatFunctionCall(expression: Expression, operands: readonly Expression[]): string {
    const index = this.#writer.tables.functions.push(expression) - 1;
    return `f${index}(${operands.map((operand) => this.formatValue(operand)).join(', ')})`;
  }
}

/** JavaScript's operators agree with `compareValues` except on NaN, on the order of strings, and on lists. */
function formatValueComparison(
  left: string,
  operator: ComparisonOperator,
  right: string,
  type: ValueType,
): string {
  const isEquality = operator === '=' || operator === '!=';
  const needsFunction = type.kind === 'double' || isNested(type) || (type.kind === 'string' && !isEquality);
  const symbol = JAVASCRIPT_OPERATORS[operator];
  return needsFunction ? `compareValues(${left}, ${right}) ${symbol} 0` : `${left} ${symbol} ${right}`;
}
