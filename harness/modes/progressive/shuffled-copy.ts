import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { sumSimple } from 'simple-statistics';
import { glob } from 'tinyglobby';
import { ensureCachedStore } from '../../catalog/cached-store.ts';
import { isCached } from '../../common/cached-directory.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { computeCacheKey } from '../../common/hash.ts';
import type { LockOptions } from '../../common/lock.ts';
import { quoteString } from '../../common/sql-text.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import { withDatabaseDirectory } from '../../engines/duckdb/store.ts';
import { evictCopies, getCopiesDirectory, touchCopy } from './copy-cache.ts';
import { type CopyLayout, createPartitionedRowsSql, getCopiedColumns } from './copy-layout.ts';
import {
  CERTAINTY_REPLICATE,
  type Extremes,
  findExtremes,
  getCopyColumnName,
  getCopyFamilyKey,
  type HashPartitioning,
  type PartitionRange,
  type PartitionSource,
  REPLICATE_COUNT,
} from './hash-partitioning.ts';
import { computeHull, type ValueRange } from './value-range.ts';

const METADATA_FILE = 'contents.json';
const ROWS_FILE = 'rows.duckdb';
/** Each segment costs one table scan and an in-memory sort. The first is small, for an early first estimate. */
const SEGMENT_LIMITS = { minRowCount: 1_000_000, maxCount: 8, firstFraction: 1 / 32 };

interface SegmentMetadata extends CopyLayout, Pick<Extremes, 'sampledRanges'> {
  /** By partition of the segment, and then by replicate. */
  readonly rowCounts: readonly (readonly number[])[];
  readonly certainRows: number;
}

/**
 * A hash-partitioned copy of a table. It is cached in segments of one or more partitions, each a DuckDB file built on
 * first use. The file's table `dealt` has the layout's columns, `_partition` and `_replicate`.
 */
export class ShuffledCopy {
  readonly #source: PartitionSource;
  readonly #layout: CopyLayout;
  readonly #partitioning: HashPartitioning;
  readonly #directory: string;
  /** By partition. */
  readonly #segmentByPartition: readonly number[];
  /** Only for the segments that are built. */
  readonly #metadataBySegment = new Map<number, SegmentMetadata>();

  constructor(source: PartitionSource, { columns, cuts }: CopyLayout, partitioning: HashPartitioning) {
    this.#source = source;
    this.#layout = { columns, cuts };
    this.#partitioning = partitioning;
    this.#directory = join(getFamilyDirectory(source, partitioning), computeCacheKey([columns, cuts]));
    this.#segmentByPartition = assignSegments(source.table.rowCount, partitioning.fractions);
  }

  /** The cached copies that `source` could read if they have its columns, the most complete first. */
  static async findCached(source: PartitionSource, partitioning: HashPartitioning): Promise<ShuffledCopy[]> {
    const cwd = getFamilyDirectory(source, partitioning);
    const files = (await glob(`*/*/${METADATA_FILE}`, { cwd, ignore: '*/*.*/*' })).sort();
    const segmentMetadata = await Promise.all(
      files.map((file) => readSegmentMetadata(join(cwd, dirname(file)))),
    );
    const copies = new Map<string, ShuffledCopy>();
    for (const [index, metadata] of segmentMetadata.entries()) {
      if (!metadata) continue;
      const [name, segment] = files[index].split('/');
      const copy = copies.get(name) ?? new ShuffledCopy(source, metadata, partitioning);
      copy.#metadataBySegment.set(Number(segment), metadata);
      copies.set(name, copy);
    }
    return [...copies.values()].sort(
      (left, right) => right.#metadataBySegment.size - left.#metadataBySegment.size,
    );
  }

  get title(): string {
    const { table, key } = this.#source;
    return `table ${JSON.stringify(table.name)}${key ? ` by ${JSON.stringify(key.name)}` : ''}`;
  }

