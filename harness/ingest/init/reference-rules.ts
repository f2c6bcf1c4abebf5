import type { EdgeEndpoints } from './edge-endpoints.ts';
import type { IdColumn } from './id-columns.ts';
import { getCoverage, isSparseMatch, type KeyOverlap } from './key-overlap.ts';
import { isAbbreviation, isPersonName, isSocialName, isVertexName } from './names.ts';

/**
 * Rules for inferring a reference from a column whose name mentions no table. Small integers are contained in most id
 * ranges, so containment is insufficient: the names or the value distribution must also support it.
 */

/** Whether comparing the column with all keys can give a reference. */
export function mayBeReference({ name, isText }: IdColumn, endpoints?: EdgeEndpoints): boolean {
  return isText || endpoints !== undefined || name.hasIdWord || name.role !== undefined;
}

/** Whether the types and the tables allow a reference from `source` to `key`. */
export function isCompatible(source: IdColumn, key: IdColumn): boolean {
  if (source === key || (source.isText && !key.isText)) return false;
  // A unique, non-NULL column is an alternate key of its table, not a self-reference.
  const { nullCount, distinctCount } = source.column.statistics;
  return source.table !== key.table || nullCount > 0 || distinctCount < source.table.rowCount;
}

/** Whether the names suggest the key's table without naming it: `author_id` suggests `users`. */
export function isSuggested(source: IdColumn, { table }: IdColumn, endpoints?: EdgeEndpoints): boolean {
  const { nouns, role, hasIdWord } = source.name;
  const noun = nouns.at(-1)?.replace(/\d+$/, '') ?? '';
  const isSameTable = table === source.table;
  if (endpoints && isSameTable) return false;
  if (endpoints && endpoints.evidence !== 'position' && isVertexName(table.name)) return true;
  if (endpoints && isSocialName(source.table.name) && isPersonName(table.name)) return true;
  if (role === 'parent' && !endpoints)
    return isSameTable && nouns.every((word) => /^(reply|replyof|replyto)$/.test(word));
  if (role === 'superior' && isSameTable && source.column.statistics.nullCount > 0) return true;
  if (isPersonName(table.name) && (role === 'superior' || role === 'person')) return true;
  if (isSameTable || !hasIdWord) return false;
  return (isPersonName(noun) && isPersonName(table.name)) || isAbbreviation(noun, table.name);
}

/** Whether the values alone support the reference. */
export function isSupportedByValues(
  source: IdColumn,
  overlap: KeyOverlap,
  endpoints?: EdgeEndpoints,
): boolean {
  const { key, matchCount, valueCount } = overlap;
  const { nouns, hasIdWord, role } = source.name;
  const coverage = getCoverage(overlap);
  const isSameTable = key.table === source.table;
  if (source.isText) {
    // Flags such as M and F are also among short codes.
    const isNamedAsLink =
      hasIdWord || role !== undefined || (endpoints !== undefined && endpoints.evidence !== 'position');
    return isNamedAsLink || source.column.statistics.width >= 3 || (matchCount >= 3 && coverage >= 0.1);
  }
  if (isSparseMatch(overlap)) return true;
  if (isSameTable || key.name.isMeasure) return false;
  if (endpoints?.evidence === 'format') return coverage >= 0.5 && matchCount === valueCount;
  if (endpoints?.evidence === 'position') return coverage >= 0.1 && matchCount >= 5;
  if (endpoints && nouns.every((noun) => isVertexName(noun) || isPersonName(noun) || !hasIdWord))
    return coverage >= 0.1 || isPersonName(key.table.name);
  return role ? coverage >= 0.5 && matchCount >= 10 : coverage >= 0.8 && matchCount >= 20;
}
