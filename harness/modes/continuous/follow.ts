import { InputError, type Place } from '../../common/errors.ts';
import type { WriterLock } from '../../common/writer-lock.ts';
import {
  type CheckpointOwner,
  type OutputPosition,
  readCheckpoint,
  restoreTables,
  writeCheckpoint,
} from './checkpoint.ts';
import type { ChangeSink, LiveAnswer } from './live-answer.ts';
import { attachUpdateLocation, type Follower, type Position } from './sources/follower.ts';
import type { Watcher } from './watcher.ts';

/** A set of watched queries, with the sources of their initial rows and their updates. */
export interface Feed extends CheckpointOwner {
  /** Whether every batch has changes of one sign and cannot fail halfway, so that changes need no buffering. */
  readonly isOneSigned?: boolean;
  load(): Promise<void>;
  follow(follower: Follower): Promise<void>;
}

/** Receives changes and snapshots. */
export interface OutputListener {
  /** Returns the sink for the changes of `answer`. `getBatchNumber` returns the batch that they belong to. */
  createChangeSink(answer: LiveAnswer, getBatchNumber: () => number): ChangeSink;
  snapshot(answer: LiveAnswer, batch: number): void;
  /** Called first. On a resumed run, all output after `batch` is emitted again. */
  open?(resumed?: OutputPosition & { readonly batch: number }): Promise<void>;
  /** Whether the output buffer must be flushed before the next batch starts. */
  readonly isFull?: boolean;
  flush?(): Promise<void>;
  /** Syncs the output to disk, and returns its length and hash. */
  syncOutput?(): Promise<OutputPosition | undefined>;
}

export interface FollowOptions {
  /** If absent, changes are computed and discarded. */
  readonly listener?: OutputListener;
  /** `snapshots` gives the whole answers after each batch, and `final` at the end, in place of the changes. */
  readonly emit?: 'changes' | 'snapshots' | 'final';
  readonly checkpoint?: string;
  readonly checkpointEveryMs?: number;
  /** Called while another process holds the checkpoint. */
  readonly onWait?: () => void;
  /** If set, an invalid update is passed here and skipped. Otherwise it ends the run. */
  readonly onBadUpdate?: (error: InputError) => void;
  /** Called between chunks of input, with the updates applied so far. */
  readonly onPause?: (updates: number) => void;
  /** Ends the run as the end of the stream would. */
  readonly signal?: AbortSignal;
}

export interface FollowSummary {
  /** Includes the updates applied before resuming from a checkpoint. */
  readonly updates: number;
  /** The rows of all answers. */
  readonly matches: number;
  /** From the first update to the last, with reading and parsing. */
  readonly elapsedMs: number;
  /** The input error that ended the run. All earlier updates have been applied. */
  readonly error?: InputError;
}

const DISCARD = (): void => {};
/** Checkpoints take at most 1 / this of the elapsed time. */
const CHECKPOINT_TIME_DIVISOR = 10;

/** Applies a feed to its end, or from its checkpoint on. */
export async function followFeed(feed: Feed, options: FollowOptions = {}): Promise<FollowSummary> {
  let checkpointLock: WriterLock | undefined;
  try {
    if (options.checkpoint !== undefined) {
      const { WriterLock } = await import('../../common/writer-lock.ts');
      checkpointLock = await WriterLock.acquire(options.checkpoint, options);
    }
    return await new FeedRunner(feed, options, checkpointLock).run();
  } finally {
    await checkpointLock?.release();
    await feed.watcher.close();
  }
}

class FeedRunner implements Follower {
  readonly watcher: Watcher;
  readonly signal?: AbortSignal;
  readonly positions = new Map<string, Position>();
  pendingUpdateCount = 0;
  readonly #feed: Feed;
  readonly #options: FollowOptions;
  readonly #checkpointLock?: WriterLock;
  readonly #sinks: readonly ChangeSink[];
  /** The last completed batch. */
  #batchNumber = 0;
  #isStreaming = false;
  #updateCount = 0;
  #checkpointBatchNumber = -1;
  #nextCheckpointMs = 0;

