import { createUnknownNameError, InputError } from '../../common/errors.ts';
import type { Column, Schema } from '../../common/values.ts';

export function findColumn<Match extends Column>(columns: readonly Match[], name: string): Match {
  for (const column of columns) if (column.name === name) return column;
  throw createUnknownNameError(
    'column',
    name,
    columns.map((column) => column.name),
  );
}

export function checkDistinctNames(schema: Schema): void {
  const seen = new Set<string>();
  for (const { name } of schema) {
    if (seen.has(name)) {
      const suggestion = 'List it once, or give one of them another name.';
      throw new InputError('duplicate_column', `the output has two columns named "${name}"`, { suggestion });
    }
    seen.add(name);
  }
}

/** Returns the first of `name`, `name + suffix`, `name + suffix + suffix`, ... not in `usedNames`, and adds it. */
export function allocateUniqueName(name: string, suffix: string, usedNames: Set<string>): string {
  let candidate = name;
  while (usedNames.has(candidate)) candidate += suffix;
  usedNames.add(candidate);
  return candidate;
}
