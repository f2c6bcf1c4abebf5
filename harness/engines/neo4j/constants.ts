import { getStorage } from '../../codegen/cypher/field.ts';
import {
  type PrintedStatement,
  type PrinterDialect,
  printStatement,
  quoteText,
} from '../../codegen/cypher/printer.ts';
import { listClauses, type Statement } from '../../codegen/cypher/statement.ts';
import type { Storage } from '../../codegen/cypher/syntax.ts';
import { UnsupportedError } from '../../common/errors.ts';
import type { Value } from '../../common/values.ts';
import { INTEGER_TOO_WIDE_REASON, isPlainText, isTooWide } from './functions.ts';
import { separateRelationships } from './relationship-uniqueness.ts';

const MAX_INLINE_LIST_LENGTH = 16;

/** The driver sends every JavaScript number as a float, and a bigint as an integer. */
export function toDriverValue(value: Value, storage: Storage): Value {
  if (isTooWide(value)) throw new UnsupportedError(`neo4j cannot run this: ${INTEGER_TOO_WIDE_REASON}`);
  if (typeof storage === 'string' || value === null)
    return typeof value === 'number' && storage !== 'double' ? BigInt(value) : value;
  return (value as readonly Value[]).map((item, index) =>
    toDriverValue(item, getStorage(storage.kind === 'list' ? storage.element : storage.fields[index].type)),
  );
}

function formatDouble(value: number): string {
  return Object.is(value, -0) ? '-0e0' : value.toExponential().replace('+', '');
}

/** Undefined for a value that is bound: text that needs an escape, a list or a struct. */
function formatLiteral(value: Value, storage: Storage): string | undefined {
  if (typeof value === 'string') return isPlainText(value) ? quoteText(value) : undefined;
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'object') return undefined;
  return storage === 'double' ? formatDouble(Number(value)) : String(toDriverValue(value, storage));
}

const neo4jPrinter: PrinterDialect = {
  quantifiesPaths: true,
  formatConstant(constant, bind): string {
    if (constant.kind === 'driverValue') return bind(constant.value);
    const { storage } = constant;
    if (constant.kind === 'constant') {
      const literal = constant.slot === undefined ? formatLiteral(constant.value, storage) : undefined;
      return literal ?? bind(toDriverValue(constant.value, storage));
    }
    const values = Array.from(constant.values);
    const literals =
      values.length > MAX_INLINE_LIST_LENGTH
        ? [undefined]
        : values.map((value) => formatLiteral(value, storage));
    return literals.includes(undefined)
      ? bind(values.map((value) => toDriverValue(value, storage)))
      : `[${literals.join(', ')}]`;
  },
};

export function printNeo4jStatement(statement: Statement): PrintedStatement {
  return printStatement(separateRelationships(listClauses(statement)), neo4jPrinter);
}
