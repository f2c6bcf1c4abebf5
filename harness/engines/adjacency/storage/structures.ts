import { type Dataset, getTable, type Table } from '../../../catalog/dataset.ts';
import { isValidatedForeignKey } from '../../../plan/dataset-schema.ts';
import { ROW_ID } from '../../../plan/nodes.ts';

/** The column whose sorted distinct values a code indexes. The code of NULL is -1. */
export interface Domain {
  readonly table: string;
  readonly column: string;
}

/** The rows of a table, followed by their reverses if `undirected` names two endpoint columns of one domain. */
export interface RowSource {
  readonly table: string;
  readonly undirected?: readonly [string, string];
}

/** An index: the rows of `source` sorted by the codes of the columns in `order`. With no column, the stored order. */
export interface IndexOrder {
  readonly source: RowSource;
  readonly order: readonly string[];
}

/** Names one array or dictionary of the store. It depends on the schema and data alone, never on a query's values. */
export type Structure =
  | { readonly kind: 'dictionary'; readonly domain: Domain }
  /** A column's codes, in the order of an index. */
  | ({ readonly kind: 'codes'; readonly column: string } & IndexOrder)
  /** The stored position of each row of an index. */
  | ({ readonly kind: 'positions' } & IndexOrder)
  /** In an index that starts with `column`, the rows with code c lie from `offsets[c + 1]` up to `offsets[c + 2]`. */
  | { readonly kind: 'offsets'; readonly source: RowSource; readonly column: string }
  /** At c + 1, the code in `to` of the value that has code c in `from`, or `ABSENT_CODE`. */
  | { readonly kind: 'translation'; readonly from: Domain; readonly to: Domain };

export const NULL_CODE = -1;
/** Stands for a value that a domain lacks. Its index bucket is empty, and it equals no stored code. */
export const ABSENT_CODE = -2;

/** Rows are stored in the order of this column, so that its code is the row's position: a dense vertex id. */
export function getKeyColumn({ primaryKey }: Table): string {
  return primaryKey.length === 1 ? primaryKey[0] : ROW_ID;
}

/** A reference without dangling values shares the domain of its target's key, so that following it costs nothing. */
export function getDomain(dataset: Dataset, tableName: string, column: string): Domain {
  const table = getTable(dataset, tableName);
  if (column !== getKeyColumn(table)) {
    for (const target of dataset.tables.values()) {
      const reference = { column, targetTable: target.name, targetColumn: getKeyColumn(target) };
      if (isValidatedForeignKey(dataset, tableName, reference))
        return { table: target.name, column: reference.targetColumn };
    }
  }
  return { table: tableName, column };
}

export function isSameDomain(left: Domain | undefined, right: Domain | undefined): boolean {
  return left?.table === right?.table && left?.column === right?.column;
}

/** An upper bound on the codes of `domain`. */
export function getDomainBound(dataset: Dataset, { table }: Domain): number {
  return getTable(dataset, table).rowCount;
}
