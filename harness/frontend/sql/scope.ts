import { createUnknownNameError, InputError } from '../../common/errors.ts';
import type { Expression } from '../../plan/expression.ts';

export interface NamedValue {
  /** As the user sees it. */
  readonly name: string;
  /** A reference to a plan column, or the untyped NULL. */
  readonly value: Expression;
}

export interface ScopeColumn extends NamedValue {
  /** The table's alias. A column that USING merges has none. */
  readonly table?: string;
  /** True for a column that USING has replaced, which only a qualified name finds. */
  readonly isQualifiedOnly?: boolean;
}

export function isSameName(left: string, right: string | undefined): boolean {
  return left.toLowerCase() === right?.toLowerCase();
}

/** The columns of a FROM clause, found by SQL's case-insensitive names. */
export class Scope {
  readonly columns: readonly ScopeColumn[];
  /** The scope of the enclosing query, or of the preceding tables of a lateral join. */
  readonly parent?: Scope;
  readonly #groupKeys?: ReadonlySet<string>;
  #columnsByName?: Map<string, ScopeColumn[]>;

  /** After GROUP BY, only the plan columns in `groupKeys` can be read. */
  constructor(columns: readonly ScopeColumn[], parent?: Scope, groupKeys?: ReadonlySet<string>) {
    this.columns = columns;
    this.parent = parent;
    this.#groupKeys = groupKeys;
  }

  /** Looks in this scope only. Throws if `name` is ambiguous. */
  findLocal(name: string, table?: string): ScopeColumn | undefined {
    const matches = this.#listColumns(name).filter((column) =>
      table === undefined ? !column.isQualifiedOnly : isSameName(table, column.table),
    );
    if (matches.length < 2) return matches[0];
    // A file can have columns whose names differ only in case.
    const isOneTable = matches.every((column) => column.table === matches[0].table);
    const exactMatches = matches.filter((column) => column.name === name);
    if (isOneTable && exactMatches.length === 1) return exactMatches[0];
    const candidates = matches.map((column) => `"${column.table ? `${column.table}.` : ''}${column.name}"`);
    throw new InputError('ambiguous_column', `the column name "${name}" is ambiguous`, {
      suggestion: isOneTable ? 'Give the tables distinct aliases.' : `Write ${candidates.join(' or ')}.`,
    });
  }

  /** The column that `path` starts with, in this scope or an enclosing one, and the struct fields that follow it. */
  find(
    path: readonly string[],
  ): { scope: Scope; column: ScopeColumn; fields: readonly string[] } | undefined {
    const qualified = path.length > 1 && this.findLocal(path[1], path[0]);
    if (qualified) return { scope: this, column: qualified, fields: path.slice(2) };
    const isCandidate =
      path.length === 1 || this.#listColumns(path[0]).some(({ value }) => value.type.kind === 'struct');
    const column = isCandidate && this.findLocal(path[0]);
    return column ? { scope: this, column, fields: path.slice(1) } : this.parent?.find(path);
  }

  isReadable({ value }: NamedValue): boolean {
    return value.kind !== 'column' || (this.#groupKeys?.has(value.name) ?? true);
  }

  read(column: NamedValue): Expression {
    if (this.isReadable(column)) return column.value;
    throw new InputError(
      'ungrouped_column',
      `the column "${column.name}" is neither grouped nor aggregated`,
      {
        suggestion: 'Add it to GROUP BY, or use an aggregate such as any_value.',
      },
    );
  }

  createUnknownColumnError(path: readonly string[]): InputError {
    const columns: ScopeColumn[] = [];
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) columns.push(...scope.columns);
    const candidates =
      path.length === 1 ? columns : columns.filter(({ table }) => isSameName(path[0], table));
    if (path.length > 1 && candidates.length === 0)
      return createUnknownNameError('table', path[0], new Set(columns.flatMap(({ table }) => table ?? [])));
    return createUnknownNameError(
      'column',
      path[1] ?? path[0],
      candidates.map(({ name }) => name),
    );
  }

  #listColumns(name: string): readonly ScopeColumn[] {
    if (!this.#columnsByName) {
      this.#columnsByName = new Map();
      for (const column of this.columns) {
        const key = column.name.toLowerCase();
        this.#columnsByName.set(key, [...(this.#columnsByName.get(key) ?? []), column]);
      }
    }
    return this.#columnsByName.get(name.toLowerCase()) ?? [];
  }
}
