import { quoteString } from '../../common/sql-text.ts';
import type { ValueType } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { SourceColumn } from '../dataset-definition.ts';
import { NULL_MARKERS } from '../readers/cell-patterns.ts';
import { countCastFailures } from './cast-failures.ts';
import { addCurrencySymbol, type TypeCandidate } from './type-candidates.ts';

export const CAST_FAILURE_MESSAGE = 'a value does not fit the type chosen so far';

/** Every non-text format has a digit, except for the boolean and double keywords. */
const MAY_BE_TYPED = /\d|^(true|false|t|f|yes|no|y|n|nan|[+-]?inf(inity)?)$/i;

const CURRENCY_SYMBOL = /^-?(\p{Sc}) ?-?\.?\d|\d\s?(\p{Sc})$/u;

/** The type conversion of one source column. */
export interface Conversion {
  readonly source: SourceColumn;
  readonly declared?: ValueType;
  /** Undefined if the column needs no type inference. */
  readonly text?: TextColumn;
}

/**
 * The type inference state of a text column: the candidates that convert all values observed so far. The first is
 * applied to the whole table, and each value that fails to convert eliminates candidates.
 */
export class TextColumn {
  readonly #textSql: string;
  #candidates: readonly TypeCandidate[];
  readonly #nullMarkers: readonly string[];
  #currency?: string;
  /** The candidates before any was eliminated. */
  allCandidates: readonly TypeCandidate[];
  /** The first NULL marker observed. Markers are not in `examples`. */
  nullMarker?: string;
  readonly examples: string[] = [];
  /** A value that the candidate with the fewest failures could not convert. */
  rejectedValue?: string;

  constructor(text: string, candidates: readonly TypeCandidate[]) {
    this.#textSql = text;
    this.#candidates = candidates;
    this.allCandidates = candidates;
    // NaN is a NULL marker in an integer column. In a double column it converts, so it stays a value.
    const mayBeInteger = candidates.some(({ type }) => type.kind === 'integer');
    this.#nullMarkers = mayBeInteger ? [...NULL_MARKERS, 'NaN', 'nan'] : NULL_MARKERS;
  }

  get hasValues(): boolean {
    return this.examples.length > 0 || this.nullMarker !== undefined;
  }

  /** The preferred candidate. Undefined if no value has been observed, or if the column stays text. */
  get candidate(): TypeCandidate | undefined {
    return this.examples.length > 0 ? this.#candidates[0] : undefined;
  }

  get staysText(): boolean {
    return this.#candidates.length === 0;
  }

  /** SQL for the cell's text if the current candidate cannot convert it, and otherwise NULL. */
  get castFailureSql(): string {
    if (this.staysText) return 'NULL::VARCHAR';
    return `CASE WHEN ${this.#valueSql} IS NULL AND NOT ${this.#isBlankSql} THEN ${this.#trimmedSql} END`;
  }

  /** SQL for the converted cell, which raises `CAST_FAILURE_MESSAGE` on failure. Blanks become NULL except in text. */
  formatCheckedCast({ kind }: ValueType): string {
    if (this.staysText) return this.#textSql;
    const blank = kind === 'string' ? this.#textSql : 'NULL';
    return `coalesce(${this.#valueSql}, CASE WHEN NOT ${this.#isBlankSql} THEN error('${CAST_FAILURE_MESSAGE}') ELSE ${blank} END)`;
  }

  /** SQL for whether the cell is NULL in a typed column. */
  get #isBlankSql(): string {
    const blanks = this.nullMarker === undefined ? [''] : ['', ...this.#nullMarkers];
    return `${this.#trimmedSql} IN (${blanks.map(quoteString).join(', ')})`;
  }

  get #trimmedSql(): string {
    return `trim(${this.#textSql})`;
  }

  get #valueSql(): string {
    return this.candidate?.convert(this.#trimmedSql) ?? 'NULL';
  }

  /** Only the first currency symbol observed is accepted in the column. */
  #detectCurrency(values: readonly string[]): void {
    if (this.#currency !== undefined) return;
    const match = values.map((value) => CURRENCY_SYMBOL.exec(value)).find(Boolean);
    if (!match) return;
    this.#currency = match[1] ?? match[2];
    this.#candidates = addCurrencySymbol(this.#candidates, this.#currency);
    this.allCandidates = addCurrencySymbol(this.allCandidates, this.#currency);
  }

  /**
   * Eliminates the candidates of each column that cannot convert its new `values`. Candidates are tested in growing
   * batches, since the first usually succeeds, and for all columns together, since a table can have hundreds.
   */
  static async observeValues(
    session: DuckDBSession,
    values: ReadonlyMap<TextColumn, readonly string[]>,
  ): Promise<void> {
    const minFailureCounts = new Map<TextColumn, number>();
    for (const [column, cells] of values) {
      column.nullMarker ??= cells.find((value) => column.#nullMarkers.includes(value));
      const nonNullValues = cells.filter((value) => !column.#nullMarkers.includes(value));
      if (nonNullValues.length === 0) continue;
      column.#detectCurrency(nonNullValues);
      column.examples.push(...nonNullValues);
      column.rejectedValue = nonNullValues.find((value) => !MAY_BE_TYPED.test(value));
      if (column.rejectedValue) column.#candidates = [];
      minFailureCounts.set(column, Number.POSITIVE_INFINITY);
    }
    for (let count = 1; ; count *= 4) {
      const unresolvedColumns = [...minFailureCounts.keys()].filter(
        (column) => !column.staysText && minFailureCounts.get(column) !== 0,
      );
      if (unresolvedColumns.length === 0) return;
      const trials = unresolvedColumns.map((column) => ({
        texts: column.examples,
        candidates: column.#candidates.slice(0, count),
      }));
      for (const [index, failures] of (await countCastFailures(session, trials)).entries()) {
        const column = unresolvedColumns[index];
        column.#candidates = column.#candidates.filter(
          (_, candidateIndex) => !failures[candidateIndex]?.count,
        );
        for (const { count, least: minValue } of failures) {
          if (count >= (minFailureCounts.get(column) as number)) continue;
          minFailureCounts.set(column, count);
          column.rejectedValue = minValue;
        }
      }
    }
  }
}
