import { createUnknownNameError, getErrorMessage, InputError, type Place } from '../../common/errors.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { getDuckdbTypeName, quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { formatTypeName, STRING, type ValueType } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { NoteCallback, Relation, TableDefinition } from '../dataset-definition.ts';
import type { ReaderOptions } from '../descriptor.ts';
import { isIdentifierName } from '../readers/cell-patterns.ts';
import { getFileFormat } from '../readers/parts.ts';
import { locateCell, locateJsonValue } from '../readers/row-errors.ts';
import { createStoredNames } from '../stored-names.ts';
import { checkFootnotes, checkMergedRows, checkRepeatedHeader } from './check-records.ts';
import { checkTextColumns } from './check-text-columns.ts';
import { checkTotals } from './check-totals.ts';
import { noteConversions } from './notes.ts';
import { CAST_FAILURE_MESSAGE, type Conversion, TextColumn } from './text-column.ts';
import { listTypeCandidates, rejectTrailingZeros } from './type-candidates.ts';
import type { ValueLocator, WrittenColumn } from './written-table.ts';

const INITIAL_SAMPLE_ROWS = 100;

export interface WriteContext {
  readonly session: DuckDBSession;
  readonly table: TableDefinition;
  readonly note: NoteCallback;
  /** Of the table in its descriptor, or of its declaration of `column`. */
  getLocation(column?: string): Place;
}

/**
 * Writes a relation as Parquet, giving each column of text the first type that fits all its values. The first
 * rows propose the types and the write checks every value, so that a regular file is parsed once.
 */
export async function writeRows(
  source: Relation,
  file: string,
  context: WriteContext,
): Promise<WrittenColumn[]> {
  const { session, table } = context;
  const relation = applyNullValues(source, table.options);
  const sources = source.delimitedFiles ?? [];
  const locateValue: ValueLocator = async (column, value) => {
    const files = 'files' in table.source ? table.source.files : [];
    // A JSON file can be one line above the limit for a line.
    if (getFileFormat(files[0] ?? '') === 'jsonl' && sources.length === 0)
      return locateJsonValue(files, column, value).catch(() => ({ file: files[0] }));
    return (
      (await locateCell(sources, column, value)) ??
      context.getLocation(table.types.has(column) ? column : undefined)
    );
  };
  const conversions = createConversions(relation, context);
  const textColumns = conversions.flatMap(({ text }) => text ?? []);
  const mayHaveEmptyRows = relation.delimiter !== undefined && !table.options.keepEmptyRows;
  // A row of `nullValues` is not empty, so this tests the cells before they are replaced.
  const fileCells = source.columns.filter(({ isPartition }) => !isPartition).map(({ sql }) => sql);
  const isEmpty = mayHaveEmptyRows ? `coalesce(${fileCells.join(', ')}) IS NULL` : 'false';
  let emptyRowCount = 0;

  const observeCells = (getCells: (index: number) => readonly unknown[]): Promise<void> =>
    TextColumn.observeValues(
      session,
      new Map(textColumns.map((text, index) => [text, getDistinctStrings(getCells(index))])),
    );

  /** Shows each column some values that refute its reading, and tells whether there was any. */
  const observeCastFailures = async (): Promise<boolean> => {
    const failureAggregates = textColumns.flatMap(({ castFailureSql }) => [
      `min(${castFailureSql})`,
      `max(${castFailureSql})`,
    ]);
    const { vectors } = await session.fetch(
      `SELECT ${[...failureAggregates, `count(*) FILTER (${isEmpty})`].join(', ')} FROM ${relation.from}`,
    );
    const cells = vectors.map((vector) => vector[0]);
    emptyRowCount = cells.pop() as number;
    await observeCells((index) => cells.slice(2 * index, 2 * index + 2));
    return cells.some((cell) => cell !== null);
  };

  if (textColumns.length > 0) {
    const { vectors } = await session.fetch(
      `SELECT ${textColumns.map(({ castFailureSql }) => castFailureSql).join(', ')} FROM ${relation.from} LIMIT ${INITIAL_SAMPLE_ROWS}`,
    );
    await observeCells((index) => Array.from(vectors[index]));
  }
  for (;;) {
    if (textColumns.some(({ candidate }) => candidate?.ambiguity) && (await observeCastFailures())) continue;
    for (const conversion of conversions) await checkConversion(conversion, locateValue);
    const storedConversions = conversions.filter(
      ({ source, text }) => !source.unnamed || text?.hasValues !== false,
    );
    const names = createStoredNames(storedConversions.map(({ source }) => source.name));
    const columns = storedConversions.map((conversion, index) => ({
      name: conversion.source.name,
      storedName: names[index],
      type: getTargetType(conversion),
    }));
    const cells = storedConversions.map(({ source, text }, index) => {
      const { type, storedName } = columns[index];
      return `(${text?.formatCheckedCast(type) ?? source.sql})::${getDuckdbTypeName(type)} AS ${quoteIdentifier(storedName)}`;
    });
    const unexpectedValueConditions = conversions
      .filter((conversion) => !storedConversions.includes(conversion))
      .map(({ text }) => `${text?.castFailureSql} IS NOT NULL`);
    const filter = `CASE WHEN ${isEmpty} THEN ${emptyRowCount > 0 ? 'false' : `error('${CAST_FAILURE_MESSAGE}')`}
      WHEN ${unexpectedValueConditions.join(' OR ') || 'false'} THEN error('${CAST_FAILURE_MESSAGE}') ELSE true END`;
    let rowCount: number;
    try {
      [{ Count: rowCount }] = await session.records<{ Count: number }>(
        `COPY (SELECT ${cells.join(', ')} FROM ${relation.from} WHERE ${filter})
         TO ${quoteString(file)} (FORMAT parquet, USE_TMP_FILE false)`,
      );
    } catch (error) {
      const previousEmptyRowCount = emptyRowCount;
      if (
        getErrorMessage(error).includes(CAST_FAILURE_MESSAGE) &&
        ((await observeCastFailures()) || emptyRowCount > previousEmptyRowCount)
      )
        continue;
      throw error;
    }
    if (emptyRowCount > 0) context.note(`left out ${formatCountWithNoun(emptyRowCount, 'empty row')}`);
    const writtenTable = { session, file, rowCount, columns, options: table.options, sources };
    await checkMergedRows(writtenTable);
    await checkRepeatedHeader(writtenTable);
    await checkTotals(writtenTable);
    if (emptyRowCount > 0) await checkFootnotes(writtenTable);
    await checkTextColumns(writtenTable, storedConversions, context.note, locateValue);
    noteConversions(storedConversions, context.note);
    return columns;
  }
}