  constructor(feed: Feed, options: FollowOptions, checkpointLock?: WriterLock) {
    const { listener, emit = 'changes' } = options;
    this.watcher = feed.watcher;
    this.signal = options.signal;
    this.#feed = feed;
    this.#options = options;
    this.#checkpointLock = checkpointLock;
    const getBatchNumber = (): number => this.#batchNumber + Number(this.#isStreaming);
    this.#sinks = feed.watcher.answers.map((answer) =>
      listener && emit === 'changes' ? listener.createChangeSink(answer, getBatchNumber) : DISCARD,
    );
  }

  async run(): Promise<FollowSummary> {
    await this.#initialize();
    const startMs = performance.now();
    let inputError: InputError | undefined;
    try {
      await this.#feed.follow(this);
    } catch (error) {
      if (error instanceof InputError) inputError = error;
      else if (!this.signal?.aborted || (error as Error).name !== 'AbortError') {
        // The current batch is lost, but earlier batches are complete.
        await this.#flushOutput();
        throw error;
      }
    }
    await this.endBatch();
    await this.#flushOutput();
    const elapsedMs = performance.now() - startMs;
    await this.#saveCheckpoint();
    if (this.#options.emit === 'final') this.snapshot();
    await this.#flushOutput();
    return { updates: this.#updateCount, matches: this.watcher.rowCount, elapsedMs, error: inputError };
  }

  endBatch(): Promise<void> | undefined {
    if (this.pendingUpdateCount === 0) return undefined;
    const flushPromise = this.watcher.flush();
    return flushPromise ? flushPromise.then(() => this.#publishBatch()) : this.#publishBatch();
  }

  snapshot(): void {
    const { listener } = this.#options;
    for (const answer of this.watcher.answers) {
      if (listener) listener.snapshot(answer, this.#batchNumber);
      else answer.snapshot(DISCARD);
    }
  }

  async pause(): Promise<void> {
    await this.#flushOutput();
    this.#options.onPause?.(this.#updateCount + this.pendingUpdateCount);
    if (this.pendingUpdateCount === 0 && performance.now() >= this.#nextCheckpointMs)
      await this.#saveCheckpoint();
    this.signal?.throwIfAborted();
  }

  invalidateCheckpoint(): void {
    this.#checkpointBatchNumber = -1;
  }

  rejectUpdate(error: unknown, location: Place): void {
    const { onBadUpdate } = this.#options;
    const locatedError = attachUpdateLocation(error, location);
    // Any other error, such as an overflow, came halfway through the update.
    if (!onBadUpdate || !(locatedError instanceof InputError)) throw locatedError;
    onBadUpdate(locatedError);
  }

  async #initialize(): Promise<void> {
    const { checkpoint, listener, emit = 'changes' } = this.#options;
    const savedCheckpoint =
      checkpoint === undefined ? undefined : await readCheckpoint(checkpoint, this.#feed);
    if (savedCheckpoint) restoreTables(this.watcher, savedCheckpoint);
    else await this.#feed.load();
    this.watcher.start();
    await listener?.open?.(savedCheckpoint);
    if (savedCheckpoint) {
      [this.#batchNumber, this.#checkpointBatchNumber, this.#updateCount] = [
        savedCheckpoint.batch,
        savedCheckpoint.batch,
        savedCheckpoint.updates,
      ];
      for (const [name, position] of savedCheckpoint.positions) this.positions.set(name, position);
    } else if (emit === 'snapshots') this.snapshot();
    else if (emit === 'changes')
      for (const [index, answer] of this.watcher.answers.entries())
        answer.snapshot((row, multiplicity) => this.#sinks[index](row, 0, multiplicity));
    await this.#flushOutput();
    await this.#saveCheckpoint();
    this.#isStreaming = true;
    if (this.#feed.isOneSigned)
      for (const [index, answer] of this.watcher.answers.entries())
        answer.disableBuffering(this.#sinks[index]);
  }

  #publishBatch(): Promise<void> | undefined {
    const { emit, listener } = this.#options;
    const { answers } = this.watcher;
    for (let index = 0; index < answers.length; index++) answers[index].drain(this.#sinks[index]);
    this.#batchNumber++;
    this.#updateCount += this.pendingUpdateCount;
    this.pendingUpdateCount = 0;
    if (emit === 'snapshots') this.snapshot();
    return listener?.isFull ? this.#flushOutput() : undefined;
  }

  /** A process that lost the checkpoint's lock emits nothing more, since its successor emits the same changes. */
  async #flushOutput(): Promise<void> {
    this.#checkpointLock?.assertHeld();
    await this.#options.listener?.flush?.();
  }

  /** Syncs the output before the checkpoint, so a crash in between repeats output and never loses any. */
  async #saveCheckpoint(): Promise<void> {
    const { checkpointEveryMs = 1000, listener } = this.#options;
    if (!this.#checkpointLock || this.#checkpointBatchNumber === this.#batchNumber) return;
    const startMs = performance.now();
    await writeCheckpoint(this.#checkpointLock, this.watcher, {
      identity: this.#feed.identity,
      batch: this.#batchNumber,
      updates: this.#updateCount,
      positions: this.positions,
      ...(await listener?.syncOutput?.()),
    });
    const now = performance.now();
    this.#checkpointBatchNumber = this.#batchNumber;
    this.#nextCheckpointMs =
      now + Math.max(checkpointEveryMs, (CHECKPOINT_TIME_DIVISOR - 1) * (now - startMs));
  }
}
