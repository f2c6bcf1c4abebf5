import { createSeededRandom } from '../../common/random.ts';
import { quoteString } from '../../common/sql-text.ts';
import { MILLIS_PER_DAY } from '../../common/value-text.ts';

/** One round of a 32-bit integer hash. DuckDB's own `hash` and `random` may change with its version. */
export const HASH32_MACRO = 'CREATE MACRO hash32(x) AS (xor(x, x >> 16) * 73244475) & 4294967295';

/** A prime above every row count, so that multiplying by it permutes the ids. */
export const PERMUTATION_PRIME = 2_654_435_761;

/**
 * Generates SQL expressions for pseudorandom values. Each is a pure function of the seed, `stream` and the row number
 * `row`, in integer arithmetic, so it is independent of threads and hardware. The same `stream` and `row` reproduce
 * another table's value without a join.
 */
export class SqlRandom {
  readonly #seed: number;

  constructor(seed: number) {
    this.#seed = seed;
  }

  /** Uniform from `low` to `high` inclusive. The bounds may be SQL expressions. */
  drawInteger(stream: string, low: number | string, high: number | string, row = 'id'): string {
    return `(${low} + ((${this.#drawBits(stream, row)} * ((${high}) - (${low}) + 1)::BIGINT) >> 32))`;
  }

  /** From 1 to `count`, with probability proportional to 1 / sqrt(value): a degree distribution of exponent 3. */
  drawSkewedInteger(stream: string, count: number, row = 'id'): string {
    const bits31 = `(${this.#drawBits(stream, row)} >> 1)`;
    return `(1 + ((((${bits31} * ${bits31}) >> 31) * ${count}) >> 31))`;
  }

  /** A skewed id from 1 to `count`. The frequent ids are the same for every stream, and are spread over the range. */
  drawSkewedId(stream: string, count: number, row = 'id'): string {
    return `(1 + ${this.drawSkewedInteger(stream, count, row)} * ${PERMUTATION_PRIME} % ${count})`;
  }

  drawBoolean(stream: string, percent: number, row = 'id'): string {
    return `(${this.drawInteger(stream, 1, 100, row)} <= ${percent})`;
  }

  /** One of `words`, skewed toward the first. */
  drawWord(stream: string, words: readonly string[], row = 'id'): string {
    return `[${words.map(quoteString).join(', ')}][${this.drawSkewedInteger(stream, words.length, row)}]`;
  }

  /** A capitalized synthetic name of three syllables. */
  drawName(stream: string): string {
    const drawSyllable = (position: number, choices: string): string =>
      this.drawWord(`${stream} ${position}`, choices.split(' '));
    return [
      drawSyllable(1, 'Al Ber Cor Da El Fen Gal Ha Is Jo Kel Lu Mar Nor Os Pa Ren Sa Tor Ul Val Wen Yor Zel'),
      drawSyllable(2, 'a e i o u an en il or ar im os ul ev ad'),
      drawSyllable(3, 'na ra to den ley mir sa ton vik la ric don ne wyn ko bel'),
    ].join(' || ');
  }

  /** A uniform decimal of scale 2 from `low` to `high`. */
  drawAmount(stream: string, low: number, high: number, row = 'id'): string {
    return formatCentsAsDecimal(this.drawInteger(stream, low * 100, high * 100, row));
  }

  /** A uniform date in the years `firstYear` to `lastYear`. */
  drawDate(stream: string, firstYear: number, lastYear: number): string {
    const days = (Date.UTC(lastYear, 11, 31) - Date.UTC(firstYear, 0, 1)) / MILLIS_PER_DAY;
    return `(DATE '${firstYear}-01-01' + ${this.drawInteger(stream, 0, days)}::INTEGER)`;
  }

  #drawBits(stream: string, row: string): string {
    const random = createSeededRandom(this.#seed, stream);
    const drawKey = (): number => Math.floor(random() * 2 ** 32);
    return `hash32(hash32(xor(hash32(xor((${row})::BIGINT, ${drawKey()})), ${drawKey()})))`;
  }
}

export function formatCentsAsDecimal(centsSql: string): string {
  return `((${centsSql})::DECIMAL(12, 0) * 0.01)::DECIMAL(12, 2)`;
}