function applyNullValues(relation: Relation, { nullValues = [], keepEmptyStrings }: ReaderOptions): Relation {
  // With `keepEmptyStrings` the reader has applied them, to unquoted cells only.
  if (nullValues.length === 0 || keepEmptyStrings) return relation;
  const markers = nullValues.map((value) => quoteString(value.trim())).join(', ');
  const cells = relation.columns.map(
    ({ sql }, index) =>
      `CASE WHEN trim(${sql}::VARCHAR) NOT IN (${markers}) THEN ${sql} END AS nulled${index}`,
  );
  return {
    ...relation,
    from: `(SELECT *, ${cells.join(', ')} FROM ${relation.from})`,
    columns: relation.columns.map((column, index) => ({ ...column, sql: `nulled${index}` })),
  };
}

function getDistinctStrings(cells: readonly unknown[]): string[] {
  return [...new Set(cells)].filter((cell) => typeof cell === 'string');
}

function createConversions(
  { columns, delimiter }: Relation,
  { table, getLocation }: WriteContext,
): Conversion[] {
  const names = columns.map(({ name }) => name);
  for (const name of table.types.keys()) {
    if (!names.includes(name)) throw createUnknownNameError('column', name, names, getLocation(name));
  }
  return columns
    .filter(({ isIgnored }) => !isIgnored)
    .map((source) => {
      const declared = table.types.get(source.name);
      const { sql, type } = source;
      const hasFinalType =
        typeof type === 'object' && (!declared || formatTypeName(declared) === formatTypeName(type));
      if (hasFinalType || declared?.kind === 'string') return { source, declared };
      const candidates = listTypeCandidates(declared, table.options, delimiter).filter(
        (candidate) => declared || type !== 'dateOrString' || isTemporal(candidate.type),
      );
      const isIdentifier = !declared && delimiter !== undefined && isIdentifierName(source.name);
      const text = new TextColumn(
        `${sql}::VARCHAR`,
        isIdentifier ? rejectTrailingZeros(candidates) : candidates,
      );
      return { source, declared, text };
    });
}

function isTemporal({ kind }: ValueType): boolean {
  return kind === 'date' || kind === 'timestamp';
}

function getTargetType({ source, declared, text }: Conversion): ValueType {
  return declared ?? text?.candidate?.type ?? (typeof source.type === 'object' ? source.type : STRING);
}

/** The 1.10 of `values` that also has 1.1, if all of them have the form of versions. */
function findAmbiguousVersion(values: readonly string[]): string | undefined {
  if (!values.every((value) => /^\d+\.(0|[1-9]\d?)$/.test(value))) return undefined;
  return values.find((value) => value.endsWith('.10') && values.includes(value.slice(0, -1)));
}

async function checkConversion(
  { source: { name }, declared, text }: Conversion,
  locateValue: ValueLocator,
): Promise<void> {
  if (text?.candidate?.ambiguity) {
    const { interpretations, getSuggestion } = text.candidate.ambiguity;
    const example = text.examples.find((value) => /\d\D+\d/.test(value)) ?? text.examples[0];
    throw new InputError(
      'ambiguous',
      `column "${name}" has values such as "${example}", which can be ${interpretations}`,
      {
        place: await locateValue(name, example),
        suggestion: `For this table, ${getSuggestion(text.examples)}; or keep the text with \`columns: { ${JSON.stringify(name)}: string }\`.`,
      },
    );
  }
  const version = !declared && text?.candidate ? findAmbiguousVersion(text.examples) : undefined;
  if (version) {
    const reason = `column "${name}" has "${version.slice(0, -1)}" and "${version}", which can be one number or two identifiers`;
    const declare = (type: string): string => `\`columns: { ${JSON.stringify(name)}: ${type} }\``;
    throw new InputError('ambiguous', reason, {
      place: await locateValue(name, version),
      suggestion: `Set ${declare('double')} or ${declare('string')}.`,
    });
  }
  if (declared && text?.staysText) {
    const reason = `column "${name}" has the value "${text.rejectedValue?.slice(0, 80)}", which is not exactly of the type ${formatTypeName(declared)}`;
    throw new InputError('bad_value', reason, {
      place: await locateValue(name, text.rejectedValue ?? ''),
      suggestion:
        'Mend the value, change the type, or under `options` set `nullValues`, `dateFormat` or `decimalSeparator`.',
    });
  }
}
