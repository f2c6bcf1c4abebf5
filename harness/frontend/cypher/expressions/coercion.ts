import { InputError } from '../../../common/errors.ts';
import { BOOLEAN, DOUBLE, type StructType } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { isNullConstant } from '../../binder/constants.ts';
import { widenToType } from '../../binder/widen.ts';
import { convertElement } from '../elements.ts';
import {
  type CypherListType,
  type CypherType,
  type ElementType,
  getEncoding,
  getNumberKeyIndex,
  type MapType,
  type PathType,
  type Typed,
  type VariantType,
} from '../types.ts';
import {
  createCase,
  createField,
  createIsNotNull,
  createNested,
  createRaise,
  mapElements,
  propagateNull,
  shareOperands,
} from './build.ts';
import {
  containsElement,
  createNull,
  formatKind,
  getMemberTypes,
  getPathList,
  hasKind,
  NULL_VALUE,
  type TypedAs,
} from './typed.ts';
import { getAlternativeKey, isSameCypherType, unifyTypes } from './unification.ts';

/** An operation on variants has a branch for each combination of their alternatives. */
const MAX_BRANCHES = 1000;

/** The branches that the outermost running `dispatch` may still bind. Binding is synchronous. */
let remainingBranches: number | undefined;

/**
 * Converts `value` to `type`, which comes from `unifyTypes`. A variant can also be narrowed to one of its kinds: a value
 * of another kind then fails the query.
 */
export function coerce(value: Typed, type: CypherType): Typed {
  if (isSameCypherType(value.type, type)) return value;
  if (value.type.kind === 'null' || isNullConstant(value.expression)) return createNull(type);
  if (hasKind(value, 'variant')) return dispatch([value], (alternative) => coerce(alternative, type), type);
  const encoding = getEncoding(type);
  const buildStruct = (getFields: (source: Expression) => Expression[]): Typed => ({
    expression: shareOperands([value.expression], (source) =>
      propagateNull([source], createNested(getFields(source), encoding)),
    ),
    type,
  });
  const index = findAlternative(value.type, type.kind === 'variant' ? type.alternatives : [type]);
  switch (type.kind) {
    case 'variant':
      return buildStruct((expression) => encodeVariant({ ...value, expression }, type, index));
    case 'list': {
      const { element } = value.type as CypherListType;
      const convert = (expression: Expression): Expression =>
        coerce({ expression, type: element }, type.element).expression;
      return { expression: mapElements(value.expression, getEncoding(type.element), convert), type };
    }
    case 'map':
      return buildStruct((expression) =>
        type.fields.map(
          (field) =>
            coerce(getMapValue({ expression, type: value.type as MapType }, field.name), field.type)
              .expression,
        ),
      );
    case 'path':
      return buildStruct((expression) => {
        const path = { expression, type: value.type as PathType };
        const lists = (['node', 'relationship'] as const).map(
          (member) => coerce(getPathList(path, member), { kind: 'list', element: type[member] }).expression,
        );
        const cost = path.type.hasCost ? createField(expression, 2) : createLiteral(null, DOUBLE);
        return type.hasCost ? [...lists, cost] : lists;
      });
    case 'node':
    case 'relationship':
      return convertElement(value as Typed<ElementType>, type);
    default:
      return { expression: widenToType(value.expression, encoding), type };
  }
}

function findAlternative(type: CypherType, alternatives: readonly CypherType[]): number {
  const keys = alternatives.map(getAlternativeKey);
  const widerKeys = type.kind === 'integer' || type.kind === 'decimal' ? ['decimal', 'double'] : [];
  const key = [getAlternativeKey(type), ...widerKeys].find((candidate) => keys.includes(candidate));
  if (key !== undefined) return keys.indexOf(key);
  throw new InputError(
    'type_mismatch',
    `expected the type ${formatKind(alternatives[0].kind)}, and got ${formatKind(type.kind)}`,
  );
}

function encodeVariant(value: Typed, type: VariantType, index: number): Expression[] {
  const { expression } = coerce(value, type.alternatives[index]);
  const fields = (getEncoding(type) as StructType).fields.map((field) => createLiteral(null, field.type));
  const keyIndex = getNumberKeyIndex(type);
  if (keyIndex < 0 || index < keyIndex) return fields.with(index, expression);
  return fields.with(keyIndex, widenToType(expression, DOUBLE)).with(index + 1, expression);
}

