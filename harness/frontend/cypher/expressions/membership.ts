import { BOOLEAN, createListType, isNumeric, type ScalarType, type Value } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { checkLimit } from '../../../plan/limits.ts';
import { isNullConstant } from '../../binder/constants.ts';
import type { Typed } from '../types.ts';
import {
  createCall,
  createConnective,
  createInteger,
  createListGet,
  getMembers,
  mapElements,
  shareOperands,
  TRUE,
} from './build.ts';
import { coerce, dispatchTo } from './coercion.ts';
import { adaptOperand, compareOperands, getParameterType, PLAIN_KINDS } from './comparison.ts';
import { isParameter, retypeParameter, tryRetypeParameter } from './parameters.ts';
import { expectKind, hasKind } from './typed.ts';
import { unifyTypes } from './unification.ts';

/** `value IN [items]`. The constants of the value's type form one set. */
export function testMembership(value: Typed, items: readonly Typed[]): Expression {
  checkLimit('values in an IN list', items.length);
  return shareOperands([value.expression], (expression) => {
    const operand = expression === value.expression ? value : { ...value, expression };
    const constants = new Set<Value>();
    const tests = items.flatMap((item) => {
      const test = compareOperands('=', operand, item);
      if (
        test.kind !== 'compare' ||
        test.operator !== '=' ||
        test.left !== expression ||
        test.right.kind !== 'literal' ||
        !getParameterType(value.type)
      )
        return [test];
      constants.add(test.right.value);
      return [];
    });
    if (constants.size > 0)
      tests.unshift({ kind: 'in', operand: expression, values: [...constants], type: BOOLEAN });
    return createConnective('or', tests);
  });
}

/** `value IN list`. */
export function testListMembership(value: Typed, input: Typed): Expression {
  return dispatchTo(BOOLEAN as ScalarType, [adaptList(input, value)], (operand) => {
    const list = expectKind(operand, 'IN', 'list');
    const { element } = list.type;
    const members = getMembers(list.expression);
    if (members)
      return testMembership(
        value,
        members.map((expression) => ({ expression, type: element })),
      );
    const sample = { expression: createListGet(list.expression, createInteger(0)), type: element };
    const item = isParameter(list) ? value : adaptOperand(value, sample);
    const type = unifyTypes([item.type, element]);
    if ((PLAIN_KINDS as readonly string[]).includes(type.kind) && !isNullConstant(item.expression)) {
      const elements = coerce(list, { kind: 'list', element: type });
      return createCall('list_contains', BOOLEAN, elements.expression, coerce(item, type).expression);
    }
    const equalities = mapElements(list.expression, BOOLEAN, (expression) =>
      compareOperands('=', item, { expression, type: element }),
    );
    return createCall('list_contains', BOOLEAN, equalities, TRUE);
  });
}

function adaptList(list: Typed, value: Typed): Typed {
  const element = getParameterType(value.type);
  const hasFloats = hasKind(list, 'list') && list.type.element.kind === 'double';
  if (!element || (hasFloats && isNumeric(element))) return list;
  const isConstant = isParameter(value) || value.expression.kind === 'literal';
  return (isConstant ? tryRetypeParameter : retypeParameter)(list, createListType(element));
}
