import {
  BOOLEAN,
  createDecimalType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  TIMESTAMP,
  type ValueType,
} from './values.ts';

const TYPE_NAMES: readonly (readonly [RegExp, ValueType])[] = [
  [/^(u?(tiny|small)int|u?integer|int|bigint|long)$/, INTEGER],
  [/^(double|float|real)$/, DOUBLE],
  [/^(string|text|varchar)$/, STRING],
  [/^bool(ean)?$/, BOOLEAN],
  [/^date$/, DATE],
  [/^(datetime|timestamp(_m?s|tz| with time zone)?)$/, TIMESTAMP],
];

/** Parses a descriptor or DuckDB type name. Returns undefined if no value type represents it losslessly. */
export function parseTypeName(name: string): ValueType | undefined {
  const text = name.trim().toLowerCase();
  const decimal = /^(?:decimal|numeric) ?\((\d+)(?:, ?(\d+))?\)$/.exec(text);
  if (!decimal) return TYPE_NAMES.find(([pattern]) => pattern.test(text))?.[1];
  const [precision, scale] = [Number(decimal[1]), Number(decimal[2] ?? 0)];
  return precision >= 1 && precision <= 38 && scale <= precision
    ? createDecimalType(precision, scale)
    : undefined;
}
