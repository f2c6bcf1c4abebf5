import { getStorage } from '../../codegen/cypher/field.ts';
import { type PrinterDialect, quoteText } from '../../codegen/cypher/printer.ts';
import type { Storage } from '../../codegen/cypher/syntax.ts';
import type { StructType, Value } from '../../common/values.ts';

const TYPE_NAMES = { boolean: 'BOOL', integer: 'INT64', wide: 'INT128', double: 'DOUBLE', string: 'STRING' };

/** With `widensIntegers`, every integer in it has 128 bits. */
export function getTypeName(storage: Storage, widensIntegers = false): string {
  if (typeof storage === 'string')
    return TYPE_NAMES[widensIntegers && storage === 'integer' ? 'wide' : storage];
  if (storage.kind === 'list') return `${getTypeName(getStorage(storage.element), widensIntegers)}[]`;
  const fields = storage.fields.map(
    ({ type }, index) => `f${index} ${getTypeName(getStorage(type), widensIntegers)}`,
  );
  return `STRUCT(${fields.join(', ')})`;
}

/** A value without strings, as text that Ladybug casts. */
function formatCastInput(value: Value, storage: Storage): string {
  if (value === null) return 'NULL';
  if (typeof storage === 'string') return Object.is(value, -0) ? '-0' : String(value);
  const items = value as readonly Value[];
  if (storage.kind === 'list') return formatCastList(items, getStorage(storage.element));
  return formatStruct(items, storage, formatCastInput);
}

function formatCastList(values: readonly Value[], storage: Storage): string {
  return `[${values.map((value) => formatCastInput(value, storage)).join(',')}]`;
}

function formatStruct(values: readonly Value[], { fields }: StructType, format: typeof formatValue): string {
  return `{${fields.map(({ type }, index) => `f${index}: ${format(values[index], getStorage(type))}`).join(', ')}}`;
}

function isCastFromText(storage: Storage): boolean {
  if (typeof storage === 'string') return storage !== 'string';
  const types = storage.kind === 'list' ? [storage.element] : storage.fields.map(({ type }) => type);
  return types.map(getStorage).every(isCastFromText);
}

function formatValue(value: Value, storage: Storage): string {
  if (typeof value === 'string') return quoteText(value);
  if (typeof value === 'boolean' || (storage === 'integer' && value !== null && Number(value) >= 0))
    return String(value);
  if (value === null) return `CAST(NULL AS ${getTypeName(storage)})`;
  const items = value as readonly Value[];
  if (typeof storage === 'string' || isCastFromText(storage))
    return `CAST('${formatCastInput(value, storage)}' AS ${getTypeName(storage)})`;
  if (storage.kind === 'list') return formatList(items, getStorage(storage.element));
  return formatStruct(items, storage, formatValue);
}

/** Parsing a list literal takes 20 µs per item, whereas casting a string to a list is almost free. */
function formatList(values: readonly Value[], storage: Storage): string {
  const items =
    isCastFromText(storage) && values.length > 0
      ? `'${formatCastList(values, storage)}'`
      : `[${values.map((value) => formatValue(value, storage)).join(', ')}]`;
  return `CAST(${items} AS ${getTypeName(storage)}[])`;
}

export const ladybugPrinter: PrinterDialect = {
  formatConstant(constant, bind): string {
    if (constant.kind === 'driverValue') return bind(constant.value);
    if (constant.kind === 'constantList') return formatList(Array.from(constant.values), constant.storage);
    const { value, storage, slot } = constant;
    if (slot === undefined || value === null || typeof value === 'object') return formatValue(value, storage);
    // The binding infers a number's type from its value, so a number is bound as text.
    return `CAST(${bind(formatCastInput(value, storage))} AS ${getTypeName(storage)})`;
  },
};
