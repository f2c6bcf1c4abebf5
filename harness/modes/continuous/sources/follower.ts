import { HifunError, InputError, type Place } from '../../../common/errors.ts';

/** Tells a file in a directory of batches from a later one with the same name. */
export interface BatchFileState {
  readonly fileId: string;
  readonly directoryId: string;
  /** Its size and modification time. */
  readonly version: string;
}

/** How much of one stream has been applied. */
export interface Position {
  readonly bytes: number;
  readonly lines: number;
  /** The SHA-256 of those bytes. */
  readonly digest?: string;
  readonly batchFile?: BatchFileState;
  /** The batch file was applied to its end. */
  readonly isComplete?: boolean;
  /** The batch file has since been missing from its directory. */
  readonly isRemoved?: boolean;
}

/** The interface that an update source calls. The source applies updates, counts them and marks batch boundaries. */
export interface Follower {
  readonly signal?: AbortSignal;
  /** By the name of the stream. */
  readonly positions: Map<string, Position>;
  /** The number of updates in the current batch. */
  pendingUpdateCount: number;
  /** Returns a promise only if an engine is used or the output buffer is full. */
  endBatch(): Promise<void> | undefined;
  snapshot(): void;
  /** Flushes the output, and writes a checkpoint if one is due. `positions` must be current. */
  pause(): Promise<void>;
  /** Makes the next checkpoint be written although no batch has ended, as `positions` changed. */
  invalidateCheckpoint(): void;
  /** Throws `error` with `location` attached, or returns if the update may be skipped. */
  rejectUpdate(error: unknown, location: Place): void;
}

export function attachUpdateLocation(error: unknown, location: Place): unknown {
  if (!(error instanceof HifunError)) return error;
  const ErrorClass = error instanceof InputError ? InputError : HifunError;
  return new ErrorClass(error.code, error.reason, {
    place: location,
    suggestion: error.suggestion,
    cause: error,
  });
}
