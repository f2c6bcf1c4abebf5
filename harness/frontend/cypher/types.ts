import { HIDDEN_FIELD_NAME } from '../../common/value-text.ts';
import {
  BOOLEAN,
  createListType,
  DOUBLE,
  INTEGER,
  type ScalarType,
  type StructType,
  type ValueType,
} from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import type { EdgeTable, VertexTable } from '../../plan/property-graph.ts';

/** A vertex or edge table, with the type of its key. There is one object for each, so `===` compares them. */
export type ElementTable<Table = VertexTable | EdgeTable> = Table & {
  /** Its position among the graph's vertex tables, or among its edge tables. */
  readonly index: number;
  readonly keyType: ValueType;
};

/** `tables` are the candidates, in the order of their `index`. elements.ts has the encoding. */
export interface NodeType {
  readonly kind: 'node';
  readonly tables: readonly ElementTable<VertexTable>[];
}

export interface RelationshipType {
  readonly kind: 'relationship';
  readonly tables: readonly ElementTable<EdgeTable>[];
}

export type ElementType = NodeType | RelationshipType;

/** Encoded as a struct of the list of nodes, the list of relationships and, if `hasCost`, the cost. */
export interface PathType {
  readonly kind: 'path';
  readonly node: NodeType;
  readonly relationship: RelationshipType;
  readonly hasCost?: boolean;
}

export interface MapField {
  readonly name: string;
  readonly type: CypherType;
  /** Whether NULL means that the map lacks the key, as for the properties of an element. */
  readonly isOptional?: boolean;
}

/** Encoded as a struct of its fields. */
export interface MapType {
  readonly kind: 'map';
  readonly fields: readonly MapField[];
}

/**
 * A value of one of two or more types, which are in Cypher's sort order. It is encoded as a struct with a field for
 * each, of which exactly one is not NULL, so that encodings sort as the values do.
 */
export interface VariantType {
  readonly kind: 'variant';
  readonly alternatives: readonly CypherType[];
}

export interface CypherListType {
  readonly kind: 'list';
  readonly element: CypherType;
}

/** The static type of a Cypher value. Every type includes NULL, and `null` has no other value. */
export type CypherType =
  | ScalarType
  | { readonly kind: 'null' }
  | { readonly kind: 'duration' }
  | CypherListType
  | MapType
  | VariantType
  | ElementType
  | PathType;

/** A bound term. `expression.type` is `getEncoding(type)`. */
export interface Typed<Type extends CypherType = CypherType> {
  readonly expression: Expression;
  readonly type: Type;
}

/** The plan type that encodes `type`. */
export function getEncoding(type: CypherType): ValueType {
  switch (type.kind) {
    case 'null':
      return BOOLEAN;
    case 'list':
      return createListType(getEncoding(type.element));
    case 'map':
      return createMapEncoding(type.fields.map((field) => ({ ...field, type: getEncoding(field.type) })));
    case 'variant': {
      const fields = type.alternatives.map((alternative) => ({
        name: alternative.kind,
        type: getEncoding(alternative),
      }));
      const keyIndex = getNumberKeyIndex(type);
      if (keyIndex >= 0) fields.splice(keyIndex, 0, { name: 'double', type: DOUBLE });
      return { kind: 'struct', role: 'variant', fields };
    }
    case 'duration':
      return {
        kind: 'struct',
        role: 'duration',
        fields: ['months', 'days', 'micros'].map((name) => ({ name, type: INTEGER })),
      };
    case 'node':
    case 'relationship':
      if (type.tables.length <= 1) return type.tables[0]?.keyType ?? INTEGER;
      return {
        kind: 'struct',
        fields: type.tables.map(({ table, keyType }) => ({ name: table, type: keyType })),
      };
    case 'path':
      return {
        kind: 'struct',
        fields: [
          { name: 'nodes', type: createListType(getEncoding(type.node)) },
          { name: 'relationships', type: createListType(getEncoding(type.relationship)) },
          ...(type.hasCost ? [{ name: 'cost', type: DOUBLE }] : []),
        ],
      };
    default:
      return type;
  }
}

/** A struct is never empty, so an empty map has one hidden field. */
export function createMapEncoding(fields: StructType['fields']): StructType {
  return {
    kind: 'struct',
    role: 'map',
    fields: fields.length > 0 ? fields : [{ name: HIDDEN_FIELD_NAME, type: BOOLEAN }],
  };
}

/**
 * Integers and floats sort together. If `type` has both, they are its last two alternatives, and the encoding has one
 * more field before them, with either as a double. Returns the index of that field, or -1.
 */
export function getNumberKeyIndex({ alternatives }: VariantType): number {
  return alternatives.at(-2)?.kind === 'integer' ? alternatives.length - 2 : -1;
}
