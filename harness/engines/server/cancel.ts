import { setTimeout } from 'node:timers/promises';

const CANCEL_RETRY_MS = 100;

/**
 * Runs `work`, and has the server stop it when `signal` aborts; the signal's reason is then thrown. It waits until
 * the server has stopped, so that the next timing is not disturbed. A request that arrives early is lost, so
 * `cancel` is repeated.
 */
export async function runCancellable<Result>(
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
  cancel: () => Promise<unknown>,
): Promise<Result> {
  if (!signal) return work();
  signal.throwIfAborted();
  let isRunning = true;
  const cancelUntilStopped = async (): Promise<void> => {
    while (isRunning) {
      await cancel().catch(() => {});
      await setTimeout(CANCEL_RETRY_MS);
    }
  };
  signal.addEventListener('abort', cancelUntilStopped);
  try {
    return await work();
  } finally {
    isRunning = false;
    signal.removeEventListener('abort', cancelUntilStopped);
    signal.throwIfAborted();
  }
}
