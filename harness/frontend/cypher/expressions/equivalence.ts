import { BOOLEAN } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { type CypherType, getEncoding, getNumberKeyIndex, type Typed } from '../types.ts';
import {
  createCall,
  createConnective,
  createIf,
  createNested,
  createReduce,
  mapElements,
  propagateNull,
  shareOperands,
} from './build.ts';
import { coerce, dispatch, getMapValue } from './coercion.ts';
import { compareScalars } from './comparison.ts';
import { createFloat, truncateToInteger } from './numbers.ts';
import { getMemberTypes, hasKind, liftExpression } from './typed.ts';

function mixesNumbers(type: CypherType): boolean {
  return (type.kind === 'variant' && getNumberKeyIndex(type) >= 0) || getMemberTypes(type).some(mixesNumbers);
}

/**
 * What DISTINCT and grouping compare. It is `value.expression` itself, unless the value can hold both 1 and 1.0, which
 * are equivalent: then it is the value with each whole float as an integer.
 */
export function getGroupingKey(value: Typed): Expression {
  if (!mixesNumbers(value.type)) return value.expression;
  if (hasKind(value, 'list')) {
    const type = value.type.element;
    return mapElements(value.expression, getEncoding(type), (expression) =>
      getGroupingKey({ expression, type }),
    );
  }
  if (hasKind(value, 'map')) {
    return shareOperands([value.expression], (expression) => {
      const fields = value.type.fields.map(({ name }) =>
        getGroupingKey(getMapValue({ ...value, expression }, name)),
      );
      return propagateNull([expression], createNested(fields, expression.type));
    });
  }
  const hasIntegers = getMemberTypes(value.type).some(({ kind }) => kind === 'integer');
  const normalize = (alternative: Typed): Typed => {
    const key = coerce({ ...alternative, expression: getGroupingKey(alternative) }, value.type);
    if (!hasIntegers || !hasKind(alternative, 'double')) return key;
    const { expression } = alternative;
    const isWhole = createConnective('and', [
      compareScalars('=', createCall('trunc', expression.type, expression), expression),
      compareScalars('<', createCall('abs', expression.type, expression), createFloat(2 ** 63)),
    ]);
    return {
      ...key,
      expression: createIf(
        isWhole,
        coerce(liftExpression(truncateToInteger(expression)), value.type).expression,
        key.expression,
      ),
    };
  };
  return dispatch([value], normalize, value.type).expression;
}

/** Keeps the first of each set of equivalent elements of `list`, whose encodings are already distinct. */
export function removeEquivalents(list: Expression, type: CypherType): Expression {
  if (!mixesNumbers(type)) return list;
  const getKey = (expression: Expression): Expression => getGroupingKey({ expression, type });
  return createReduce(list, createNested([], list.type), (element, kept) => {
    const isRepeated = createCall(
      'list_contains',
      BOOLEAN,
      mapElements(kept, element.type, getKey),
      getKey(element),
    );
    return createIf(
      isRepeated,
      kept,
      createCall('list_concat', list.type, kept, createNested([element], list.type)),
    );
  });
}
