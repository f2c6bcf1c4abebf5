import type { StoredColumn } from '../../../catalog/dataset.ts';
import type { Random } from '../../../common/random.ts';

/** A column, with the text that reads it in the query being generated. */
export interface Operand {
  readonly text: string;
  readonly column: StoredColumn;
}

/** Values that need no escaping in either language, and that contain no wildcard. */
const PLAIN_TEXT = /^[A-Za-z0-9 .-]+$/;

/** The random choices that the generators of both languages share. */
export class RandomChoices {
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  drawBoolean(probability: number): boolean {
    return this.#random() < probability;
  }

  /** Both bounds are inclusive. */
  drawInteger(min: number, max: number): number {
    return min + Math.floor(this.#random() * (max - min + 1));
  }

  /** Undefined if `items` is empty. */
  drawItem<Item>(items: readonly Item[]): Item | undefined {
    return items[this.drawInteger(0, items.length - 1)];
  }

  /** Weights each item by the square root of its size, so that large tables are read more often. */
  drawBySize<Item>(items: readonly Item[], getSize: (item: Item) => number): Item | undefined {
    const weights = items.map((item) => Math.sqrt(getSize(item) + 1));
    let remainder = this.#random() * weights.reduce((total, weight) => total + weight, 0);
    return items.find((_, index) => {
      remainder -= weights[index];
      return remainder < 0;
    });
  }

  /** One of the column's quantiles as a literal, if it is an integer, a double or plain text. */
  drawLiteral({ type, statistics }: StoredColumn): string | undefined {
    const value = this.drawItem(statistics.quantiles);
    if (value === undefined) return undefined;
    if (type.kind === 'string') return PLAIN_TEXT.test(String(value)) ? `'${value}'` : undefined;
    if (type.kind === 'integer') return String(value);
    return type.kind === 'double' && Math.abs(Number(value)) < 1e15 ? Number(value).toFixed(3) : undefined;
  }

  /** A comparison or a substring search on one of `operands`. */
  drawPredicate(
    operands: readonly Operand[],
    formatSearch: (text: string, part: string) => string,
  ): string | undefined {
    const operand = this.drawItem(
      operands.filter(({ column }) => ['integer', 'double', 'string'].includes(column.type.kind)),
    );
    const literal = operand && this.drawLiteral(operand.column);
    if (!operand || literal === undefined) return undefined;
    const { text, column } = operand;
    if (column.type.kind !== 'string')
      return `${text} ${this.drawItem(['<=', '>=', '<=', '>=', '<>', '='])} ${literal}`;
    const isSearch = column.statistics.distinctCount > 100 && this.drawBoolean(0.6);
    return isSearch ? formatSearch(text, literal.slice(1, -1).slice(-3)) : `${text} = ${literal}`;
  }
}
