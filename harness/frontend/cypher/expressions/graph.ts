// Operations on nodes, relationships, paths and maps.
import { InputError } from '../../../common/errors.ts';
import { createListType, INTEGER, STRING, TIMESTAMP } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import type { ExpressionContext } from '../context.ts';
import { getTables, isElement, switchOnTable } from '../elements.ts';
import type { Identifier } from '../syntax.ts';
import {
  type ElementType,
  getEncoding,
  type MapType,
  type NodeType,
  type RelationshipType,
  type Typed,
} from '../types.ts';
import {
  createCall,
  createComprehension,
  createField,
  createIf,
  createIsNotNull,
  createListLength,
  createNested,
  createString,
  FALSE,
  hasFreeVariable,
  propagateNull,
} from './build.ts';
import { dispatch, getMapValue, shareValues } from './coercion.ts';
import { testMapKey } from './comparison.ts';
import { computeNumber } from './numbers.ts';
import { tryRetypeParameter } from './parameters.ts';
import { convertToString } from './scalar-functions.ts';
import { defineFunction, type FunctionDefinition, type FunctionTable } from './signature.ts';
import { getEpochMicros, getTimeField } from './time-fields.ts';
import { createUnsupportedError, expectKind, getPathList, hasKind, liftExpression } from './typed.ts';

/** `id()` packs a table's index below its key. */
const MAX_TABLE_COUNT = 1024;

/** The graph was read with the variable of a plan iteration. The iteration must be bound again, over rows. */
export class RowAccessError extends Error {}

/** Returns `value` if the graph can be read with it. */
export function requireRowValue<Value extends Typed>(value: Value): Value {
  if (hasFreeVariable(value.expression)) throw new RowAccessError();
  return value;
}

export interface MapEntryValue {
  readonly value: Typed;
  readonly isOptional?: boolean;
}

export function createMap(entries: ReadonlyMap<string, MapEntryValue>): Typed<MapType> {
  const fields = [...entries].map(([name, { value, isOptional }]) => ({
    name,
    type: value.type,
    ...(isOptional && { isOptional }),
  }));
  const type: MapType = { kind: 'map', fields };
  const operands = entries.size > 0 ? [...entries.values()].map(({ value }) => value.expression) : [FALSE];
  return { expression: createNested(operands, getEncoding(type)), type };
}

/** The entries of a map, or the properties of an element. */
export function getEntries(
  input: Typed,
  usage: string,
  context: ExpressionContext,
): Map<string, MapEntryValue> {
  const owner = expectKind(input, usage, 'map', 'node', 'relationship');
  if (hasKind(owner, 'map'))
    return new Map(
      owner.type.fields.map(({ name, isOptional }) => [
        name,
        { value: getMapValue(owner, name), isOptional },
      ]),
    );
  const properties = context.getProperties(requireRowValue(owner as Typed<ElementType>));
  return new Map([...properties].map(([name, value]) => [name, { value, isOptional: true }]));
}

/** `result`, or NULL if `owner` is NULL. */
export function propagateNullOwner(owner: Typed, result: Typed): Typed {
  return { ...result, expression: propagateNull([owner.expression], result.expression) };
}

export function getProperty(input: Typed, key: Identifier, context: ExpressionContext): Typed {
  return dispatch(
    [hasKind(input, 'date', 'map') ? input : tryRetypeParameter(input, TIMESTAMP)],
    (operand) => {
      const owner = expectKind(
        operand,
        `the property access ".${key.name}"`,
        'node',
        'relationship',
        'map',
        'date',
        'timestamp',
        'duration',
      );
      if (isElement(owner)) return context.getProperty(requireRowValue(owner), key);
      return hasKind(owner, 'map')
        ? getMapValue(owner, key.name)
        : liftExpression(getTimeField(owner.expression, key.name));
    },
  );
}

/** The names whose predicate is true. */
function selectNames(predicates: Iterable<readonly [string, Expression]>): Expression {
  const names = createNested(
    Array.from(predicates, ([name, predicate]) => createIf(predicate, createString(name))),
    createListType(STRING),
  );
  if (names.kind === 'literal')
    return { ...names, value: (names.value as string[]).filter((name) => name !== null) };
  return createComprehension(names, (name) => ({ result: name, predicate: createIsNotNull(name) }));
}

