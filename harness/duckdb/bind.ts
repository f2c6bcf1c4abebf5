import duckdb from '@duckdb/node-bindings';
import type { Exact, Value, ValueType } from '../common/values.ts';
import { hasWideInteger } from './write.ts';

const { Type } = duckdb;

export interface TypedValue {
  readonly type: ValueType;
  readonly value: Value;
}

const MAX_DECIMAL_WIDTH = 38;
const SCALAR_TYPES = {
  boolean: Type.BOOLEAN,
  double: Type.DOUBLE,
  string: Type.VARCHAR,
  date: Type.DATE,
  timestamp: Type.TIMESTAMP,
};

/** Binds `values` to the placeholders $1, $2, ... of `statement`, and returns it. */
export function bindValues(
  statement: duckdb.PreparedStatement,
  values: readonly TypedValue[],
): duckdb.PreparedStatement {
  for (const [index, { value, type }] of values.entries())
    duckdb.bind_value(statement, index + 1, createValue(value, type, hasWideInteger([value])));
  return statement;
}

/** With `isWide`, integers have 128 bits. */
function createValue(value: Value, type: ValueType, isWide: boolean): duckdb.Value {
  if (value === null) return duckdb.create_null_value();
  switch (type.kind) {
    case 'boolean':
      return duckdb.create_bool(value as boolean);
    case 'integer':
      return (isWide ? duckdb.create_hugeint : duckdb.create_int64)(BigInt(value as Exact));
    case 'decimal':
      return duckdb.create_decimal({
        width: MAX_DECIMAL_WIDTH,
        scale: type.scale,
        value: BigInt(value as Exact),
      });
    case 'double':
      return duckdb.create_double(value as number);
    case 'string':
      return duckdb.create_varchar(value as string);
    case 'date':
      return duckdb.create_date({ days: value as number });
    case 'timestamp':
      return duckdb.create_timestamp({ micros: BigInt(value as Exact) });
    case 'list': {
      const elements = (value as readonly Value[]).map((element) =>
        createValue(element, type.element, isWide),
      );
      return duckdb.create_list_value(createLogicalType(type.element, isWide), elements);
    }
    case 'struct': {
      const fields = (value as readonly Value[]).map((field, index) =>
        createValue(field, type.fields[index].type, isWide),
      );
      return duckdb.create_struct_value(createLogicalType(type, isWide), fields);
    }
  }
}

function createLogicalType(type: ValueType, isWide: boolean): duckdb.LogicalType {
  if (type.kind === 'list') return duckdb.create_list_type(createLogicalType(type.element, isWide));
  if (type.kind === 'decimal') return duckdb.create_decimal_type(MAX_DECIMAL_WIDTH, type.scale);
  if (type.kind === 'integer') return duckdb.create_logical_type(isWide ? Type.HUGEINT : Type.BIGINT);
  if (type.kind !== 'struct') return duckdb.create_logical_type(SCALAR_TYPES[type.kind]);
  return duckdb.create_struct_type(
    type.fields.map((field) => createLogicalType(field.type, isWide)),
    type.fields.map((_, index) => `f${index}`),
  );
}
