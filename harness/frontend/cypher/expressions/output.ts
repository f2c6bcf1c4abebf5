import { createListType, type StructType } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { ExpressionContext } from '../context.ts';
import { type CypherType, createMapEncoding, type Typed } from '../types.ts';
import { createField, createNested, FALSE, getMembers, propagateNull } from './build.ts';
import { getAlternatives } from './coercion.ts';
import { getElementId, getEntries, getRelationshipType, listLabels } from './graph.ts';
import { containsElement, getPathList, hasKind } from './typed.ts';

/** `value` as an answer shows it: each node and relationship in it, which is only a key so far, gets its properties. */
export function createOutput(value: Typed, context: ExpressionContext): Expression {
  if (!containsElement(value.type)) return value.expression;
  const createStruct = (
    role: StructType['role'],
    entries: readonly (readonly [string, Expression])[],
  ): Expression => {
    const fields = entries.map(([name, { type }]) => ({ name, type }));
    return propagateNull(
      [value.expression],
      createNested(
        entries.map(([, field]) => field),
        { kind: 'struct', role, fields },
      ),
    );
  };
  if (hasKind(value, 'list')) {
    const type = value.type.element;
    const members = getMembers(value.expression)?.map((expression) =>
      createOutput({ expression, type }, context),
    );
    if (members?.length) return createNested(members, createListType(members[0].type));
    return context.mapList(value, (element, inner) => {
      const expression = createOutput(element, inner);
      // No Cypher type describes an output. `getEncoding` returns a plan type unchanged, so its roles are kept.
      return { result: { expression, type: expression.type as CypherType } };
    }).expression;
  }
  if (hasKind(value, 'variant'))
    return createStruct(
      'variant',
      getAlternatives(value).map((alternative) => [
        alternative.type.kind,
        createOutput(alternative, context),
      ]),
    );
  if (hasKind(value, 'path')) {
    return createStruct('path', [
      ['nodes', createOutput(getPathList(value, 'node'), context)],
      ['relationships', createOutput(getPathList(value, 'relationship'), context)],
      ...(value.type.hasCost ? [['cost', createField(value.expression, 2)] as const] : []),
    ]);
  }
  const entries = [...getEntries(value, 'RETURN', context)];
  const operands = entries.map(([, entry]) => createOutput(entry.value, context));
  const fields = entries.map(([name, { isOptional }], index) => ({
    name,
    type: operands[index].type,
    isOptional,
  }));
  const properties = createNested(operands.length > 0 ? operands : [FALSE], createMapEncoding(fields));
  if (hasKind(value, 'node'))
    return createStruct('node', [
      ['id', getElementId(value)],
      ['labels', listLabels(value, context)],
      ['properties', properties],
    ]);
  if (!hasKind(value, 'relationship')) return propagateNull([value.expression], properties);
  return createStruct('relationship', [
    ['type', getRelationshipType(value)],
    ...(['source', 'target'] as const).map(
      (endpoint) => [endpoint, getElementId(context.getEndpoint(value, endpoint))] as const,
    ),
    ['properties', properties],
  ]);
}
