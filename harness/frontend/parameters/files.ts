import { parseDocument, readText } from '../../common/document.ts';
import { getErrorMessage, InputError, type Place } from '../../common/errors.ts';
import { quoteString } from '../../common/sql-text.ts';
import { formatValue, MICROS_PER_DAY } from '../../common/value-text.ts';
import { type Exact, INTEGER, TIMESTAMP, toExact, type Value, type ValueType } from '../../common/values.ts';
import {
  convertValue,
  type ParameterValue,
  type ParameterValues,
  splitList,
  type UntypedText,
} from './values.ts';

const TABLE_EXTENSION = /\.(csv|tsv|psv|txt|tbl)$/i;
const DELIMITERS = ['|', '\t', ',', ';'];
const HEADER_SUGGESTION = 'The first row must name the parameters, one for each column.';
/** `name:TYPE` or `name:TYPE[]`, as in the header of an LDBC BI parameter file. */
const TYPED_COLUMN = /^(.+):(\w+)(\[\])?$/;
/** LDBC's drivers pass a DATE as midnight UTC. */
const KINDS_BY_HEADER_TYPE: ReadonlyMap<string, UntypedText['$kind']> = new Map([
  ['STRING', 'string'],
  ['FLOAT', 'double'],
  ['DOUBLE', 'double'],
  ['DATE', 'timestamp'],
  ['DATETIME', 'timestamp'],
] as const);

/** Reads one or more parameter sets: a JSON or YAML object or list, JSON Lines, or a text or Parquet table. */
export async function readParameterSets(file: string): Promise<ParameterValues[]> {
  if (/\.parquet$/i.test(file)) return finishSets(await readParquetSets(file), file);
  return parseParameterSets(await readText(file), file);
}

/** The extension of `file` decides the format. */
export async function parseParameterSets(text: string, file: string): Promise<ParameterValues[]> {
  if (TABLE_EXTENSION.test(file)) return finishSets(await parseTable(text, file), file);
  const isJsonLines = /\.(jsonl|ndjson)$/i.test(file);
  const { content, getLocation } = await parseDocument(
    isJsonLines ? `[${text.trim().replace(/\}[ \t]*(?=[\r\n])/g, '},')}]` : text,
    file,
  );
  const items: unknown[] = content === null ? [] : [content].flat();
  const invalidIndex = items.findIndex((item) => typeof item !== 'object' || !item || Array.isArray(item));
  if (invalidIndex >= 0) {
    throw new InputError('invalid', 'expected an object of parameter values, or a list of such objects', {
      place: getLocation(Array.isArray(content) ? [invalidIndex] : []),
      suggestion: 'Write {"name": value}, or give a table the extension .csv.',
    });
  }
  return finishSets(items as ParameterValues[], file);
}

function finishSets(sets: readonly ParameterValues[], file: string): ParameterValues[] {
  if (sets.length === 0)
    throw new InputError('invalid', 'the file holds no parameter values', { place: { file } });
  return sets.map((values) => addEndDate(values, { file }));
}

/** LDBC Interactive's files give an interval as `startDate` and `durationDays`, and its drivers derive `endDate`. */
function addEndDate(values: ParameterValues, location: Place): ParameterValues {
  const { startDate, durationDays, endDate } = values;
  if (!startDate || !durationDays || endDate !== undefined) return values;
  try {
    const durationMicros = BigInt(convertValue(durationDays, INTEGER) as Exact) * BigInt(MICROS_PER_DAY);
    const endMicros = toExact(BigInt(convertValue(startDate, TIMESTAMP) as Exact) + durationMicros);
    return { ...values, endDate: { $text: formatValue(endMicros, TIMESTAMP) } };
  } catch (cause) {
    const reason = `cannot add durationDays to startDate: ${getErrorMessage(cause)}`;
    throw new InputError('type_mismatch', reason, { place: location, cause });
  }
}

async function parseTable(text: string, file: string): Promise<ParameterValues[]> {
  const { dsvFormat } = await import('d3-dsv');
  const [firstLine] = /.*/.exec(text.trimStart()) as RegExpExecArray;
  // A table of one column is split at `|`, so that a value may hold commas.
  const delimiter = DELIMITERS.find((candidate) => firstLine.includes(candidate)) ?? '|';
  const trimUnquoted = (cell: string): string =>
    cell === cell.trim() || text.includes(`"${cell.replaceAll('"', '""')}"`) ? cell : cell.trim();
  const [header, ...rows] = dsvFormat(delimiter)
    .parseRows(text)
    .map((cells, index) => ({ cells: cells.map(trimUnquoted), line: index + 1 }))
    .filter(({ cells }) => cells.some((cell) => cell !== ''));
  const columns = (header?.cells ?? []).map((cell) => {
    const [, name = cell, type = '', listMarker] = TYPED_COLUMN.exec(cell) ?? [];
    return { name, kind: KINDS_BY_HEADER_TYPE.get(type.toUpperCase()), isList: listMarker !== undefined };
  });
  const duplicate = columns.find(
    ({ name }, index) => columns.findIndex((other) => other.name === name) < index,
  );
  if (duplicate) {
    throw new InputError('invalid', `the header names "${duplicate.name}" twice`, {
      place: { file, line: header.line },
      suggestion: HEADER_SUGGESTION,
    });
  }
  return rows.map(({ cells, line }) => {
    if (cells.length !== columns.length) {
      const reason = `the row has ${cells.length} fields, and the header has ${columns.length}`;
      throw new InputError('invalid', reason, { place: { file, line }, suggestion: HEADER_SUGGESTION });
    }
    return Object.fromEntries(
      columns.map(({ name, kind, isList }, index) => {
        const cell: UntypedText = { $text: cells[index], ...(kind && { $kind: kind }) };
        return [name, isList ? splitList(cell) : cell.$text === '' ? null : cell];
      }),
    );
  });
}

async function readParquetSets(file: string): Promise<ParameterValues[]> {
  const { withSession } = await import('../../duckdb/session.ts');
  const { schema, rowCount, vectors } = await withSession((session) =>
    session.fetch(`FROM read_parquet(${quoteString(file)})`),
  ).catch((cause: unknown) => {
    throw new InputError('unreadable', getErrorMessage(cause).split('\n')[0], { place: { file }, cause });
  });
  return Array.from({ length: rowCount }, (_, row) =>
    Object.fromEntries(
      schema.map(({ name, type }, index) => [name, toParameterValue(vectors[index][row], type)]),
    ),
  );
}

/** A serializable parameter value for a cell of `type`, such as one drawn from a table. */
export function toParameterValue(value: Value, type: ValueType): ParameterValue {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (type.kind === 'list')
    return (value as readonly Value[]).map((item) => toParameterValue(item, type.element));
  if (type.kind === 'integer' && typeof value === 'number') return value;
  return { $text: formatValue(value, type), ...(type.kind === 'double' && { $kind: 'double' as const }) };
}
