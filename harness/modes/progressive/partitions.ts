import { groupBy } from '../../common/group-by.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { chooseLayout, getCopiedColumns } from './copy-layout.ts';
import {
  getCopyColumnName,
  getCopyFamilyKey,
  type HashPartitioning,
  type PartitionRange,
  type PartitionSource,
} from './hash-partitioning.ts';
import { ShuffledCopy } from './shuffled-copy.ts';

/** Exposes the shuffled copies of one plan's sources as SQL relations over partition ranges. */
export class Partitions {
  readonly partitioning: HashPartitioning;
  readonly #sources: ReadonlyMap<string, PartitionSource>;
  readonly #copies: ReadonlyMap<string, ShuffledCopy>;
  readonly #reportedMessages = new Set<string>();
  /** Database names, by file. */
  #attachedDatabases = new Map<string, string>();

  private constructor(
    sources: ReadonlyMap<string, PartitionSource>,
    copies: ReadonlyMap<string, ShuffledCopy>,
    partitioning: HashPartitioning,
  ) {
    this.#sources = sources;
    this.#copies = copies;
    this.partitioning = partitioning;
  }

  /** `sources` is keyed by slot. A new copy also gets the columns of the sources from `getExpectedSources`. */
  static async open(
    sources: ReadonlyMap<string, PartitionSource>,
    partitioning: HashPartitioning,
    getExpectedSources: () => readonly PartitionSource[],
  ): Promise<Partitions> {
    const copies = new Map<string, ShuffledCopy>();
    let expectedSources: readonly PartitionSource[] | undefined;
    for (const family of new Set([...sources.values()].map(getCopyFamilyKey))) {
      const isOfFamily = (source: PartitionSource): boolean => getCopyFamilyKey(source) === family;
      const familySources = [...sources.values()].filter(isOfFamily);
      const cachedCopies = await ShuffledCopy.findCached(familySources[0], partitioning);
      let copy = cachedCopies.find((candidate) =>
        familySources.every((source) => candidate.hasColumnsOf(source)),
      );
      if (!copy) {
        expectedSources ??= getExpectedSources();
        copy = new ShuffledCopy(
          familySources[0],
          chooseLayout([...familySources, ...expectedSources.filter(isOfFamily)], partitioning),
          partitioning,
        );
      }
      await copy.markUsed();
      for (const [slot, source] of sources) if (isOfFamily(source)) copies.set(slot, copy);
    }
    return new Partitions(sources, copies, partitioning);
  }

  getCopy(slot: string): ShuffledCopy {
    return this.#copies.get(slot) as ShuffledCopy;
  }

  /** Whether every copy has its first `partitionCount` partitions. */
  hasPartitions(partitionCount: number): boolean {
    return this.#distinctCopies.every((copy) => copy.findFirstMissingPartition(partitionCount) === undefined);
  }

  /** Builds the missing segments. `onProgress` receives each distinct message once. */
  async buildPartitions(
    partitionCount: number,
    session: DuckDBSession,
    signal: AbortSignal,
    onProgress?: (message: string) => void,
  ): Promise<void> {
    const reportOnce = (message: string): void => {
      if (!this.#reportedMessages.has(message)) onProgress?.(message);
      this.#reportedMessages.add(message);
    };
    for (const copy of this.#distinctCopies) {
      const onWait = (): void => reportOnce(`waiting for another query that is shuffling ${copy.title}`);
      for (
        let partition = copy.findFirstMissingPartition(partitionCount);
        partition !== undefined;
        partition = copy.findFirstMissingPartition(partitionCount)
      ) {
        reportOnce(`making a shuffled copy of ${copy.title}, for all queries that read the same columns`);
        await copy.buildSegment(partition, session, { signal, onWait });
      }
    }
  }

  /** Splits the range into ranges that each lie within one file of every copy. */
  splitByFile({ from, to }: PartitionRange): PartitionRange[] {
    const partitions = Array.from({ length: to - from }, (_, index) => from + index);
    const partitionsByFiles = groupBy(partitions, (partition) => JSON.stringify(this.#getFiles(partition)));
    return [...partitionsByFiles.values()].map((group) => ({ from: group[0], to: group[0] + group.length }));
  }

  /**
   * For a range from `splitByFile`, SQL by slot. Its columns c0, c1, ... are the source's columns, the replicate and
   * the transferred columns.
   */
  async attachRelations(
    { from, to }: PartitionRange,
    needsVariance: boolean,
    session: DuckDBSession,
  ): Promise<Map<string, string>> {
    await this.#attachFiles(from, session);
    // Grouping by a constant costs nothing.
    const replicate = needsVariance ? '_replicate' : '0::TINYINT';
    const relations = new Map<string, string>();
    for (const [slot, source] of this.#sources) {
      const names = getCopiedColumns(source).map((column) => quoteIdentifier(getCopyColumnName(column)));
      const selectList = names
        .toSpliced(source.columns.length, 0, replicate)
        .map((cell, index) => `${cell} AS c${index}`);
      const database = this.#attachedDatabases.get(this.getCopy(slot).getFile(from));
      relations.set(
        slot,
        `(SELECT ${selectList.join(', ')} FROM ${database}.dealt WHERE _partition BETWEEN ${from} AND ${to - 1})`,
      );
    }
    return relations;
  }

  get #distinctCopies(): ShuffledCopy[] {
    return [...new Set(this.#copies.values())];
  }

  #getFiles(partition: number): string[] {
    return this.#distinctCopies.map((copy) => copy.getFile(partition));
  }

  /** Detaches the files no longer needed, since DuckDB buffers a file's blocks while it is attached. */
  async #attachFiles(partition: number, session: DuckDBSession): Promise<void> {
    const previousDatabases = this.#attachedDatabases;
    const files = this.#getFiles(partition);
    this.#attachedDatabases = new Map(
      files.map((file, index) => [file, previousDatabases.get(file) ?? `_copy${index}_${partition}`]),
    );
    const statements = [
      ...[...previousDatabases].flatMap(([file, name]) =>
        this.#attachedDatabases.has(file) ? [] : [`DETACH ${name}`],
      ),
      ...[...this.#attachedDatabases].flatMap(([file, name]) =>
        previousDatabases.has(file) ? [] : [`ATTACH ${quoteString(file)} AS ${name} (READ_ONLY)`],
      ),
    ];
    if (statements.length > 0) await session.run(statements.join('; '));
  }
}
