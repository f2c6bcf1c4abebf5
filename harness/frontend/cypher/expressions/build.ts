// Constructors of plan expressions that fold constants. Operands already have the types that the plan requires.
import { InputError } from '../../../common/errors.ts';
import {
  BOOLEAN,
  createListType,
  INTEGER,
  type ListType,
  STRING,
  type StructType,
  type Value,
  type ValueType,
} from '../../../common/values.ts';
import {
  type Branch,
  createLiteral,
  type Expression,
  getOperands,
  mapOperands,
} from '../../../plan/expression.ts';
import type { FunctionName } from '../../../plan/functions.ts';
import { isNullConstant } from '../../binder/constants.ts';

export const TRUE = createLiteral(true, BOOLEAN);
export const FALSE = createLiteral(false, BOOLEAN);

/** An expression of up to this many terms is repeated, which every engine can run. A larger one is bound to a variable. */
const MAX_REPEATED_TERMS = 40;

/** Bounds the values in a nested constant and the characters in a folded string, which each clause can double. */
export const MAX_CONSTANT_SIZE = 1_000_000;
/** Printing a constant copies each value once for each level around it. */
const MAX_CONSTANT_TOTAL_DEPTH = 3 * MAX_CONSTANT_SIZE;
const constantSizes = new WeakMap<readonly Value[], { size: number; totalDepth: number }>();

export function createInteger(value: number): Expression {
  return createLiteral(value, INTEGER);
}

export function createString(value: string): Expression {
  return createLiteral(value, STRING);
}

export function isConstant(expression: Expression, value: Value): boolean {
  return expression.kind === 'literal' && expression.value === value;
}

export function createCall(name: FunctionName, type: ValueType, ...operands: Expression[]): Expression {
  return { kind: 'call', name, operands, type };
}

/** Fails the query when it is evaluated. */
export function createRaise(code: string, reason: string, type: ValueType): Expression {
  return createCall('raise', type, createString(code), createString(reason));
}

function checkConstantSize(values: readonly Value[]): void {
  let size = 1;
  let totalDepth = 0;
  for (const value of values) {
    const member = Array.isArray(value)
      ? (constantSizes.get(value) ?? { size: value.length, totalDepth: value.length })
      : { size: 1, totalDepth: 0 };
    size += member.size;
    totalDepth += member.totalDepth + member.size;
  }
  if (size > MAX_CONSTANT_SIZE)
    throw new InputError('too_large', `more than the limit of ${MAX_CONSTANT_SIZE} values in a constant`);
  if (totalDepth > MAX_CONSTANT_TOTAL_DEPTH)
    throw new InputError(
      'too_large',
      `the nesting depths of a constant's values add up to more than the limit of ${MAX_CONSTANT_TOTAL_DEPTH}`,
    );
  constantSizes.set(values, { size, totalDepth });
}

/** A list or struct of `operands`. */
export function createNested(operands: readonly Expression[], type: ValueType): Expression {
  const values = operands.flatMap((operand) => (operand.kind === 'literal' ? [operand.value] : []));
  if (values.length === operands.length) {
    checkConstantSize(values);
    return createLiteral(values, type);
  }
  return { kind: 'call', name: type.kind === 'list' ? 'list' : 'struct', operands, type };
}

/** The elements or fields of a value that `createNested` built, and otherwise undefined. */
export function getMembers(expression: Expression): readonly Expression[] | undefined {
  const { type } = expression;
  if (expression.kind === 'call')
    return ['list', 'struct'].includes(expression.name) ? expression.operands : undefined;
  if (expression.kind !== 'literal' || !Array.isArray(expression.value)) return undefined;
  return expression.value.map((value, index) =>
    createLiteral(value, type.kind === 'list' ? type.element : (type as StructType).fields[index].type),
  );
}

export function createField(operand: Expression, index: number): Expression {
  const { type } = (operand.type as StructType).fields[index];
  if (isNullConstant(operand)) return createLiteral(null, type);
  return getMembers(operand)?.[index] ?? { kind: 'field', operand, index, type };
}

export function createListGet(list: Expression, index: Expression): Expression {
  const type = (list.type as ListType).element;
  const members = getMembers(list);
  if (!members || index.kind !== 'literal' || index.value === null)
    return createCall('list_get', type, list, index);
  return members.at(Number(index.value)) ?? createLiteral(null, type);
}

export function createListLength(list: Expression): Expression {
  const members = getMembers(list);
  return members ? createInteger(members.length) : createCall('list_length', INTEGER, list);
}

export function createIsNull(operand: Expression): Expression {
  if (operand.kind === 'literal') return operand.value === null ? TRUE : FALSE;
  return getMembers(operand) ? FALSE : { kind: 'isNull', operand, type: BOOLEAN };
}

export function createIsNotNull(operand: Expression): Expression {
  return createNot(createIsNull(operand));
}

export function createNot(operand: Expression): Expression {
  if (operand.kind === 'literal') return operand.value === null ? operand : operand.value ? FALSE : TRUE;
  return operand.kind === 'not' ? operand.operand : { kind: 'not', operand, type: BOOLEAN };
}

