// A node or relationship is encoded by its identity alone. With one candidate table that is the row's key. With several
// it is a struct with a field for each table, of which only the element's own is not NULL.
import { BOOLEAN, createListType } from '../../common/values.ts';
import { type ComparisonOperator, createLiteral, type Expression } from '../../plan/expression.ts';
import { type ElementTable, type ElementType, getEncoding, type Typed } from './types.ts';

export function isElement(value: Typed): value is Typed<ElementType> {
  return value.type.kind === 'node' || value.type.kind === 'relationship';
}

export function getTables(type: ElementType): readonly ElementTable[] {
  return type.tables;
}

export function createNotNull(operand: Expression): Expression {
  return { kind: 'not', operand: { kind: 'isNull', operand, type: BOOLEAN }, type: BOOLEAN };
}

/** `result` if `when` is true, and otherwise NULL. */
export function createGuard(when: Expression, result: Expression): Expression {
  const { type } = result;
  return { kind: 'case', branches: [{ when, result }], otherwise: createLiteral(null, type), type };
}

/** The key of `element` in `table`, which is NULL if it is not a row of that table. */
export function getKey({ expression, type }: Typed<ElementType>, table: ElementTable): Expression {
  const index = getTables(type).indexOf(table);
  if (index < 0) return createLiteral(null, table.keyType);
  return type.tables.length === 1
    ? expression
    : { kind: 'field', operand: expression, index, type: table.keyType };
}

/** Encodes the row of `table` whose key is `key`, which is not NULL, as a value of `type`. */
export function encodeKey(key: Expression, table: ElementTable, type: ElementType): Expression {
  if (type.tables.length === 1) return key;
  const operands = getTables(type).map((other) =>
    other === table ? key : createLiteral(null, other.keyType),
  );
  return { kind: 'call', name: 'struct', operands, type: getEncoding(type) };
}

/** For an element of each of `tables`, the value of `getResult`, which has the type of `otherwise`. */
export function switchOnTable<Table extends ElementTable>(
  element: Typed<ElementType>,
  tables: readonly Table[],
  getResult: (table: Table, key: Expression) => Expression,
  otherwise: Expression,
): Expression {
  const branches = tables.map((table) => {
    const key = getKey(element, table);
    return { when: createNotNull(key), result: getResult(table, key) };
  });
  return branches.length > 0 ? { kind: 'case', branches, otherwise, type: otherwise.type } : otherwise;
}

/** Encodes `element` for other candidate tables. It becomes NULL if its table is not among them. */
export function convertElement<Type extends ElementType>(
  element: Typed<ElementType>,
  type: Type,
): Typed<Type> {
  const common = getTables(type).filter((table) => getTables(element.type).includes(table));
  if (common.length === type.tables.length && common.length === element.type.tables.length)
    return { expression: element.expression, type };
  if (type.tables.length === 1) return { expression: getKey(element, type.tables[0]), type };
  const otherwise = createLiteral(null, getEncoding(type));
  return {
    expression: switchOnTable(element, common, (table, key) => encodeKey(key, table, type), otherwise),
    type,
  };
}

/** The type with the candidate tables of all `types`, which are of one kind. */
export function mergeElementTypes<Type extends ElementType>(types: readonly Type[]): Type {
  const tables = [...new Set(types.flatMap(getTables))].sort((left, right) => left.index - right.index);
  return { kind: types[0].kind, tables } as unknown as Type;
}

/** Encodes a list of elements for candidate tables that include those of `from`. */
export function convertElements(
  list: Expression,
  from: ElementType,
  to: ElementType,
  variable: string,
): Expression {
  if (from.tables.length === to.tables.length) return list;
  const element: Expression = { kind: 'variable', name: variable, type: getEncoding(from) };
  const result = convertElement({ expression: element, type: from }, to).expression;
  return { kind: 'comprehension', list, variable, result, type: createListType(result.type) };
}

export function createComparison(
  operator: ComparisonOperator,
  left: Expression,
  right: Expression,
): Expression {
  return { kind: 'compare', operator, left, right, type: BOOLEAN };
}
