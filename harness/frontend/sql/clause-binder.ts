import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { BOOLEAN, createListType, INTEGER, STRING, TIMESTAMP, type ValueType } from '../../common/values.ts';
import {
  type ArithmeticOperator,
  type ComparisonOperator,
  createLiteral,
  type Expression,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { isTextConstant } from '../binder/constants.ts';
import { checkArgumentCount } from '../binder/functions.ts';
import { createComparison } from '../binder/predicates.ts';
import { createTypeMismatchError, expectKind } from '../binder/widen.ts';
import { isAggregateCall } from './aggregates.ts';
import type { Environment } from './environment.ts';
import { createUnsupportedError, locateError } from './errors.ts';
import { ExpressionBinder, expectValue } from './expression-binder.ts';
import { FUNCTION_NAMES, LAMBDA_FUNCTIONS, WINDOW_ARGUMENT_COUNTS } from './function-names.ts';
import {
  applyScalarFunction,
  bindScalarCall,
  createVolatileFunctionError,
  VOLATILE_FUNCTIONS,
} from './functions/call.ts';
import { createSqlCast } from './functions/casts.ts';
import { createList, createListContains, createStruct, getElementType, getField } from './functions/lists.ts';
import { createDivision, createRemainder } from './functions/numbers.ts';
import { getIntervalMicros, getIntervalPart, subtractTimes } from './functions/time.ts';
import { createTimeSeries } from './functions/time-series.ts';
import { bindInterval, type Operand } from './intervals.ts';
import { bindParameter } from './parameters.ts';
import type { Scope } from './scope.ts';
import { bindSubquery, type SubqueryHost } from './subqueries.ts';
import { findExpressions, getArguments, isCallOf, type SyntaxNode, type SyntaxNodeOf } from './syntax.ts';

/** Binds the expressions of a statement's clauses over `plan`, which each subquery in them extends by a join. */
export class ClauseBinder extends ExpressionBinder implements SubqueryHost {
  plan: PlanNode;
  readonly scope: Scope;
  readonly environment: Environment;
  /** Gives the value of a group key, an aggregate, a window function or an `unnest` that `plan` has computed. */
  findComputed?: (syntax: SyntaxNode) => Expression | undefined;
  #variables: ReadonlyMap<string, Expression> = new Map();
  #inlinesParameters = false;

  constructor(plan: PlanNode, scope: Scope, environment: Environment) {
    super();
    this.plan = plan;
    this.scope = scope;
    this.environment = environment;
  }

  /** Binds with parameters as literals, where the plan's structure depends on the value. */
  bindConstant(syntax: SyntaxNode, hint: ValueType): Expression {
    const previous = this.#inlinesParameters;
    this.#inlinesParameters = true;
    const expression = this.bind(syntax, hint);
    this.#inlinesParameters = previous;
    return expression;
  }

  /** `usage` names the value in the error. Returns null for NULL. */
  bindInteger(syntax: SyntaxNode, usage: string, min = 0): number | null {
    const constant = this.bindConstant(syntax, INTEGER);
    const value =
      constant.kind === 'literal' && constant.type.kind === 'integer' ? constant.value : undefined;
    if (value === null) return null;
    if (value !== undefined && (value as number) >= min)
      return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
    const reason = `${usage} must be an integer constant or parameter${Number.isFinite(min) ? ` of at least ${min}` : ''}`;
    throw locateError(createTypeMismatchError(reason), syntax, this.environment.statement.locate);
  }

  bindPredicate(syntax: SyntaxNode): Expression {
    try {
      return expectKind(this.bindRoot(syntax, BOOLEAN), ['boolean'], 'a condition');
    } catch (error) {
      throw locateError(error, syntax, this.environment.statement.locate);
    }
  }

  override bind(syntax: SyntaxNode, hint?: ValueType): Expression {
    try {
      return super.bind(syntax, hint);
    } catch (error) {
      throw locateError(error, syntax, this.environment.statement.locate);
    }
  }

  protected override bindOperand(syntax: SyntaxNode, hint?: ValueType): Operand {
    try {
      return (
        (this.#readsVariable(syntax) ? undefined : this.findComputed?.(syntax)) ??
        super.bindOperand(syntax, hint)
      );
    } catch (error) {
      throw locateError(error, syntax, this.environment.statement.locate);
    }
  }

  protected override bindColumn(path: readonly string[]): Expression {
    const variable = this.#variables.get(path[0].toLowerCase());
    if (variable) return path.slice(1).reduce(getField, variable);
    const match = this.scope.find(path);
    if (match) return match.fields.reduce(getField, match.scope.read(match.column));
    if (VOLATILE_FUNCTIONS.has(path[0].toLowerCase())) throw createVolatileFunctionError(path[0]);
    throw this.scope.createUnknownColumnError(path);
  }

  protected override bindNode(syntax: SyntaxNode, hint?: ValueType): Operand {
    if (
      isAggregateCall(syntax) ||
      syntax.class === 'WINDOW' ||
      isCallOf(syntax, 'unnest') ||
      syntax.type === 'GROUPING_FUNCTION'
    ) {
      const name = 'function_name' in syntax ? syntax.function_name.replace('_star', '') : 'grouping';
      throw new InputError(
        'misplaced_function',
        `${name}${syntax.class === 'WINDOW' ? ' OVER' : ''} is not allowed in this clause or inside this function`,
        {
          suggestion: 'Compute it in a subquery, or filter on it with HAVING or QUALIFY.',
        },
      );
    }
    switch (syntax.class) {
      case 'RESOLVED':
        return this.scope.read(syntax.column);
      case 'POSITIONAL_REFERENCE': {
        const column = this.scope.columns[syntax.index - 1];
        if (!column) throw new InputError('invalid', `#${syntax.index} is not the position of a column`);
        return this.scope.read(column);
      }
      case 'PARAMETER':
        return bindParameter(
          syntax.identifier,
          hint,
          this.environment.binding.parameters,
          this.#inlinesParameters,
        );
      case 'SUBQUERY':
        if (this.#variables.size > 0) throw createUnsupportedError('a subquery in a lambda');
        return bindSubquery(syntax, this);
      case 'OPERATOR':
        return this.#bindListOperator(syntax) ?? super.bindNode(syntax, hint);
      default:
        return this.#bindIntervalPart(syntax) ?? super.bindNode(syntax, hint);
    }
  }

  protected override bindComparison(
    operator: ComparisonOperator,
    left: SyntaxNode,
    right: SyntaxNode,
  ): Expression {
    const [first, second] = this.bindOperands([left, right], (other) =>
      other?.kind === 'interval' ? undefined : other?.type,
    );
    if (first.kind === 'interval' && second.kind === 'interval')
      return createComparison(operator, getIntervalMicros(first), getIntervalMicros(second));
    return createComparison(operator, expectValue(first), expectValue(second));
  }

  protected override createCast(operand: Expression, type: ValueType, isTry: boolean): Expression {
    return createSqlCast(operand, type, isTry);
  }

  protected override createArithmetic(
    operator: ArithmeticOperator,
    left: Expression,
    right: Expression,
  ): Operand {
    if (operator === '/') return createDivision(left, right);
    if (operator === '%') return createRemainder(left, right);
    const isTimeDifference = operator === '-' && [left, right].some(({ type }) => type.kind === 'timestamp');
    return isTimeDifference
      ? { kind: 'interval', ...subtractTimes(left, right) }
      : super.createArithmetic(operator, left, right);
  }

  protected override bindFunction(name: string, syntax: SyntaxNodeOf<'FUNCTION'>): Expression {
    const operands = getArguments(syntax);
    if (name === 'row')
      throw createUnsupportedError('a row value outside IN (SELECT ...)', 'Compare the columns one by one.');
    if (name === 'struct_pack' && operands.length > 0) {
      return createStruct(
        operands.map((operand, index) => [
          syntax.arguments[index].name ||
            (operand.class === 'COLUMN_REF' ? (operand.column_names.at(-1) as string) : `v${index + 1}`),
          this.bind(operand),
        ]),
      );
    }
    const lambdaRole = LAMBDA_FUNCTIONS.get(name);
    if (lambdaRole) return this.#bindComprehension(name, lambdaRole, operands);
    if ((name === 'range' || name === 'generate_series') && operands.length === 3) {
      const step = bindInterval(operands[2], (count) => this.bind(count, INTEGER));
      if (step)
        return createTimeSeries(
          name,
          this.bind(operands[0], TIMESTAMP),
          this.bind(operands[1], TIMESTAMP),
          step,
        );
    }
    const [list, value] = operands;
    // `value IN $list` parses as `contains($list, value)`.
    if (
      operands.length === 2 &&
      list.class === 'PARAMETER' &&
      (name === 'contains'
        ? (value.query_location as number) < (list.query_location as number)
        : /^(list|array)_(contains|has)$/.test(name))
    ) {
      const element = this.bind(value);
      return createListContains(this.bind(list, createListType(element.type)), element);
    }
    if (VOLATILE_FUNCTIONS.has(name)) throw createVolatileFunctionError(name);
    if (WINDOW_ARGUMENT_COUNTS.has(name)) throw new InputError('misplaced_function', `${name} needs OVER`);
    if (this.environment.statement.unsupportedFunctions.has(name))
      throw createUnsupportedError(`the function ${name}`);
    if (/^\w/.test(name) && !FUNCTION_NAMES.includes(name))
      throw createUnknownNameError('function', name, FUNCTION_NAMES);
    return bindScalarCall(name, operands, this) ?? super.bindFunction(name, syntax);
  }

  #readsVariable(syntax: SyntaxNode): boolean {
    const isVariable = (node: SyntaxNode): boolean =>
      node.class === 'COLUMN_REF' && this.#variables.has(node.column_names[0].toLowerCase());
    return this.#variables.size > 0 && findExpressions(syntax, isVariable).length > 0;
  }

  /** `extract(part FROM time)` whose operand may be an interval. */
  #bindIntervalPart(syntax: SyntaxNode): Expression | undefined {
    if (!isCallOf(syntax, 'date_part') && !isCallOf(syntax, 'epoch')) return undefined;
    const operands = getArguments(syntax);
    const time = operands.at(-1);
    if (!time || !isCallOf(time, '-') || operands.length !== (isCallOf(syntax, 'epoch') ? 1 : 2))
      return undefined;
    const operand = this.bindOperand(time);
    const part =
      operands.length === 2 ? this.bindConstant(operands[0], STRING) : createLiteral('epoch', STRING);
    if (operand.kind === 'interval' && isTextConstant(part)) return getIntervalPart(part.value, operand);
    return applyScalarFunction('date_part', [part, expectValue(operand)]);
  }

  #bindListOperator({ type, children }: SyntaxNodeOf<'OPERATOR' | 'CONJUNCTION'>): Expression | undefined {
    if (type === 'ARRAY_CONSTRUCTOR') return createList(this.bindTogether(children));
    if (type === 'ARRAY_EXTRACT' || type === 'STRUCT_EXTRACT')
      return applyScalarFunction(
        'list_extract',
        children.map((child) => this.bind(child)),
      );
    if (type !== 'ARRAY_SLICE') return undefined;
    // An omitted bound parses as an empty list.
    const operands = children.map((child, index) =>
      index > 0 && isCallOf(child, 'list_value') && child.arguments.length === 0
        ? createLiteral(index === 1 ? 1 : -1, INTEGER)
        : this.bind(child),
    );
    return applyScalarFunction('list_slice', operands);
  }

  #bindComprehension(
    name: string,
    role: 'result' | 'predicate',
    operands: readonly SyntaxNode[],
  ): Expression {
    checkArgumentCount(name, operands.length, 2, 2);
    const lambda = operands[1];
    if (lambda.class !== 'LAMBDA' || lambda.lhs.class !== 'COLUMN_REF')
      throw createUnsupportedError(`${name} without a lambda of one parameter`);
    const list = expectKind(this.bind(operands[0]), ['list'], name);
    const [parameterName] = lambda.lhs.column_names;
    const variable = this.environment.binding.names.allocate(parameterName);
    const element: Expression = { kind: 'variable', name: variable, type: getElementType(list) };
    const enclosingVariables = this.#variables;
    this.#variables = new Map(enclosingVariables).set(parameterName.toLowerCase(), element);
    const body = role === 'result' ? this.bind(lambda.expr) : this.bindPredicate(lambda.expr);
    this.#variables = enclosingVariables;
    const result = role === 'result' ? body : element;
    return {
      kind: 'comprehension',
      list,
      variable,
      result,
      predicate: role === 'predicate' ? body : undefined,
      type: createListType(result.type),
    };
  }
}