  markUsed(): Promise<void> {
    return touchCopy(this.#directory);
  }

  hasColumnsOf(source: PartitionSource): boolean {
    return getCopiedColumns(source).every((column) =>
      this.#layout.columns.includes(getCopyColumnName(column)),
    );
  }

  /** Searches the first `count` partitions. */
  findFirstMissingPartition(count: number): number | undefined {
    const partition = this.#segmentByPartition
      .slice(0, count)
      .findIndex((segment) => !this.#metadataBySegment.has(segment));
    return partition < 0 ? undefined : partition;
  }

  getFile(partition: number): string {
    return join(this.#directory, String(this.#segmentByPartition[partition]), ROWS_FILE);
  }

  /** The number of rows that are not certainty rows. */
  get sampledRows(): number {
    return this.#source.table.rowCount - (this.#metadataBySegment.get(0) as SegmentMetadata).certainRows;
  }

  /** By replicate, the number of sampled rows in the first `readPartitionCount` partitions. */
  countRowsByReplicate(readPartitionCount: number): number[] {
    const segments = [...new Set(this.#segmentByPartition.slice(0, readPartitionCount))];
    const counts = segments
      .flatMap((segment) => (this.#metadataBySegment.get(segment) as SegmentMetadata).rowCounts)
      .slice(0, readPartitionCount);
    return counts[0].map((_, replicate) =>
      sumSimple(counts.map((replicateCounts) => replicateCounts[replicate])),
    );
  }

  /** The range of a long-tailed column, excluding certainty rows; undefined for any other column. */
  getSampledRange(columnName: string): ValueRange | undefined {
    const entry = (this.#metadataBySegment.get(0) as SegmentMetadata).sampledRanges.find(
      ([name]) => name === columnName,
    );
    return entry && computeHull(entry.slice(1).map(Number));
  }

  /** Builds the segment that contains `partition`. */
  async buildSegment(partition: number, session: DuckDBSession, lockOptions: LockOptions): Promise<void> {
    const segment = this.#segmentByPartition[partition];
    if (segment === 0) await evictCopies(this.#partitioning.dataset);
    const range = {
      from: this.#segmentByPartition.indexOf(segment),
      to: this.#segmentByPartition.lastIndexOf(segment) + 1,
    };
    const build = (temporaryDirectory: string): Promise<void> =>
      withDatabaseDirectory(temporaryDirectory, (writableDirectory) =>
        this.#writeSegment(writableDirectory, range, session),
      );
    const directory = await ensureCachedStore(
      this.#partitioning.dataset,
      join(this.#directory, String(segment)),
      build,
      lockOptions,
    );
    this.#metadataBySegment.set(segment, (await readSegmentMetadata(directory)) as SegmentMetadata);
  }

  async #writeSegment(directory: string, range: PartitionRange, session: DuckDBSession): Promise<void> {
    const { from, to } = range;
    const { condition: isExtreme, sampledRanges } = await findExtremes(this.#source, session);
    const rows = createPartitionedRowsSql(this.#source, this.#layout, range, isExtreme, this.#partitioning);
    await session.run(`ATTACH ${quoteString(join(directory, ROWS_FILE))} AS _draft (STORAGE_VERSION 'latest');
      CREATE TABLE _draft.dealt AS ${rows}`);
    const replicateRowCounts = await session.records<{ part: number; replicate: number; total: number }>(
      'SELECT _partition AS part, _replicate AS replicate, count(*) AS total FROM _draft.dealt GROUP BY ALL',
    );
    await session.run('CHECKPOINT _draft; DETACH _draft');
    const rowCounts = Array.from({ length: to - from }, () => new Array<number>(REPLICATE_COUNT).fill(0));
    let certainRows = 0;
    for (const { part, replicate, total } of replicateRowCounts) {
      if (replicate === CERTAINTY_REPLICATE) certainRows = total;
      else rowCounts[part - from][replicate] = total;
    }
    const metadata: SegmentMetadata = { ...this.#layout, rowCounts, certainRows, sampledRanges };
    await writeFile(join(directory, METADATA_FILE), JSON.stringify(metadata));
  }
}

/** Returns the segment index of each partition. */
function assignSegments(rowCount: number, fractions: readonly number[]): number[] {
  const count = Math.min(SEGMENT_LIMITS.maxCount, Math.ceil(rowCount / SEGMENT_LIMITS.minRowCount));
  return fractions.map((fraction) =>
    count === 1 || fraction <= SEGMENT_LIMITS.firstFraction ? 0 : Math.ceil(fraction * count),
  );
}

function getFamilyDirectory(source: PartitionSource, { dataset, seed, fractions }: HashPartitioning): string {
  const key = computeCacheKey([
    getCodeDigest(import.meta.url),
    DuckDBSession.version,
    getCopyFamilyKey(source),
    seed,
    fractions,
  ]);
  return join(getCopiesDirectory(dataset), key);
}

async function readSegmentMetadata(directory: string): Promise<SegmentMetadata | undefined> {
  if (!(await isCached(directory))) return undefined;
  return JSON.parse(await readFile(join(directory, METADATA_FILE), 'utf8'));
}