/** The value of `variant` as each of its types. All but one are NULL. */
export function getAlternatives({ expression, type }: Typed<VariantType>): Typed[] {
  const keyIndex = getNumberKeyIndex(type);
  return type.alternatives.map((alternative, index) => ({
    expression: createField(expression, keyIndex >= 0 && index >= keyIndex ? index + 1 : index),
    type: alternative,
  }));
}

export function getMapValue({ expression, type }: Typed<MapType>, key: string): Typed {
  const index = type.fields.findIndex(({ name }) => name === key);
  return index < 0
    ? NULL_VALUE
    : { expression: createField(expression, index), type: type.fields[index].type };
}

/** Converts `values` to one type. */
export function unifyValues(values: readonly Typed[]): { expressions: Expression[]; type: CypherType } {
  const type = unifyTypes(values.map((value) => value.type));
  return { expressions: values.map((value) => coerce(value, type).expression), type };
}

/** As `shareOperands`. A value that can contain an element is repeated, since `build` may read the graph with it. */
export function shareValues(values: readonly Typed[], build: (...values: Typed[]) => Typed): Typed {
  let result = NULL_VALUE;
  const operands = values.map((value) =>
    containsElement(value.type) ? createLiteral(null, BOOLEAN) : value.expression,
  );
  const expression = shareOperands(operands, (...shared) => {
    result = build(
      ...values.map((value, index) =>
        shared[index] === operands[index] ? value : { ...value, expression: shared[index] },
      ),
    );
    return result.expression;
  });
  return { expression, type: result.type };
}

/**
 * Applies an operation that gives NULL for a NULL operand. `apply` sees neither a variant nor the null type: it is
 * called for each alternative, and a type error in some of them fails the query only on a row that has one.
 */
export function dispatch(
  operands: readonly Typed[],
  apply: (...operands: Typed[]) => Typed,
  resultType?: CypherType,
): Typed {
  if (operands.some(({ type }) => type.kind === 'null')) return NULL_VALUE;
  const index = operands.findIndex(({ type }) => type.kind === 'variant');
  if (index < 0) return apply(...operands);
  const isOutermost = remainingBranches === undefined;
  remainingBranches = (remainingBranches ?? MAX_BRANCHES) - getMemberTypes(operands[index].type).length;
  try {
    if (remainingBranches < 0)
      throw new InputError(
        'too_large',
        `more than the limit of ${MAX_BRANCHES} combinations of types in one operation`,
      );
    return dispatchOnVariant(operands, index, apply, resultType);
  } finally {
    if (isOutermost) remainingBranches = undefined;
  }
}

function dispatchOnVariant(
  operands: readonly Typed[],
  index: number,
  apply: (...operands: Typed[]) => Typed,
  resultType?: CypherType,
): Typed {
  return shareValues(operands, (...shared) => {
    const alternatives = getAlternatives(shared[index] as TypedAs<'variant'>);
    const results = alternatives.map((alternative) => {
      try {
        return dispatch(shared.with(index, alternative), apply);
      } catch (error) {
        if (error instanceof InputError && error.code === 'type_mismatch') return error;
        throw error;
      }
    });
    const values = results.filter((result): result is Typed => !(result instanceof InputError));
    if (values.length === 0) throw results[0];
    const type = resultType ?? unifyTypes(values.map((value) => value.type));
    const branches = results.flatMap((result, alternativeIndex) => {
      const expression =
        result instanceof InputError
          ? createRaise(result.code, result.reason, getEncoding(type))
          : coerce(result, type).expression;
      return isNullConstant(expression)
        ? []
        : [{ when: createIsNotNull(alternatives[alternativeIndex].expression), result: expression }];
    });
    return { expression: createCase(branches, createNull(type).expression), type };
  });
}

/** As `dispatch`, for an operation whose result has the plan type `type`, even if it is always NULL. */
export function dispatchTo(
  type: CypherType,
  operands: readonly Typed[],
  apply: (...operands: Typed[]) => Expression,
): Expression {
  return coerce(
    dispatch(operands, (...values) => ({ expression: apply(...values), type }), type),
    type,
  ).expression;
}
