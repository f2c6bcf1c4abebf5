import { findDelimiter, splitCells } from '../text-sample.ts';

const ROLES = ['ID', 'START_ID', 'END_ID', 'TYPE', 'LABEL', 'IGNORE'] as const;
type Role = (typeof ROLES)[number];

export interface HeaderField {
  /** Unique in its header. A field without a name, such as `:START_ID`, is named after its role. */
  readonly name: string;
  readonly role?: Role;
  /** The ID space of an id, which is empty for the global one. */
  readonly idSpace: string;
  /** As a descriptor spells it. */
  readonly type?: string;
  readonly isList?: boolean;
}

export interface ImportHeader {
  readonly fields: readonly HeaderField[];
  readonly delimiter: string;
}

/** `name:type(space){options}`, as in `id:ID(Person){id-type:long}` and `tags:string[]`. */
const FIELD = /^([^{]*?):\s*(\w+(?:\[\])?)\s*(?:\((.*?)\))?\s*(\{.*\})?$/;

/** Dates with a time are left to inference, as Neo4j also takes zone names, which then stay text. */
const TYPES: readonly (readonly [RegExp, string | undefined])[] = [
  [/^(int|integer|long|short|byte)$/, 'integer'],
  [/^(float|double)$/, 'double'],
  [/^boolean$/, 'boolean'],
  [/^(date|datetime|localdatetime)$/, undefined],
  [/^(string|char|point|time|localtime|duration|vector)$|\[\]$/, 'string'],
];

export function parseHeader(line: string): ImportHeader {
  const delimiter = findDelimiter(line) ?? ',';
  const parsed = splitCells(line, delimiter).map(parseField);
  const usedNames = new Set(parsed.map(({ name }) => name.toLowerCase()));
  const fields = parsed.map((field, index) => {
    if (field.name) return field;
    const preferred = field.role?.toLowerCase() ?? `column${index + 1}`;
    let name = preferred;
    for (let suffix = 2; usedNames.has(name); suffix++) name = `${preferred}_${suffix}`;
    usedNames.add(name);
    return { ...field, name };
  });
  return { fields, delimiter };
}

function parseField(cell: string): HeaderField {
  const [, name, tag = '', idSpace = '', options = ''] = FIELD.exec(cell) ?? [];
  const role = ROLES.find((candidate) => candidate === tag.toUpperCase());
  const typeName = role ? /id-type\s*:\s*['"]?(\w+)/.exec(options)?.[1] : tag;
  const type = TYPES.find(([pattern]) => pattern.test(typeName?.toLowerCase() ?? ''));
  if (!role && !type) return { name: cell, idSpace: '' };
  return {
    name: name.trim(),
    role,
    idSpace,
    type: role === 'IGNORE' ? 'ignore' : type?.[1],
    ...(tag.endsWith('[]') && { isList: true }),
  };
}

export function getFields({ fields }: ImportHeader, role: Role): HeaderField[] {
  return fields.filter((field) => field.role === role);
}

export function isRelationshipHeader(header: ImportHeader): boolean {
  return getFields(header, 'START_ID').length > 0 && getFields(header, 'END_ID').length > 0;
}

/** A name such as `dc:id` is no ID field unless its role is in upper case, has an ID space, or stands alone. */
export function isImportHeader(line: string): boolean {
  return /:(ID|START_ID|LABEL)\b/.test(line) || /:id\(|:start_id\b|(^|[\t|,;"]):(id|label)\b/i.test(line);
}
