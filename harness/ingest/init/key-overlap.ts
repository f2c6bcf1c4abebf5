import type { DuckDBSession } from '../../duckdb/session.ts';
import { type IdColumn, selectIds } from './id-columns.ts';

/** The number of distinct values of each column that are probed against all keys. */
const PROBE_VALUES = 64;
const PROBE_ROWS = 100_000;
/** Fractions of probe values that a key must contain: to be a candidate, and to be ranked first. */
const [MIN_PROBE_MATCH, GOOD_PROBE_MATCH] = [0.4, 0.75];

/** The overlap between the distinct values of a column and those of `key`. */
export interface KeyOverlap {
  readonly key: IdColumn;
  readonly valueCount: number;
  readonly matchCount: number;
  /** The fraction of the integers between the least and the greatest match that are keys. 1 for text. */
  readonly keyDensity: number;
}

export async function measureOverlap(
  session: DuckDBSession,
  column: IdColumn,
  key: IdColumn,
): Promise<KeyOverlap> {
  const asText = column.isText || key.isText;
  const density = asText
    ? '1'
    : `(SELECT count(*) FROM keys WHERE value BETWEEN low AND high) / (high::DOUBLE - low + 1)`;
  const [counts] = await session.records<Omit<KeyOverlap, 'key'>>(
    `WITH keys AS (${selectIds(key, asText)})
     SELECT "valueCount", "matchCount", coalesce(${density}, 1) AS "keyDensity"
     FROM (SELECT count(*) AS "valueCount", count(keys.value) AS "matchCount", min(keys.value) AS low, max(keys.value) AS high
           FROM (SELECT DISTINCT value FROM (${selectIds(column, asText)})) AS own LEFT JOIN keys ON own.value = keys.value)`,
  );
  return { key, ...counts };
}

/** The keys that may hold each column's values, the smallest first. Each key is scanned once for all columns. */
export async function findCandidateKeys(
  session: DuckDBSession,
  columns: readonly IdColumn[],
  allKeys: readonly IdColumn[],
): Promise<Map<IdColumn, IdColumn[]>> {
  const candidates = new Map(columns.map((column): [IdColumn, IdColumn[]] => [column, []]));
  if (columns.length === 0) return candidates;
  const keys = allKeys.toSorted((left, right) => left.table.rowCount - right.table.rowCount);
  await session.run(
    `CREATE OR REPLACE TEMP TABLE probe (column_index INTEGER, value VARCHAR);
     CREATE OR REPLACE TEMP TABLE key_value (key_index INTEGER, value VARCHAR)`,
  );
  for (const [index, column] of columns.entries()) {
    await session.run(
      `INSERT INTO probe SELECT ${index}, value FROM (SELECT DISTINCT value FROM (${selectIds(column, column.isText)} LIMIT ${PROBE_ROWS}))
       ORDER BY hash(value) LIMIT ${PROBE_VALUES}`,
    );
  }
  await session.run('CREATE OR REPLACE TEMP TABLE probe_value AS SELECT DISTINCT value FROM probe');
  for (const [index, key] of keys.entries()) {
    await session.run(
      `INSERT INTO key_value SELECT ${index}, value FROM (${selectIds(key, true)}) SEMI JOIN probe_value USING (value)`,
    );
  }
  const { vectors, rowCount } = await session.fetch(
    `SELECT column_index, key_index
     FROM (SELECT column_index, key_index, count(*) AS matches FROM probe JOIN key_value USING (value) GROUP BY ALL)
     JOIN (SELECT column_index, count(*) AS total FROM probe GROUP BY ALL) USING (column_index)
     WHERE matches >= ${MIN_PROBE_MATCH} * total ORDER BY column_index, matches < ${GOOD_PROBE_MATCH} * total, key_index`,
  );
  for (let row = 0; row < rowCount; row++)
    candidates.get(columns[Number(vectors[0][row])])?.push(keys[Number(vectors[1][row])]);
  return candidates;
}

export function getCoverage({ key, matchCount }: KeyOverlap): number {
  return matchCount / key.table.rowCount;
}

/** Whether `matchCount` is too high to be a coincidence, given the key's low `keyDensity`. */
export function isSparseMatch({ keyDensity, matchCount }: KeyOverlap): boolean {
  return keyDensity <= 0.5 && keyDensity ** matchCount < 1e-4;
}

/**
 * Returns the overlaps that are tied for best. A single key wins if no other has as many matches, or if the column
 * covers half of it, the runner-up is at least twice as large, and the match count makes a coincidence unlikely.
 */
export function findBestOverlaps(overlaps: readonly KeyOverlap[]): KeyOverlap[] {
  const getSize = ({ key }: KeyOverlap): number => key.table.rowCount;
  const bySize = overlaps.toSorted((left, right) => getSize(left) - getSize(right));
  const maxMatchCount = Math.max(...overlaps.map(({ matchCount }) => matchCount));
  const bestMatches = bySize.filter(({ matchCount }) => matchCount === maxMatchCount);
  if (overlaps.length <= 1) return bySize;
  // A larger table matches more small integers by coincidence, including dangling references to the smaller one.
  if (getSize(bestMatches[0]) >= 2 * getSize(bySize[0])) return bySize;
  const [best, runnerUp] = bestMatches;
  const sizeRatio = runnerUp && getSize(runnerUp) / getSize(best);
  const isDecided =
    !runnerUp || (getCoverage(best) >= 0.5 && sizeRatio >= 2 && sizeRatio ** maxMatchCount >= 100);
  return isDecided ? [best] : bestMatches;
}
