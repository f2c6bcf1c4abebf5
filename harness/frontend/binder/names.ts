import { InputError } from '../../common/errors.ts';
import type { Column, ValueType } from '../../common/values.ts';

/** Bounds the work of binding, which repeated and nested subqueries can make exponential in the text's length. */
const MAX_COLUMN_COUNT = 100_000;
const MAX_REWRITE_COUNT = 50_000;

/** Allocates the column and variable names of one query, so that a name identifies one value at any nesting level. */
export class NameAllocator {
  readonly #useCounts = new Map<string, number>();
  #totalCount = 0;
  #rewriteCount = 0;

  /** Returns `hint` at its first use, and then `hint#2`, `hint#3`, ... */
  allocate(hint: string): string {
    if (++this.#totalCount > MAX_COLUMN_COUNT)
      throw new InputError('too_large', `more than the limit of ${MAX_COLUMN_COUNT} columns in a plan`);
    const stem = hint.replace(/(#\d+)+$/, '');
    const useCount = (this.#useCounts.get(stem) ?? 0) + 1;
    this.#useCounts.set(stem, useCount);
    return useCount === 1 ? stem : `${stem}#${useCount}`;
  }

  /** Counts a correlated node that decorrelation visits, which each level of nesting can multiply. */
  countRewrite(): void {
    if (++this.#rewriteCount > MAX_REWRITE_COUNT)
      throw new InputError(
        'too_large',
        `the correlated subqueries need more than the limit of ${MAX_REWRITE_COUNT} rewrites`,
      );
  }

  createColumn(hint: string, type: ValueType): Column {
    return { name: this.allocate(hint), type };
  }
}
