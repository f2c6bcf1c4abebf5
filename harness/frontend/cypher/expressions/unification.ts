import { InputError } from '../../../common/errors.ts';
import type { ScalarType } from '../../../common/values.ts';
import { getCommonType } from '../../binder/widen.ts';
import { mergeElementTypes } from '../elements.ts';
import type { CypherListType, CypherType, ElementType, MapType, PathType } from '../types.ts';
import { type Kind, NULL_TYPE } from './typed.ts';

/** Cypher's sort order of types. */
const KIND_ORDER: readonly Kind[] = [
  'map',
  'node',
  'relationship',
  'list',
  'path',
  'timestamp',
  'date',
  'duration',
  'string',
  'boolean',
  'integer',
  'decimal',
  'double',
];

const MAX_ALTERNATIVES = 64;

/** The narrowest type that holds the values of all `types`. A decimal, which Cypher lacks, merges with other numbers. */
export function unifyTypes(types: readonly CypherType[]): CypherType {
  const members = [...new Set(types)].flatMap((type) =>
    type.kind === 'variant' ? type.alternatives : type.kind === 'null' ? [] : [type],
  );
  const hasDouble = members.some(({ kind }) => kind === 'double');
  const hasDecimal = members.some(({ kind }) => kind === 'decimal');
  const groups = new Map<string, CypherType[]>();
  for (const type of members) {
    const isMerged = hasDecimal && type.kind === (hasDouble ? 'decimal' : 'integer');
    const key = isMerged ? (hasDouble ? 'double' : 'decimal') : getAlternativeKey(type);
    if (!groups.get(key)?.push(type)) groups.set(key, [type]);
  }
  if (groups.size > MAX_ALTERNATIVES)
    throw new InputError('too_large', `more than the limit of ${MAX_ALTERNATIVES} types in one value`);
  const alternatives = [...groups.values()]
    .map(mergeTypes)
    .sort((left, right) => KIND_ORDER.indexOf(left.kind) - KIND_ORDER.indexOf(right.kind));
  return alternatives.length > 1 ? { kind: 'variant', alternatives } : (alternatives[0] ?? NULL_TYPE);
}

/** Types with one key share an alternative of a variant. Maps do so if they have the same required keys. */
export function getAlternativeKey(type: CypherType): string {
  if (type.kind !== 'map') return type.kind;
  return JSON.stringify(type.fields.flatMap(({ name, isOptional }) => (isOptional ? [] : [name])).sort());
}

function mergeTypes(types: readonly CypherType[]): CypherType {
  const [first] = types;
  if (types.length === 1) return first;
  switch (first.kind) {
    case 'list':
      return { kind: 'list', element: unifyTypes((types as CypherListType[]).map(({ element }) => element)) };
    case 'map': {
      const fields = (types as MapType[]).flatMap((type) => type.fields);
      const unifyField = (name: string): CypherType =>
        unifyTypes(fields.filter((field) => field.name === name).map(({ type }) => type));
      const uniqueFields = new Map(fields.map((field) => [field.name, field]));
      return {
        kind: 'map',
        fields: [...uniqueFields.values()].map((field) => ({ ...field, type: unifyField(field.name) })),
      };
    }
    case 'node':
    case 'relationship':
      return mergeElementTypes(types as ElementType[]);
    case 'path': {
      const paths = types as PathType[];
      return {
        kind: 'path',
        node: mergeElementTypes(paths.map(({ node }) => node)),
        relationship: mergeElementTypes(paths.map(({ relationship }) => relationship)),
        hasCost: paths.some(({ hasCost }) => hasCost),
      };
    }
    case 'integer':
    case 'decimal':
    case 'double':
      return getCommonType(
        types.map((type) => ({ kind: 'column', name: '', type: type as ScalarType })),
      ) as ScalarType;
    default:
      return first;
  }
}

export function isSameCypherType(left: CypherType, right: CypherType): boolean {
  const describeType = (type: CypherType): string =>
    JSON.stringify(type, (key, value) =>
      key === 'tables' ? value.map(({ index }: { index: number }) => index) : value || undefined,
    );
  return left === right || (left.kind === right.kind && describeType(left) === describeType(right));
}
