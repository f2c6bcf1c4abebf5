import { distance } from 'fastest-levenshtein';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import type { DatasetSchema, TableSchema } from '../../plan/dataset-schema.ts';
import { attachLocation } from '../json/scope.ts';
import type { Identifier } from './syntax.ts';

export function resolveTable({ name, at }: Identifier, { tables, absent }: DatasetSchema): TableSchema {
  const table = tables.get(name);
  if (table) return table;
  throw attachLocation(absent.get(name) ?? createUnknownNameError('table', name, tables.keys()), () => at);
}

/**
 * Returns the only table on which `bind` succeeds. If there is none, throws the error of the table that resolved the
 * most names, as counted by `progress.names`.
 */
export function inferTable(
  dataset: DatasetSchema,
  bind: (table: TableSchema) => unknown,
  progress: { readonly names: number },
  location: Place,
): TableSchema {
  let closestFailure: { error: InputError; names: number } | undefined;
  const matchingTables = [...dataset.tables.values()].filter((table) => {
    if (table.isInternal) return false;
    const initialNameCount = progress.names;
    try {
      bind(table);
      return true;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const names = progress.names - initialNameCount + computeNameSimilarity(error);
      if (!closestFailure || names > closestFailure.names) closestFailure = { error, names };
      return false;
    }
  });
  if (matchingTables.length === 1) return matchingTables[0];
  if (closestFailure && matchingTables.length === 0) throw closestFailure.error;
  const names = matchingTables.map(({ name }) => `"${name}"`).join(', ');
  const suggestion = `Name one on a line above it: from ${matchingTables[0]?.name ?? 'TABLE'}`;
  throw new InputError('ambiguous', `the query fits several tables: ${names}`, {
    place: location,
    suggestion,
  });
}

/** Similarity, from 0 to 1, between an unknown name and the suggested name. It breaks ties between tables. */
function computeNameSimilarity({ reason, suggestion = '' }: InputError): number {
  const [actualName, suggestedName] = [reason, suggestion].map((text) => /"(.*)"/.exec(text)?.[1]);
  return actualName && suggestedName ? 1 / (2 + distance(actualName, suggestedName)) : 0.9;
}