export function createConnective(kind: 'and' | 'or', inputs: readonly Expression[]): Expression {
  const [identity, absorbing] = kind === 'and' ? [TRUE, FALSE] : [FALSE, TRUE];
  if (inputs.some((operand) => isConstant(operand, kind === 'or'))) return absorbing;
  const operands = inputs.filter((operand) => !isConstant(operand, kind === 'and'));
  return operands.length > 1 ? { kind, operands, type: BOOLEAN } : (operands[0] ?? identity);
}

export function createCase(inputs: readonly Branch[], otherwise: Expression): Expression {
  const branches: Branch[] = [];
  for (const branch of inputs) {
    if (isConstant(branch.when, true)) return createCase(branches, branch.result);
    if (branch.when.kind !== 'literal') branches.push(branch);
  }
  return branches.length === 0 ? otherwise : { kind: 'case', branches, otherwise, type: otherwise.type };
}

/** `otherwise` is NULL by default. */
export function createIf(
  when: Expression,
  result: Expression,
  otherwise = createLiteral(null, result.type),
): Expression {
  return createCase([{ when, result }], otherwise);
}

/** `result`, or NULL if one of `operands` is NULL. */
export function propagateNull(operands: readonly Expression[], result: Expression): Expression {
  return createIf(createConnective('and', operands.map(createIsNotNull)), result);
}

let nextVariableId = 0;

/**
 * Calls `build` with a variable of each of `types`, and returns its result with the variables' names. A name holds the
 * depth of the iterations inside, so it differs from theirs and does not depend on what was bound before.
 */
function bindVariables(
  types: readonly ValueType[],
  build: (...variables: Expression[]) => readonly (Expression | undefined)[],
): { names: string[]; bodies: (Expression | undefined)[] } {
  const placeholders = types.map(() => `\0${nextVariableId++}`);
  const bodies = build(
    ...types.map((type, index): Expression => ({ kind: 'variable', name: placeholders[index], type })),
  );
  const depth = Math.max(...bodies.map((body) => (body ? getIterationDepth(body) : 0)));
  const names = [`item${depth}`, `total${depth}`];
  const rename = (expression: Expression): Expression =>
    expression.kind === 'variable'
      ? { ...expression, name: names[placeholders.indexOf(expression.name)] ?? expression.name }
      : mapOperands(expression, rename);
  return { names, bodies: bodies.map((body) => body && rename(body)) };
}

function getIterationDepth(expression: Expression): number {
  const depth = getOperands(expression).reduce(
    (max, operand) => Math.max(max, getIterationDepth(operand)),
    0,
  );
  return depth + Number(expression.kind === 'comprehension' || expression.kind === 'reduce');
}

/** Whether `expression` reads the variable of an iteration that is still being built. */
export function hasFreeVariable(expression: Expression): boolean {
  return expression.kind === 'variable'
    ? expression.name.startsWith('\0')
    : getOperands(expression).some(hasFreeVariable);
}

export function createComprehension(
  list: Expression,
  build: (element: Expression) => { result: Expression; predicate?: Expression },
): Expression {
  const { names, bodies } = bindVariables([(list.type as ListType).element], (element) => {
    const { result, predicate } = build(element);
    return [result, predicate];
  });
  const [result, predicate] = bodies as [Expression, Expression | undefined];
  if (!predicate && result.kind === 'variable' && result.name === names[0]) return list;
  return {
    kind: 'comprehension',
    list,
    variable: names[0],
    result,
    predicate,
    type: createListType(result.type),
  };
}

/** Applies `map`, which gives values of `type`, to each element of `list`. */
export function mapElements(
  list: Expression,
  type: ValueType,
  map: (element: Expression) => Expression,
): Expression {
  if (isNullConstant(list)) return createLiteral(null, createListType(type));
  const members = getMembers(list);
  if (members)
    return createNested(
      members.map((member) => map(member)),
      createListType(type),
    );
  return createComprehension(list, (element) => ({ result: map(element) }));
}

export function createReduce(
  list: Expression,
  initial: Expression,
  build: (element: Expression, accumulator: Expression) => Expression,
): Expression {
  const { type } = initial;
  const { names, bodies } = bindVariables([(list.type as ListType).element, type], (...variables) => [
    build(variables[0], variables[1]),
  ]);
  return {
    kind: 'reduce',
    list,
    initial,
    variable: names[0],
    accumulator: names[1],
    result: bodies[0] as Expression,
    type,
  };
}

/** Calls `build` with expressions that equal `operands` and may be repeated, so that nesting cannot grow exponentially. */
export function shareOperands(
  operands: readonly Expression[],
  build: (...operands: Expression[]) => Expression,
): Expression {
  const index = operands.findIndex(
    (operand) => countTermsUpTo(operand, MAX_REPEATED_TERMS) > MAX_REPEATED_TERMS,
  );
  if (index < 0) return build(...operands);
  const list = createCall('list', createListType(operands[index].type), operands[index]);
  const results = createComprehension(list, (variable) => ({
    result: shareOperands(operands.with(index, variable), build),
  }));
  return createListGet(results, createInteger(0));
}

/** Stops counting above `limit`. */
function countTermsUpTo(expression: Expression, limit: number): number {
  let count = 1;
  for (const operand of getOperands(expression)) {
    if (count > limit) break;
    count += countTermsUpTo(operand, limit - count);
  }
  return count;
}
