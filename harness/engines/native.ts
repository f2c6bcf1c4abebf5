import type { Batch } from '../common/batch.ts';
import type { Schema, Value, ValueType } from '../common/values.ts';

/** What an engine prepares before it runs statements that a user wrote for it. */
export interface NativeSetup {
  /** Scripts to run in order. Each may hold several statements, separated by `;`. */
  readonly scripts: readonly string[];
  /** Whether the dataset is loaded first, under its own names. */
  readonly loadDataset: boolean;
  /** Statements to run on each connection, such as `SET`. */
  readonly session: readonly string[];
}

/** The values of `$name`, by name. */
export type NativeParameters = ReadonlyMap<string, { readonly value: Value; readonly type: ValueType }>;

/** A database of its own, apart from the engine's store, that runs texts unchanged. */
export interface NativeDatabase {
  /** The time that the set-up took when it ran, which may have been in an earlier process. */
  readonly setupMs: number;
  /**
   * Returns the rows of `text`. The batch may have any types that hold the values. `expectedSchema` is that of the
   * expected answer, for a driver whose values do not show their types.
   */
  query(
    text: string,
    parameters: NativeParameters,
    expectedSchema: Schema,
    limits: { readonly signal?: AbortSignal; readonly timeoutMs?: number },
  ): Promise<Batch>;
  close(): Promise<void>;
}