export function listLabels(node: Typed<NodeType>, context: ExpressionContext): Expression {
  return propagateNull([node.expression], selectNames(context.getLabels(requireRowValue(node))));
}

export function getRelationshipType(relationship: Typed<RelationshipType>): Expression {
  return switchOnTable(
    relationship,
    relationship.type.tables,
    ({ type }) => createString(type),
    createLiteral(null, STRING),
  );
}

/** The text `table:key` for a node, and `type:index:key` for a relationship, since a type can have several tables. */
export function getElementId(element: Typed<ElementType>): Expression {
  return switchOnTable(
    element,
    getTables(element.type),
    (table, key) => {
      const prefix = 'type' in table ? `${table.type}:${table.index}:` : `${table.table}:`;
      const text = convertToString(
        liftExpression(key.type.kind === 'timestamp' ? getEpochMicros(key) : key),
        'elementId()',
      );
      return createCall('concat', STRING, createString(prefix), text);
    },
    createLiteral(null, STRING),
  );
}

function getIntegerId(element: Typed<ElementType>): Expression {
  return switchOnTable(
    element,
    getTables(element.type),
    ({ table, index }, key) => {
      if (key.type.kind !== 'integer' || index >= MAX_TABLE_COUNT)
        throw createUnsupportedError(
          `id() on the table "${table}"`,
          'Use elementId(), or compare the elements themselves.',
        );
      return computeNumber(computeNumber(key, '*', MAX_TABLE_COUNT), '+', index);
    },
    createLiteral(null, INTEGER),
  );
}

function defineEndpoint(endpoint: 'source' | 'target'): FunctionDefinition {
  return defineFunction(1, 1, ([value], usage, context) =>
    context.getEndpoint(requireRowValue(expectKind(value, usage, 'relationship')), endpoint),
  );
}

export const GRAPH_FUNCTIONS: FunctionTable = {
  id: defineFunction(1, 1, ([value], usage) =>
    liftExpression(getIntegerId(expectKind(value, usage, 'node', 'relationship'))),
  ),
  elementId: defineFunction(1, 1, ([value], usage) =>
    liftExpression(getElementId(expectKind(value, usage, 'node', 'relationship'))),
  ),
  labels: defineFunction(1, 1, ([value], usage, context) =>
    liftExpression(listLabels(expectKind(value, usage, 'node'), context)),
  ),
  type: defineFunction(1, 1, ([value], usage) =>
    liftExpression(getRelationshipType(expectKind(value, usage, 'relationship'))),
  ),
  startNode: defineEndpoint('source'),
  endNode: defineEndpoint('target'),
  properties: defineFunction(1, 1, ([value], usage, context) =>
    hasKind(value, 'map') ? value : propagateNullOwner(value, createMap(getEntries(value, usage, context))),
  ),
  keys: defineFunction(1, 1, (operands, usage, context) =>
    shareValues(operands, (value) => {
      const map = createMap(getEntries(value, usage, context));
      return propagateNullOwner(
        value,
        liftExpression(selectNames(map.type.fields.map(({ name }) => [name, testMapKey(map, name)]))),
      );
    }),
  ),
  nodes: defineFunction(1, 1, ([value], usage) => getPathList(expectKind(value, usage, 'path'), 'node')),
  relationships: defineFunction(1, 1, ([value], usage) =>
    getPathList(expectKind(value, usage, 'path'), 'relationship'),
  ),
  length: defineFunction(1, 1, ([value], usage) =>
    liftExpression(
      createListLength(getPathList(expectKind(value, usage, 'path'), 'relationship').expression),
    ),
  ),
  cost: defineFunction(1, 1, ([value], usage) => {
    const { expression, type } = expectKind(value, usage, 'path');
    if (!type.hasCost) throw new InputError('type_mismatch', `${usage} needs a cheapest path`);
    return liftExpression(createField(expression, 2));
  }),
};
