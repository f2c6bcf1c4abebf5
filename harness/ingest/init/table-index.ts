import type { Table } from '../../catalog/dataset.ts';
import type { TableDescriptor } from '../descriptor.ts';
import { getFileFormat } from '../readers/parts.ts';
import type { IdColumn } from './id-columns.ts';
import { splitWords, stemNoun } from './names.ts';
import { getTableGroup } from './table-groups.ts';

/** Words that say how a table is stored, and not what it holds. */
const STORAGE_WORD = /^(dim|fact|tbl|table|raw|stg|data|dataset|list|export)$/;
const GENERIC_KEY_NOUN = /^(name|type|title|label|row|index|column\d*|unnamed)?$/;

/** Finds the tables that a name mentions, in a time that does not depend on the number of tables. */
export class TableIndex {
  readonly #byName = new Map<string, Set<Table>>();
  readonly #byKeyName = new Map<string, Set<Table>>();

  constructor(tables: readonly Table[], descriptors: ReadonlyMap<string, TableDescriptor>) {
    for (const table of tables) {
      // Files with equal names get distinct table names, so the file name is indexed too.
      const descriptor = descriptors.get(table.name);
      const [path] = [descriptor?.path ?? []].flat();
      const fileName = path && getFileFormat(path) ? getTableGroup(path).name : table.name;
      for (const name of [table.name, descriptor?.table ?? fileName]) {
        const words = splitWords(name);
        addEntry(this.#byName, words, table);
        addEntry(
          this.#byName,
          words.filter((word) => !STORAGE_WORD.test(word)),
          table,
        );
      }
    }
  }

  /** Indexes a table by its key's name: `customer_id` for `clients`, and `c_custkey` for `customer`. */
  addKey({ table, name }: IdColumn): void {
    const nouns = name.nouns.filter((noun, index) => index > 0 || noun.length > 2 || name.nouns.length === 1);
    if (!name.isMeasure && !GENERIC_KEY_NOUN.test(nouns.join(''))) addEntry(this.#byKeyName, nouns, table);
  }

  /** The tables that a column's last nouns name: `home_team_id` mentions `teams`, and `team_size` does not. */
  findMentioned({ table, column, name, isText }: IdColumn): Table[] {
    // In `Post_hasTag_Tag`, `id` is the post's.
    const [, start, end] = /^([^_]+)_[^_]+_([^_]+)$/.exec(table.name.toLowerCase()) ?? [];
    if (
      start &&
      /^id$/i.test(column.name) &&
      /\p{Ll}\p{Lu}|_\p{Lu}/u.test(table.name) &&
      this.#byName.has(stemNoun(end))
    )
      return [...(this.#byName.get(stemNoun(start)) ?? [])];
    const { nouns, hasIdWord, isMeasure } = name;
    // `num_orders` and `orders` count rows.
    const isCount = !hasIdWord && !isText && /[^su]s$/.test(nouns.at(-1) ?? '');
    const suffixes = nouns.map((_, start) => nouns.slice(start).join('')).slice(0, isMeasure ? 1 : undefined);
    const variants = isCount
      ? []
      : suffixes.flatMap((suffix) => [suffix, suffix.replace(/(?<=\D{3})\d$/, '')]);
    for (const index of [this.#byName, this.#byKeyName]) {
      const tables = variants.map((variant) => index.get(stemNoun(variant))).find(Boolean);
      if (tables) return [...tables];
    }
    return [];
  }

  /** The mentioned tables that `column` may reference. `friends.friend_id` does not reference `friends`. */
  findTargets(column: IdColumn): Table[] {
    const isQualified = column.name.nouns.length > 1 || column.name.role === 'parent';
    return this.findMentioned(column).filter((table) => table !== column.table || isQualified);
  }

  /** The other tables in a table's own name, as `person` is in `person_knows_person`. */
  findInTableName(table: Table): Table[] {
    const mentioned = splitWords(table.name).flatMap((word) => [...(this.#byName.get(stemNoun(word)) ?? [])]);
    return mentioned.filter((other) => other !== table);
  }
}

function addEntry(index: Map<string, Set<Table>>, words: readonly string[], table: Table): void {
  const stem = stemNoun(words.join(''));
  if (stem) index.set(stem, (index.get(stem) ?? new Set()).add(table));
}
