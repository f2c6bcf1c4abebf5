import { setTimeout } from 'node:timers/promises';
import type { QueryResult } from '@ladybugdb/core';
import { getErrorMessage, HifunError, UnsupportedError } from '../../common/errors.ts';
import { formatMegabytes, MemoryLimitError } from '../../common/memory-budget.ts';
import type { RunContext } from '../engine.ts';

/** Without a deadline, the timeout of a statement's first attempt. Each retry multiplies it by four. */
const INITIAL_TIMEOUT_MS = 1000;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** One plan's run. */
export interface RunState {
  readonly signal?: AbortSignal;
  /** On the clock of `performance.now()`. */
  readonly deadline?: number;
  /** The size of the buffer pool. */
  readonly memoryBytes: number;
  /** What the current statement computes, for error messages. */
  readonly operator: string;
  readonly metrics: { handOverMs: number; readonly counters: Record<string, number> };
}

export function createRunState(
  { signal, timeoutMs }: Pick<RunContext, 'signal' | 'timeoutMs'>,
  memoryBytes: number,
): RunState {
  const deadline = timeoutMs === undefined ? undefined : performance.now() + timeoutMs;
  return {
    signal,
    deadline,
    memoryBytes,
    operator: 'the statement',
    metrics: { handOverMs: 0, counters: { statements: 0 } },
  };
}

/** The binding cannot interrupt a statement. It can only give it a timeout before it starts, which `execute` must do. */
export async function sendStatement(
  execute: (timeoutMs: number) => Promise<QueryResult>,
  { signal, deadline, memoryBytes, operator, metrics: { counters } }: RunState,
): Promise<QueryResult> {
  for (let attemptTimeoutMs = INITIAL_TIMEOUT_MS; ; attemptTimeoutMs *= 4) {
    signal?.throwIfAborted();
    const timeoutMs =
      deadline === undefined ? (signal ? attemptTimeoutMs : MAX_TIMEOUT_MS) : deadline - performance.now();
    try {
      return await execute(Math.max(1, Math.min(Math.ceil(timeoutMs), MAX_TIMEOUT_MS)));
    } catch (cause) {
      const message = getErrorMessage(cause);
      // Ladybug also computes values that the plan never does, so its overflow need not be the query's.
      if (message.startsWith('Overflow exception'))
        throw new UnsupportedError(
          'ladybug cannot run this: it computes NaN or a number out of range, or raises an error',
          { cause },
        );
      if (message.includes('buffer pool is full')) {
        const reason = `ladybug needs more than its ${formatMegabytes(memoryBytes)} of memory for ${operator}`;
        throw new MemoryLimitError(reason, {
          suggestion: 'Raise --memory, or resources.memoryMb in a manifest.',
          cause,
        });
      }
      if (!message.startsWith('Interrupted'))
        throw new HifunError('engine_failed', `ladybug failed: ${message}`, { cause });
      if (deadline === undefined) counters.restarts = (counters.restarts ?? 0) + 1;
      else {
        // `signal` aborts at the same deadline, and its reason takes precedence.
        await setTimeout(2);
        signal?.throwIfAborted();
        throw new HifunError('timeout', 'ladybug ran out of time', { cause });
      }
    }
  }
}
