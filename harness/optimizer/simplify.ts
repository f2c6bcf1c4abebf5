import { HifunError } from '../common/errors.ts';
import { BOOLEAN, isNested, type Value } from '../common/values.ts';
import { createEvaluator } from '../execution/evaluate.ts';
import { isNullable } from '../execution/functions.ts';
import {
  createConjunction,
  createLiteral,
  type Expression,
  type ExpressionOf,
  getConjuncts,
  getOperands,
  mapOperands,
} from '../plan/expression.ts';

const STRICT_KINDS = new Set<Expression['kind']>([
  'compare',
  'arithmetic',
  'not',
  'cast',
  'in',
  'like',
  'field',
]);
const MAX_INT64 = 2 ** 63;
/** Nested replacements can grow a string exponentially. */
const MAX_FOLDED_LENGTH = 1000;

/** Folds constants and applies identities that hold under three-valued logic. */
export function simplifyExpression(original: Expression): Expression {
  if (getOperands(original).length === 0) return original;
  const expression = mapOperands(original, simplifyExpression);
  const operands = getOperands(expression);
  const isStrict =
    expression.kind === 'call' ? !isNullable(expression.name) : STRICT_KINDS.has(expression.kind);
  if (isStrict && operands.some((operand) => isLiteral(operand, null)))
    return createLiteral(null, expression.type);
  // A regular expression can backtrack for long, and planning cannot be canceled.
  const isFoldable =
    !isNested(expression.type) && !(expression.kind === 'call' && expression.name === 'regexp_full_match');
  if (isFoldable && operands.every(({ kind }) => kind === 'literal')) {
    const value = evaluateConstant(expression);
    // Engines write NaN, infinities and 128-bit values only as the results of operations.
    const isPortable =
      typeof value === 'string' || (Math.abs(Number(value)) < MAX_INT64 && !Object.is(value, -0));
    if (value !== undefined && isPortable && String(value).length <= MAX_FOLDED_LENGTH)
      return createLiteral(value, expression.type);
  }
  switch (expression.kind) {
    case 'and':
    case 'or':
      return simplifyConnective(expression);
    case 'not':
      return expression.operand.kind === 'not' ? expression.operand.operand : expression;
    case 'isNull':
      return isConstructor(expression.operand) ? createLiteral(false, BOOLEAN) : expression;
    case 'case':
      return simplifyCase(expression);
    case 'field': {
      const { operand, index } = expression;
      return operand.kind === 'call' && operand.name === 'struct' ? operand.operands[index] : expression;
    }
    case 'call':
      return simplifyCall(expression);
    default:
      return expression;
  }
}

/** The value of an expression that reads no column, with each parameter at its planning value. Undefined if it fails. */
export function evaluateConstant(expression: Expression): Value | undefined {
  try {
    return createEvaluator<null>(expression, () => () => null)(null);
  } catch (error) {
    if (error instanceof HifunError) return undefined;
    throw error;
  }
}

export function isLiteral(expression: Expression, value: Value): boolean {
  return expression.kind === 'literal' && expression.value === value;
}

/** Equal for structurally equal expressions. */
export function getExpressionKey(expression: Expression): string {
  return JSON.stringify(expression, (_, value: unknown) =>
    typeof value === 'bigint' || typeof value === 'number' ? `${value}n` : value,
  );
}

function isConstructor(expression: Expression): boolean {
  return expression.kind === 'call' && (expression.name === 'list' || expression.name === 'struct');
}

function simplifyConnective(expression: ExpressionOf<'and' | 'or'>): Expression {
  const { kind } = expression;
  const absorbingValue = kind === 'or';
  const operands = expression.operands
    .flatMap((operand) => (operand.kind === kind ? operand.operands : operand))
    .filter((operand) => !isLiteral(operand, !absorbingValue));
  if (operands.some((operand) => isLiteral(operand, absorbingValue)))
    return createLiteral(absorbingValue, BOOLEAN);
  if (operands.length < 2) return operands[0] ?? createLiteral(!absorbingValue, BOOLEAN);
  const canFactor = kind === 'or' && operands.some((operand) => operand.kind === 'and');
  return (canFactor && factorDisjunction(operands)) || { ...expression, operands };
}

/** (k AND x) OR (k AND y) becomes k AND (x OR y), so that k can be a join key. */
function factorDisjunction(operands: readonly Expression[]): Expression | undefined {
  const branches = operands.map(
    (operand) => new Map(getConjuncts(operand).map((conjunct) => [getExpressionKey(conjunct), conjunct])),
  );
  const common = new Map([...branches[0]].filter(([key]) => branches.every((branch) => branch.has(key))));
  if (common.size === 0) return undefined;
  const residuals = branches.map(
    (branch) =>
      createConjunction([...branch].flatMap(([key, conjunct]) => (common.has(key) ? [] : conjunct))) ??
      createLiteral(true, BOOLEAN),
  );
  const disjunction = simplifyConnective({ kind: 'or', operands: residuals, type: BOOLEAN });
  return simplifyConnective({ kind: 'and', operands: [...common.values(), disjunction], type: BOOLEAN });
}

function simplifyCase(expression: ExpressionOf<'case'>): Expression {
  const possibleBranches = expression.branches.filter(
    ({ when }) => when.kind !== 'literal' || when.value === true,
  );
  const certainIndex = possibleBranches.findIndex(({ when }) => when.kind === 'literal');
  const branches = certainIndex < 0 ? possibleBranches : possibleBranches.slice(0, certainIndex);
  const otherwise = possibleBranches[certainIndex]?.result ?? expression.otherwise;
  // `raise` is valid only inside a CASE.
  if (branches.length === 0)
    return otherwise.kind === 'call' && otherwise.name === 'raise' ? expression : otherwise;
  return { ...expression, branches, otherwise };
}

function simplifyCall(expression: ExpressionOf<'call'>): Expression {
  const { name, operands, type } = expression;
  if (name === 'coalesce') {
    const candidates = operands.filter((operand) => !isLiteral(operand, null));
    if (candidates.length < 2 || candidates[0].kind === 'literal') return candidates[0] ?? operands[0];
    return { ...expression, operands: candidates };
  }
  if (name !== 'list_contains' || isNested(operands[1].type)) return expression;
  const values = getLiteralElements(operands[0]);
  return values?.length && !values.includes(null)
    ? { kind: 'in', operand: operands[1], values, type }
    : expression;
}

function getLiteralElements(list: Expression): readonly Value[] | undefined {
  if (list.kind === 'literal') return (list.value as readonly Value[] | null) ?? undefined;
  if (list.kind !== 'call' || list.name !== 'list') return undefined;
  const values = list.operands.flatMap((element) => (element.kind === 'literal' ? [element.value] : []));
  return values.length === list.operands.length ? values : undefined;
}
