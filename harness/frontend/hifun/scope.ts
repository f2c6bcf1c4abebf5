import type { TableSchema } from '../../plan/dataset-schema.ts';
import type { BoundValue, RowSource } from './row-source.ts';

/** What a function is applied to, and the names that it can use there. */
export interface Scope {
  /** The input of `proj` and of built-in functions. */
  readonly argument: readonly BoundValue[];
  /** The table that a name may be qualified with. */
  readonly table?: string;
  find(name: string): BoundValue | undefined;
  getNames(): string[];
}

export function createRowScope(table: TableSchema, values: readonly BoundValue[]): Scope {
  return {
    argument: [],
    table: table.name,
    find: (name) => values.find((value) => value.name === resolveColumnName(table, name)),
    getNames: () => values.map(({ name }) => name),
  };
}

export function createValueScope(values: readonly BoundValue[]): Scope {
  return {
    argument: values,
    find: (name) => values.find((value) => value.name === name),
    getNames: () => values.map(({ name }) => name),
  };
}

/** Resolves a name in each of `scopes` in order. `argument` comes from the first. */
export function chainScopes(...scopes: readonly Scope[]): Scope {
  return {
    ...scopes[0],
    find(name): BoundValue | undefined {
      for (const scope of scopes) {
        const value = scope.find(name);
        if (value) return value;
      }
      return undefined;
    },
    getNames: () => scopes.flatMap((scope) => scope.getNames()),
  };
}

/**
 * The scope of a composition's outer function. For a single value, the referenced row's columns take precedence, so
 * `boss ° boss` follows the reference twice.
 */
export function createCompositionScope(values: readonly BoundValue[], rows: RowSource): Scope {
  const tables = values.map((value) => rows.getReferencedTable(value));
  const targets: Scope = {
    argument: values,
    find(name): BoundValue | undefined {
      const owners = values.filter(
        (_, index) => tables[index] && resolveColumnName(tables[index], name) !== undefined,
      );
      if (owners.length !== 1) return undefined;
      return createRowScope(
        rows.getReferencedTable(owners[0]) as TableSchema,
        rows.followReference(owners[0]),
      ).find(name);
    },
    getNames: () => tables.flatMap((table) => table?.schema.map(({ name }) => name) ?? []),
  };
  return values.length === 1
    ? chainScopes(targets, createValueScope(values))
    : chainScopes(createValueScope(values), targets);
}

/** Resolves `name` as a column, or else as another table to which exactly one column refers. */
function resolveColumnName(
  { name: tableName, schema, references }: TableSchema,
  name: string,
): string | undefined {
  if (schema.some((column) => column.name === name && !column.isHidden)) return name;
  const matchingReferences = references.filter(
    ({ targetTable }) => targetTable === name && name !== tableName,
  );
  return matchingReferences.length === 1 ? matchingReferences[0].column : undefined;
}
