import { createUnknownNameError, InputError } from '../../../common/errors.ts';
import type { Value } from '../../../common/values.ts';
import { createNullRow } from '../operators/change-stream.ts';
import type { LiveTable } from '../operators/live-table.ts';
import type { LineKind } from './lines.ts';

const [RETURN, SPACE, QUOTE, COMMA, ZERO, ONE, NINE, BACKSLASH] = Buffer.from('\r ",019\\');
const MAX_DIGITS = 15;
const PLAIN_NUMBER = /^(0|[1-9]\d{0,14})$/;

interface Target {
  readonly name: Buffer;
  readonly table: LiveTable;
  readonly width: number;
}

/**
 * Parses AJOSC's rows directly from bytes. Canonical integer text is stored as a number: the mapping is one-to-one, so
 * equality is still that of the text, and most cells need no string.
 */
export class AjoscRowReader {
  readonly #targets: readonly Target[];
  readonly #row: Value[];

  constructor(tables: readonly LiveTable[]) {
    this.#targets = tables.map((table) => ({
      name: Buffer.from(table.shape.name),
      table,
      width: table.shape.schema.length,
    }));
    this.#row = createNullRow(Math.max(...this.#targets.map(({ width }) => width)) + 2);
  }

  /** `table v1,v2,` */
  readonly readStatic = (bytes: Buffer, start: number, end: number): LineKind => {
    const offset = skipBlanks(bytes, start, end);
    return offset === end ? 'blank' : this.#apply(true, bytes, offset, end);
  };

  /** The same, after 1 for an insert or 0 for a delete. */
  readonly readUpdate = (bytes: Buffer, start: number, end: number): LineKind => {
    const offset = skipBlanks(bytes, start, end);
    if (offset === end) return 'blank';
    if ((bytes[offset] !== ZERO && bytes[offset] !== ONE) || bytes[offset + 1] > SPACE) {
      throw new InputError('bad_update', 'an update must start with 1 to insert or 0 to delete, and a space');
    }
    return this.#apply(bytes[offset] === ONE, bytes, skipBlanks(bytes, offset + 1, end), end);
  };

  #apply(isInsert: boolean, bytes: Buffer, start: number, lineEnd: number): LineKind {
    const end = bytes[lineEnd - 1] === RETURN ? lineEnd - 1 : lineEnd;
    let nameEnd = start;
    while (nameEnd < end && bytes[nameEnd] > SPACE) nameEnd++;
    const { table, width } = this.#findTarget(bytes, start, nameEnd);
    const row = this.#row;
    const fieldCount = nameEnd < end ? this.#splitFields(bytes, nameEnd + 1, end) : 0;
    if (!this.#hasFields(fieldCount, width)) {
      if (isInsert || !this.#hasFields(fieldCount, table.keyPositions.length)) {
        const actualCount =
          fieldCount < row.length ? fieldCount - Number(row[fieldCount - 1] === '') : 'more';
        throw new InputError(
          'bad_update',
          `table "${table.shape.name}" has ${width} columns, and the line has ${actualCount}`,
        );
      }
      for (const [offset, value] of row.slice(0, table.keyPositions.length).entries())
        row[table.keyPositions[offset]] = value;
    }
    if (isInsert) table.insert(row);
    else table.delete(row);
    return 'update';
  }

  /** The last comma is optional. */
  #hasFields(fieldCount: number, expectedCount: number): boolean {
    return (
      fieldCount === expectedCount || (fieldCount === expectedCount + 1 && isBlank(this.#row[expectedCount]))
    );
  }

  #findTarget(bytes: Buffer, start: number, end: number): Target {
    const targets = this.#targets;
    for (let index = 0; index < targets.length; index++) {
      const { name } = targets[index];
      if (name.length !== end - start) continue;
      let offset = 0;
      while (offset < name.length && name[offset] === bytes[start + offset]) offset++;
      if (offset === name.length) return targets[index];
    }
    throw createUnknownNameError(
      'table',
      bytes.toString('utf8', start, Math.min(end, start + 80)),
      targets.map(({ name }) => String(name)),
    );
  }

  /** Parses fields into `#row` until it is full, and returns the field count. */
  #splitFields(bytes: Buffer, start: number, end: number): number {
    const row = this.#row;
    let fieldCount = 0;
    for (let offset = start; offset <= end && fieldCount < row.length; offset++) {
      const fieldStart = offset;
      let number = 0;
      for (; offset < end && bytes[offset] >= ZERO && bytes[offset] <= NINE; offset++)
        number = number * 10 + (bytes[offset] - ZERO);
      const digits = offset - fieldStart;
      if (offset === end || bytes[offset] === COMMA) {
        const isPlain = digits === 1 || (digits > 1 && digits <= MAX_DIGITS && bytes[fieldStart] !== ZERO);
        row[fieldCount++] = isPlain
          ? number
          : digits === 0
            ? ''
            : bytes.toString('latin1', fieldStart, offset);
        continue;
      }
      let quotes = 0;
      for (; offset < end && (bytes[offset] !== COMMA || quotes % 2 === 1); offset++) {
        if (bytes[offset] === QUOTE && bytes[offset - 1] !== BACKSLASH) quotes++;
      }
      if (quotes % 2 === 1) throw new InputError('bad_update', 'a quote is not closed');
      const text = bytes.toString('utf8', fieldStart, offset);
      row[fieldCount++] = text.includes('"') ? unquoteField(text) : text;
    }
    return fieldCount;
  }
}

function skipBlanks(bytes: Buffer, start: number, end: number): number {
  let offset = start;
  while (offset < end && bytes[offset] <= SPACE) offset++;
  return offset;
}

function isBlank(value: Value): boolean {
  return value === '' || (typeof value === 'string' && value.trim() === '');
}

function unquoteField(field: string): Value {
  const text = /^".*"$/s.test(field)
    ? field.slice(1, -1).replace(/[\\"]"/g, '"')
    : field.replaceAll('\\"', '"');
  return PLAIN_NUMBER.test(text) ? Number(text) : text;
}
