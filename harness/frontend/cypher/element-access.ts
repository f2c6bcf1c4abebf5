// Reads the properties, labels and endpoints of elements, which are encoded as bare keys.
import { BOOLEAN } from '../../common/values.ts';
import { collectReferencedColumns, createLiteral, type Expression } from '../../plan/expression.ts';
import {
  createGuard,
  createNotNull,
  encodeKey,
  getKey,
  getTables,
  mergeElementTypes,
  switchOnTable,
} from './elements.ts';
import { coerce, liftExpression, unifyTypes } from './expressions/index.ts';
import { createLabelTest, type Endpoint, type GraphView, toPredicate } from './graph-view.ts';
import { type Relation, readRow } from './relation.ts';
import type { LabelExpression } from './syntax.ts';
import {
  type ElementTable,
  type ElementType,
  getEncoding,
  type NodeType,
  type RelationshipType,
  type Typed,
} from './types.ts';

/** Evaluates `expression`, which reads the columns of `table`, on the row that has `key`. */
function readElement(
  relation: Relation,
  table: ElementTable,
  key: Expression,
  expression: Expression,
): Expression {
  return readRow(expression, relation.getRow(table, key, [...collectReferencedColumns(expression)]));
}

export function readProperty(relation: Relation, element: Typed<ElementType>, name: string): Typed {
  const values = getTables(element.type).flatMap((table) => {
    const property = table.properties.get(name);
    if (!property) return [];
    const key = getKey(element, table);
    const value = readElement(relation, table, key, property);
    const needsGuard = property.kind !== 'column' && !relation.isNonNull(key);
    return [liftExpression(needsGuard ? createGuard(createNotNull(key), value) : value)];
  });
  if (values.length <= 1)
    return values[0] ?? { expression: createLiteral(null, BOOLEAN), type: { kind: 'null' } };
  const type = unifyTypes(values.map((value) => value.type));
  const operands = values.map((value) => coerce(value, type).expression);
  return { expression: { kind: 'call', name: 'coalesce', operands, type: getEncoding(type) }, type };
}

export function readProperties(relation: Relation, element: Typed<ElementType>): Map<string, Typed> {
  const names = new Set<string>();
  for (const table of getTables(element.type)) {
    const columns = new Set<string>();
    for (const [name, property] of table.properties) {
      names.add(name);
      collectReferencedColumns(property, columns);
    }
    // One join then serves every property.
    relation.getRow(table, getKey(element, table), [...columns]);
  }
  return new Map([...names].map((name) => [name, readProperty(relation, element, name)]));
}

export function testLabels(
  relation: Relation,
  element: Typed<ElementType>,
  labels: LabelExpression,
): Expression {
  const tables = getTables(element.type);
  const testRow = (table: ElementTable, key: Expression): Expression =>
    readElement(relation, table, key, toPredicate(createLabelTest(table, labels)));
  if (tables.length === 1 && relation.isNonNull(element.expression))
    return testRow(tables[0], element.expression);
  return switchOnTable(element, tables, testRow, createLiteral(null, BOOLEAN));
}

export function readEndpoint(
  relation: Relation,
  graph: GraphView,
  relationship: Typed<RelationshipType>,
  endpoint: Endpoint,
): Typed<NodeType> {
  const { tables } = relationship.type;
  const type = mergeElementTypes<NodeType>([
    { kind: 'node', tables: tables.map((edges) => graph.getEndpointTable(edges, endpoint)) },
  ]);
  const expression = switchOnTable(
    relationship,
    tables,
    (edges, key) => {
      const { column } = edges[endpoint];
      const vertexKey = relation.getRow(edges, key, [column]).get(column) as Expression;
      return encodeKey(vertexKey, graph.getEndpointTable(edges, endpoint), type);
    },
    createLiteral(null, getEncoding(type)),
  );
  return { expression, type };
}
