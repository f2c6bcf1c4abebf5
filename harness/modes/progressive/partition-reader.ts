import type { DuckDBSession } from '../../duckdb/session.ts';
import type { PartitionRange } from './hash-partitioning.ts';
import type { Partitions } from './partitions.ts';
import { getSlotTableName, type ProgressivePlan } from './progressive-plan.ts';
import { compileProgressiveSql, type StatementRunner } from './statements.ts';

/**
 * Appends partitions to the frontiers' state tables, in order. It uses its own connection, so reading continues while a
 * snapshot is computed.
 */
export class PartitionReader {
  readonly #progressivePlan: ProgressivePlan;
  readonly #partitions: Partitions;
  readonly #session: DuckDBSession;
  readonly #statements: StatementRunner;
  readonly #closeController = new AbortController();
  readonly #signal: AbortSignal;
  #currentRead = { to: 0, done: Promise.resolve() };

  /** Takes ownership of `session`, on which `statements` run. */
  constructor(
    progressivePlan: ProgressivePlan,
    partitions: Partitions,
    session: DuckDBSession,
    statements: StatementRunner,
    signal?: AbortSignal,
  ) {
    this.#progressivePlan = progressivePlan;
    this.#partitions = partitions;
    this.#session = session;
    this.#statements = statements;
    this.#signal = AbortSignal.any([this.#closeController.signal, ...(signal ? [signal] : [])]);
  }

  /** Builds the missing segments of the first `partitionCount` partitions. */
  buildCopies(partitionCount: number, onProgress?: (message: string) => void): Promise<void> {
    return this.#session.runInterruptibly(this.#signal, () =>
      this.#partitions.buildPartitions(partitionCount, this.#session, this.#signal, onProgress),
    );
  }

  /** Reads up to `partitionCount` partitions, unless that read has started. The previous read must have finished. */
  readPartitions(partitionCount: number): Promise<void> {
    const { to: from } = this.#currentRead;
    if (partitionCount > from) {
      const done = this.#session.runInterruptibly(this.#signal, () =>
        this.#appendPartitions({ from, to: partitionCount }),
      );
      this.#currentRead = { to: partitionCount, done };
    }
    return this.#currentRead.done;
  }

  /** Starts `readPartitions` in the background if those partitions are built. Its next call throws any error. */
  readAhead(partitionCount: number | undefined): void {
    if (partitionCount !== undefined && this.#partitions.hasPartitions(partitionCount))
      this.readPartitions(partitionCount).catch(() => {});
  }

  async close(): Promise<void> {
    this.#closeController.abort();
    await Promise.allSettled([this.#currentRead.done]);
    this.#session.close();
  }

  async #appendPartitions(range: PartitionRange): Promise<void> {
    const { dataset, fractions } = this.#partitions.partitioning;
    for (const fileRange of this.#partitions.splitByFile(range)) {
      const relations = await this.#partitions.attachRelations(
        fileRange,
        range.to < fractions.length,
        this.#session,
      );
      for (const { slot, partial } of this.#progressivePlan.frontiers) {
        const insertPrefix =
          fileRange.from === 0
            ? `CREATE TABLE ${getSlotTableName(slot)} AS`
            : `INSERT INTO ${getSlotTableName(slot)}`;
        await this.#statements.run(`${insertPrefix} ${compileProgressiveSql(partial, dataset, relations)}`);
      }
    }
  }
}
