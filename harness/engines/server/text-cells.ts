import type { Batch } from '../../common/batch.ts';
import { HifunError, UnsupportedError } from '../../common/errors.ts';
import { formatValue, parseValue } from '../../common/value-text.ts';
import { type Column, formatTypeName, type Schema, type Value } from '../../common/values.ts';

/** Values are exchanged with servers as text, which loses no precision. */
export type TextCell = string | null;

/** Up to this many characters, a number's digits fit a double. */
const MAX_SAFE_NUMBER_LENGTH = 15;

export function parseTextRows(schema: Schema, rows: readonly (readonly TextCell[])[]): Batch {
  const vectors = schema.map((column, index) => {
    const parseCell = createCellParser(column);
    return rows.map((row) => (row[index] === null ? null : parseCell(row[index])));
  });
  return { schema, rowCount: rows.length, vectors };
}

/** Each column of a batch as text. */
export function formatTextColumns({ schema, vectors }: Batch): TextCell[][] {
  return schema.map(({ type }, index) =>
    Array.from(vectors[index], (cell) => {
      if (cell === null) return null;
      if (Object.is(cell, -0) && type.kind === 'double') return '-0';
      const text = formatValue(cell, type);
      return type.kind === 'date' || type.kind === 'timestamp' ? checkYear(text) : text;
    }),
  );
}

/** Rejects years outside 1 to 9999, which each server formats differently. */
function checkYear(text: string): string {
  if (/^(?!0000)\d{4}-[^B]*$/.test(text)) return text;
  throw new UnsupportedError(
    `a server cannot exchange the date ${text}, which is outside the years 1 to 9999`,
  );
}

function createCellParser({ name, type }: Column): (text: string) => Value {
  const parseExact = (text: string): Value => {
    const value = parseValue(text, type);
    if (value !== undefined) return value;
    throw new HifunError(
      'engine_failed',
      `the server gives ${text} in "${name}", which is no ${formatTypeName(type)}`,
    );
  };
  switch (type.kind) {
    case 'string':
      return (text) => text;
    case 'boolean':
      return (text) => text[0] === 't';
    case 'double':
      return Number;
    case 'integer':
      return (text) =>
        text.length <= MAX_SAFE_NUMBER_LENGTH && Number.isInteger(+text) ? +text : parseExact(text);
    case 'decimal':
      return (text) =>
        text.length <= MAX_SAFE_NUMBER_LENGTH && text[text.length - type.scale - 1] === '.'
          ? +text.replace('.', '')
          : parseExact(text);
    case 'date':
    case 'timestamp':
      return (text) => parseExact(checkYear(text));
    case 'list':
    case 'struct':
      throw new UnsupportedError(`a server cannot return "${name}", which is a ${formatTypeName(type)}`);
  }
}
