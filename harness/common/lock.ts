import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { lock } from 'proper-lockfile';

/** A lock that has not been refreshed for this long is stale, and another process may acquire it. */
const STALE_LOCK_MS = 5000;

export interface LockOptions {
  readonly signal?: AbortSignal;
  readonly onWait?: () => void;
}

/** Runs `work` while holding the lock `path`. */
export async function withLock<Result>(
  path: string,
  work: () => Promise<Result>,
  options?: LockOptions,
): Promise<Result> {
  const release = await acquireLock(path, options);
  return work().finally(release);
}

/** Waits as long as another process holds the lock `path`, and returns the function that releases it. */
export async function acquireLock(
  path: string,
  { signal, onWait }: LockOptions = {},
): Promise<() => Promise<void>> {
  await mkdir(dirname(path), { recursive: true });
  // A suspended process loses its lock. Every write under a lock must be atomic, or fenced by `WriterLock`.
  const options = {
    lockfilePath: path,
    realpath: false,
    stale: STALE_LOCK_MS,
    update: 1000,
    onCompromised: () => {},
  };
  for (;;) {
    const release = await lock(path, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ELOCKED') throw error;
    });
    if (release) return () => release().catch(() => {});
    onWait?.();
    await setTimeout(200, undefined, { signal });
  }
}
