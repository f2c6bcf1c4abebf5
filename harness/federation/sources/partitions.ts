// Hash partitions of an answer that exceeds an endpoint's row limit. Unlike OFFSET, they need no stable order.
import { type Term, unique } from '../terms.ts';

/** The endpoint evaluates the whole pattern for each partition, so a larger answer is refused. */
export const MAX_PARTITIONS = 256;

/** The solutions whose MD5 hash starts with a 16-bit number from `start`, and below `end`. */
export interface HashRange {
  readonly start: number;
  readonly end: number;
}

export const ALL_HASHES: HashRange = { start: 0, end: 0x10000 };

export function splitHashRange({ start, end }: HashRange, count: number): HashRange[] {
  const getBoundary = (index: number): number => start + Math.floor(((end - start) * index) / count);
  return Array.from({ length: count }, (_, index) => ({
    start: getBoundary(index),
    end: getBoundary(index + 1),
  }));
}

/** The solutions of the group graph pattern `text` that lie in `range`. */
export function formatPartition(text: string, variables: readonly Term[], { start, end }: HashRange): string {
  // Variables that are not selected separate equal rows. A name that is not in scope is unbound, and adds nothing.
  const names = unique([...variables, ...(text.match(/(?<=^|[\s(])\?\w+/g) ?? [])]);
  const hash = `MD5(CONCAT(${['""', ...names.map((name) => `COALESCE(STR(${name}), "")`)].join(', ')}))`;
  const formatBoundary = (value: number): string =>
    value === ALL_HASHES.end ? '"g"' : `"${value.toString(16).padStart(4, '0')}"`;
  return `{ ${text} } FILTER(${hash} >= ${formatBoundary(start)} && ${hash} < ${formatBoundary(end)})`;
}
