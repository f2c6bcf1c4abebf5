import type { Table } from '../../catalog/dataset.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { EdgeEndpoints } from './edge-endpoints.ts';
import type { IdColumn } from './id-columns.ts';
import {
  findBestOverlaps,
  findCandidateKeys,
  getCoverage,
  type KeyOverlap,
  measureOverlap,
} from './key-overlap.ts';
import { isPersonName } from './names.ts';
import { isCompatible, isSuggested, isSupportedByValues, mayBeReference } from './reference-rules.ts';
import type { TableIndex } from './table-index.ts';

/** The fraction of a column's distinct values that a key must contain: with evidence from names, and without. */
const [MIN_NAMED_MATCH, MIN_MATCH] = [0.5, 0.9];
/** The maximum number of exact overlap queries per column and rule, independent of the table count. */
const MAX_COMPARISONS = 6;
/** An integer column that covers a smaller fraction of a table's keys causes no warning. */
const MIN_REPORTED_COVERAGE = 0.25;

/** The referenced key of a column. Without `target`, the `alternatives` are tied or have insufficient evidence. */
export interface Resolution {
  readonly target?: KeyOverlap;
  readonly alternatives: readonly KeyOverlap[];
}

export interface ReferenceContext {
  readonly session: DuckDBSession;
  readonly tableIndex: TableIndex;
  readonly keys: ReadonlyMap<Table, IdColumn>;
  /** Unique text columns beside the keys, to which only the endpoints of edges may refer. */
  readonly alternateKeys: readonly IdColumn[];
  readonly endpointsByColumn: ReadonlyMap<IdColumn, EdgeEndpoints>;
}

export async function resolveReferences(
  context: ReferenceContext,
  columns: readonly IdColumn[],
): Promise<Map<IdColumn, Resolution>> {
  const { session, tableIndex, keys, alternateKeys, endpointsByColumn } = context;
  const resolutions = new Map<IdColumn, Resolution>();
  const allKeys = [...keys.values(), ...alternateKeys];
  const hasTextKey = allKeys.some(({ isText }) => isText);
  const unresolvedColumns: IdColumn[] = [];
  for (const column of columns) {
    const mentionedTables = tableIndex.findTargets(column);
    const mentionedKeys = mentionedTables
      .flatMap((table) => keys.get(table) ?? [])
      .filter((key) => isCompatible(column, key));
    const overlaps = await findOverlaps(session, column, mentionedKeys, MIN_NAMED_MATCH);
    if (overlaps.length > 0) resolutions.set(column, chooseTarget(overlaps));
    // Integers that are named after one table refer to no other.
    else if (
      column.isText
        ? hasTextKey
        : mentionedTables.length === 0 && mayBeReference(column, endpointsByColumn.get(column))
    )
      unresolvedColumns.push(column);
  }
  for (const [column, candidates] of await findCandidateKeys(session, unresolvedColumns, allKeys))
    resolutions.set(column, await resolveByValues(context, column, candidates));
  return resolutions;
}

async function resolveByValues(
  { session, tableIndex, keys, endpointsByColumn }: ReferenceContext,
  column: IdColumn,
  candidates: readonly IdColumn[],
): Promise<Resolution> {
  const candidateEndpoints = endpointsByColumn.get(column);
  // A column whose name indicates a reference is resolved by that name, not by its position.
  const endpoints =
    candidateEndpoints?.evidence === 'position' && (column.isText || column.name.role)
      ? undefined
      : candidateEndpoints;
  const compatibleKeys = candidates.filter(
    (key) => isCompatible(column, key) && (endpoints !== undefined || keys.get(key.table) === key),
  );
  const tablesInName = new Set(
    endpoints && endpoints.evidence !== 'position' ? tableIndex.findInTableName(column.table) : [],
  );
  const suggestedKeys = compatibleKeys.filter(
    (key) => tablesInName.has(key.table) || isSuggested(column, key, endpoints),
  );
  // The vertices of a plain edge list come from the list itself, unless a table has them all.
  const minSuggestedMatch = endpoints?.evidence === 'format' ? 1 : endpoints ? MIN_NAMED_MATCH : MIN_MATCH;
  const suggestedOverlaps = await findOverlaps(session, column, suggestedKeys, minSuggestedMatch);
  const otherKeys = compatibleKeys.filter((key) => !suggestedKeys.includes(key));
  const otherOverlaps = await findOverlaps(session, column, otherKeys, MIN_MATCH);
  const supportedOverlaps = otherOverlaps.filter((overlap) =>
    isSupportedByValues(column, overlap, endpoints),
  );
  const reportableOverlaps = otherOverlaps.filter(
    (overlap) => overlap.key.table !== column.table && getCoverage(overlap) >= MIN_REPORTED_COVERAGE,
  );
  const isHierarchy = ({ key }: KeyOverlap): boolean =>
    key.table === column.table && isPersonName(key.table.name);
  const hierarchy = column.name.role === 'superior' ? suggestedOverlaps.find(isHierarchy) : undefined;
  if (hierarchy) return { target: hierarchy, alternatives: [] };
  if (suggestedOverlaps.length > 0) {
    const { target, alternatives } = chooseTarget(suggestedOverlaps);
    const competingOverlaps = reportableOverlaps.filter(
      (overlap) => !target || getCoverage(overlap) >= getCoverage(target),
    );
    return { target, alternatives: [...alternatives, ...competingOverlaps] };
  }
  if (supportedOverlaps.length === 0)
    return { alternatives: column.isText || endpoints ? [] : reportableOverlaps };
  // Another key may fit as well as the supported one, and have missed only a threshold.
  const resolution = chooseTarget([
    ...new Set([...supportedOverlaps, ...(column.isText ? [] : reportableOverlaps)]),
  ]);
  const { target } = resolution;
  return !target || supportedOverlaps.includes(target) ? resolution : { alternatives: [target] };
}

async function findOverlaps(
  session: DuckDBSession,
  column: IdColumn,
  keys: readonly IdColumn[],
  minMatch: number,
): Promise<KeyOverlap[]> {
  const overlaps: KeyOverlap[] = [];
  for (const key of keys.slice(0, MAX_COMPARISONS)) {
    const overlap = await measureOverlap(session, column, key);
    if (overlap.matchCount >= minMatch * overlap.valueCount) overlaps.push(overlap);
  }
  return overlaps;
}

function chooseTarget(overlaps: readonly KeyOverlap[]): Resolution {
  const best = findBestOverlaps(overlaps);
  return best.length === 1 ? { target: best[0], alternatives: [] } : { alternatives: best };
}

/** Returns a warning if the resolution has `alternatives`. */
export function describeResolution(
  { table, column }: IdColumn,
  { target, alternatives }: Resolution,
): string | undefined {
  if (alternatives.length === 0) return undefined;
  const formatKey = ({ key }: KeyOverlap): string => `${key.table.name}.${key.column.name}`;
  const subject = `${table.name}.${column.name}`;
  const names = new Intl.ListFormat('en').format(alternatives.map(formatKey));
  if (target)
    return `${subject} refers to ${formatKey(target)} by its name, but its values fit ${names} equally well`;
  const finding =
    alternatives.length > 1 ? `fits ${names} equally well` : `fits ${names}, which may be chance`;
  const example = alternatives.length > 1 ? 'TABLE.COLUMN' : JSON.stringify(formatKey(alternatives[0]));
  const setting = `references: { ${JSON.stringify(column.name)}: ${example} }`;
  return `${subject} ${finding}, so no reference is proposed. To state one, give table "${table.name}" \`${setting}\`, and run \`hifun init\` again.`;
}
