import { UnsupportedError } from '../../common/errors.ts';
import { createDecimalType, isNested } from '../../common/values.ts';
import { collectReferencedColumns, type Expression, type ExpressionOf } from '../../plan/expression.ts';
import { MAX_PRECISION } from '../../plan/limits.ts';
import type { SqlDialect } from './dialect.ts';
import { createBareLiteral, createTypedLiteral } from './literals.ts';
import {
  countNodes,
  createCall,
  createCase,
  createCast,
  createIn,
  createInfix,
  createLambda,
  createName,
  type SqlBranch,
  type SqlExpression,
  type SqlExpressions,
} from './syntax.ts';

/** The SQL for each column in scope, by its name in the plan. */
export type Scope = ReadonlyMap<string, SqlExpression>;

/** Short-circuit evaluation repeats the operands, so nested connectives double in size at each level. */
const MAX_SHORT_CIRCUIT_NODES = 30_000;
const NEGATED_OPERATORS: Readonly<Record<string, string>> = {
  IS: 'IS NOT',
  IN: 'NOT IN',
  LIKE: 'NOT LIKE',
  '=': '!=',
};

/** For WHERE and ON, where NULL and false are alike. */
export function compilePredicate(predicate: Expression, scope: Scope, dialect: SqlDialect): SqlExpression {
  if (predicate.kind === 'and' || predicate.kind === 'or')
    return compileConnective(predicate, (operand) => compilePredicate(operand, scope, dialect), dialect);
  if (predicate.kind !== 'call' || predicate.name !== 'list_contains')
    return compileExpression(predicate, scope, dialect);
  return createCall(
    predicate.name,
    ...predicate.operands.map((operand) => compileExpression(operand, scope, dialect)),
  );
}

/** `variables` are those of the enclosing list iterations, outermost first. */
export function compileExpression(
  expression: Expression,
  scope: Scope,
  dialect: SqlDialect,
  variables: readonly string[] = [],
): SqlExpression {
  const compile = (operand: Expression): SqlExpression =>
    compileExpression(operand, scope, dialect, variables);
  const compileComparand = (operand: Expression): SqlExpression =>
    operand.kind === 'literal' ? createBareLiteral(operand.value, operand.type) : compile(operand);
  const compileLambda = (names: readonly string[], body: Expression): SqlExpression =>
    createLambda(
      names.map((_, index) => `_v${variables.length + index}`),
      compileExpression(body, scope, dialect, [...variables, ...names]),
    );
  switch (expression.kind) {
    case 'column':
      return scope.get(expression.name) as SqlExpression;
    case 'variable':
      return createName(`_v${variables.lastIndexOf(expression.name)}`);
    case 'literal':
      return createTypedLiteral(expression.value, expression.type);
    case 'parameter': {
      const { slot, type } = expression;
      const placeholder = { kind: 'placeholder', key: slot } as const;
      if (isNested(type)) return addTypedNull(createCast(placeholder, type), expression);
      // A decimal that exceeds the precision at planning time fails the first attempt.
      return dialect.keepsEvaluationOrder
        ? castToFullRange(placeholder, expression, dialect)
        : dialect.cast(placeholder, type, type);
    }
    case 'compare':
      return createInfix(
        compileComparand(expression.left),
        expression.operator,
        compileComparand(expression.right),
      );
    case 'arithmetic': {
      const { operator, left, right } = expression;
      const isDivision = operator === '/' || operator === '%';
      const second = isDivision ? createCall('nullif', compile(right), 0) : compile(right);
      return dialect.arithmetic(expression, compile(left), second);
    }
    case 'and':
    case 'or':
      return compileConnective(expression, compile, dialect);
    case 'not': {
      const operand = compile(expression.operand);
      // Engines estimate and push down the negated operators better than NOT.
      const isInfix = typeof operand === 'object' && operand?.kind === 'infix';
      const operator = isInfix && NEGATED_OPERATORS[operand.operator];
      return operator ? { ...operand, operator } : { kind: 'not', operand };
    }
    case 'isNull':
      return createInfix(compile(expression.operand), 'IS', null);
    case 'cast': {
      const { operand, type } = expression;
      if (dialect.castToNearestDouble && dialect.largeCasts?.has(expression))
        return dialect.castToNearestDouble(compile(operand), operand.type);
      return dialect.cast(compile(operand), operand.type, type);
    }
    case 'in': {
      const { operand, values } = expression;
      return createIn(
        compile(operand),
        values.map((value) => createBareLiteral(value, operand.type)),
      );
    }
    case 'like': {
      const { operand, pattern } = expression;
      return createInfix(
        compile(operand),
        'LIKE',
        dialect.hasLikeEscape ? pattern.replaceAll('\\', '\\\\') : pattern,
      );
    }
    case 'case':
      return createCase(
        expression.branches.map(({ when, result }) => [compile(when), compile(result)]),
        compile(expression.otherwise),
      );
    case 'call':
      return compileCall(expression, expression.operands.map(compile), dialect);
    case 'field': {
      const field = createCall('struct_extract', compile(expression.operand), `f${expression.index}`);
      return collectReferencedColumns(expression).size > 0 ? field : addTypedNull(field, expression);
    }
    case 'comprehension': {
      const { list, variable, predicate, result } = expression;
      const elements = predicate
        ? createCall('list_filter', compile(list), compileLambda([variable], predicate))
        : compile(list);
      const isIdentity = result.kind === 'variable' && result.name === variable;
      return isIdentity
        ? elements
        : createCall('list_transform', elements, compileLambda([variable], result));
    }
    case 'reduce': {
      const { list, accumulator, variable, result, initial } = expression;
      // The accumulator keeps the type of its initial value.
      const initialValue = castToFullRange(compile(initial), expression, dialect);
      return createCall(
        'list_reduce',
        compile(list),
        compileLambda([accumulator, variable], result),
        initialValue,
      );
    }
  }
}

