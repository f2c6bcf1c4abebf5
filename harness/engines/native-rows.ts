import type { Batch } from '../common/batch.ts';
import {
  BOOLEAN,
  createListType,
  DOUBLE,
  INTEGER,
  type Schema,
  STRING,
  TIMESTAMP,
  toExact,
  type Value,
  type ValueType,
} from '../common/values.ts';
import { MICROS_PER_DAY } from '../frontend/binder/constants.ts';

/** A driver's date or time, as microseconds since 1970. */
export class Instant {
  readonly micros: bigint;

  constructor(micros: bigint) {
    this.micros = micros;
  }
}

interface TypedCells {
  readonly type: ValueType;
  readonly cells: readonly Value[];
}

/**
 * Types the rows of a driver that returns JavaScript values: scalars, `Instant`s, arrays and plain objects.
 * `expectedSchema` decides what the values leave open.
 */
export function createNativeBatch(rows: readonly (readonly unknown[])[], expectedSchema: Schema): Batch {
  const columns = (rows[0] ?? expectedSchema).map((_, index) =>
    inferColumn(
      rows.map((row) => row[index]),
      expectedSchema[index]?.type,
    ),
  );
  return {
    schema: columns.map(({ type }, index) => ({
      name: expectedSchema[index]?.name ?? `column${index}`,
      type,
    })),
    rowCount: rows.length,
    vectors: columns.map(({ cells }) => cells),
  };
}

function inferColumn(cells: readonly unknown[], expectedType?: ValueType): TypedCells {
  const present = cells.filter((cell) => cell !== null && cell !== undefined);
  const convert = <Cell>(type: ValueType, toValue: (cell: Cell, row: number) => Value): TypedCells => ({
    type,
    cells: cells.map((cell, row) =>
      cell === null || cell === undefined ? null : toValue(cell as Cell, row),
    ),
  });
  const hasOnly = (...typeNames: string[]): boolean =>
    present.every((cell) => typeNames.includes(typeof cell));
  if (present.length === 0) return convert(expectedType ?? STRING, () => null);
  if (hasOnly('boolean')) return convert(BOOLEAN, Boolean);
  if (hasOnly('number', 'bigint')) {
    const isExact = present.every((cell) => typeof cell === 'bigint' || Number.isInteger(cell));
    return isExact && expectedType?.kind !== 'double'
      ? convert(INTEGER, (cell: number) => toExact(BigInt(cell)))
      : convert(DOUBLE, Number);
  }
  if (present.every((cell) => cell instanceof Instant)) {
    const isDate =
      expectedType?.kind === 'date' && present.every(({ micros }) => micros % MICROS_PER_DAY === 0n);
    return convert(isDate ? expectedType : TIMESTAMP, ({ micros }: Instant) =>
      toExact(isDate ? micros / MICROS_PER_DAY : micros),
    );
  }
  if (!hasOnly('object')) return convert(STRING, String);
  if (present.every(Array.isArray)) {
    const elements = inferColumn(
      present.flat(),
      expectedType?.kind === 'list' ? expectedType.element : undefined,
    );
    let end = 0;
    return convert(createListType(elements.type), ({ length }: unknown[]) => {
      end += length;
      return elements.cells.slice(end - length, end);
    });
  }
  const expectedFields = expectedType?.kind === 'struct' ? expectedType.fields : [];
  const names = [
    ...new Set([
      ...expectedFields.map(({ name }) => name),
      ...present.flatMap((cell) => Object.keys(cell as object)),
    ]),
  ];
  const fields = names.map((name, index) =>
    inferColumn(
      cells.map((cell) => (cell as Record<string, unknown> | null)?.[name]),
      expectedFields[index]?.type,
    ),
  );
  const type: ValueType = {
    kind: 'struct',
    role: 'map',
    fields: fields.map((field, index) => ({ name: names[index], type: field.type })),
  };
  return convert(type, (_, row) => fields.map((field) => field.cells[row]));
}
