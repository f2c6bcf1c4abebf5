import type { Batch } from '../../../common/batch.ts';
import { formatValue, type JsonValue, parseValue, toJsonValue } from '../../../common/value-text.ts';
import {
  DOUBLE,
  isNested,
  isNumeric,
  isSameType,
  STRING,
  type Value,
  type ValueType,
} from '../../../common/values.ts';
import type { AnswerCheck } from '../samples.ts';
import { ExpectedAnswer } from './expected-answer.ts';

interface TypedVector {
  readonly type: ValueType;
  readonly cells: readonly Value[];
}

export interface NativeCheck extends AnswerCheck {
  /** Every column was compared, and the rows have the expected order, so the text confirms the whole answer. */
  readonly isComplete: boolean;
}

/**
 * Compares the answer of a native text with the expected one, by position and by value, since its names and types are
 * the engine's. Lists compare as bags, and so do rows: the order of an aggregated list and of ties is unspecified.
 * `columns` has the 1-based column of `actual` for each expected column, or 0 to leave it out.
 */
export function checkNativeAnswer(
  expected: Batch,
  ordered: boolean,
  actual: Batch,
  columns?: readonly number[],
): NativeCheck {
  const positions = columns ?? actual.schema.map((_, index) => index + 1);
  if (
    positions.length !== expected.schema.length ||
    positions.some((position) => position > actual.schema.length)
  )
    return { ...new ExpectedAnswer(expected, false).check(actual, 'wrong'), isComplete: false };
  const pairs = expected.schema.flatMap(({ name }, index) =>
    positions[index] === 0
      ? []
      : [
          {
            name,
            vectors: unifyVectors(getVector(expected, index), getVector(actual, positions[index] - 1)),
          },
        ],
  );
  const [left, right] = [expected, actual].map(
    ({ rowCount }, side): Batch => ({
      schema: pairs.map(({ name, vectors }) => ({ name, type: vectors[side].type })),
      rowCount,
      vectors: pairs.map(({ vectors }) => vectors[side].cells),
    }),
  );
  const isComplete = !positions.includes(0) && new ExpectedAnswer(left, ordered).compare(right) !== 'wrong';
  return { ...new ExpectedAnswer(left, false).check(right), isComplete };
}

function getVector({ schema, vectors }: Batch, index: number): TypedVector {
  return { type: schema[index].type, cells: Array.from(vectors[index]) };
}

function mapCells(
  { type, cells }: TypedVector,
  newType: ValueType,
  map: (cell: NonNullable<Value>, type: ValueType) => Value,
): TypedVector {
  return { type: newType, cells: cells.map((cell) => (cell === null ? null : map(cell, type))) };
}

/** Converts both vectors to one type. */
function unifyVectors(expected: TypedVector, actual: TypedVector): TypedVector[] {
  const vectors = [expected, actual];
  if (isNested(expected.type))
    return vectors.map(({ type, cells }) => ({
      type: STRING,
      cells: cells.map((cell) => formatBag(toJsonValue(cell, type) ?? [])),
    }));
  if (
    isNumeric(expected.type) &&
    isNumeric(actual.type) &&
    (expected.type.kind === 'double' || !isSameType(expected.type, actual.type))
  ) {
    const [left, right] = vectors.map((vector) =>
      mapCells(vector, DOUBLE, (cell, type) =>
        type.kind === 'double' ? cell : Number(formatValue(cell, type)),
      ),
    );
    // SQL's FLOAT has 32 bits in some engines.
    const isSinglePrecision =
      right.cells.every((cell) => cell === null || Math.fround(cell as number) === cell) &&
      !right.cells.every((cell) => Number.isInteger(cell ?? 0));
    return [isSinglePrecision ? mapCells(left, DOUBLE, (cell) => Math.fround(cell as number)) : left, right];
  }
  if (isSameType(expected.type, actual.type)) return vectors;
  const formatAsExpected = (cell: NonNullable<Value>, type: ValueType): Value => {
    const text = formatValue(cell, type);
    const value =
      expected.type.kind === 'boolean' && (cell === 0 || cell === 1)
        ? cell === 1
        : parseValue(text, expected.type);
    return value === undefined ? text : formatValue(value, expected.type);
  };
  return [mapCells(expected, STRING, formatValue), mapCells(actual, STRING, formatAsExpected)];
}

function formatBag(value: JsonValue): string {
  if (typeof value !== 'object' || value === null)
    return JSON.stringify(value === null ? null : String(value));
  return `[${Object.values(value).map(formatBag).sort().join()}]`;
}
