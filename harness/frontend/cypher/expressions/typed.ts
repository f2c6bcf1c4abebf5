import { InputError } from '../../../common/errors.ts';
import { HIDDEN_FIELD_NAME } from '../../../common/value-text.ts';
import { BOOLEAN, createListType, type ScalarType, type ValueType } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { type CypherListType, type CypherType, getEncoding, type Typed } from '../types.ts';
import { createField, createNested } from './build.ts';

export const NULL_TYPE: CypherType = { kind: 'null' };
export const NULL_VALUE: Typed = { expression: createLiteral(null, BOOLEAN), type: NULL_TYPE };
export const NUMBER_KINDS = ['integer', 'decimal', 'double'] as const;

export type Kind = CypherType['kind'];
export type TypedAs<Kinds extends Kind> = Typed<CypherType & { readonly kind: Kinds }>;

const TYPE_NAMES: Partial<Record<Kind, string>> = { double: 'float', timestamp: 'datetime' };

export function hasKind<Kinds extends Kind>(
  value: Typed,
  ...kinds: readonly Kinds[]
): value is TypedAs<Kinds> {
  return (kinds as readonly Kind[]).includes(value.type.kind);
}

/** Returns `value` if it has one of `kinds`. `usage` names the operator or function in the error. */
export function expectKind<Kinds extends Kind>(
  value: Typed,
  usage: string,
  ...kinds: readonly Kinds[]
): TypedAs<Kinds> {
  if (hasKind(value, ...kinds)) return value;
  const expected = kinds.filter((kind) => kind !== 'decimal').map(formatKind);
  throw new InputError(
    'type_mismatch',
    `${usage} needs the type ${expected.join(' or ')}, and got ${formatKind(value.type.kind)}`,
  );
}

export function formatKind(kind: Kind): string {
  return TYPE_NAMES[kind] ?? kind;
}

/** Refuses valid Cypher. `bindTerm` adds the location. */
export function createUnsupportedError(feature: string, suggestion?: string): InputError {
  return new InputError('unsupported', `${feature} is not supported`, { suggestion });
}

export function createNull(type: CypherType): Typed {
  return { expression: createLiteral(null, getEncoding(type)), type };
}

/** Gives a plan expression the Cypher type that its own type encodes. */
export function liftExpression(expression: Expression): Typed {
  return { expression, type: liftType(expression.type) };
}

function liftType(type: ValueType): CypherType {
  if (type.kind === 'list') return { kind: 'list', element: liftType(type.element) };
  if (type.kind !== 'struct') return type as ScalarType;
  if (type.role === 'duration') return { kind: 'duration' };
  const fields = type.fields.filter(({ name }) => name !== HIDDEN_FIELD_NAME);
  return { kind: 'map', fields: fields.map((field) => ({ ...field, type: liftType(field.type) })) };
}

/** The types of the values directly inside a value of `type`. */
export function getMemberTypes(type: CypherType): readonly CypherType[] {
  if (type.kind === 'list') return [type.element];
  if (type.kind === 'map') return type.fields.map((field) => field.type);
  return type.kind === 'variant' ? type.alternatives : [];
}

/** Whether a value of `type` can be or contain a node, relationship or path. */
export function containsElement(type: CypherType): boolean {
  return ['node', 'relationship', 'path'].includes(type.kind) || getMemberTypes(type).some(containsElement);
}

/** The list of `elements`, which all have the type `element`. */
export function createList(elements: readonly Expression[], element: CypherType): Typed<CypherListType> {
  return {
    expression: createNested(elements, createListType(getEncoding(element))),
    type: { kind: 'list', element },
  };
}

export function getPathList(
  { expression, type }: TypedAs<'path'>,
  member: 'node' | 'relationship',
): Typed<CypherListType> {
  return {
    expression: createField(expression, member === 'node' ? 0 : 1),
    type: { kind: 'list', element: type[member] },
  };
}