/** DuckDB loses the type of a nested placeholder while it plans, and that of a field of a constant NULL. */
function addTypedNull(operand: SqlExpression, { type }: Expression): SqlExpression {
  return createCall('coalesce', operand, createCast(null, type));
}

function castToFullRange(operand: SqlExpression, { type }: Expression, dialect: SqlDialect): SqlExpression {
  if (type.kind === 'decimal') return createCast(operand, createDecimalType(MAX_PRECISION, type.scale));
  return isNested(type) ? createCast(operand, type) : dialect.cast(operand, type, type);
}

function compileCall(
  { name, operands, type }: ExpressionOf<'call'>,
  compiledOperands: SqlExpressions,
  dialect: SqlDialect,
): SqlExpression {
  const compileFunction = dialect.functions[name];
  if (!compileFunction) throw new UnsupportedError(`the SQL dialect has no function ${name}`);
  return compileFunction(
    compiledOperands,
    operands.map((operand) => operand.type),
    type,
  );
}

/** SQL promises an order of evaluation only in CASE. */
function compileConnective(
  expression: ExpressionOf<'and' | 'or'>,
  compile: (operand: Expression) => SqlExpression,
  dialect: SqlDialect,
): SqlExpression {
  const { kind } = expression;
  const membership = kind === 'or' && matchMembership(expression.operands);
  if (membership) return createIn(compile(membership.column), membership.values.map(compile));
  const operands = expression.operands.map(compile);
  const connective: SqlExpression = { kind: 'infix', operator: kind.toUpperCase(), operands };
  if (
    !dialect.keepsEvaluationOrder ||
    operands.length < 2 ||
    countNodes(connective) > MAX_SHORT_CIRCUIT_NODES
  )
    return connective;
  const shortCircuitBranches = operands
    .slice(0, -1)
    .map((operand): SqlBranch => (kind === 'or' ? [operand, true] : [{ kind: 'not', operand }, false]));
  return createCase(shortCircuitBranches, connective);
}

/** Matches `column = $a OR column = $b ...`, which is how a plan holds an IN list of parameters. */
function matchMembership(
  disjuncts: readonly Expression[],
): { column: Expression; values: Expression[] } | undefined {
  const column = disjuncts[0].kind === 'compare' ? disjuncts[0].left : undefined;
  if (column?.kind !== 'column') return undefined;
  const values = disjuncts.flatMap((disjunct) => {
    if (disjunct.kind !== 'compare' || disjunct.operator !== '=') return [];
    const { left, right } = disjunct;
    return left.kind === 'column' &&
      left.name === column.name &&
      (right.kind === 'parameter' || right.kind === 'literal')
      ? [right]
      : [];
  });
  return values.length === disjuncts.length ? { column, values } : undefined;
}
