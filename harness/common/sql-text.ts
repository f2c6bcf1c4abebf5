import type { ValueType } from './values.ts';

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A string literal for DuckDB and standard SQL, where only the quote is special. NUL would end the statement. */
export function quoteString(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

const DUCKDB_TYPES = {
  boolean: 'BOOLEAN',
  integer: 'BIGINT',
  double: 'DOUBLE',
  string: 'VARCHAR',
  date: 'DATE',
  timestamp: 'TIMESTAMP',
} as const;

/** The fields of a struct are named f0, f1, ... */
export function getDuckdbTypeName(type: ValueType, integerName: string = DUCKDB_TYPES.integer): string {
  if (type.kind === 'integer') return integerName;
  if (type.kind === 'list') return `${getDuckdbTypeName(type.element, integerName)}[]`;
  if (type.kind === 'struct')
    return `STRUCT(${type.fields.map((field, index) => `f${index} ${getDuckdbTypeName(field.type, integerName)}`).join(', ')})`;
  return type.kind === 'decimal' ? `DECIMAL(${type.precision},${type.scale})` : DUCKDB_TYPES[type.kind];
}
