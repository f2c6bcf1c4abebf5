import { createUnknownNameError, InputError } from '../../common/errors.ts';
import {
  BOOLEAN,
  createDecimalType,
  createListType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  TIMESTAMP,
  type ValueType,
} from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import { MAX_PRECISION } from '../../plan/limits.ts';
import {
  createDecimalConstant,
  createDoubleConstant,
  createNumberConstant,
  NULL,
  parseScaledDecimal,
} from '../binder/constants.ts';
import { createUnsupportedError } from './errors.ts';
import type { SyntaxNodeOf, TypeSyntax } from './syntax.ts';

const TYPE_NAMES: readonly [ValueType, readonly string[]][] = [
  [INTEGER, ['integer', 'int', 'bigint', 'smallint', 'tinyint', 'hugeint', 'int2', 'int4', 'int8', 'long']],
  [DOUBLE, ['double', 'float8', 'float', 'real']],
  [createDecimalType(18, 3), ['decimal', 'numeric']],
  [STRING, ['varchar', 'text', 'string']],
  [BOOLEAN, ['boolean', 'bool']],
  [DATE, ['date']],
  [TIMESTAMP, ['timestamp', 'datetime', 'timestamptz', 'timestamp with time zone']],
];

const TYPES = new Map(TYPE_NAMES.flatMap(([type, names]) => names.map((name) => [name, type] as const)));

export function bindConstant({ literal: { kind, text } }: SyntaxNodeOf<'CONSTANT'>): Expression {
  if (kind === 'NULL_LITERAL') return NULL;
  if (kind === 'STRING') return createLiteral(text, STRING);
  if (kind === 'BOOLEAN') return createLiteral(text === 'true', BOOLEAN);
  const digits = text.replaceAll('_', '');
  const fraction = kind === 'INTEGER' || kind === 'NUMERIC' ? parseScaledDecimal(digits) : undefined;
  if (!fraction) throw createUnsupportedError(`the constant ${text}`);
  if (/e/i.test(digits)) return createDoubleConstant(Number(digits));
  return kind === 'INTEGER' ? createNumberConstant(fraction) : createDecimalConstant(fraction);
}

export function bindType({ type_name, children }: TypeSyntax): ValueType {
  if (type_name === 'list') return createListType(bindType(children[0] as TypeSyntax));
  const type = TYPES.get(type_name.toLowerCase());
  if (!type) throw createUnknownNameError('type', type_name, TYPES.keys());
  // DuckDB ignores the length of a VARCHAR.
  if (children.length === 0 || type.kind === 'string') return type;
  if (type.kind !== 'decimal') throw createUnsupportedError(`a size on ${type_name}`);
  const [precision, scale = 0, ...extraArguments] = children.map((child) =>
    child.class === 'CONSTANT' && child.literal.kind === 'INTEGER' ? Number(child.literal.text) : Number.NaN,
  );
  if (
    extraArguments.length === 0 &&
    precision >= 1 &&
    precision <= MAX_PRECISION &&
    scale >= 0 &&
    scale <= precision
  ) {
    return createDecimalType(precision, scale);
  }
  throw new InputError(
    'invalid',
    `a decimal has 1 to ${MAX_PRECISION} digits, and no more places than digits`,
  );
}
